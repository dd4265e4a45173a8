"""A row is every measure of one document that was known when the document was available.

This job says only which document a row is about. The other columns are declared beside the jobs that measure them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import spark_schema
from finlake.jobs.common.companies import firms_of
from finlake.jobs.job import Context, FeatureColumns, Job, optional
from finlake.runtime.progress import log
from finlake.schemas.features import FEATURES
from finlake.schemas.table import Table

_VERSION = 2
_NAMES = ("cik", "ticker", "company")


def features_job(declared: Iterable[FeatureColumns]) -> Job:
    groups = sorted(declared, key=lambda group: (group.position, group.columns[0].name))
    output = replace(FEATURES, columns=(*FEATURES.columns, *(each for group in groups for each in group.columns)))
    measured = (replace(each, need="if_cheap") for group in groups for each in group.reads)
    return Job(
        partial(_features, groups),
        output,
        inputs=("documents", optional("companies"), "events", *measured),
        unit="document",
        version=".".join(map(str, [_VERSION, *(group.version for group in groups)])),
        settings=tuple(key for group in groups for key in group.settings),
    )


def copied_columns(table: Table, position: int = FeatureColumns.position) -> FeatureColumns:
    """The columns that `features` takes from this table unchanged. They are NULL for a document without a row."""
    columns = tuple(replace(each, nullable=True) for each in table.pick(*table.features))
    return FeatureColumns(lambda **given: given[table.name], columns, inputs=[table.name], position=position)


def _features(groups: Sequence[FeatureColumns], /, context: Context, **tables: DataFrame) -> DataFrame:
    rows, unbuilt = _described(context.only_due(tables["documents"]), tables["companies"], tables["events"]), []
    for group in groups:
        if all(each.name in context.present or each.need != "required" for each in group.reads):
            values = group.build(**{each.name: tables[each.name] for each in group.reads}, context=context)
            rows = rows.join(values.select("doc_id", *(each.name for each in group.columns)), "doc_id", "left")
        else:
            rows = rows.withColumns(
                {each.name: F.lit(None).cast(each.dataType) for each in spark_schema(group.columns)}
            )
            unbuilt.append(group.columns[0].name)
    if unbuilt:
        log.info("features has NULL in %s and the like; `run features.COLUMN` builds a column", ", ".join(unbuilt))
    return rows.select(*FEATURES.names, *(each.name for group in groups for each in group.columns))


def _described(documents: DataFrame, companies: DataFrame, events: DataFrame) -> DataFrame:
    """A list of companies adds nothing to a document whose ticker may have been another firm's."""
    listed = firms_of(documents, companies).select("doc_id", F.struct(*_NAMES).alias("listed"))
    trusted = F.when(~F.col("reason").eqNullSafe("ticker_disputed"), F.col("listed"))
    rows = documents.select("doc_id", "kind", "form", "filed_on", "available_at", "available_basis", *_NAMES)
    return (
        rows.join(listed, "doc_id", "left")
        .join(events, "doc_id", "left")
        .withColumn("ticker", F.coalesce("ticker", "priced_ticker"))
        .withColumns({name: F.coalesce(name, trusted[name]) for name in _NAMES})
        .select(*FEATURES.names)
    )
