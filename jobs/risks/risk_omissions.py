"""A row is a topic that a report's peers report, and that it omits or has cut down since its previous report."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map, gathered
from finlake.jobs.common.vintages import of_its_year
from finlake.jobs.job import Context, Input, OnRequest, job
from finlake.jobs.risks.risk_evidence import with_evidence
from finlake.jobs.risks.risk_passages import MAX_AGE_DAYS
from finlake.jobs.risks.risk_profiles import every_profile
from finlake.schemas.risks import RISK_OMISSIONS
from finlake.udfs.risks.omissions import LEAST_SENTENCES, Sentence, omissions

_FOUND_COLUMNS = [each for each in RISK_OMISSIONS.columns if each.name not in ("keywords", "evidence")]


@job(
    RISK_OMISSIONS,
    inputs=[
        *(Input(name, back=MAX_AGE_DAYS) for name in ("sentences", "risk_profiles")),
        *map(of_its_year, ("risk_topics", "risk_past_profiles")),
        "risk_coverage",
    ],
    unit="document",
    version=2,
    settings=["risks.min_score"],
    on_request=OnRequest(),
)
def risk_omissions(
    sentences: DataFrame,
    risk_topics: DataFrame,
    risk_profiles: DataFrame,
    risk_past_profiles: DataFrame,
    risk_coverage: DataFrame,
    context: Context,
) -> DataFrame:
    judged, profiles = risk_coverage.where(F.col("reason").isNull()), every_profile(risk_profiles, risk_past_profiles)
    profiles = profiles.withColumnRenamed("doc_id", "report_id")
    reports = gathered(
        ["doc_id"],
        coverage=judged.select("doc_id", "peers", "vintage", "known_at"),
        topics=_among_peers(judged, profiles),
        own=_texts(judged, "doc_id", profiles, sentences),
        previous=_texts(judged, "previous_id", profiles, sentences),
    )
    found = flat_map(reports, partial(_omissions_of, context.settings.risks.min_score), _FOUND_COLUMNS)
    return with_evidence(found, risk_topics, sentences).select(*RISK_OMISSIONS.names)


def _profiles_of(judged: DataFrame, report_id: Column, profiles: DataFrame) -> DataFrame:
    """For each judged `doc_id`, the profiles of the report that it names, under its own topics."""
    named = judged.select("doc_id", "vintage", report_id.alias("report_id"))
    return named.join(profiles, ["report_id", "vintage"], "inner")


def _among_peers(judged: DataFrame, profiles: DataFrame) -> DataFrame:
    """For each topic, the `counts` of the peers that have sentences on it, and the most typical of those sentences."""
    example = F.struct("typicality", "report_id", "example_offset")
    best = F.max(F.when(F.col("sentences") >= LEAST_SENTENCES, example))
    return (
        _profiles_of(judged, F.explode("peer_ids"), profiles)
        .groupBy("doc_id", "topic")
        .agg(F.collect_list("sentences").alias("counts"), best.alias("best"))
    )


def _texts(judged: DataFrame, column: str, profiles: DataFrame, sentences: DataFrame) -> DataFrame:
    """The risk sentences of the report in `column`. Each has its `topic`."""
    places = _profiles_of(judged, F.col(column), profiles).withColumn("start_offset", F.explode("offsets"))
    texts = sentences.select(F.col("doc_id").alias("report_id"), "start_offset", "text")
    return places.join(texts, ["report_id", "start_offset"], "inner").select("doc_id", "start_offset", "topic", "text")


def _omissions_of(min_score: float, report: Row) -> Iterator[Row]:
    [coverage], topics = report["coverage"], {each["topic"]: each for each in report["topics"]}
    peers = {n: np.pad(each["counts"], (0, coverage["peers"] - len(each["counts"]))) for n, each in topics.items()}
    own, previous = (
        [Sentence(each["topic"], each["text"]) for each in sorted(report[name], key=itemgetter("start_offset"))]
        for name in ("own", "previous")
    )
    for found in omissions(own, previous, peers):
        if found.score >= min_score:
            best = topics[found.topic]["best"]
            evidence = {"evidence_id": best["report_id"], "evidence_offset": best["example_offset"]}
            yield coverage | found._asdict() | evidence | {"doc_id": report["doc_id"]}
