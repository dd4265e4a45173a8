"""A row sums up a document's numerals, and what its greetings say of the time of day."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.job import Context, job
from finlake.schemas.numerals import COUNTED_KINDS, DOCUMENT_CUES
from finlake.udfs.numerals.extraction import QUANTITIES


@job(DOCUMENT_CUES, inputs=["sentences", "numerals"], unit="document", features=DOCUMENT_CUES.names[1:], position=20)
def document_cues(sentences: DataFrame, numerals: DataFrame, context: Context) -> DataFrame:
    early, late = _matches(r"(?i)\b(good|this) morning"), _matches(r"(?i)\b((good|this) (afternoon|evening)|tonight)")
    prose = sentences.groupBy("doc_id").agg(
        _matches(r"(?U)\S+").alias("words"), F.try_divide(late - early, late + early).alias("late_in_day")
    )
    kind, size = F.col("kind"), F.abs("value")
    counts = {"numerals": kind.isin(*QUANTITIES)} | {f"{each}_numerals": kind == each for each in COUNTED_KINDS}
    figures = numerals.groupBy("doc_id").agg(
        *(F.count_if(is_counted).alias(name) for name, is_counted in counts.items()),
        F.median(F.when(kind == "percent", size)).alias("median_percent"),
        F.median(F.when((kind == "money") & (F.col("unit") == "USD"), size)).alias("median_dollars"),
    )
    return prose.join(figures, "doc_id", "left").fillna(0, list(counts)).select(*DOCUMENT_CUES.names)


def _matches(pattern: str) -> Column:
    return F.sum(F.regexp_count("text", F.lit(pattern)))
