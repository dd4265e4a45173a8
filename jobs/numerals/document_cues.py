"""A row sums up a document's numerals, and what its greetings say of the time of day."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import map_tables
from finlake.jobs.job import Context, job
from finlake.schemas.numerals import COUNTED_KINDS, DOCUMENT_CUES
from finlake.schemas.table import Column
from finlake.udfs.numerals.extraction import QUANTITIES
from finlake.udfs.text.words import word_counts

_BEFORE_WORD = r"[^\pL\p{Nd}_]"
"""In RE2, `\\b` knows only the letters of ASCII."""
_GREETINGS = {"early": "(good|this) morning", "late": "(good|this) (afternoon|evening)|tonight"}
_TOTALS = (*DOCUMENT_CUES.pick("doc_id", "words"), *(Column(name, "long", "") for name in _GREETINGS))


@job(DOCUMENT_CUES, inputs=["sentences", "numerals"], unit="document", features=DOCUMENT_CUES.names[1:], position=20)
def document_cues(sentences: DataFrame, numerals: DataFrame, context: Context) -> DataFrame:
    prose = map_tables(sentences.select("doc_id", "text"), _totals, _TOTALS)
    kind, size, early, late = F.col("kind"), F.abs("value"), F.sum("early"), F.sum("late")
    quantities = numerals.where(kind.isin(*QUANTITIES)).select("doc_id", "kind", "unit", "value")
    return (
        prose.unionByName(quantities, allowMissingColumns=True)
        .groupBy("doc_id")
        .agg(
            F.sum("words").alias("words"),
            F.count("kind").alias("numerals"),
            *(F.count_if(kind == each).alias(f"{each}_numerals") for each in COUNTED_KINDS),
            F.median(F.when(kind == "percent", size)).alias("median_percent"),
            F.median(F.when((kind == "money") & (F.col("unit") == "USD"), size)).alias("median_dollars"),
            F.try_divide(late - early, late + early).alias("late_in_day"),
        )
        .select(*DOCUMENT_CUES.names)
    )


def _totals(sentences: pa.Table) -> pa.Table:
    """The words and greetings of some sentences, added up by document."""
    texts = sentences["text"].combine_chunks()
    counts = {"words": word_counts(texts)}
    after_space = pc.binary_replace_slice(texts, 0, 0, " ")
    for name, greeting in _GREETINGS.items():
        counts[name] = pc.count_substring_regex(after_space, f"{_BEFORE_WORD}(?i:{greeting})")
    by_document = pa.table({"doc_id": sentences["doc_id"], **counts}).group_by("doc_id", use_threads=False)
    return by_document.aggregate([(name, "sum") for name in counts]).rename_columns(["doc_id", *counts])
