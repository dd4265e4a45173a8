"""A row is one sentence in which a company states an expectation, a plan or a forecast.

The cues build on the keywords of Li (2010) and of Muslu and others (2015), but are read in their context.
"""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import map_tables
from finlake.jobs.job import Context, job
from finlake.schemas.forward_looking import FORWARD_LOOKING_SENTENCES
from finlake.udfs.forward_looking.cues import cues_of

_OUTSIDERS = ("analyst", "operator")


@job(FORWARD_LOOKING_SENTENCES, inputs=["documents", "sentences"], unit="document")
def forward_looking_sentences(documents: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    """A speaker whose role is unknown counts as the company's, since some vendors name no speakers."""
    described = documents.select("doc_id", "filing_year", F.col("turns.role").alias("roles"))
    is_outsider = F.coalesce(F.try_element_at("roles", "turn_no").isin(*_OUTSIDERS), F.lit(False))
    own = (
        sentences.join(F.broadcast(described), "doc_id", "inner")
        .where(~is_outsider)
        .select("doc_id", "item", "start_offset", "end_offset", "text", "filing_year")
    )
    return map_tables(own, _with_cues, FORWARD_LOOKING_SENTENCES.columns)


def _with_cues(sentences: pa.Table) -> pa.Table:
    cues = cues_of(sentences["text"].combine_chunks(), sentences["filing_year"].combine_chunks())
    return sentences.append_column("cue", cues).filter(cues.is_valid())
