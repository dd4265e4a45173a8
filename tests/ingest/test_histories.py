"""Promises 1 and 2 over drawn histories of real files and commands, against a model of the right answer.

Many independent histories go on side by side in one lake, so that each command tests them all. Only the command line
is used. `HISTORY_SEEDS=20 pytest -m system tests/ingest/test_histories.py` draws more.
"""

import json
import os
import random
from dataclasses import dataclass, field

import pytest

from tests.lakes import command, commits, query

pytestmark = pytest.mark.system

HISTORIES, NIGHTS, KEYS = 40, 6, range(1, 6)


class Prices:
    suffix, header = "csv", "ticker,date,close\n"
    stored = "SELECT ticker, day(date), close FROM prices"

    def line(self, name, key, value):
        return f"{name},2024-01-{key:02},{value}\n"

    def right(self, values):
        """From the values that files hold for a key, the oldest file's first."""
        return values[-1]


class Fundamentals(Prices):
    header = "ticker,date,filed,sales\n"
    stored = "SELECT ticker, day(period_end), value FROM fundamentals"

    def line(self, name, key, value):
        """A value's hundreds tell the day of its report."""
        return f"{name},2023-01-{key:02},2023-03-{value // 100:02},{value}\n"

    def right(self, values):
        return min(values, key=lambda value: value // 100)


class Companies(Prices):
    header = "cik,ticker,sector,name\n"
    stored = "SELECT ticker, cik, [sector, company] FROM companies"

    def line(self, name, key, value):
        return f"{key},{name},{f'S{value}' * (value % 2)},N{value}\n"

    def right(self, values):
        return [next((f"S{each}" for each in reversed(values) if each % 2), None), f"N{values[-1]}"]


class Texts(Prices):
    suffix, header = "jsonl", ""
    stored = "SELECT ticker, doc_id[-1]::int, text FROM documents"

    def line(self, name, key, value):
        return json.dumps({"id": f"{name}{key}", "ticker": name, "text": self.right([value])}) + "\n"

    def right(self, values):
        return f"Sales rose by {values[-1]} tons."


KINDS = {"prices": Prices(), "fundamentals": Fundamentals(), "companies": Companies(), "texts": Texts()}


@dataclass
class History:
    """The files of one ticker, and for each path the time and value of every key that it has ever given."""

    name: str
    kind: Prices
    folder: object
    draw: random.Random
    held: dict = field(default_factory=dict)
    on_disk: dict = field(default_factory=dict)
    log: list = field(default_factory=list)

    def night(self, night):
        """Changes the files, and returns the one to ingest."""
        new = self.folder / f"{self.name}-{night}" / f"rows.{self.kind.suffix}"
        path = self.draw.choice(sorted(self.on_disk)) if self.on_disk else None
        event = self.draw.choice(["new", "old", "roll", "roll", "shrink", "move", "copy", "cut"]) if path else "new"
        time, before = 100 + night, self.on_disk.get(path, (0, {}))
        keys = sorted(self.draw.sample(KEYS, self.draw.randint(1, 4)))
        rows = {key: 100 * (10 + night) + self.draw.randint(11, 99) for key in keys}
        if event == "old":  # a file from before all the others arrives late
            time, rows = (
                100 - night,
                {key: value - 200 * night + 100 for key, value in rows.items() if night < 5} or rows,
            )
        if event == "shrink":
            rows = dict(list(before[1].items())[-2:])
        if event in ("move", "copy"):
            time, rows = before
        if event == "move":
            path.unlink()
            del self.on_disk[path]
        path = new if event in ("new", "old", "move", "copy") else path
        content = self.kind.header + "".join(self.kind.line(self.name, *row) for row in rows.items())
        if event == "cut":  # in its last value
            content, rows = content[: -self.draw.randint(2, 4)], dict(list(rows.items())[:-1])
        self.write(path, content, time)
        self.on_disk = {name: each for name, each in self.on_disk.items() if name != path}
        self.on_disk |= {} if event == "cut" else {path: (time, rows)}
        for key, value in rows.items():
            own = self.held.setdefault(path, {})
            is_restated = isinstance(self.kind, Fundamentals) and key in own and own[key][1] // 100 <= value // 100
            own[key] = own[key] if is_restated else (time, value)
        self.log.append((event, str(path.parent.name), time, rows))
        return path

    def write(self, path, content, time):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        os.utime(path, (1.7e9 + time * 3600,) * 2)

    def removal(self):
        paths = self.draw.sample(sorted(self.held), self.draw.randint(0, min(1, len(self.held))))
        for path in paths:
            del self.held[path]
            self.on_disk.pop(path, None)
            self.log.append(("remove", path.parent.name))
        return paths

    def values(self):
        copies = sorted((*each[key], key) for each in self.held.values() for key in each)
        return {key: [value for _, value, own in copies if own == key] for key in {each[2] for each in copies}}


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORY_SEEDS", 1))))
@pytest.mark.parametrize("name", KINDS)
def test_nothing_is_lost_and_any_history_equals_a_fresh_build(new_session, tmp_path, name, seed):
    session, kind, draw = new_session(), KINDS[name], random.Random(f"{name}{seed}")
    lake, names = session.store.root, (f"Z{a}{b}" for a in "ABCDEFGH" for b in "ABCDE")
    histories = [History(next(names), kind, tmp_path / "in", draw) for _ in range(HISTORIES)]

    def check():
        stored = query(session, kind.stored)
        for each in histories:
            right = sorted((key, kind.right(values)) for key, values in each.values().items())
            assert sorted(row[1:] for row in stored if row[0] == each.name) == right, each.log

    for night in range(NIGHTS):
        paths = [each.night(night) for each in histories]
        command(lake, "ingest", name, *paths, status=(0, 3))
        check()
        if night in (2, 4):
            command(lake, "remove", *(path for each in histories for path in each.removal()))
            check()
        if night == 2 and name == "texts":
            command(lake, "run", "sentences")
    before = commits(session)
    command(lake, "ingest", name, *paths, status=(0, 3))
    assert commits(session) == before
    if name != "texts":
        return

    fresh = new_session("fresh")
    lines = (kind.line(each.name, key, values[-1]) for each in histories for key, values in each.values().items())
    (tmp_path / "all.jsonl").write_text("".join(lines))
    command(fresh.store.root, "ingest", name, tmp_path / "all.jsonl")
    for each in (fresh, session):
        command(each.store.root, "run", "sentences")
    sentences = query(session, "FROM sentences ORDER BY ALL")
    assert len(sentences) > HISTORIES and sentences == query(fresh, "FROM sentences ORDER BY ALL")
    before = commits(session)
    command(lake, "run", "sentences")
    assert commits(session) == before
