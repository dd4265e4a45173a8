"""Which of a row's copies is the better. Nothing here knows which was ingested first."""

import json
from dataclasses import replace
from typing import Any

from finlake.udfs.copies.copy import Copy
from finlake.udfs.copies.cuts import is_start_of_row, is_start_of_text

CUT_OFF = (
    "it is only the start of what {} gave, so the file seems to be cut off. Copy it again; if it is whole, "
    "`finlake remove` that path first"
)


class Rule:
    """The newer file's copy is the better, unless something shows that it is not."""

    reports_ties = True
    """Files of the same age that disagree are a fault, since nothing tells which is right."""

    def merit(self, copy: Copy, age: float) -> tuple[Any, ...]:
        """The greatest wins. `age` is when the file was last changed."""
        return (age,)

    def flaw(self, copy: Copy, other: Copy, prune: bool = False) -> str | None:
        """Why a copy is worse than another, however new its file is. That is a fault in its file."""
        is_cut = copy.may_be_cut and is_start_of_row(copy.values, other.values)
        return CUT_OFF.format(other.name) if is_cut else None

    def is_later(self, copy: Copy, other: Copy) -> bool:
        """Whether a copy gives way to another whatever their merits, though nothing is wrong with its file."""
        return False

    def staying(self, new: Copy, old: Copy) -> str | None:
        """The verdict, if a file's own earlier copy stays though nothing is wrong with its new one."""
        return "kept" if new.values.items() < old.values.items() else None

    def succeeding(self, new: Copy, old: Copy) -> Copy:
        """The copy that a file has once its new one replaces its old one."""
        return new

    def firsts(self, copies: list[Copy]) -> list[Copy]:
        """Of the copies in one version of one file, those that count. They must agree."""
        return copies

    def row(self, ranked: list[Copy]) -> Copy:
        """What the table shows, from the copies with the best first. One that only lacks values displaces nothing."""
        said = ranked[0].values.items()
        return max((each for each in ranked if said <= each.values.items()), key=lambda each: len(each.values))


class Companies(Rule):
    reports_ties = False

    def flaw(self, copy: Copy, other: Copy, prune: bool = False) -> str | None:
        """Lists have different columns, so a missing value tells of no cut."""
        stated = {name: other.values[name] for name in copy.values if name in other.values}
        is_cut = copy.may_be_cut and stated.keys() == copy.values.keys() and is_start_of_row(copy.values, stated)
        return CUT_OFF.format(other.name) if is_cut else None

    def staying(self, new: Copy, old: Copy) -> str | None:
        return None

    def row(self, ranked: list[Copy]) -> Copy:
        """One list has the sector, and another the exchange. A link without an end is open, and takes none."""
        values = {name: value for each in reversed(ranked[1:]) for name, value in each.values.items()}
        values.pop("valid_to", None)
        values |= ranked[0].values
        return ranked[0] if values == ranked[0].values else replace(ranked[0], content=json.dumps(values))


class Fundamentals(Rule):
    """The first report is the better. Where no day of publication tells, it is that of the older file."""

    def merit(self, copy: Copy, age: float) -> tuple[Any, ...]:
        is_undated, published = _report(copy)
        return not is_undated, [-ord(each) for each in published], -age

    def is_later(self, copy: Copy, other: Copy) -> bool:
        """A dated figure may restate one that an older file gives without a day."""
        is_newer = (copy.modified or 0) > (other.modified or 0)
        return is_newer and _report(other)[0] and not _report(copy)[0] and _is_restatement(copy, other)

    def staying(self, new: Copy, old: Copy) -> str | None:
        """Vendors also restate a figure under its first day of publication."""
        if _report(old)[0] and _report(new)[0]:  # nor may a forgotten --lag-days make a figure known earlier
            stays = (
                new.values["value"] != old.values["value"] or new.values["available_at"] < old.values["available_at"]
            )
        else:
            stays = _report(new) > _report(old) or _is_restatement(new, old)
        return "restated" if stays else None

    def succeeding(self, new: Copy, old: Copy) -> Copy:
        """A figure is as old as the first version of its file that had it."""
        is_same = new.values["value"] == old.values["value"]
        return replace(new, modified=min(new.modified or 0, old.modified or 0)) if is_same else new

    def firsts(self, copies: list[Copy]) -> list[Copy]:
        first = min(map(_report, copies))
        return [each for each in copies if _report(each) == first]


class Documents(Rule):
    def merit(self, copy: Copy, age: float) -> tuple[Any, ...]:
        """A call, with its turns, or a whole submission comes before a lone document or a ready text of that id."""
        is_dated, parser = "available_at" in copy.values, copy.values.get("parser", "")
        return is_dated, parser.startswith("calls"), is_dated and parser.startswith("filings"), age

    def staying(self, new: Copy, old: Copy) -> str | None:
        return None

    def flaw(self, copy: Copy, other: Copy, prune: bool = False) -> str | None:
        if copy.may_be_cut and _is_start_of_document(copy, other):
            return CUT_OFF.format(other.name)
        is_own = copy.place == other.place
        if prune and is_own:
            return None
        advice = "; --prune takes the file as it is" * is_own
        own, others = _items(copy), _items(other)
        is_newer = is_own or (copy.modified or 0, copy.place) > (other.modified or 0, other.place)
        if (lost := others - own) and (own < others or is_newer) and (is_own or own):
            return (
                f"this would drop Item {', '.join(sorted(lost))} of the document stored from {other.name}; give all "
                f"its sections in one sound file{advice}"
            )
        if is_own and "available_at" in other.values and "available_at" not in copy.values:
            return f"it has no date, unlike the stored document{advice}"
        return None

    def row(self, ranked: list[Copy]) -> Copy:
        return ranked[0]


RULES = {"companies": Companies(), "fundamentals": Fundamentals(), "documents": Documents()}
"""By table. Any other has the plain `Rule`."""


def _report(copy: Copy) -> tuple[bool, str]:
    """Sorts the reports of one figure, the first first. Those with no day of publication come last."""
    is_undated = copy.values["available_basis"] == "assumed_lag"
    return is_undated, "" if is_undated else copy.values["available_at"]


def _is_restatement(new: Copy, old: Copy) -> bool:
    is_no_earlier: bool = new.values["available_at"] >= old.values["available_at"]
    return is_no_earlier and new.values["value"] != old.values["value"]


def _is_start_of_document(part: Copy, whole: Copy) -> bool:
    if part.text != whole.text or not part.values.get("parser", "").startswith("texts"):
        return is_start_of_text(part.text or "", whole.text or "")
    # A table's other columns may stand behind the text.
    cells = ({name: value for name, value in each.values.items() if name != "digest"} for each in (part, whole))
    return is_start_of_row(*cells)


def _items(copy: Copy) -> set[str]:
    return {each["item"] for each in copy.values.get("given_sections", [])}
