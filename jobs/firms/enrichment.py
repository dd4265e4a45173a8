"""Runs SAFE, which tests whether neighbouring firms have similar values, on one graph per embedding and period."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.companies import agreed, firms_of
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import last_known_of
from finlake.jobs.common.years import is_of
from finlake.jobs.firms import embedding
from finlake.jobs.firms.cross_sections import recent
from finlake.jobs.firms.firm_texts import firm_means, firm_texts
from finlake.jobs.firms.variables import document_values, tell_of_missing
from finlake.jobs.job import Context, Input, Job, OnRequest, job, optional
from finlake.schemas.firms import SAFE_SCORES
from finlake.schemas.settings import SafeSettings
from finlake.schemas.table import Table
from finlake.udfs.safe.enrichment import Enrichment, enrichment
from finlake.udfs.safe.graph import Graph, graph_of

_VARIABLES_PER_TASK = 16
_GRAPH_KEY = ["corpus", "method", "period"]
_TASK_KEY = [*_GRAPH_KEY, "coverage", "batch"]
_UNDATED = ""
_ALL_YEARS = "safe.period=all"


@dataclass(frozen=True)
class Scored:
    values: pa.Table
    """The `firm` and `value` of each node."""
    graph: Graph
    enrichment: Enrichment | None
    reason: str | None


def safe_job(table: Table, rows_of: Callable[[Scored], Iterable[Row]]) -> Job:
    """The job that scores each variable, and stores `rows_of` each result in this table."""
    declare = job(
        table,
        inputs=[
            "documents",
            optional("companies"),
            recent("fundamentals", "optional"),
            "firm_documents",
            "firm_embeddings",
            Input("sections", when=_ALL_YEARS),
            Input("firm_models", when=_ALL_YEARS),
        ],
        unit="year",
        whole_if=_ALL_YEARS,
        settings=["safe", "firms.max_age_days"],
        models=embedding.ENCODERS,
        on_request=OnRequest(),
    )
    return declare(partial(_per_variable, table, rows_of))


def _per_variable(
    table: Table,
    rows_of: Callable[[Scored], Iterable[Row]],
    documents: DataFrame,
    companies: DataFrame,
    fundamentals: DataFrame,
    firm_documents: DataFrame,
    firm_embeddings: DataFrame,
    sections: DataFrame,
    firm_models: DataFrame,
    context: Context,
) -> DataFrame:
    """A firm's node in the graph is the mean of its documents in the period."""
    safe, max_age_days = context.settings.safe, context.settings.firms.max_age_days
    firms = firms_of(documents, companies).join(firm_documents, "doc_id", "left_semi")
    if safe.period == "all":
        firm_embeddings = _by_newest_models(firm_texts(documents, sections), firm_documents, firm_models, context)
    else:
        firms = firms.where(is_of(context.year))
    embedded = firm_embeddings.join(firms.withColumn("period", _period(safe.period)), "doc_id", "inner")
    by_document = document_values(documents, firms, fundamentals, safe.variables, max_age_days)
    if table is SAFE_SCORES and not embedded.isEmpty():
        tell_of_missing(by_document, fundamentals, safe.variables, "safe.variables", context.year)
    in_order = F.sort_array(F.collect_list("value"))  # a sum of floats depends on their order
    mean = F.aggregate(in_order, F.lit(0.0), lambda total, each: total + each) / F.count("*")
    values = (
        by_document.join(embedded.select("doc_id", "firm", *_GRAPH_KEY), "doc_id", "inner")
        .groupBy(*_GRAPH_KEY, "variable", "origin", "firm")
        .agg(F.coalesce(agreed(F.col("value")), mean).alias("value"))
    )
    # `coverage` hashes the set of firms that have a variable. Variables with the same set share a graph.
    coverage = F.sum(F.xxhash64("firm").cast("decimal(38)")).over(Window.partitionBy(*_GRAPH_KEY, "variable", "origin"))
    number = F.dense_rank().over(Window.partitionBy(*_GRAPH_KEY, "coverage").orderBy("variable", "origin")) - 1
    tasks = values.withColumn("coverage", coverage).withColumn("batch", F.floor(number / _VARIABLES_PER_TASK))
    nodes = firm_means(embedded, "period").select(*_GRAPH_KEY, "firm", "vintage", "cutoff", "known_at", "vector")
    placed = tasks.select(*_TASK_KEY, "firm").distinct().join(nodes, [*_GRAPH_KEY, "firm"], "inner")
    rows = per_group(_TASK_KEY, partial(_rows, rows_of, safe), table.columns, placed, tasks)
    return rows.withColumn("year", F.lit(context.year).cast("int"))


def _by_newest_models(
    texts: DataFrame, firm_documents: DataFrame, firm_models: DataFrame, context: Context
) -> DataFrame:
    """One graph of all years needs the vectors of one vintage."""
    newest = F.rank().over(Window.partitionBy("corpus", "method").orderBy(F.desc_nulls_last("vintage")))
    models = firm_models.where("fingerprint IS NOT NULL").withColumn("place", newest).where("place = 1")
    years = models.groupBy("corpus").agg(F.max("vintage").alias("year"))
    described = firm_documents.drop("year").join(years, "corpus", "left")
    return embedding.embedded(texts, described, models, context).where("reject_reason IS NULL")


def _period(length: str) -> Column:
    year = F.col("year").cast("string")
    periods = {
        "all": F.lit("all"),
        "year": year,
        "quarter": F.concat(year, F.lit("Q"), F.quarter("filed_on").cast("string")),
    }
    return F.coalesce(periods[length], F.lit(_UNDATED))


def _rows(
    rows_of: Callable[[Scored], Iterable[Row]], safe: SafeSettings, nodes: pa.Table, values: pa.Table
) -> Iterator[Row]:
    nodes = nodes.sort_by("firm")
    values = values.filter(pc.is_in(values["firm"], nodes["firm"].combine_chunks()))
    values = values.sort_by([(name, "ascending") for name in ("variable", "origin", "firm")])
    if not len(nodes):
        return
    graph = graph_of(matrix(nodes["vector"]), safe.graph, safe.neighbours, safe.epsilon)
    shared = {name: nodes[name][0].as_py() for name in ("vintage", "cutoff")} | {"known_at": last_known_of(nodes)}
    for first in range(0, len(values), len(nodes)):
        own = values.slice(first, len(nodes))
        [case] = own.slice(0, 1).to_pylist()
        case |= shared | {"embedding": case["method"], "period": case["period"] or None}
        yield from (case | row for row in rows_of(_scored(safe, graph, own)))


def _scored(safe: SafeSettings, graph: Graph, own: pa.Table) -> Scored:
    from scipy.stats import rankdata

    values = own["value"].to_numpy()
    if reason := graph.fault or (None if np.ptp(values) else "every firm has the same value"):
        return Scored(own, graph, None, reason)
    found = enrichment(graph.neighbours, rankdata(values) if safe.rank else values, safe.permutations, safe.seed)
    if not found.baseline:
        return Scored(own, graph, None, "too few firms differ from the rest for any shuffle to score")
    return Scored(own, graph, found, None)
