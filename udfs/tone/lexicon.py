"""Word-list tone, as R's SentimentAnalysis 1.3-5 computes it, which Taylor and Keselj (2020) used."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass

import Stemmer

from finlake.udfs.text.tokens import Counts, Tokenizer, Tokens

_DELETED = str.maketrans("", "", string.punctuation + string.digits)
STEMMER = Stemmer.Stemmer("english")

# Snowball's English stop words, less its contractions: apostrophes are gone before words are looked up.
_PRONOUNS = (
    "he her hers herself him himself his i it its itself me my myself our ours ourselves she their theirs them "
    "themselves we you your yours yourself yourselves they that these this those what which who whom"
)
_AUXILIARIES = "am are be been being cannot could did do does doing had has have having is ought should was were would"
_LINKS = (
    "a about above after against an and as at because before below between but by down during for from if in into "
    "of off on or out over the through to under until up while with"
)
_OTHERS = (
    "again all any both each few further here how more most no nor not once only other own same so some such than "
    "then there too very when where why"
)
STOP_WORDS = frozenset(f"{_PRONOUNS} {_AUXILIARIES} {_LINKS} {_OTHERS}".split())
_STOP_WORD = re.compile(rf"\b(?:{'|'.join(sorted(STOP_WORDS))})\b")


@dataclass(frozen=True)
class Lexicon:
    """The positive and negative word stems. A stem that is in both sets counts in both."""

    positive: frozenset[str]
    negative: frozenset[str]

    def balances(self, stems: Tokens) -> Counts:
        """For each sentence, its positive stems less its negative ones. Tone is this, divided by all stems."""
        return stems.totals(stems.each(self.positive.__contains__) - stems.each(self.negative.__contains__))


def lexicon_of(entries: Iterable[tuple[str, str]]) -> Lexicon:
    """From (category, word) pairs. Entries of several words can never match, as in the R package."""
    stemmed: dict[str, set[str]] = {"positive": set(), "negative": set()}
    for category, word in entries:
        if category in stemmed:
            stemmed[category].update(stem for stem in stems_of(word) if len(word.split()) == 1)
    return Lexicon(frozenset(stemmed["positive"]), frozenset(stemmed["negative"]))


def stems_of(text: str) -> list[str]:
    words = re.sub(r"\bnbsp\b", "", text).lower().translate(_DELETED)
    # Stop words are matched at word boundaries, so they are removed even when next to a typographic quote.
    kept = _STOP_WORD.sub("", words).split()
    return [stem for stem in STEMMER.stemWords(kept) if 3 <= len(stem) <= 255]


stems_of_sentences = Tokenizer(stems_of)
