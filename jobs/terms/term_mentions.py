"""A row is one mention of an instrument in a prospectus, with an acronym written out as that document defines it."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.job import Context, job
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.terms import TERM_MENTIONS
from finlake.udfs.terms.mining import defined_acronyms, mentions


@job(TERM_MENTIONS, inputs=["documents", "sentences"], unit="document")
def term_mentions(documents: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    own = sentences.join(documents.where(F.col("kind") == "prospectus"), "doc_id", "left_semi")
    in_order = F.array_sort(F.collect_list(F.struct("start_offset", "page", "text")))
    texts = own.groupBy("doc_id").agg(in_order.alias("sentences"))
    return flat_map(texts, _mentions_of, [*TERM_MENTIONS.columns, REJECT_REASON])


def _mentions_of(document: Row) -> Iterator[Row]:
    acronyms = defined_acronyms([sentence["text"] for sentence in document["sentences"]])
    for sentence in document["sentences"]:
        text, offset = sentence["text"], sentence["start_offset"]
        for each in mentions(text, acronyms):
            place = {"start_offset": offset + each.start, "end_offset": offset + each.end, "page": sentence["page"]}
            yield each._asdict() | place | {"doc_id": document["doc_id"], "text": text[each.start : each.end]}
