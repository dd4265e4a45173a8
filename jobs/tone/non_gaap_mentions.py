"""A row is one mention of a non-GAAP measure, with its sentence.

The setting `non_gaap.measures` chooses Regulation G's meaning, or the list of Taylor and Keselj (2020, section 3).
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pyspark.sql import DataFrame

from finlake.errors import BadInput, UsageError
from finlake.jobs.common.arrow import Row, flat_map_matching
from finlake.jobs.job import Context, job
from finlake.jobs.tone.non_gaap import covered_sentences
from finlake.schemas.non_gaap import NON_GAAP_MENTIONS
from finlake.udfs.document import digest
from finlake.udfs.files import decode
from finlake.udfs.tone.measures import PAPER_LIST, REGULATION_G_LIST, Measures, chosen_measures


@job(
    NON_GAAP_MENTIONS,
    inputs=["documents", "sections", "sentences"],
    unit="document",
    version=f"2-{digest(PAPER_LIST + REGULATION_G_LIST)}",
    settings=["non_gaap.measures", "non_gaap.measures_file"],
)
def non_gaap_mentions(documents: DataFrame, sections: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    measures = _measures(context.settings.non_gaap.measures, context.settings.non_gaap.measures_file)
    covered = covered_sentences(documents, sections, sentences).select(
        "doc_id", "item", "start_offset", "end_offset", "text"
    )
    return flat_map_matching(covered, measures.prefilter, partial(_mentions_in, measures), NON_GAAP_MENTIONS.columns)


def _mentions_in(measures: Measures, sentence: Row) -> Iterator[Row]:
    for mention in measures.find(sentence["text"]):
        yield sentence | {
            "measure": mention.measure,
            "mention": sentence["text"][mention.start : mention.end],
            "mention_offset": sentence["start_offset"] + mention.start,
            "sentence": sentence["text"],
        }


def _measures(choice: str, path: str) -> Measures:
    try:
        return chosen_measures(choice, decode(Path(path).expanduser().read_bytes()) if path else "")
    except (OSError, BadInput) as error:
        raise UsageError(f"non_gaap.measures_file {path}: {error}") from error
