"""The tables of the measures in the setting `measures`, and the scores that keyword measures are compared with."""

from collections.abc import Sequence
from dataclasses import replace

from finlake.schemas.columns import DOC_ID, END, ITEM, MODEL, MODEL_REVISION, START, TOPIC
from finlake.schemas.table import Column, Table, array_of, struct

_PREFIX = "measure_"
_OF_MEASURE = "For the setting `measures."
_SECTION = (DOC_ID, replace(ITEM, description="The section or part of a call. NULL for the whole document."), TOPIC)
_SECTION_KEY, _SENTENCE_KEY = ("doc_id", "item"), ("doc_id", "start_offset")
_SENTENCE = (
    replace(ITEM, description="Its section or part of a call. NULL outside any, and in one that is `suspect`."),
    TOPIC,
    Column("turn_no", "integer", "In a call, the row of `call_turns` that holds it."),
    START,
    END,
)
_WORDS = Column("words", "long", "Words of prose. A figure is none, and words that hyphens join are one.", False)
_LEXICON = Column("lexicon", "string", "The list of positive and negative words. Without one, sentiment is NULL.")
_MATCH_COUNTS = (
    Column("matches", "long", "Uses of the terms. Of terms that overlap, one counts.", False),
    Column("risk_matches", "long", "The matches with a word of risk in their window.", False),
    Column("positive", "long", "The distinct positive words in each match's window, added up."),
    Column("negative", "long", "The same for negative words."),
)
_MATCHING_SENTENCE = (
    *_SENTENCE,
    Column("terms", "array<string>", "The term of each match, as you wrote it.", False),
    *_MATCH_COUNTS,
    Column("text", "string", "The sentence.", False),
)

OVERALL_SCORES = Table(
    name="overall_scores",
    row="Risk and sentiment in one section or a whole document, whatever the topic, as Hassan and others count them.",
    key=_SECTION_KEY,
    columns=(
        *_SECTION,
        _WORDS,
        Column("risk", "long", "Words of risk, by `keywords.risk_words`.", False),
        Column("positive", "long", "Positive words, negated or not."),
        Column("negative", "long", "Negative words."),
        Column("overall_risk", "double", "Words of risk per 100,000 words."),
        Column("overall_sentiment", "double", "Positive less negative words, per 100,000 words."),
        _LEXICON,
    ),
)


def table_of(measure: str) -> str:
    """The prefix keeps a measure named `risk` or `order` apart from the built-in tables and the words of SQL."""
    return _PREFIX + measure


def is_of_measure(table: Table) -> bool:
    return table.name.startswith(_PREFIX) and table.row.startswith(_OF_MEASURE)


def keyword_columns(name: str) -> tuple[Column, ...]:
    return (
        Column(f"{name}_exposure", "double", "Matches of the terms per 100,000 words."),
        Column(f"{name}_risk", "double", "Matches with a word of risk nearby, per 100,000 words."),
        Column(f"{name}_sentiment", "double", "Positive less negative words near the matches, per 100,000 words."),
    )


def keyword_tables(name: str) -> tuple[Table, Table, Table]:
    """What one pass over the sentences finds, and the two tables for users that are taken from that."""
    counts = (*_SECTION, _WORDS, *_MATCH_COUNTS, *keyword_columns(name), _LEXICON)
    found = Column("sentences", array_of(struct(_MATCHING_SENTENCE, lenient=True)), "On a whole document's row.")
    return (
        _table(name, "_counts", "the rows of its two other tables, as one pass finds them", (*counts, found)),
        _table(name, "", "the scores of one section, one part of a call or a whole document", counts),
        _table(name, "_sentences", "one sentence with a match", (DOC_ID, *_MATCHING_SENTENCE), _SENTENCE_KEY),
    )


def classifier_tables(name: str, labels: Sequence[Column]) -> tuple[Table, Table]:
    scores = (*labels, MODEL, MODEL_REVISION)
    means = (*_SECTION, Column("sentences", "long", "The sentences that were scored.", False), *scores)
    return (
        _table(name, "_sentences", "one sentence's probabilities", (DOC_ID, *_SENTENCE, *scores), _SENTENCE_KEY),
        _table(name, "", "the mean probabilities in one section, one part of a call or a whole document", means),
    )


def _table(name: str, ending: str, row: str, columns: tuple[Column, ...], key: tuple[str, ...] = _SECTION_KEY) -> Table:
    return Table(table_of(name) + ending, f"{_OF_MEASURE}{name}`: {row}.", key, columns)
