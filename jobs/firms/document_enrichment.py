"""A row is the SAFE score of a document's neighbourhood, among the texts and values that were public when it was."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.companies import firms_of
from finlake.jobs.common.encoding import matrix
from finlake.jobs.firms import cross_sections as shared
from finlake.jobs.firms.variables import attribute_values, reported
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.schemas.peers import DOCUMENT_ENRICHMENT
from finlake.schemas.settings import SafeSettings
from finlake.udfs.firms.cross_section import nearest_first
from finlake.udfs.safe.as_of import Reported, tails
from finlake.udfs.safe.enrichment import score
from finlake.udfs.safe.graph import LEAST_NODES

_VARIABLES_PER_TASK = 32
_TASK_KEY = ["year", "corpus", "part"]
_PREFERENCE = ("variable", "kind", "document", "period_end", "published_at", "value")


@job(
    DOCUMENT_ENRICHMENT,
    inputs=[
        *(shared.recent("documents"), optional("companies"), shared.recent("fundamentals", "optional")),
        *shared.INPUTS,
    ],
    unit="document",
    settings=[
        *shared.SETTINGS,
        *(f"safe.{key}" for key in ("variables", "neighbours", "permutations", "rank", "seed")),
    ],
    on_request=OnRequest(),
)
def document_enrichment(
    documents: DataFrame,
    companies: DataFrame,
    fundamentals: DataFrame,
    firm_documents: DataFrame,
    firm_embeddings: DataFrame,
    carried_embeddings: DataFrame,
    context: Context,
) -> DataFrame:
    safe, max_age_days = context.settings.safe, context.settings.firms.max_age_days
    rows = shared.cross_sections(firm_documents, firm_embeddings, carried_embeddings, context)
    values = reported(firms_of(documents, companies), fundamentals, safe.variables)
    values = values.unionByName(attribute_values(documents, safe.variables))
    values = values.join(rows.select("doc_id", "year", "corpus"), "doc_id", "inner")
    is_common = F.count("*").over(Window.partitionBy("year", "corpus", "variable")) >= LEAST_NODES
    values = values.withColumn("is_common", is_common).where("is_common")  # most concepts of XBRL are a few firms' own
    parts = 1 + (len(safe.variables) or _count_of_common(fundamentals)) // _VARIABLES_PER_TASK
    values = values.withColumn("part", F.pmod(F.hash("variable"), F.lit(parts)))
    rows = rows.withColumn("part", F.explode(F.sequence(F.lit(0), F.lit(parts - 1))))
    return per_group(_TASK_KEY, partial(_enriched, safe, max_age_days), DOCUMENT_ENRICHMENT.columns, rows, values)


def _count_of_common(fundamentals: DataFrame) -> int:
    return fundamentals.groupBy("variable").count().where(F.col("count") >= LEAST_NODES).count()


def _enriched(safe: SafeSettings, max_age_days: int, rows: pa.Table, values: pa.Table) -> Iterator[Row]:
    from scipy.stats import rankdata

    if not len(values):
        return
    rows, timeline, due = shared.in_time_order(rows, max_age_days)
    variables, known_at = dict(_by_variable(rows, values)), shared.known_with_peers(rows)
    for row, others, _ in nearest_first(timeline, matrix(rows["vector"]), due):
        closeness = np.full(len(rows), -1)
        closeness[[row, *others]] = np.arange(1 + len(others))
        own = {name: rows[name][row].as_py() for name in ("doc_id", "vintage")} | {"known_at": known_at[row]}
        for name, variable in variables.items():
            chosen = variable.at(int(timeline.moments[row]), closeness >= 0, max_age_days)
            found = variable.values[chosen]
            if len(found) < max(LEAST_NODES, safe.neighbours + 2) or np.isnan(found).any() or not np.ptp(found):
                continue
            near = np.argpartition(closeness[variable.documents[chosen]], safe.neighbours)[: safe.neighbours + 1]
            high, low = tails(rankdata(found) if safe.rank else found, np.sort(near), safe.permutations, safe.seed)
            signed = float(score(np.array(high), np.array(low))) * (1 if high <= low else -1) + 0.0  # never -0.0
            yield own | {"variable": name, "firms": len(found), "p_high": high, "p_low": low, "enrichment": signed}


def _by_variable(rows: pa.Table, values: pa.Table) -> Iterator[tuple[str, Reported]]:
    values = values.append_column("document", pc.index_in(values["doc_id"], rows["doc_id"].combine_chunks()))
    values = values.sort_by([(name, "ascending") for name in _PREFERENCE])
    names, starts, counts = np.unique(values["variable"].to_numpy(), return_index=True, return_counts=True)
    for name, own in zip(names, map(values.slice, starts, counts), strict=True):
        kinds = np.unique(own["kind"].to_numpy(), return_inverse=True)[1]
        times = shared.micros(own["published_at"]), own["period_end"].cast(pa.int32()).to_numpy()
        yield (
            name,
            Reported(kinds, own["weight"].to_numpy(), own["document"].to_numpy(), *times, own["value"].to_numpy()),
        )
