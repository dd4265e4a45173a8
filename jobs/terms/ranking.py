"""Applies a fitted model of terms."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map, per_group
from finlake.jobs.common.encoding import matrix
from finlake.jobs.job import Context
from finlake.jobs.terms.term_training import WEIGHTS, encoders
from finlake.schemas.table import Column
from finlake.schemas.terms import TERM_CLASSES
from finlake.store.paths import AnyPath, local_copy
from finlake.udfs.terms.methods import Weights, member_scores, method_scores
from finlake.udfs.terms.names import expanded
from finlake.udfs.terms.views import Viewer

_TERMS = (*TERM_CLASSES.pick("term", "is_labelled"), Column("is_users", "boolean", ""), Column("text", "string", ""))
_RANKS = [each for each in TERM_CLASSES.columns if each.name not in ("vintage", "known_at")]
_TERMS_PER_GROUP = 2000
"""About this many terms are scored in one call."""


def ranked(terms: DataFrame, fingerprint: str, context: Context) -> DataFrame:
    """Each term's classes by the default method, and by every method for a term that `is_users`."""
    folder, rows = context.fitted_models / fingerprint, terms.select("term", "is_labelled", "is_users")
    groups, rows = rows.count() // _TERMS_PER_GROUP + 1, flat_map(rows, partial(_with_text, folder), _TERMS)
    roles = encoders(context.models["terms"], context.models["terms.bert"], folder)
    for model in dict.fromkeys(roles.values()):
        fault = F.raise_error(F.format_string("%s failed on the term %s: %s", F.lit(model.name), "term", "fault"))
        vectors = {name: F.coalesce("vector", fault) for name in roles if roles[name] == model}
        rows = context.apply_model(model, rows).withColumns(vectors).drop("vector", "fault")
    grouped = rows.withColumn("group", F.pmod(F.xxhash64("term"), F.lit(groups)))
    return per_group(["group"], partial(_classes, folder, context.settings.terms.default), _RANKS, grouped)


@lru_cache(maxsize=1)
def _load(folder: AnyPath) -> tuple[Viewer, Weights]:
    with np.load(local_copy(folder) / WEIGHTS) as saved:
        return Viewer(local_copy(folder)), dict(saved)


def _with_text(folder: AnyPath, row: Row) -> Iterator[Row]:
    yield row | {"text": expanded(row["term"], _load(folder)[0].acronyms)}


def _classes(folder: AnyPath, default: str, rows: pa.Table) -> Iterator[Row]:
    from scipy.special import softmax

    (viewer, weights), terms = _load(folder), rows.select(["term", "is_labelled", "is_users"]).to_pylist()
    encoded = {name: matrix(rows[name]) for name in ("sentence", "tuned", "bert")}
    members = member_scores(weights, viewer.views([each["term"] for each in terms], encoded))
    for method, scores in method_scores(members, weights["blend"]).items():
        for term, order, shares in zip(terms, np.argsort(-scores, kind="stable"), softmax(scores, 1), strict=True):
            shared = term | {"method": method, "is_default": method == default}
            for rank, number in enumerate(order if term["is_users"] or method == default else [], 1):
                yield shared | {"rank": rank, "label": viewer.labels[number], "score": shares[number]}
