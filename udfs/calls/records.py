"""Transcripts in tables and JSON: a record a call, as vendors' services give them, or a row a turn."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from finlake.errors import BadInput
from finlake.udfs.calls.capital_iq import COMPONENTS
from finlake.udfs.calls.heading import read_heading
from finlake.udfs.calls.speakers import read_label, role_of, role_of_name
from finlake.udfs.calls.text import read_text
from finlake.udfs.calls.transcript import PREPARED, QA, Transcript, Turn
from finlake.udfs.details import FILE_COLUMNS, Details, details_of, order_in
from finlake.udfs.document import Rejected
from finlake.udfs.edgar.blocks import tidy
from finlake.udfs.tabular.cells import known, plain, whole_number
from finlake.udfs.tabular.dates import DateOrder
from finlake.udfs.tabular.rows import Row, read_rows, row_of

_TEXT = ("text", "transcript", "content", "componenttext", "component_text", "speech", "utterance", "body")
_NESTED = ("speakers", "turns", "structured_content", "transcript", "content", "components")
_SECTIONS = {"prepared_remarks": PREPARED, "questions_and_answers": QA, "qa_section": QA}
NEEDS = (*_TEXT, *_NESTED, *_SECTIONS)

_SPEAKER = ("speaker", "speaker_name", "transcriptpersonname", "person", "name")
_ROLE = ("role", "speaker_role", "speaker_type", "speakertypename")
_TITLE = ("speaker_title", "job_title", "title", "position", "affiliation", "companyofperson")
_PART = ("part", "section", "transcriptcomponenttypename", "component_type", "segment", "session")
_ORDER = ("turn_no", "turn", "turn_number", "componentorder", "component_order", "sequence", "seq", "order")
_CALL = ("call_id", "transcriptid", "transcript_id", "event_id", "keydevid")

Values = Mapping[str, Any]


def read_records(data: bytes, order: DateOrder | None) -> Iterator[Transcript | Rejected]:
    rows = read_rows(data, NEEDS)
    order = order or order_in(rows)
    names = {name for row in rows for name in row.values}
    if names.intersection([*_SPEAKER[:-1], *_ROLE]):
        yield from _calls_of_turns(rows, order)
        return
    for row in rows:
        try:
            yield _call_of_record(row, order)
        except BadInput as error:
            yield Rejected(f"{row.place}: {error}")


def _call_of_record(row: Row, order: DateOrder | None) -> Transcript:
    if row.fault:
        raise BadInput(row.fault)
    event = row.values.get("event")
    values = {**row.values, **(row_of("", event.items()).values if isinstance(event, dict) else {})}
    nested = next((values[name] for name in _NESTED if isinstance(values.get(name), list)), None)
    text = _first(values, _TEXT)
    if nested and all(isinstance(each, dict) for each in nested):
        people = values.get("speaker_name_map_v2") or {}
        turns = [_turn(row_of("", each.items()).values, people) for each in nested]
        transcript = Transcript("earningscall" if "speakers" in values else "table", turns)
    elif isinstance(text, str) and known(text):
        transcript = read_text(text, order)
        if transcript.layout == "plain" and {"symbol", "content"} <= values.keys():
            transcript = replace(transcript, layout="fmp")
    else:
        parts = {part: values[name] for name, part in _SECTIONS.items() if isinstance(values.get(name), str)}
        transcript = Transcript("earningscall", [turn for each in parts.items() for turn in _turns_of_part(*each)])
    if not transcript.unsegmented and not any(turn.lines for turn in transcript.turns):
        raise BadInput("the transcript is empty")
    return _with_columns(transcript, values, order, known(_first(values, [*_CALL, "id"])))


def _turns_of_part(part: str, text: str) -> list[Turn]:
    return [replace(turn, part=part) for turn in read_text(text).turns or [Turn(lines=_lines(text))]]


def _calls_of_turns(rows: list[Row], order: DateOrder | None) -> Iterator[Transcript | Rejected]:
    """Rows belong together if they have one call's id, or else the same company, period and day."""
    ids = [row.values["id"] for row in rows if "id" in row.values]
    id_columns = [*_CALL, "id"] if len(set(map(str, ids))) <= len(ids) / 2 else _CALL  # `id` may number the rows
    calls: dict[object, list[Row]] = {}
    key: object = None
    for row in rows:
        try:
            named = known(_first(row.values, [*id_columns, *FILE_COLUMNS[:3]]))
            details = replace(_stated(row.values, order), clock=None, zone=None)
        except BadInput as error:
            calls.setdefault(key, []).append(Row(row.place, {}, str(error)))
            continue
        key = named or (key if details == Details() else details)  # merged cells fill only a call's first row
        calls.setdefault(key, []).append(row)
    for group in calls.values():
        try:
            yield _with_columns(
                _call_of_turns(group), group[0].values, order, known(_first(group[0].values, id_columns))
            )
        except BadInput as error:
            yield Rejected(str(error))


def _call_of_turns(rows: list[Row]) -> Transcript:
    """A call that lacks a turn would pass for whole, so one bad row refuses it."""
    numbered: dict[object, tuple[int, Turn]] = {}
    for position, row in enumerate(rows):
        try:
            if row.fault:
                raise BadInput(row.fault)
            number, turn = whole_number("turn", _first(row.values, _ORDER), 0, 10**9), _turn(row.values, {})
            key = (turn.part, number) if number is not None else position
            if numbered.setdefault(key, (position if number is None else number, turn))[1] != turn:
                raise BadInput(f"another row of its call is turn {number} too; give each call its own `call_id`")
        except BadInput as error:
            raise BadInput(f"{row.place}: {error}. Its call was left out") from error
    is_by_part = len({number for number, _ in numbered.values()}) < len(numbered)  # Q&A may count from 1 again
    turns = [
        turn for _, turn in sorted(numbered.values(), key=lambda each: (is_by_part and each[1].part == QA, each[0]))
    ]
    if not any(turn.lines for turn in turns):
        raise BadInput(f"{rows[0].place}: the transcript is empty")
    return Transcript("table", turns)


def _turn(values: Values, people: Values) -> Turn:
    name = known(_first(values, _SPEAKER))
    if isinstance(entry := people.get(name or "") or values.get("speaker_info"), dict):
        name, values = known(entry.get("name")) or name, {**values, "title": entry.get("title")}
    label = read_label(name) if name else None
    kind, title = known(_first(values, _ROLE)), known(_first(values, _TITLE)) or (label and label.title)
    role = role_of(kind) or role_of_name(name or "") or role_of(title)
    part = _part(known(_first(values, _PART)))
    return Turn(label.name if label else name, title, role, part, _lines(plain(_first(values, _TEXT)) or ""))


def _part(written: str | None) -> str | None:
    name = (written or "").lower()
    if name in COMPONENTS:
        return COMPONENTS[name]
    if re.search(r"question|^q[\W_]*(?:and|n)?[\W_]*a(?![a-z])", name):
        return QA
    return PREPARED if re.search("prepared|present|remarks|management|^md$", name) else None


def _with_columns(transcript: Transcript, values: Values, order: DateOrder | None, call_id: str | None) -> Transcript:
    details = details_of(values, order).over(transcript.details).over(_stated(values, order))
    return replace(transcript, details=details, id=call_id, name=known(_first(values, FILE_COLUMNS[:3])))


def _stated(values: Values, order: DateOrder | None) -> Details:
    headline = known(_first(values, ("headline", "event_title")))
    details = details_of(values, order)
    return details.over(read_heading([headline])) if headline else details


def _lines(text: str) -> list[str]:
    return [line for raw in text.splitlines() if (line := tidy(raw))]


def _first(values: Values, names: tuple[str, ...] | list[str]) -> Any:
    return next((values[name] for name in names if name in values), None)
