"""Which texts hold a word or a phrase, answered by tantivy.

Tantivy's own ranking would be relative to one part and blind to a search's filters, so only matches are taken from it.
Words are split here and not by tantivy, so that they end exactly where the patterns of a scan say that they do.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from finlake.udfs.text.passages import Term
from finlake.udfs.tone.lexicon import STEMMER

_WRITER_BYTES = 256 << 20
_LONGEST_WORD = 1000
"""Tantivy leaves out words of about 64 KB, so a very long one is looked for in the text."""
_OTHERS_TO_SPACES = bytes(byte if re.fullmatch(rb"[a-z0-9_]", bytes([byte])) else ord(" ") for byte in range(256))

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_unsigned_field("row", fast=True)
    # Tantivy does not tell Python how often a text has a word, so that is indexed with the word, as in `tariffs=3`.
    .add_text_field("counts", tokenizer_name="whitespace", index_option="basic")
    .add_text_field("stems", tokenizer_name="whitespace", index_option="position")
    .build()
)


def write_words(texts: Iterable[str], folder: Path) -> list[Path]:
    """Index the texts in an empty folder, as rows numbered from 0. Return the index's files."""
    writer = tantivy.Index(_SCHEMA, str(folder)).writer(_WRITER_BYTES, num_threads=1)
    for row, text in enumerate(texts):
        document, spaced = tantivy.Document(), spaced_words(text)
        document.add_unsigned("row", row)
        document.add_text("counts", " ".join(f"{word}={count}" for word, count in Counter(spaced.split()).items()))
        words = spaced.replace("_", " ").split()  # an underscore may stand between the words of a phrase
        stems = {word: STEMMER.stemWord(word) for word in set(words)}
        document.add_text("stems", " ".join(map(stems.__getitem__, words)))
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    return [path for path in folder.iterdir() if not path.name.startswith(".")]


def spaced_words(text: str) -> str:
    """The text in lower case, with a space for each character that is not an ASCII letter, digit or underscore."""
    lowered = text.replace("İ", "i").lower()  # as DuckDB does; Python would make two characters of it
    return lowered.encode("ascii", "replace").translate(_OTHERS_TO_SPACES).decode()


def is_counted(term: Term) -> bool:
    """Whether the index knows how often each text has the term. Other terms have to be counted in the text."""
    return len(term.forms) == 1 and _is_plain(term.forms[0])


class Words:
    def __init__(self, searcher: tantivy.Searcher) -> None:
        self._searcher = searcher

    def __len__(self) -> int:
        return self._searcher.num_docs

    def counts(self, term: Term) -> dict[int, int]:
        """For a term that `is_counted`: how often it occurs in each row that has it."""
        entries = (
            entry for form in term.forms[0] for entry, _ in self._searcher.terms_with_prefix("counts", f"{form}=")
        )
        scored = [
            Query.const_score_query(Query.term_query(_SCHEMA, "counts", entry, "basic"), int(entry.partition("=")[2]))
            for entry in entries
        ]
        return self._scores(Query.boolean_query([(Occur.Should, each) for each in scored])) if scored else {}

    def candidates(self, term: Term) -> list[int]:
        """All rows that have the term, and some that do not, such as those with its words in another inflection."""
        if len(term.forms) > 1 and all(map(_is_plain, term.forms)):
            return list(self._scores(Query.phrase_query(_SCHEMA, "stems", [_stem(each[0]) for each in term.forms])))
        needed = [Query.term_query(_SCHEMA, "stems", _stem(word)) for each in term.forms for word in _sure_words(each)]
        return list(self._scores(Query.boolean_query([(Occur.Must, each) for each in (Query.all_query(), *needed)])))

    def _scores(self, query: Query) -> dict[int, int]:
        hits = self._searcher.search(query, limit=max(1, len(self)), count=False).hits
        rows = self._searcher.fast_field_values("row", [address for _, address in hits])
        return {int(row or 0): round(score) for row, (score, _) in zip(rows, hits, strict=True)}


@contextmanager
def open_words(files: Iterable[Path]) -> Iterator[Words]:
    """Open an index through links to its files: tantivy writes a lock file beside them, and a lake may be read-only."""
    with tempfile.TemporaryDirectory(prefix="finlake-search-") as links:
        for path in files:
            Path(links, path.name).symlink_to(path)
        yield Words(tantivy.Index.open(links).searcher())


def _is_plain(forms: tuple[str, ...]) -> bool:
    return all(form.isascii() and len(form) <= _LONGEST_WORD for form in forms)


def _sure_words(forms: tuple[str, ...]) -> list[str]:
    """Indexed words that a text has if it has any of these forms. For `nestlé` and `nestlés`, that is `nestl`."""
    if _is_plain(forms):
        return [forms[0]]
    shared = set.intersection(*({word for word in re.split("[^a-z0-9]", form)[:-1] if word} for form in forms))
    return [word for word in shared if len(word) <= _LONGEST_WORD]


def _stem(word: str) -> str:
    return str(STEMMER.stemWord(word))
