"""Keyword measures: their speed with 10,000 terms beside a bare Aho-Corasick scan, in one process.

finlake's time runs from a call's sentences, as Python rows, to its rows of scores and matching sentences. So it covers
sorting, folding case and accents, counting words, the search, overlaps and the windows. The bare scan gets each call
as one string that is already in lower case, and finds the terms without their `*`. Neither time has the building of the
automaton. Without the real data, terms and texts are made up.
"""

import csv
import json
import lzma
import random
import string
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Any

from ahocorasick_rs import AhoCorasick

from benchmarks.call_corpus import corpus
from benchmarks.lakes import FINANCE
from benchmarks.measure import report
from finlake.udfs.calls.call import read_calls
from finlake.udfs.details import Given
from finlake.udfs.document import Document
from finlake.udfs.keywords.risk_words import RISK_WORDS
from finlake.udfs.keywords.scores import KeywordMeasure, Row, overall_rows
from finlake.udfs.text.sentences import loose_sentences, spoken_sentences
from finlake.udfs.tone.categories import Categories

TERMS, CALLS, ROUNDS = 10_000, 200, 15


def sentence(text: str, start: int, part: str | None = None) -> Row:
    return {"item": part, "topic": part, "start_offset": start, "text": text}


def real_calls() -> Iterator[list[Row]]:
    for name, data in islice(corpus(), CALLS):
        call = read_calls(data, name, Given())[0]
        assert isinstance(call, Document)
        yield [
            sentence(call.text[start:end], start, turn.part)
            for turn in call.turns or []
            for start, end in spoken_sentences(call.text, turn.start, turn.end)
        ]


def made_up_words(chance: random.Random) -> list[str]:
    return ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(5000)]


def climate_terms(chance: random.Random) -> list[str]:
    """The 9,641 bigrams, and some of them again with `*` after both words."""
    with lzma.open(FINANCE / "keywords" / "climate_bigrams_reconstructed.csv.xz", "rt", encoding="utf-8") as lines:
        bigrams = [row["bigram"] for row in csv.DictReader(lines)]
    return [*bigrams, *(each.replace(" ", "* ") + "*" for each in chance.sample(bigrams, TERMS - len(bigrams)))]


def spoken_terms(calls: list[list[Row]], chance: random.Random) -> list[str]:
    """Pairs of words that the calls hold, so that matches are far more frequent than for any one topic."""
    pairs = Counter(pair for call in calls for each in call for pair in pairwise(each["text"].lower().split()))
    return chance.sample([" ".join(pair) for pair in pairs if "".join(pair).isalpha()], TERMS)


def loughran_mcdonald() -> Categories:
    """With the words that were removed in 2020."""
    with (FINANCE / "lexicons" / "loughran_mcdonald.csv").open(encoding="utf-8") as lines:
        return Categories([(row["category"], row["word"]) for row in csv.DictReader(lines)])


def ratio(name: str, calls: list[list[Row]], terms: list[str], categories: Categories) -> float:
    """Of the best times in several rounds, in each of which both have a turn."""
    texts = [" ".join(each["text"] for each in call).lower() for call in calls]
    bare = AhoCorasick([each.replace("*", "") for each in terms])
    measure = KeywordMeasure("topic", tuple(terms), RISK_WORDS, 10)
    works: list[Callable[[], Any]] = [
        lambda: [bare.find_matches_as_indexes(each) for each in texts],
        lambda: [row for each in calls for row in measure.rows(each, categories)],
    ]
    whole = Counter[str]()
    for row in (row for row in works[1]() if row["item"] is None):
        whole.update(words=row["words"], matches=row["matches"])
    theirs, ours = map(min, zip(*([_processor_seconds(each) for each in works] for _ in range(ROUNDS)), strict=True))
    size = sum(map(len, texts)) / 1e6
    print(f"{name}: {whole['matches']:,} matches in {whole['words']:,} words of {size:.1f} million characters")
    print(f"  bare {theirs:.3f} s, finlake {ours:.3f} s, {ours / theirs:.2f} times as long")
    return ours / theirs


def _processor_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def reference_errors() -> list[float]:
    """How far risk and sentiment lie from the scores of Hassan and others' example program, as shares of those."""
    risk_words = frozenset((FINANCE / "keywords" / "hassan_risk_synonyms.txt").read_text().split())
    errors = []
    for line in lzma.decompress((FINANCE / "keywords" / "hassan_example_calls.jsonl.xz").read_bytes()).splitlines():
        text = (call := json.loads(line))["text"]
        sentences = [sentence(text[start:end], start) for start, end in loose_sentences(text, 0, len(text))]
        [row] = overall_rows(sentences, risk_words, loughran_mcdonald())
        expected = {"risk": call["risk"], "sentiment": call["sentiment_positive"] - call["sentiment_negative"]}
        errors += [abs(row[f"overall_{name}"] / value - 1) for name, value in expected.items()]
    return errors


def main() -> bool:
    chance = random.Random(0)
    words = made_up_words(chance)
    made_up = [" ".join(chance.sample(words, 2)) + "*" * (number % 10 == 0) for number in range(TERMS)]
    if not FINANCE.is_dir():
        calls = [[sentence(" ".join(chance.choices(words, k=20)) + ".", n) for n in range(400)] for _ in range(CALLS)]
        categories = Categories([("positive", words[0]), ("negative", words[1])])
        return report("times the bare scan", ratio("made-up terms and texts", calls, made_up, categories), at_most=3)
    calls, categories = list(real_calls()), loughran_mcdonald()
    climate = ratio("climate terms", calls, climate_terms(chance), categories)
    ratio("made-up terms", calls, made_up, categories)
    ratio("pairs of words from the calls", calls, spoken_terms(calls, chance), categories)
    is_fast = report("times the bare scan, with the climate terms", climate, at_most=3)
    return report("largest error against the reference", max(reference_errors()), at_most=0.02) and is_fast


if __name__ == "__main__":
    sys.exit(not main())
