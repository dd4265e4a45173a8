"""Price features and the as-of join for a million made-up events over 5,000 tickers, against a quarter as many."""

import tempfile
from datetime import date
from pathlib import Path

import finlake
from benchmarks.measure import lake_rows, report, timed
from benchmarks.scale import watch
from finlake.engines.session import Session
from finlake.jobs.common.arrow import spark_schema
from finlake.schemas.market import PRICES
from finlake.schemas.sources import DOCUMENTS
from finlake.settings.loading import load_settings
from finlake.store.commits import overwrite
from finlake.udfs.volatility.sessions import new_york

TICKERS = 5000
DAYS_AN_EVENT = 10


def write_sources(session: Session, events: int) -> None:
    """The tickers stay as many and their history grows, which would show a join that is quadratic in it."""
    spark, days = session.spark, events // TICKERS * DAYS_AN_EVENT
    calendar = [day for day in new_york().days.tolist() if day >= date(2005, 1, 1)][:days]
    tickers = spark.range(TICKERS).selectExpr("id AS number", "concat('T', id) AS ticker", "'made up' AS source")
    grid = tickers.crossJoin(spark.createDataFrame(list(enumerate(calendar)), "n int, date date").hint("broadcast"))
    documents = grid.where(f"(n + number) % {DAYS_AN_EVENT} = 0").selectExpr(
        *("ticker", "source", "concat(ticker, '-', n) AS doc_id", "'call' AS kind", "date AS filed_on"),
        "timestamp_seconds(unix_date(date) * 86400L + 43200 + number * 8) AS available_at",
        *("'timestamp' AS available_basis", "'' AS text", "'' AS digest", "'' AS source_stamp"),
    )
    prices = grid.selectExpr("*", "ticker AS security_id", "100 + randn(0) AS adj_close")
    for table, rows in ((DOCUMENTS, documents), (PRICES, prices)):
        empty = spark.createDataFrame([], spark_schema(table.columns))
        overwrite(session.store, table, empty.unionByName(rows, allowMissingColumns=True).select(*table.names))


def joined(lake: finlake.Lake) -> int:
    events = lake.table("documents").select("doc_id", "ticker", "available_at", "filed_on")
    panel = events.selectExpr("ticker", "date_add(filed_on, 3) AS date")
    rows = finlake.join_as_of(panel, events.join(lake.table("price_features"), "doc_id"), max_age=30)
    return rows.where("past_volatility_3 IS NOT NULL").count()


def main() -> bool:
    runs = []
    for events in (250_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            with Session(load_settings(None, {"lake": folder})) as session:
                write_sources(session, events)
                built = watch("--lake", Path(folder), "--set=run.batch_documents=100000", "run", "price_features")
                seconds, matched = timed(joined, finlake.Lake(session))
            [counts] = lake_rows(
                folder, "SELECT count(*) AS events, count(past_volatility_3) AS known FROM price_features"
            )
            assert counts["events"] == events and counts["known"] == matched > 0.98 * events
            print(f"{events:,} events: price features {dict(built)}, as-of join {seconds:.0f} s", flush=True)
            runs.append((built["seconds"], seconds))
    names = ("price features", "the as-of join")
    results = [
        report(f"time of {name} for 4 times the events", b / a, at_most=4.4)
        for name, a, b in zip(names, *runs, strict=True)
    ]
    return all(results)


if __name__ == "__main__":
    raise SystemExit(not main())
