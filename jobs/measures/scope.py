"""What the two kinds of measure share: the sentences that they cover, and how they reach `features`."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import is_among
from finlake.jobs.common.sections import section_names
from finlake.jobs.job import FeatureColumns
from finlake.schemas.settings import MeasureSettings
from finlake.schemas.table import Column, Table


@dataclass(frozen=True)
class Scope:
    items: tuple[str, ...]
    roles: tuple[str, ...]

    @classmethod
    def of(cls, measure: MeasureSettings) -> "Scope":
        return cls(section_names(measure.items), measure.roles)

    @property
    def inputs(self) -> list[str]:
        return ["sentences", *["sections"] * bool(self.items), *["call_turns"] * bool(self.roles)]

    def sentences(self, tables: dict[str, DataFrame]) -> DataFrame:
        """If one of the chosen sections is suspect, its document has none: the others would be taken for the whole."""
        rows = tables["sentences"].drop("page")
        if self.items:
            is_suspect = is_among(self.items) & F.col("is_preferred") & (F.col("status") == "suspect")
            rows = rows.where(is_among(self.items)).join(tables["sections"].where(is_suspect), "doc_id", "left_anti")
        if self.roles:
            turns = tables["call_turns"].where(F.col("role").isin(*self.roles))
            rows = rows.join(turns, ["doc_id", "turn_no"], "left_semi")
        return rows


def of_whole_documents(table: Table, columns: Sequence[Column], position: int = 900) -> FeatureColumns:
    """The columns that `features` takes from a table's rows for whole documents."""
    return FeatureColumns(
        lambda **given: given[table.name].where(F.col("item").isNull()), columns, inputs=[table.name], position=position
    )
