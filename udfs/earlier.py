"""Recognising a call or prospectus that was ingested before, so that it keeps the ticker or date that a user gave."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, time
from typing import Any, NamedTuple

from finlake.udfs.details import Details, Given
from finlake.udfs.zones import read_zone, zone_name

SKETCH_START = 32
"""A call's sketch is the smallest hashes of its phrases. This many suffice to recognise an edited transcript."""
_LEAST_OVERLAP = 0.8


class Known(NamedTuple):
    """A document that an earlier ingest read from the same file."""

    doc_id: str
    given: str | None = None
    sketch: Sequence[int] = ()
    details: Details = Details()
    is_same_file: bool = False
    """The file's bytes have not changed since."""
    is_cut: bool = False
    """The file was cut off then: its bytes were a prefix of the present ones."""


class Completed(NamedTuple):
    details: Details
    given: str | None
    """All details that users have supplied for the document, now or earlier, as JSON."""


class Earlier:
    def __init__(self, documents: Iterable[Known] = ()) -> None:
        self._by_id: dict[str, Known] = {}
        self._by_hash: defaultdict[int, list[str]] = defaultdict(list)
        for each in documents:
            self._by_id[each.doc_id] = each
            for phrase in each.sketch:
                self._by_hash[phrase].append(each.doc_id)

    def named(self, doc_id: str) -> Known | None:
        return self._by_id.get(doc_id)

    def call(self, sketch: Sequence[int], text_digest: str, stated: Details, is_alone: bool) -> Known | None:
        """Finds a call by its words, since its id may have changed. `is_alone` says that its file has no other call."""
        if is_alone and (cut_ids := sorted(name for name, each in self._by_id.items() if each.is_cut)):
            return self._by_id[cut_ids[0]]
        start = sketch[:SKETCH_START]
        shared = Counter(doc_id for phrase in start for doc_id in self._by_hash.get(phrase, ()))
        alike = [self._by_id[doc_id] for doc_id, count in shared.items() if count >= _LEAST_OVERLAP * len(start)]
        alike.sort(key=lambda each: (not each.doc_id.endswith(text_digest), -shared[each.doc_id], each.doc_id))
        if agreeing := [each for each in alike if _agree(each.details, stated)]:
            return agreeing[0]
        # The words match but the details do not: the --details table overruled the file, or its date was corrected.
        undated = replace(stated, day=None)
        same = [each for each in alike if each.is_same_file or (is_alone and _agree(each.details, undated))]
        return same[0] if len(same) == 1 and same[0].doc_id.endswith(text_digest) else None


def completed(
    given: Given, known: Known | None, stated: Details, names: list[str], hinted: Details | None = None
) -> Completed:
    """Merges details. The --details table wins, then what the file `stated`, the options, and what its name `hinted`.

    The table and the options of an earlier ingest each rank just below the present ones.
    """
    past = json.loads(known.given) if known and known.given else {}
    options = given.options.over(_loaded(past.get("options", {})))
    own = stated.over(options).over(hinted or Details())
    past_row = _loaded(past.get("row", {}))
    row = (given.row_for(own, names) or given.row_for(past_row.over(own), []) or Details()).over(past_row)
    details = row.over(own)
    # With --date-order, the file's own details are saved too, since its date may be unreadable without that option.
    kept = {"row": _saved(row), "options": _saved(own if given.order else options)}
    return Completed(details, json.dumps(kept) if any(kept.values()) else None)


def _agree(one: Details, other: Details) -> bool:
    pairs = ((getattr(one, name), getattr(other, name)) for name in ("ticker", "fiscal_year", "fiscal_quarter", "day"))
    return all(None in pair or pair[0] == pair[1] for pair in pairs)


def _saved(details: Details) -> dict[str, Any]:
    written: dict[str, Any] = {"day": date.isoformat, "clock": time.isoformat, "zone": zone_name}
    stated = {name: value for name, value in vars(details).items() if value is not None}
    return {name: written[name](value) if name in written else value for name, value in stated.items()}


def _loaded(saved: dict[str, Any]) -> Details:
    read: dict[str, Any] = {"day": date.fromisoformat, "clock": time.fromisoformat, "zone": read_zone}
    return Details(**{name: read[name](value) if name in read else value for name, value in saved.items()})
