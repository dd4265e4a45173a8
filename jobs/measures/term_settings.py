"""The terms and the words of risk that the settings name, read and checked on the driver."""

import re
from collections.abc import Callable
from pathlib import Path

from finlake.errors import BadInput, UsageError
from finlake.schemas.settings import KeywordsSettings
from finlake.udfs.files import unpack
from finlake.udfs.keywords.counting import risk_pattern
from finlake.udfs.keywords.risk_words import RISK_WORDS
from finlake.udfs.keywords.term_lists import read_terms
from finlake.udfs.keywords.terms import pattern_of

_FILE_NAME = re.compile(r"\.(?:txt|csv|tsv|xlsx?|json|gz|xz)$", re.I)


def risk_words_of(keywords: KeywordsSettings) -> frozenset[str]:
    if keywords.risk_words and keywords.risk_words_file:
        raise UsageError("keywords has both risk_words and risk_words_file; give one of them")
    if not (keywords.risk_words or keywords.risk_words_file):
        return RISK_WORDS
    return frozenset(terms_of("keywords.risk_words", keywords.risk_words, keywords.risk_words_file, risk_pattern))


def terms_of(
    key: str, written: tuple[str, ...], file: str, check: Callable[[str], object] = pattern_of
) -> tuple[str, ...]:
    """Those of the setting `key`, or else those in the file that `key_file` names."""
    if name := next(filter(_FILE_NAME.search, written), None):
        raise UsageError(f"{key} takes the words themselves; to read them from a file, set {key}_file={name}")
    if file and not Path(file).expanduser().is_file():
        raise UsageError(
            f"{key}_file names {file}, which is no file. Give its present path, or run `finlake settings --reset "
            f"{key}_file` if the lake is to forget it"
        )
    try:
        files = unpack(str(Path(file).expanduser().resolve())) if file else ()
        terms = (*written, *(term for each in files for term in read_terms(each.read())))
        if not terms:
            raise BadInput("it holds no term")
        for term in terms:
            check(term)
    except BadInput as error:
        raise UsageError(f"{f'{key}_file, {file},' if file else key} cannot be used: {error}") from None
    return terms
