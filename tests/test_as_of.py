from datetime import UTC, date, datetime, time, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest

from finlake import FinlakeError, join_as_of
from tests.manual import manual_queries

SCHEMA = "doc_id string, cik long, ticker string, available_at timestamp, tone double"
OPEN = datetime(2024, 7, 2, 13, 30, tzinfo=UTC)


@pytest.fixture(scope="module")
def features(spark):
    times = {"before": OPEN - timedelta(days=30), "open": OPEN, "after": OPEN + timedelta(seconds=1), "undated": None}
    rows = [(name, 7, "BRK.B", moment, 0.1) for name, moment in times.items()]
    return spark.createDataFrame([*rows, ("nobody", None, None, OPEN, 0.2)], SCHEMA).localCheckpoint()


def matches(panel, features, **options):
    return [
        row.doc_id
        for row in join_as_of(pd.DataFrame(panel).reset_index(), features, **options).orderBy("index").collect()
    ]


@pytest.mark.parametrize("kind", [list, pd.to_datetime, lambda days: list(map(date.fromisoformat, days))])
def test_a_date_means_its_open_and_old_rows_lapse(features, kind):
    days = kind(["2024-06-01", "2024-07-01", "2024-07-02", "2024-07-03", "2024-09-01", "2024-07-03"])
    found = matches({"Ticker": ["brk-b"] * 5 + [None], "Date": days}, features, max_age=60)
    assert found == [None, "before", "open", "after", None, None]


def test_times_identifiers_and_names(features):
    panel = {"cik": ["0000000007", "7.0"], "date": [20240702] * 2, "tone": [1, 2]}
    assert matches(panel, features, time_of_day=time(16)) == ["after"] * 2
    assert {"tone", "document_tone"} < set(join_as_of(pd.DataFrame(panel), features).columns)
    assert matches({"cik": [7], "at": [OPEN - timedelta(seconds=1)]}, features, when="at") == ["before"]
    with pytest.raises(FinlakeError, match="without a zone"):
        matches({"cik": [7], "date": [datetime(2024, 7, 2, 10)]}, features)
    with pytest.raises(FinlakeError, match="no column cik or ticker"):
        matches({"firm": [7], "date": [date(2024, 7, 2)]}, features)
    with pytest.raises(Exception, match=r"such as 2024-01-31.* 01/02/2024"):
        matches({"cik": [7], "date": ["01/02/2024"]}, features)


def test_it_equals_the_manuals_sql(spark):
    random = np.random.default_rng(0)
    times = pd.Timestamp(OPEN) + pd.to_timedelta(random.choice(40_000, 60, replace=False) * 30, "min")
    rows = pd.DataFrame({"doc_id": map(str, range(60)), "cik": random.integers(0, 9, 60), "available_at": times})
    panel = pd.DataFrame({"cik": random.integers(0, 10, 300), "date": random.choice(times.date, 300)})
    query = manual_queries()["A daily panel with the latest call"]
    connection = duckdb.connect()
    connection.register("prices", panel.assign(security_id=panel.cik))
    connection.register("features", rows.assign(security_id=rows.cik, kind="call", tone=0.0))
    expected = connection.sql(f"SELECT security_id, date, doc_id FROM ({query})").fetchall()
    found = join_as_of(panel, spark.createDataFrame(rows), max_age=100).select("cik", "date", "doc_id").collect()
    assert sorted(map(str, map(tuple, found))) == sorted(map(str, expected))
    assert 50 < sum(row.doc_id is not None for row in found) < 250
