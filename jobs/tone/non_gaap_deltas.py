"""A row is one scorer's tone for a document, with and without the sentences that use a non-GAAP measure.

Taylor and Keselj (2020) score the text, X, and the text without those sentences, X', and study X' - X.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.arrow import Row, flat_map
from finlake.jobs.coverage import covered_sentences
from finlake.jobs.job import Job
from finlake.schemas.non_gaap import NON_GAAP_DELTAS, NON_GAAP_MENTIONS
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS, LEXICONS
from finlake.schemas.text import SECTIONS, SENTENCE_SENTIMENT, SENTENCES
from finlake.udfs.tabular.word_lists import packaged_lists, read_word_list
from finlake.udfs.tone.deltas import EVERY_LEXICON, MODEL, Sentence, lexicon_tones, model_tones
from finlake.udfs.tone.lexicon import Lexicon, lexicon_of


@dataclass(frozen=True)
class Params:
    scorers: tuple[str, ...]
    packaged: dict[str, bytes]
    """The files of the `lexicons` extra. A list that the user loaded under the same name comes first."""


def non_gaap_deltas(
    documents: DataFrame,
    sections: DataFrame,
    sentences: DataFrame,
    non_gaap_mentions: DataFrame,
    sentence_sentiment: DataFrame,
    lexicons: DataFrame,
    params: Params,
) -> DataFrame:
    key = ["doc_id", "start_offset"]
    marked = non_gaap_mentions.groupBy(*key).agg(F.count("*").alias("mentions"))
    sentence = F.struct("text", F.col("mentions").isNotNull(), F.col("positive") - F.col("negative"))
    by_document = (
        covered_sentences(documents, sections, sentences)
        .join(marked, key, "left")
        .join(sentence_sentiment, key, "left")
        .groupBy("doc_id")
        .agg(F.collect_list(sentence).alias("sentences"), F.max("model").alias("model"))
    )
    scorer = partial(_deltas_of, _chosen_lexicons(lexicons, params), MODEL in params.scorers)
    return flat_map(by_document, scorer, NON_GAAP_DELTAS.columns)


def _deltas_of(lexicons: dict[str, Lexicon], with_model: bool, document: Row) -> Iterator[Row]:
    sentences = [Sentence(*sentence.values()) for sentence in document["sentences"]]
    for tones in [*lexicon_tones(sentences, lexicons), *([model_tones(sentences)] if with_model else [])]:
        yield vars(tones) | {
            "doc_id": document["doc_id"],
            "delta": tones.delta,
            "sentences": len(sentences),
            "non_gaap_sentences": sum(sentence.is_non_gaap for sentence in sentences),
            "model": document["model"] if tones.scorer == MODEL else None,
        }


def _chosen_lexicons(table: DataFrame, params: Params) -> dict[str, Lexicon]:
    loaded = defaultdict(list)
    for row in table.collect():  # word lists do not grow with the corpus
        loaded[row.lexicon].append((row.category, row.word))
    available = sorted({*loaded, *params.packaged})
    names = {name for name in params.scorers if name not in (MODEL, EVERY_LEXICON)}
    names.update(available if EVERY_LEXICON in params.scorers else [])
    if not names <= set(available) or not (names or MODEL in params.scorers):
        raise UsageError(
            f"non_gaap.scorers asks for {', '.join(params.scorers)}, but the lexicons at hand are: "
            f"{', '.join(available) or 'none'}. Load one with `finlake ingest lexicon NAME FILE`"
        )
    return {
        name: lexicon_of(loaded[name]) if name in loaded else _packaged(params.packaged[name]) for name in sorted(names)
    }


@lru_cache(maxsize=2)
def _packaged(data: bytes) -> Lexicon:
    return lexicon_of(read_word_list(data))


def _scorers(settings: Settings) -> tuple[str, ...]:
    return tuple(sorted(set(settings.non_gaap.scorers or (MODEL, EVERY_LEXICON))))


JOB = Job(
    NON_GAAP_DELTAS,
    inputs=(DOCUMENTS, SECTIONS, SENTENCES, NON_GAAP_MENTIONS, SENTENCE_SENTIMENT, LEXICONS),
    unit="document",
    version=1,
    build=non_gaap_deltas,
    params=lambda settings: Params(
        _scorers(settings), {name: path.read_bytes() for name, path in packaged_lists().items()}
    ),
    optional=(LEXICONS,),
    ignores=lambda settings: () if MODEL in _scorers(settings) else (SENTENCE_SENTIMENT,),
)
