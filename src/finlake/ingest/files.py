"""Listing and reading users' files, in the executors."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import DOCUMENT_FAULTS, BadInput, reason_for
from finlake.jobs.common.arrow import Row, flat_map
from finlake.schemas.columns import REJECT_REASON, SOURCE
from finlake.schemas.copies import FILES, MODIFIED, SIGNATURE, copies_of
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Column, Table, array_of
from finlake.udfs import files
from finlake.udfs.copies.cuts import marks_of
from finlake.udfs.document import Rejected

_REASON = REJECT_REASON.name
_FAULTS = (*DOCUMENT_FAULTS, MemoryError)
_LISTED = (SOURCE, *SIGNATURE, MODIFIED)
_OF_A_READING = [
    REJECT_REASON,
    Column("rejected_id", "string", "The document that a reject is about."),
    Column("is_refused", "boolean", "The reject takes back all that its file has given."),
    Column("place", "string", "Where a person finds the row."),
    Column("has_lost_end", "boolean", "It may be cut, and its file showed before that it was whole."),
    Column("replaces", "string", "The id under which its file gave the same document before."),
    *FILES.pick("unpacked_bytes", "has_end", "marks"),
    Column("completes", array_of("string"), "The digests of the file's earlier versions that are its start."),
]


@dataclass(frozen=True)
class Reader:
    command: str
    version: str
    options: str
    """The options or a hash of them. A file is read again when these or the `version` change."""
    table: Table
    read: Callable[[bytes, PurePosixPath, list[Row]], Iterable[Row | Rejected]]
    """Also gets what the lake keeps of the file's earlier copies. Rows that have one `place` are cut together."""
    has_end: Callable[[bytes], bool]
    """Whether a file shows that it is whole."""


def list_files(locations: DataFrame, reader: Reader) -> DataFrame:
    def files_in(row: Row) -> Iterator[Row]:
        for found in files.find(row["location"]):
            name = files.storable(found.source)
            yield found._asdict() | of_reader | {"source": name, "is_misnamed": name != found.source}

    of_reader = {"reader_version": reader.version, "reader_options": reader.options}
    return flat_map(locations, files_in, [*_LISTED, Column("is_misnamed", "boolean", "")]).distinct()


def read_files(listing: DataFrame, reader: Reader) -> DataFrame:
    """Copies of rows, rows with a `reject_reason`, and for each file that was read to its end a row with `has_end`.

    The listing may have each file's earlier `versions`, and its `known` copies.
    """
    return flat_map(listing, partial(_rows_of, reader), [*copies_of(reader.table).columns, *_OF_A_READING])


def offered_copies(read: DataFrame) -> DataFrame:
    refusals = read.where("is_refused").select(F.col("source").alias("refused"), F.col("member").alias("in_member"))
    is_taken_back = (F.col("source") == F.col("refused")) & F.col("member").eqNullSafe(F.col("in_member"))
    copies = read.where(F.col(_REASON).isNull() & F.col("has_end").isNull())
    return copies.join(F.broadcast(refusals), is_taken_back, "left_anti")


def _rows_of(reader: Reader, listed: Row) -> Iterator[Row]:
    shared = {each.name: listed[each.name] for each in _LISTED} | {"command": reader.command}
    shared["source_stamp"] = _source_stamp(listed, reader)
    versions, known = _by_member(listed.get("versions")), _by_member(listed.get("known"))
    try:
        if listed["is_misnamed"]:
            raise BadInput("its name is not UTF-8, and so cannot be stored; rename it")
        for file in files.unpack(listed["source"]):
            own = shared | {"member": file.member}
            try:
                yield from _rows_of_file(reader, file, own, versions[file.member], known[file.member])
            except _FAULTS as error:
                yield own | {"is_refused": True, _REASON: files.storable(reason_for(error))}
    except _FAULTS as error:
        yield shared | {"is_refused": True, _REASON: files.storable(reason_for(error))}


def _source_stamp(listed: Row, reader: Reader) -> str:
    """The value of `documents.source_stamp`, as the first release spelled it. Other tables have no such column."""
    dash = "-" if reader.options and reader.command != "texts" else ""
    return f"{listed['stored_bytes']}:{listed['change_tag']}:{reader.command}{reader.version}{dash}{reader.options}"


def _rows_of_file(reader: Reader, file: files.File, own: Row, versions: list[Row], known: list[Row]) -> Iterator[Row]:
    data = file.read()
    own, has_end = own | {"file_digest": _digest(data)}, reader.has_end(data)
    starts = (each for each in versions if each["has_end"] is False and each["unpacked_bytes"] < len(data))
    completes = [
        each["file_digest"] for each in starts if _digest(data[: each["unpacked_bytes"]]) == each["file_digest"]
    ]
    last, places = list[Row](), 0
    for result in map(_storable, reader.read(data, file.path, _told(known, own["file_digest"], completes))):
        if isinstance(result, Rejected):
            yield own | {_REASON: result.reason, "rejected_id": result.doc_id}
        elif has_end or not result.get("place"):
            yield own | result
        else:
            if not last or last[0]["place"] != result["place"]:
                yield from last
                last, places = [], places + 1
            last.append(own | result)
    marks = marks_of(data) if reader.table.name == DOCUMENTS.name and places == 1 else None
    wholes = (each["marks"] for each in versions if marks and each["marks"] and each["unpacked_bytes"] > len(data))
    has_lost_end = any(each["has_end"] for each in versions) or any(each.startswith(marks) for each in wholes)
    yield from (row | {"may_be_cut": True, "has_lost_end": has_lost_end} for row in last)
    yield own | {"unpacked_bytes": len(data), "has_end": has_end, "marks": marks, "completes": completes}


def _told(known: list[Row], file_digest: str, completes: list[str]) -> list[Row]:
    """The file's own earlier copies, or else those of the file that it was moved or copied from."""
    told = [each for each in known if each["is_own"]] or [each for each in known if each["file_digest"] == file_digest]
    return [
        each | {"is_same_file": each["file_digest"] == file_digest, "is_cut": each["file_digest"] in completes}
        for each in told
    ]


def _storable(result: Row | Rejected) -> Row | Rejected:
    """JSON and PDF can hold half of a character, which neither Arrow nor Parquet takes."""
    if isinstance(result, Rejected):
        return Rejected(files.storable(result.reason), result.doc_id and files.storable(result.doc_id))
    for value in result.values():
        text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
        if isinstance(text, str) and not text.isascii() and files.storable(text) != text:
            reason = f"{result.get('place', 'a value')}: it holds half of a Unicode character; save the file as UTF-8"
            return _storable(Rejected(reason, result.get("doc_id")))
    return result


def _by_member(rows: list[Row] | None) -> defaultdict[str | None, list[Row]]:
    grouped = defaultdict(list)
    for row in rows or []:
        grouped[row["member"]].append(row)
    return grouped


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
