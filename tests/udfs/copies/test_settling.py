"""The rule for one key, on a lake in memory. tests/ingest/test_histories.py puts it through Spark and real files."""

import json
from dataclasses import dataclass, field, replace
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finlake.udfs.copies.copy import Copy
from finlake.udfs.copies.rules import RULES, Rule
from finlake.udfs.copies.settling import settle


@dataclass
class Lake:
    rule: Rule
    shown: list = field(default_factory=list)
    copies: dict = field(default_factory=dict)

    def apply(self, *offered, removed=None, commits=3, **options):
        """Makes only the first `commits`, as a command does that is killed."""
        stored, shown = (
            [replace(each, withdrawn="removed" if each.source == removed else None) for each in copies]
            for copies in (self.copies.values(), self.shown)
        )
        result = settle(self.rule, shown, stored, list(offered), **options)
        for copy, lacks_text, replaces in result.saved if commits > 0 else ():
            assert replaces == (copy.place in self.copies)
            self.copies[copy.place] = replace(copy, text=None, content="{}") if lacks_text else copy
        if commits > 1:
            self.shown = [] if result.deletes_shown else self.shown
            if result.inserts_best:
                row = result.best
                own = {"member": row.member, "source_stamp": row.source_stamp, "text": row.text, "digest": row.digest}
                self.shown += [Copy(source=row.source, content=row.content, **(own if row.digest else {}))]
        for copy in result.dropped if commits > 2 else ():
            del self.copies[copy.place]
        self.wrote = bool(result.saved or result.inserts_best or result.deletes_shown or result.dropped)
        return [each.name for each in result.verdicts]

    @property
    def row(self):
        [row] = self.shown or [None]
        return row and (row.text or row.values)


def row(source, time, **values):
    extras = {name: values.pop(name) for name in ("may_be_cut", "has_lost_end", "outdated_by") if name in values}
    digest = values.pop("bytes", f"{source}{time}")
    return Copy(source=source, command="c", modified=time, file_digest=digest, content=json.dumps(values), **extras)


def text(source, time, words, **values):
    return replace(row(source, time, **values), text=words, digest=f"{words}{values}", source_stamp=str(time))


def in_every_order(rule, *copies):
    """The row, which must not depend on the order of the commands, nor on whether there were several."""
    lakes = [Lake(rule)]
    lakes[0].apply(*copies)
    for order in permutations(copies):
        lakes.append(Lake(rule))
        for copy in order:
            lakes[-1].apply(copy)
    assert (
        len(
            {
                (str(lake.row if lake.shown[0].text else sorted(lake.row.items())), lake.shown[0].source)
                for lake in lakes
            }
        )
        == 1
    )
    return lakes[0].row


STEPS = st.tuples(st.sampled_from("abc"), st.sampled_from(["x", "y", "z", None]), st.integers(0, 3), st.booleans())
"""A file, what it now says or None to remove it, the commits before a kill, and whether its time is an old one."""


@settings(max_examples=600)
@given(steps=st.lists(STEPS, max_size=8), kind=st.sampled_from(["documents", "prices"]))
def test_the_newest_file_counts_after_any_history_of_commands_and_kills(steps, kind):
    lake, files = Lake(RULES.get(kind, Rule())), {}
    for time, (source, word, commits, is_old) in enumerate(steps, 1):
        time = -time if is_old else time
        offered = [text(source, time, word) if kind == "documents" else row(source, time, close=word)] * bool(word)
        removed, before = None if word else source, lake.row
        files = {name: each for name, each in files.items() if name != source} | {source: (time, word)}
        right = max((each for each in files.values() if each[1]), default=(0, None))[1]
        right = right if kind == "documents" else right and {"close": right}
        lake.apply(*offered, removed=removed, commits=commits)
        assert lake.row in (before, right)
        lake.apply(*offered, removed=removed)
        assert lake.row == right
        lake.apply(*offered)
        assert not lake.wrote


@settings(max_examples=300)
@given(steps=st.lists(STEPS, max_size=6))
def test_a_command_that_is_killed_and_never_repeated_costs_no_other_file_its_text(steps):
    lake = Lake(RULES["documents"])
    lake.apply(text("first", 0, "kept"))
    for time, (source, word, commits, _) in enumerate(steps, 1):
        lake.apply(*[text(source, time, word)] * bool(word), removed=None if word else source, commits=commits)
    for source in "abc":
        lake.apply(removed=source)
    assert lake.row == "kept"


def test_a_text_that_several_files_have_is_stored_once():
    lake = Lake(RULES["documents"])
    assert lake.apply(text("a", 1, "One."), text("b", 2, "One.")) == ["duplicate", "added"]
    assert [each.text for each in lake.copies.values()] == [None, None] and lake.shown[0].source == "a"


@pytest.mark.parametrize(
    ("copies", "right"),
    [
        ([row("a", 2, close=6), row("b", 1, close=5)], {"close": 6}),
        ([row("a", 2, close=6), row("b", 3, close=5, outdated_by=["a"])], {"close": 6}),
        (
            [row("a", 1, close=5, bytes="same"), row("fix", 2, close=6), row("b", 3, close=5, bytes="same")],
            {"close": 6},
        ),
        ([row("a", 1, close=251.3, volume=7), row("b", 2, close=2, may_be_cut=True)], {"close": 251.3, "volume": 7}),
        ([row("a", 1, close=251.3), row("b", 2, close=9, may_be_cut=True)], {"close": 9}),
        ([row("a", 1, close=5, open=4), row("b", 2, close=6), row("c", 3, close=5)], {"close": 5, "open": 4}),
    ],
    ids=["newer", "old copy", "copied again", "cut off", "typed without a line break", "fuller"],
)
def test_prices(copies, right):
    assert in_every_order(Rule(), *copies) == right


def test_files_of_one_age_that_disagree_are_named():
    assert Lake(Rule()).apply(row("a", 1, close=5), row("b", 1, close=6)) == ["rejected", "added"]


def test_lists_of_companies_combine_and_part_again():
    lists = (
        row("a", 1, name="Old", sector="Tin", valid_to="2020"),
        row("b", 2, name="New"),
        row("c", 3, exchange="NYSE"),
    )
    assert in_every_order(RULES["companies"], *lists) == {"name": "New", "sector": "Tin", "exchange": "NYSE"}
    lake = Lake(RULES["companies"])
    lake.apply(*lists)
    lake.apply(*lists)
    assert not lake.wrote
    lake.apply(removed="b")
    assert lake.row == {"name": "Old", "sector": "Tin", "exchange": "NYSE"}


def figure(source, time, value, day=None, **extras):
    basis = "next_open" if day else "assumed_lag"
    return row(source, time, value=value, available_at=f"2023-{day or '05-01'}", available_basis=basis, **extras)


@pytest.mark.parametrize(
    "copies",
    [
        [figure("a", 2, 100, "02-01"), figure("b", 1, 80, "06-01"), figure("c", 0, 70)],
        [figure("a", 1, 100), figure("b", 2, 80)],
        [figure("a", 1, 100, "02-01"), figure("b", 2, 80, "02-01")],
        [figure("a", 2, 100, "02-01"), figure("b", 1, 1000, "02-01", outdated_by=["a"])],
        [figure("a", 1, 100), figure("b", 2, 80, "09-01")],
        [figure("a", 1, 100, "02-01", outdated_by=["a", "b"]), figure("b", 2, 80, "06-01")],
    ],
    ids=[
        "by publication",
        "undated",
        "under the first date",
        "old copy",
        "undated, then restated",
        "restated, then copied",
    ],
)
def test_the_first_report_counts(copies):
    assert in_every_order(RULES["fundamentals"], *copies)["value"] == 100


@pytest.mark.parametrize(
    ("first", "then", "verdict"),
    [
        *(("02-01", "06-01", "restated"), (None, None, "restated"), ("02-01", "02-01", "restated")),
        *((None, "09-01", "restated"), ("06-01", "02-01", "replaced"), (None, "02-01", "replaced")),
    ],
)
def test_a_file_may_give_an_earlier_report_but_not_restate_a_figure(first, then, verdict):
    lake = Lake(RULES["fundamentals"])
    lake.apply(figure("a", 1, 100, first))
    assert lake.apply(figure("a", 2, 80, then)) == [verdict]
    assert lake.row["value"] == (100 if verdict == "restated" else 80)
    lake.apply(figure("a", 2, 80, then), prune=True)
    assert lake.row["value"] == 80


def test_a_cut_is_no_first_report():
    whole = figure("a", 1, 100, "02-16")
    assert in_every_order(RULES["fundamentals"], whole, figure("b", 2, 100, "02-02", may_be_cut=True)) == whole.values
    lake = Lake(RULES["fundamentals"])
    lake.apply(figure("a", 1, 10, may_be_cut=True))
    assert lake.apply(figure("a", 2, 100)) == ["replaced"]


def test_a_file_that_has_lost_a_column_keeps_its_values_until_it_is_pruned():
    lake = Lake(Rule())
    lake.apply(row("a", 1, close=5, volume=7))
    assert lake.apply(row("a", 2, close=5)) == ["kept"] and lake.row == {"close": 5, "volume": 7}
    assert lake.apply(row("a", 2, close=5), prune=True) == ["replaced"] and lake.row == {"close": 5}


def test_a_copied_file_keeps_its_age_when_the_first_is_removed():
    lake = Lake(RULES["fundamentals"])
    lake.apply(figure("a", 1, 100, bytes="same"), figure("b", 2, 80), figure("copy", 3, 100, bytes="same"))
    lake.apply(removed="a")
    assert lake.row["value"] == 100


def test_a_call_is_not_replaced_by_another_reading_of_its_file():
    call, release = text("a", 1, "Turns.", **DATED | {"parser": "calls 1"}), text("b", 2, "Plain.", **DATED)
    assert in_every_order(RULES["documents"], call, release) == "Turns."


def test_a_text_whose_date_is_cut_is_not_known_earlier():
    whole, cut = ({"parser": "texts 1", "available_at": f"2024-01-{day}"} for day in ("16", "02"))
    lake = Lake(RULES["documents"])
    lake.apply(text("a", 1, "One.", **whole))
    assert lake.apply(text("b", 2, "One.", may_be_cut=True, **cut)) == ["rejected"]


def test_a_first_report_does_not_grow_younger_with_its_file():
    lake = Lake(RULES["fundamentals"])
    for copy in (figure("a", 1, 100), figure("b", 2, 80), figure("a", 3, 100)):
        lake.apply(copy)
    assert lake.row["value"] == 100


DATED = {"available_at": "2020", "parser": "filings 1"}


def sections(*items):
    return {"given_sections": [{"item": item} for item in items]}


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        (text("a", 1, "Good.", **DATED), text("b", 2, "Lone.")),
        (text("a", 1, "Good. And more."), text("b", 2, "Good. And mo", may_be_cut=True)),
        (text("a", 1, "Good.", **sections("1", "7")), text("b", 2, "Part.", **sections("7"))),
        (text("a", 1, "Good.", **sections("1")), text("b", 2, "Other.", **sections("7"))),
    ],
    ids=["undated", "cut off", "fewer sections", "other sections"],
)
def test_a_worse_document_never_replaces_a_better_one(better, worse):
    assert in_every_order(RULES["documents"], better, worse) == better.text
    lake = Lake(RULES["documents"])
    lake.apply(better)
    assert lake.apply(replace(worse, source="a")) == ["rejected"] and lake.row == better.text


def test_a_file_that_has_lost_its_end_gives_no_new_value():
    lake, doubts = Lake(Rule()), {"may_be_cut": True, "has_lost_end": True}
    assert lake.apply(row("a", 1, close=3, **doubts)) == ["rejected"] and lake.row is None
    lake.apply(row("a", 2, close=251.3))
    assert lake.apply(row("a", 3, close=3, **doubts)) == ["rejected"]
    assert lake.apply(row("a", 4, close=251.3, **doubts)) == ["unchanged"]
