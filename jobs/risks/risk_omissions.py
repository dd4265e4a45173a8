"""A row is a topic that most peers of the same sector and year report, and one report does not."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.fitting import last_known, last_known_of
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.risks.risk_passages import with_evidence
from finlake.schemas.risks import RISK_OMISSIONS
from finlake.udfs.drift.groups import Floats
from finlake.udfs.risks.omissions import LEAST_SENTENCES, omissions

_PROFILE_FIELDS = ("sentences", "typicality", "example_offset")
_SCORE_COLUMNS = [column for column in RISK_OMISSIONS.columns if column.name not in ("keywords", "evidence")]


@job(
    RISK_OMISSIONS,
    inputs=["sentences", "risk_topics", "risk_profiles", "risk_coverage"],
    unit="table",
    settings=["risks.min_score"],
    on_request=OnRequest(),
)
def risk_omissions(
    sentences: DataFrame, risk_topics: DataFrame, risk_profiles: DataFrame, risk_coverage: DataFrame, context: Context
) -> DataFrame:
    topics = F.collect_list(F.struct("topic", "sentences", "example_offset", "typicality"))
    profiles = risk_profiles.groupBy("doc_id").agg(topics.alias("topics"), last_known().alias("known_at"))
    earlier = profiles.select(F.col("doc_id").alias("previous_id"), F.col("topics").alias("previous_topics"))
    reports = (
        risk_coverage.where(F.col("year").isNotNull())
        .join(profiles, "doc_id", "inner")
        .join(earlier, "previous_id", "left")
    )
    found = per_group(
        ["year", "origin"], partial(_omissions_in_year, context.settings.risks.min_score), _SCORE_COLUMNS, reports
    )
    return with_evidence(found, risk_topics, sentences).select(*RISK_OMISSIONS.names)


def _omissions_in_year(min_score: float, year: pa.Table) -> Iterator[Row]:
    """Yield one year's omissions. They depend on all reports of the year, so `known_at` is the last report's."""
    year, known_at = year.sort_by("doc_id"), last_known_of(year)
    width = 1 + max(_field(year[name], "topic").max(initial=0) for name in ("topics", "previous_topics"))
    counts, typicality, offsets = (_topic_matrix(year["topics"], each, width) for each in _PROFILE_FIELDS)
    before = _topic_matrix(year["previous_topics"], "sentences", width)
    reports = year.drop_columns(["topics", "previous_topics"]).to_pylist()
    firms, sectors, is_peer = (np.array([each[name] for each in reports]) for name in ("firm", "sector", "is_peer"))
    peers = {
        number: np.flatnonzero(is_peer & (sectors == report["sector"]) & (firms != report["firm"]))
        for number, report in enumerate(reports)
        if not report["reason"]
    }
    previous = {number: before[number] for number in peers if reports[number]["previous_id"]}
    for found in omissions(counts, np.flatnonzero(is_peer), peers, previous):
        number, topic = found.report, found.topic
        if found.score >= min_score:
            reporting_peers = peers[number][counts[peers[number], topic] >= LEAST_SENTENCES]
            best_peer = reporting_peers[typicality[reporting_peers, topic].argmax()]
            evidence = {"evidence_id": reports[best_peer]["doc_id"], "evidence_offset": int(offsets[best_peer, topic])}
            earlier = int(before[number, topic]) if number in previous else None
            own = {"sentences": int(counts[number, topic]), "previous_sentences": earlier, "known_at": known_at}
            yield reports[number] | found._asdict() | evidence | own


def _field(profiles: pa.ChunkedArray, name: str) -> Any:
    return profiles.combine_chunks().flatten().field(name).to_numpy()


def _topic_matrix(profiles: pa.ChunkedArray, name: str, width: int) -> Floats:
    """The field `name` as a matrix with a row per report and a column per topic, and 0 for an absent topic."""
    cells = np.zeros((len(profiles), width))
    cells[profiles.combine_chunks().value_parent_indices(), _field(profiles, "topic")] = _field(profiles, name)
    return cells
