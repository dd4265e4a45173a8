"""Listing and reading users' files on the Spark executors. Each row that a file holds is called a copy of that row."""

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
from finlake.udfs.copies.cuts import prefix_checksums
from finlake.udfs.document import Rejected

_REASON = REJECT_REASON.name
_FAULTS = (*DOCUMENT_FAULTS, MemoryError)
_LISTED = (SOURCE, *SIGNATURE, MODIFIED)
_RESULT_COLUMNS = [
    REJECT_REASON,
    Column("rejected_id", "string", "The document that a reject is about."),
    Column("is_refused", "boolean", "The whole file is rejected, including rows that were already read from it."),
    Column("position", "string", "Where a person finds the row, such as `line 7`."),
    Column("has_lost_end", "boolean", "The row may be cut off, and an earlier version of its file was complete."),
    Column("replaces", "string", "The id that the same document had when its file was last read."),
    *FILES.pick("unpacked_bytes", "has_end", "checksums"),
    Column("completes", array_of("string"), "The digests of earlier versions of the file that are a prefix of it."),
]


@dataclass(frozen=True)
class Reader:
    command: str
    version: str
    options: str
    """The options or a hash of them. A file is read again when these or the `version` change."""
    table: Table
    read: Callable[[bytes, PurePosixPath, list[Row]], Iterable[Row | Rejected]]
    """Also gets the file's stored copies. If the file is cut off, all rows at its last `position` are in doubt."""
    has_end: Callable[[bytes], bool]
    """Whether a file's bytes prove that it is complete."""

    @property
    def name(self) -> str:
        """Such as `calls1-66f9819a` or `texts1.2dmy`. The first release set off a hash of options with a dash."""
        return f"{self.command}{self.version}{'' if self.command in ('filings', 'texts') else '-'}{self.options}"


def list_files(locations: DataFrame, reader: Reader) -> DataFrame:
    def files_in(row: Row) -> Iterator[Row]:
        for found in files.find(row["location"]):
            name = files.storable(found.source)
            yield found._asdict() | of_reader | {"source": name, "is_misnamed": name != found.source}

    of_reader = {"reader_version": reader.version, "reader_options": reader.options}
    return flat_map(locations, files_in, [*_LISTED, Column("is_misnamed", "boolean", "")]).distinct()


def read_files(listing: DataFrame, reader: Reader) -> DataFrame:
    """Gives copies, rejects (with a `reject_reason`), and a summary (with `has_end`) of each file read to its end.

    The listing may have the columns `versions` and `known`, from `versions.with_history`.
    """
    return flat_map(listing, partial(_rows_of, reader), [*copies_of(reader.table).columns, *_RESULT_COLUMNS])


def offered_copies(read: DataFrame) -> DataFrame:
    """The copies among the results of `read_files`, except those of files that were later rejected as a whole."""
    refusals = read.where("is_refused").select(F.col("source").alias("refused"), F.col("member").alias("in_member"))
    is_refused = (F.col("source") == F.col("refused")) & F.col("member").eqNullSafe(F.col("in_member"))
    copies = read.where(F.col(_REASON).isNull() & F.col("has_end").isNull())
    return copies.join(F.broadcast(refusals), is_refused, "left_anti")


def _rows_of(reader: Reader, listed: Row) -> Iterator[Row]:
    shared = {each.name: listed[each.name] for each in _LISTED} | {"command": reader.command}
    shared["source_stamp"] = f"{listed['stored_bytes']}:{listed['change_tag']}:{reader.name}"  # only documents keep it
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


def _rows_of_file(reader: Reader, file: files.File, own: Row, versions: list[Row], known: list[Row]) -> Iterator[Row]:
    data = file.read()
    own, has_end = own | {"file_digest": _digest(data)}, reader.has_end(data)
    sizes = {each["file_digest"]: each["unpacked_bytes"] for each in versions if each["has_end"] is False}
    completes = [digest for digest, size in sizes.items() if size < len(data) and _digest(data[:size]) == digest]
    last, positions = list[Row](), 0  # rows are held back until it is known whether they are the file's last
    for result in map(_storable, reader.read(data, file.path, _earlier_copies(known, own["file_digest"], completes))):
        if isinstance(result, Rejected):
            yield own | {_REASON: result.reason, "rejected_id": result.doc_id}
        elif has_end or not result.get("position"):
            yield own | result
        else:
            if not last or last[0]["position"] != result["position"]:
                yield from last
                last, positions = [], positions + 1
            last.append(own | result)
    checksums = prefix_checksums(data) if reader.table.name == DOCUMENTS.name and positions == 1 else None
    longer = (each["checksums"] for each in versions if each["checksums"] and each["unpacked_bytes"] > len(data))
    is_prefix_of_earlier = any(checksums and each.startswith(checksums) for each in longer)
    has_lost_end = is_prefix_of_earlier or any(each["has_end"] for each in versions)
    yield from (row | {"may_be_cut": True, "has_lost_end": has_lost_end} for row in last)
    yield own | {"unpacked_bytes": len(data), "has_end": has_end, "checksums": checksums, "completes": completes}


def _earlier_copies(known: list[Row], file_digest: str, completes: list[str]) -> list[Row]:
    """The file's own stored copies, or else those of the file that it was moved or duplicated from."""
    known = [each | {"is_same_file": each["file_digest"] == file_digest} for each in known]
    chosen = [each for each in known if each["is_own"]] or [each for each in known if each["is_same_file"]]
    return [each | {"is_cut": each["file_digest"] in completes} for each in chosen]


def _storable(result: Row | Rejected) -> Row | Rejected:
    """Rejects a row with half of a surrogate pair, which JSON and PDF can hold but Arrow and Parquet cannot."""
    if isinstance(result, Rejected):
        return Rejected(files.storable(result.reason), result.doc_id and files.storable(result.doc_id))
    for value in result.values():
        text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
        if isinstance(text, str) and not text.isascii() and files.storable(text) != text:
            position = result.get("position") or "a value"
            reason = f"{position}: it holds half of a Unicode character; save the file as UTF-8"
            return _storable(Rejected(reason, result.get("doc_id")))
    return result


def _by_member(rows: list[Row] | None) -> defaultdict[str | None, list[Row]]:
    grouped = defaultdict(list)
    for row in rows or []:
        grouped[row["member"]].append(row)
    return grouped


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
