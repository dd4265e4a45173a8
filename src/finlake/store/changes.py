"""What a commit changed. The commit notes it in Delta's log, so that a later job need not compare any rows."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from finlake.schemas.columns import DOC_ID
from finlake.schemas.days import Days
from finlake.schemas.table import AVAILABLE_ON, Column, Table
from finlake.store.paths import remove_files, remove_folder, spark_path, write_whole
from finlake.store.tables import Store, read_schema

if TYPE_CHECKING:
    from pyspark.sql import Column as SparkColumn
    from pyspark.sql import DataFrame, SparkSession

_NOTE = "finlake: changed "
_WHOLE = "_finished"
"""The file that shows a list to have all of its parts."""

LISTED = Table(
    name="_changes",
    row="A document whose rows changed, on the day where they are or were.",
    key=("doc_id",),
    columns=(DOC_ID, Column("company", "string", "In a list of `documents`, the company that it has or had.")),
)


@dataclass(frozen=True)
class Change:
    days: dict[int, int]
    """The days on which rows changed. With a `listing`, each has the number of documents that it names."""
    listing: str | None = None
    """The folder in `_state/changes` that lists those documents. Without one, any row of these days may be meant."""

    @classmethod
    def of_days(cls, days: Iterable[int]) -> Change:
        return cls(dict.fromkeys(sorted(days), 0))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Change:
        return cls({int(day): count for day, count in saved["days"].items()}, saved["listing"])

    @property
    def note(self) -> str:
        return _NOTE + json.dumps(vars(self), separators=(",", ":"))

    def without(self, days: Days) -> Change:
        return Change({day: count for day, count in self.days.items() if day not in days}, self.listing)


def changes_since(store: Store, table: Table, version: str | None) -> list[Change] | None:
    """What has changed since a table version. None if that is unknown, as after a commit by another program."""
    if version == (now := store.table_version(table)):
        return []
    if not version or not now or version.partition("@")[0] != now.partition("@")[0]:
        return None
    notes = store.log(table).notes_since(int(version.partition("@")[2]))
    if not notes or not all(each.startswith(_NOTE) for each in notes):
        return None
    return [Change.from_json(json.loads(each.removeprefix(_NOTE))) for each in notes]


def save_listing(
    store: Store, documents: DataFrame, *totals: SparkColumn
) -> tuple[Change, DataFrame, dict[int, list[Any]]]:
    """Keep a list of documents, each with its `available_on`. Returns the change, its rows, and daily `totals`."""
    from pyspark.sql import functions as F

    from finlake.jobs.common.days import row_day

    name = uuid.uuid4().hex
    saved = store.stage(documents, store.listings / name)
    write_whole(store.listings / name / _WHOLE, b"")
    days = sorted(saved.groupBy(row_day(LISTED)).agg(F.count("*"), *totals).collect())
    return Change({day: count for day, count, *_ in days}, name), saved, {day: rest for day, _, *rest in days}


def is_lost(store: Store, change: Change) -> bool:
    """Whether its list has been deleted, as `maintain` does with old ones."""
    return change.listing is not None and not (store.listings / change.listing / _WHOLE).exists()


def drop_listing(store: Store, name: str) -> None:
    remove_files([store.listings / name / _WHOLE])  # first, so that a kill leaves no list that lacks a part
    remove_folder(store.listings / name)


def listed_documents(spark: SparkSession, store: Store, changes: Iterable[Change]) -> DataFrame:
    """The documents that these changes list, with the columns of `LISTED`."""
    folders = {spark_path(store.listings / each.listing) for each in changes if each.listing}
    if not folders:
        return store.empty(spark, LISTED, with_day=True)
    return spark.read.schema(read_schema([*LISTED.columns, AVAILABLE_ON])).parquet(*sorted(folders))
