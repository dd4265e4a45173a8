"""A document's rows for a keyword measure: its scores by section and as a whole, and its matching sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from finlake.udfs.keywords.counting import CountedMatch, ListedWords, counted
from finlake.udfs.keywords.terms import TermFinder
from finlake.udfs.tone.categories import Categories

Row = dict[str, Any]
_Section = tuple[str | None, str | None]
"""An item and its topic."""

_WHOLE = (None, None)
_NO_SENTIMENT = {"positive": None, "negative": None}
_listed_words = lru_cache(maxsize=8)(ListedWords)


@dataclass
class KeywordMeasure:
    name: str
    terms: tuple[str, ...]
    risk_words: frozenset[str]
    window: int
    keeps_turns_apart: bool = False
    """For sentences of only some speakers, as the next of their turns may be far off."""
    _finder: TermFinder | None = field(default=None, init=False)
    """Built with the first document, on an executor, as an automaton cannot be pickled."""

    def rows(self, sentences: Sequence[Row], categories: Categories) -> Iterator[Row]:
        """The whole document's row also has the matching `sentences`. No window leaves its section."""
        self._finder = self._finder or TermFinder(self.terms, " ".join(each["text"] for each in sentences))
        lists, missing = _lists(self.risk_words, categories)
        totals, matching = defaultdict[_Section, Counter[str]](Counter), list[Row]()
        for section, run in _runs(sentences, *["turn_no"] * self.keeps_turns_apart):
            found = counted([each["text"] for each in run], self._finder, lists, self.window)
            for number, (*matches,) in groupby(found.matches, itemgetter(0)):
                terms = [each[1] for each in matches]
                matching.append({**run[number], "terms": terms, **_sums(matches), **missing})
            own = {"words": found.words, **_sums(found.matches)}
            for each in {section, _WHOLE}:
                totals[each].update(own)
        for (item, topic), total in totals.items():
            yield {
                "item": item,
                "topic": topic,
                **total,
                **missing,
                f"{self.name}_exposure": _scaled(total["matches"], total),
                f"{self.name}_risk": _scaled(total["risk_matches"], total),
                f"{self.name}_sentiment": None if missing else _scaled(total["positive"] - total["negative"], total),
                "sentences": None if item else matching,
            }


def overall_rows(sentences: Sequence[Row], risk_words: frozenset[str], categories: Categories) -> Iterator[Row]:
    """Every word of risk and of sentiment counts, whatever stands near it."""
    (lists, missing), totals = _lists(risk_words, categories), defaultdict[_Section, Counter[str]](Counter)
    for section, run in _runs(sentences):
        own = lists.totals([each["text"] for each in run])
        for each in {section, _WHOLE}:
            totals[each].update(own)
    for (item, topic), total in totals.items():
        yield {
            "item": item,
            "topic": topic,
            **total,
            **missing,
            "overall_risk": _scaled(total["risk"], total),
            "overall_sentiment": None if missing else _scaled(total["positive"] - total["negative"], total),
        }


def _lists(risk_words: frozenset[str], categories: Categories) -> tuple[ListedWords, Row]:
    """With the columns that are NULL, as sentiment needs both positive and negative words."""
    positive, negative = categories.positive, categories.negative
    return _listed_words(risk_words, positive, negative), {} if positive and negative else _NO_SENTIMENT


def _runs(sentences: Sequence[Row], *also_by: str) -> Iterator[tuple[_Section, list[Row]]]:
    for _, (*run,) in groupby(sorted(sentences, key=itemgetter("start_offset")), itemgetter("item", *also_by)):
        yield (run[0]["item"], run[0]["topic"]), run


def _sums(matches: Sequence[CountedMatch]) -> dict[str, int]:
    risk_matches = all_positive = all_negative = 0
    for _, _, risk, positive, negative in matches:
        risk_matches += risk > 0
        all_positive += positive
        all_negative += negative
    return {"matches": len(matches), "risk_matches": risk_matches, "positive": all_positive, "negative": all_negative}


def _scaled(count: int, total: Counter[str]) -> float | None:
    return 100_000 * count / total["words"] if total["words"] else None
