"""The tutorial's files: three years of calls and prices of invented firms, generated with a fixed seed.

Two things are planted. A firm whose call speaks of shortages does worse for the next two months. And the tone of the
prepared remarks only reports that day's return, so it predicts nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import product
from pathlib import Path
from random import Random

from finlake.errors import UsageError
from finlake.udfs.volatility.sessions import new_york

_NAMES = list(
    map("".join, product(["Alder", "Brack", "Corr", "Dun", "Fell", "Gald"], ["bury", "fen", "holm", "mere", "stow"]))
)
_YEARS = range(2021, 2024)
_DELISTED = "Dunfen", date(2023, 2, 15)
_DAILY_DRAG, _DRAG_DAYS, _DAILY_SWING, _REACTION = 0.0004, 42, 0.01, 0.03

_RESULTS = {
    True: [
        "Demand was strong, and we are pleased with our progress.",
        "Margins improved, which is an excellent result.",
    ],
    False: ["Demand was weak, and we are disappointed.", "Margins declined, and we had a loss on one contract."],
}
_TROUBLES = [
    "A shortage of parts held up our deliveries.",
    "There is a risk that our supply chain stays tight.",
    "Lead times have doubled, and when they will ease is uncertain.",
    "Shortages at two suppliers caused severe delays.",
    "We are paying for air freight to get around the bottlenecks.",
]
_FILLERS = [
    "We opened two sales offices in the north.",
    "Our new catalogue goes out in the spring.",
    "We repaid part of our bank loan.",
    "Staff numbers are about the same as a year ago.",
    "We expect to finish the new warehouse next year.",
    "The board has declared the usual dividend.",
    "Exports made up a fifth of our sales.",
]


@dataclass(frozen=True)
class _Call:
    day: date
    is_good: bool
    troubles: int


def write_tutorial(folder: Path) -> str:
    """Returns a line that says what was written. It overwrites nothing."""
    files = {folder / name: text for name, text in _files()}
    if other := next((path for path in files if path.exists() and path.read_bytes() != files[path].encode()), None):
        raise UsageError(f"{other} exists already; name another folder")
    (folder / "calls").mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_bytes(text.encode())
    return f"Wrote {len(files) - 1} fictional calls to {folder / 'calls'}, and prices to {folder / 'prices.csv'}."


def _files() -> Iterator[tuple[str, str]]:
    days = [day for day in new_york(_YEARS[0], _YEARS[-1]).days.tolist() if day.year in _YEARS]
    lines = ["date,ticker,adj_close"]
    for name in _NAMES:
        rng, ticker = Random(f"{name}1"), f"ZZ{name[0]}{name[-4:-2]}".upper()
        own = [day for day in days if name != _DELISTED[0] or day <= _DELISTED[1]]
        calls = {
            n: _Call(own[n], rng.random() < 0.5, rng.randrange(6)) for n in range(rng.randrange(12, 35), len(own), 63)
        }
        for call in calls.values():
            yield f"calls/{ticker}-{call.day}.txt", _transcript(name, ticker, call, rng)
        close, drag, drag_ends = 40.0, 0.0, 0
        for n, day in enumerate(own):
            close *= 1 + rng.gauss(0.0003 - drag * (n <= drag_ends), _DAILY_SWING)
            if n in calls:
                close *= 1 + (_REACTION if calls[n].is_good else -_REACTION)
                drag, drag_ends = _DAILY_DRAG * (calls[n].troubles - 2.5), n + _DRAG_DAYS
            lines.append(f"{day},{ticker},{close:.3f}")
    yield "prices.csv", "\n".join(lines) + "\n"


def _transcript(name: str, ticker: str, call: _Call, rng: Random) -> str:
    year, quarter = divmod(call.day.year * 4 + (call.day.month - 1) // 3 - 1, 4)
    remarks = [*_RESULTS[call.is_good], *rng.sample(_FILLERS, 3)]
    answer = [*rng.sample(_TROUBLES, call.troubles), *rng.sample(_FILLERS, 6 - call.troubles)]
    return f"""FICTIONAL SAMPLE
Company: {name.upper()} INC (FICTIONAL)
Ticker: {ticker}
Q{quarter + 1} {year} Earnings Call
{call.day} 9:00 AM ET

Operator: Good morning, and welcome to the call.

Chief Executive: {" ".join(remarks)}

Operator: We will now take questions.

Analyst 1: What else happened in the quarter?

Chief Executive: {" ".join(answer)}
"""
