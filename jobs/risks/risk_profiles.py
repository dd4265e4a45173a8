"""A row is how much one report says on one topic.

A report is profiled by the topics of its own year, and again by those of later years whose reports are compared with
it. So two reports are always compared under the same topics.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.encoding import in_order, rejects_among
from finlake.jobs.common.fitting import later, rows_of
from finlake.jobs.common.vintages import of_its_year, with_vintage
from finlake.jobs.common.years import is_of
from finlake.jobs.job import Context, Input, OnRequest, job
from finlake.jobs.risks.risk_passages import MAX_AGE_DAYS, TOPIC_ENCODER, dated_reports, risk_texts, sentences_of
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.risks import RISK_PAST_PROFILES, RISK_PROFILES
from finlake.store.paths import AnyPath, local_copy
from finlake.udfs.risks.topics import load_topics


@job(
    RISK_PROFILES,
    inputs=["documents", "sentences", "risk_sentences", of_its_year("risk_topics")],
    unit="document",
    version=2,
    models=[TOPIC_ENCODER],
    on_request=OnRequest(),
)
def risk_profiles(
    documents: DataFrame, sentences: DataFrame, risk_sentences: DataFrame, risk_topics: DataFrame, context: Context
) -> DataFrame:
    reports = with_vintage(dated_reports(context.only_due(documents)), _models(risk_topics))
    return _profiles(reports, risk_sentences, sentences, context)


@job(
    RISK_PAST_PROFILES,
    inputs=[*(Input(name, back=MAX_AGE_DAYS) for name in ("documents", "sentences", "risk_sentences")), "risk_topics"],
    unit="vintage",
    whole_if="risks.cutoff",
    models=[TOPIC_ENCODER],
    on_request=OnRequest(),
)
def risk_past_profiles(
    documents: DataFrame, sentences: DataFrame, risk_sentences: DataFrame, risk_topics: DataFrame, context: Context
) -> DataFrame:
    """It has no rows with a cut-off, under which all reports have the same topics anyway."""
    if context.year is None:
        return rows_of(context, RISK_PAST_PROFILES)
    new_year = F.unix_date(F.make_date(F.lit(context.year), F.lit(1), F.lit(1))).cast("long")
    is_recent = F.unix_seconds("available_at") >= (new_year - MAX_AGE_DAYS) * 86_400
    earlier = dated_reports(documents).where((F.col("year") < context.year) & is_recent)
    reports = earlier.crossJoin(F.broadcast(_models(risk_topics.where(is_of(context.year, "vintage")))))
    rows = _profiles(reports, risk_sentences, sentences, context).where(F.col(REJECT_REASON.name).isNull())
    return rows.withColumnRenamed("doc_id", "report_id").select(*RISK_PAST_PROFILES.names)


def every_profile(risk_profiles: DataFrame, risk_past_profiles: DataFrame) -> DataFrame:
    """The rows of both tables, so that a report has rows for each `vintage` that has profiled it."""
    return risk_profiles.unionByName(risk_past_profiles.withColumnRenamed("report_id", "doc_id"))


def _models(risk_topics: DataFrame) -> DataFrame:
    """One row for each vintage, with the `numbers` of its topics in the model's order."""
    numbers = F.array_sort(F.collect_list(F.struct("size_rank", "topic")))["topic"].alias("numbers")
    return risk_topics.groupBy("vintage", "cutoff", "known_at", "fingerprint").agg(numbers)


def _profiles(reports: DataFrame, risk_sentences: DataFrame, sentences: DataFrame, context: Context) -> DataFrame:
    """Each of the `reports` comes with its row of `_models`."""
    models = reports.select("doc_id", "vintage", "fingerprint", "numbers", F.col("known_at").alias("fitted_at"))
    rows = risk_sentences.drop("vintage").join(models, "doc_id", "inner")
    rows = risk_texts(rows.withColumn("known_at", later("known_at", "fitted_at")), sentences, context)
    return per_group(
        ["doc_id"], partial(_profile, context.fitted_models), (*RISK_PROFILES.columns, REJECT_REASON), rows
    )


def _profile(models: AnyPath, report: pa.Table) -> Iterator[Row]:
    yield from rejects_among(report)
    if not len(report := in_order(report.filter(report[REJECT_REASON.name].is_null()))):
        return
    [first], offsets = report.slice(0, 1).to_pylist(), report["start_offset"].to_numpy()
    labels, fits = load_topics(local_copy(models / first["fingerprint"])).assign(sentences_of(report))
    shared = {name: first[name] for name in ("doc_id", "origin", "vintage", "known_at")}
    for label in np.unique(labels[labels >= 0]).tolist():
        own = np.flatnonzero(labels == label)
        best = own[fits[own].argmax()]
        amount = {"sentences": len(own), "share": len(own) / len(report), "offsets": offsets[own].tolist()}
        example = {"example_offset": int(offsets[best]), "typicality": float(fits[best])}
        yield shared | amount | example | {"topic": first["numbers"][label]}
