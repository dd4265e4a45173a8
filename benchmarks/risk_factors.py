"""Taking one real risk factor out of a filing of the panel."""

import random
import re
from itertools import pairwise
from typing import Any

from finlake.udfs.text.sentences import loose_sentences

COMMON = re.compile(
    r"cyber|security breach|information technology|pandemic|covid|competit|key (?:personnel|employees)|retain|"
    r"acquisition|\btax|climate|intellectual property|litigation|legal proceedings|indebtedness|credit rating|"
    r"suppl(?:y chain|iers)|international|currency|goodwill|natural disaster|privacy",
    re.I,
)
"""Headings of the kinds of risk that are not one firm's own."""

Span = tuple[int, int]


def factors(text: str) -> list[Span]:
    """From one heading to the next. A heading is a line of one sentence, after a full stop and before a long line."""
    lines = [line for line in re.finditer(r"[^\n]+", text) if re.search("[a-z]{3}", line[0], re.I)]
    starts = [
        line.start()
        for before, line, after in zip(lines, lines[1:], lines[2:], strict=False)
        if re.fullmatch(r"[A-Z].{30,400}\.\s*", line[0])
        and len(list(loose_sentences(text, *line.span()))) == 1
        and (before[0].rstrip().endswith((".", "”", ")")) or len(before[0]) < 90)
        and len(after[0]) > max(250, len(line[0]))
    ]
    return [(start, end) for start, end in pairwise(starts) if 500 < end - start < 8000]


def removals(rows: list[dict[str, Any]], is_common: bool, seed: int = 0) -> dict[int, Span]:
    """By CIK, a random factor of each filing that has one."""
    chance, found = random.Random(seed), {}
    for row in rows:
        text = row["text"]
        choices = [span for span in factors(text) if not is_common or COMMON.search(text[span[0] :].split("\n", 1)[0])]
        if choices:
            found[int(row["cik"])] = chance.choice(choices)
    return found
