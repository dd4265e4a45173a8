"""Which sentences look forward, and the words that show it. All the work is done by RE2, on whole columns."""

import pyarrow as pa
import pyarrow.compute as pc

from finlake.udfs.forward_looking import wording

_NAMED_WILL = r"([a-z,] )Will\b|\bWill[,.]"
_NOTHING = pa.scalar(None, pa.string())


def cues_of(sentences: pa.StringArray, years: pa.Int32Array) -> pa.StringArray:
    """For each sentence, the words in lower case that make it look forward, or NULL if it does not.

    `years` has the year of each sentence's document. Where that is NULL, no year in the text counts as later.
    """
    texts = _without(_folded(sentences), wording.NOT_A_STATEMENT)
    texts = pc.replace_substring_regex(texts, wording.OTHER_SENSES, ";")
    plain = _without(texts, wording.NO_FORECAST)
    present = _without(_without(plain, wording.PAST_TENSE), wording.CONTRACT_TERM)
    return pc.coalesce(
        _first(texts, wording.STATED),
        _first(plain, wording.IMPLIED),
        _first(present, wording.LATER_PERIOD),
        _later_year(present, years),
    )


def _folded(sentences: pa.StringArray) -> pa.StringArray:
    texts = pc.utf8_lower(pc.replace_substring_regex(sentences, _NAMED_WILL, r"\1;"))
    for written, plain in ((r"[\s\pZ]{2,}|[^\S ]|[^\PZ ]", " "), ("’", "'"), ("[‐‑–]", "-")):
        texts = pc.replace_substring_regex(texts, written, plain)
    return texts


def _has(texts: pa.StringArray, pattern: str) -> pa.BooleanArray:
    return pc.match_substring_regex(texts, pattern)


def _without(texts: pa.StringArray, pattern: str) -> pa.StringArray:
    return pc.if_else(_has(texts, pattern), _NOTHING, texts)


def _first(texts: pa.StringArray, pattern: str) -> pa.StringArray:
    return pc.struct_field(pc.extract_regex(texts, f"(?P<cue>{pattern})"), "cue")


def _later_year(texts: pa.StringArray, years: pa.Int32Array) -> pa.StringArray:
    """The last year that the sentence names, if it is later than its document's."""
    found = pc.extract_regex(texts, f"^.*{wording.YEAR}")
    named, is_fiscal = pc.struct_field(found, "year"), pc.not_equal(pc.struct_field(found, "fiscal"), "")
    # A fiscal year may have begun in the calendar year before the one that it is named after.
    begins = pc.subtract(named.cast(pa.int32()), is_fiscal.cast(pa.int32()))
    return pc.if_else(pc.greater(begins, years), named, _NOTHING)
