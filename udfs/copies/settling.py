"""What a command changes for one key: the copies that are kept, and the row that the table shows.

A command commits in three steps: the `saved` copies, the table, and the `dropped` copies. It can be killed between
any two, and no content is lost, since a copy gives up its text only while the table's row has that text.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from finlake.schemas.copies import COPY_DETAILS, PLACE
from finlake.udfs.copies.copy import Copy, Place
from finlake.udfs.copies.rules import Rule

_COMPARED = [each for each in COPY_DETAILS if each.name not in PLACE]
_LOST_END = (
    "the file lacks the end that it had before, if only a line break, so it seems to be cut off. Copy it again; if it "
    "is whole, end it as before, or `finlake remove` its path first"
)


class Saved(NamedTuple):
    copy: Copy
    lacks_text: bool
    replaces: bool
    """Its place has a stored copy."""


class Verdict(NamedTuple):
    """One of `added`, `replaced`, `moved` (replaces another file's row), `unchanged`, `duplicate`, `outranked`,
    `restated`, `kept`, `rejected`, `superseded`, `removed`, `renamed` and `stays` (another file holds it too)."""

    name: str
    copy: Copy
    reason: str | None = None


@dataclass
class Settled:
    best: Copy | None = None
    """What the table shows, unless the key is hidden."""
    is_row_new: bool = False
    """`best` is to be written to the table."""
    is_row_gone: bool = False
    """The table's present row is to be deleted."""
    saved: list[Saved] = field(default_factory=list)
    dropped: list[Copy] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)


def settle(
    rule: Rule, shown: list[Copy], stored: list[Copy], offered: list[Copy], is_hidden: bool = False, prune: bool = False
) -> Settled:
    """`shown` is the table's row, if it has one. `is_hidden` keeps the key out of it, for a better one's sake."""
    if len(offered) == 1 and not (shown or stored or is_hidden or offered[0].has_lost_end):
        [new] = offered  # nearly every row of a large ingest
        return Settled(new, True, False, [Saved(new, new.digest is not None, False)], [], [Verdict("added", new)])
    result = Settled(dropped=[each for each in stored if each.withdrawn])
    before, held = {each.place: each for each in stored}, _held(shown, stored, offered)
    taken = _take(rule, held, offered, prune, result.verdicts)
    flaws = _flaws(rule, list(held.values()))
    ranked = _ranked(rule, list(held.values()), flaws)
    result.best = _with_first_source(rule.row(ranked), ranked) if ranked else None
    old, row = min(shown, key=lambda each: each.identity, default=None), None if is_hidden else result.best
    is_same = bool(old and row and _says_the_same(old, row))
    if not (is_same and old and row and len(shown) == 1 and _origin(old) == _origin(row)):
        result.is_row_new, result.is_row_gone = bool(row), bool(old)

    for place, copy in held.items():
        earlier = before.get(place)
        has_text = earlier is not None and earlier.digest == copy.digest and not earlier.lacks_text
        lacks_text = bool(copy.digest and row and row.digest == copy.digest and not has_text)
        if not earlier or _record(earlier) != _record(copy) or earlier.lacks_text != lacks_text:
            result.saved.append(Saved(copy, lacks_text, earlier is not None))

    losers = {each: verdict for each in taken if (verdict := _as_loser(rule, each, ranked, flaws))}
    winners = [each for each in taken if each not in losers]
    result.verdicts += [*losers.values(), *(Verdict("duplicate", each) for each in winners[1:] if each.digest)]
    if row and not is_same:
        name = "added" if not old else "replaced" if old.source in {row.source, *(c.source for c in taken)} else "moved"
        result.verdicts.append(Verdict(name, row, old.name if old else None))
    elif row and (winners or result.dropped):
        result.verdicts.append(Verdict("unchanged" if winners else "stays", row))
    elif old and not row:
        gone = next((each.withdrawn for each in (*stored, *shown) if each.withdrawn), "removed")
        result.verdicts.append(Verdict("superseded" if ranked else gone, old))
    elif winners:
        result.verdicts.append(Verdict("duplicate", winners[0]))
    return result


def _held(shown: list[Copy], stored: list[Copy], offered: list[Copy]) -> dict[Place, Copy]:
    """The copies that are not withdrawn, each with its content."""
    whole = {each.digest: each for each in (*offered, *stored, *shown) if each.digest and not each.lacks_text}
    copies = []
    for each in sorted(stored, key=lambda each: each.identity):
        if not each.lacks_text:
            copies.append(each)
        elif each.digest in whole:  # or else its command was killed before it had stored the text
            copies.append(replace(each, content=whole[each.digest].content, text=whole[each.digest].text))
    # A row has no copy after such a kill, or if Delta's RESTORE has brought it back.
    known = {each.source for each in copies}
    copies += [each for each in shown if each.source not in known]
    # A file that was copied and then removed leaves its age to the copy.
    ages = {each.file_digest: each.modified for each in stored if each.withdrawn and each.file_digest and each.modified}
    for number, each in enumerate(copies):
        if (age := ages.get(each.file_digest or "")) and age < (each.modified or 0):
            copies[number] = replace(each, modified=age)
    return {each.place: each for each in copies if not each.withdrawn}


def _take(rule: Rule, held: dict[Place, Copy], offered: list[Copy], prune: bool, verdicts: list[Verdict]) -> list[Copy]:
    """Put each offered copy in the place of its file's earlier one, unless it is worse. Returns those that were."""
    by_place, taken = defaultdict(list), []
    for each in offered:
        by_place[each.place].append(each)
    for place, copies in sorted(by_place.items()):
        if not (new := _agreed(rule, copies, verdicts)):
            continue
        old = held.get(place) or held.get((*place[:2], ""))
        if not old or old.identity != new.identity:
            flaw = old and rule.flaw(new, replace(old, command=new.command), prune)
            if flaw or new.has_lost_end:
                verdicts.append(Verdict("rejected", new, flaw or _LOST_END))
                continue
            # If the file's bytes are the same, its options have changed.
            is_contested = old and not prune and old.file_digest != new.file_digest and not rule.flaw(old, new)
            if old and is_contested and (verdict := rule.staying(new, old)):
                verdicts.append(Verdict(verdict, new))
                continue
        held.pop((*place[:2], ""), None)  # a row that had no copy
        held[place] = rule.succeeding(new, old) if old else new
        taken.append(held[place])
    return taken


def _agreed(rule: Rule, copies: list[Copy], verdicts: list[Verdict]) -> Copy | None:
    """One file may have a key twice. Rows that disagree are all rejected, and of documents the longest is kept."""
    copies = sorted(rule.firsts(copies), key=lambda each: (-len(each.text or ""), bool(each.may_be_cut), each.identity))
    first = copies[0]
    rivals = [each for each in copies if each.identity != first.identity]
    for each in rivals if first.digest or not rivals else copies:
        other = (first if each in rivals else rivals[0]).line or "another part of the file"
        verdicts.append(Verdict("rejected", each, f"{other} has other values for the same key; keep one of them"))
    verdicts += [Verdict("duplicate", each) for each in copies[1:] if each.digest and each not in rivals]
    return first if first.digest or not rivals else None


def _flaws(rule: Rule, copies: list[Copy]) -> dict[Copy, str]:
    """The copies that are worse than some other. The reason is empty if their files have no fault."""
    flaws: dict[Copy, str] = {}
    if len({each.identity for each in copies}) == 1:
        return flaws
    for copy in copies:
        heirs = copy.outdated_by or ()
        for other in sorted((each for each in copies if each.identity != copy.identity), key=lambda each: each.place):
            if flaw := rule.flaw(copy, other):
                flaws[copy] = flaw
                break
            # What has stayed from a file's own earlier version, such as a first report, is no old copy.
            is_outdated = other.source in heirs and copy.source not in heirs
            if (is_outdated or rule.is_later(copy, other)) and not rule.flaw(other, copy):
                flaws[copy] = ""
    return flaws


def _ranked(rule: Rule, copies: list[Copy], flaws: dict[Copy, str]) -> list[Copy]:
    """The best first. To copy a file does not make what it says any newer."""
    oldest: dict[str | None, float] = {}
    for each in sorted(copies, key=lambda each: each.modified or 0):
        oldest.setdefault(each.file_digest, each.modified or 0)

    def merit(copy: Copy) -> tuple[object, ...]:
        age = oldest[copy.file_digest] if copy.file_digest else copy.modified or 0
        return copy not in flaws, rule.merit(copy, age), copy.place

    return sorted(copies, key=merit, reverse=True) if len(copies) > 1 else copies


def _with_first_source(row: Copy, copies: list[Copy]) -> Copy:
    """Of the files that say the same, the oldest is named, so that a further one rewrites no row."""
    same = (each for each in copies if each.identity == row.identity)
    return min(same, key=lambda each: (each.modified or 0, each.place), default=row)


def _as_loser(rule: Rule, copy: Copy, ranked: list[Copy], flaws: dict[Copy, str]) -> Verdict | None:
    best = ranked[0]
    if copy.identity == best.identity:
        return None
    if flaws.get(copy):
        return Verdict("rejected", copy, flaws[copy])
    if copy.digest and rule.merit(copy, 0) != rule.merit(best, 0):
        return Verdict("duplicate", copy)
    if not copy.digest and all(best.values.get(name, value) == value for name, value in copy.values.items()):
        return None
    is_tie = rule.merit(copy, copy.modified or 0) == rule.merit(best, best.modified or 0) and copy not in flaws
    if is_tie and rule.reports_ties:
        return Verdict(
            "rejected", copy, f"{best.name} is as old and has other values for the same key; keep one of them"
        )
    return Verdict("outranked", copy, best.name)


def _says_the_same(one: Copy, other: Copy) -> bool:
    return one.identity == other.identity or (not one.digest and one.values == other.values)


def _origin(row: Copy) -> tuple[str | None, ...]:
    """As far as the table has columns for it."""
    return (row.source, row.member, row.source_stamp) if row.digest else (row.source,)


def _record(copy: Copy) -> tuple[object, ...]:
    return copy.identity, copy.source_stamp, *(getattr(copy, each.name) for each in _COMPARED)
