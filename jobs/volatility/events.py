"""A row is one document's place among trading days, and the security that its company had then."""

from collections.abc import Iterator
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, flat_map
from finlake.jobs.common.companies import firms_of, identifier_keys
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, job, optional
from finlake.jobs.volatility.event_windows import CALENDAR
from finlake.schemas.volatility import EVENTS
from finlake.udfs.volatility.sessions import Event, Sessions, new_york

_DAYS_BACK = 80
"""The month of the last close and the month before, even if the exchange was shut for two weeks."""


@job(
    EVENTS,
    inputs=["documents", optional("companies"), optional("prices", back=_DAYS_BACK)],
    unit="document",
    packages=[CALENDAR],
)
def events(documents: DataFrame, companies: DataFrame, prices: DataFrame, context: Context) -> DataFrame:
    dated = documents.where(F.col("available_at").isNotNull() & (F.col("available_basis") != "year_end"))
    times = dated.select("doc_id", "available_at", "available_basis")
    placed = flat_map(times, partial(_placed, new_york()), EVENTS.pick("doc_id", *Event._fields))
    own = documents.select("doc_id", identifier_keys(documents.select("ticker")).alias("own_keys"))
    firms = firms_of(documents, companies).select("doc_id", "cik", "keys").join(own, "doc_id", "inner")
    rows = firms.join(placed, "doc_id", "left")
    reason = (
        F.when(F.col("event_day").isNull(), "no_date")
        .when(F.size("keys") == 0, "no_company")
        .when(F.col("security_id").isNull(), "no_prices")
    )
    return rows.join(_securities(rows, prices), "doc_id", "left").withColumn("reason", reason).select(*EVENTS.names)


def _placed(sessions: Sessions, document: Row) -> Iterator[Row]:
    if event := sessions.event(document["available_at"], document["available_basis"] == "next_open"):
        yield document | event._asdict()


def _securities(events: DataFrame, prices: DataFrame) -> DataFrame:
    """Choose each document's security from those priced by its last close, in that month or the month before."""
    months = (
        prices.groupBy("security_id", "cik", "ticker", "gvkey", "permno", _month("date").alias("month"))
        .agg(F.min("date").alias("priced_from"), exact_sum(F.col("volume") * F.col("close") / 1e6).alias("traded"))
        .withColumn("key", F.explode(identifier_keys(prices)))
        .select("key", "month", "priced_from", "traded", "security_id", "ticker", F.col("cik").alias("priced_cik"))
    )
    month = _month("last_close")
    wanted = events.withColumn("key", F.explode("keys")).withColumn("month", F.explode(F.array(month, month - 1)))
    is_own = F.coalesce(F.col("cik") == F.col("priced_cik"), F.lit(True))
    found = wanted.join(months, ["key", "month"], "inner").where(is_own & (F.col("priced_from") <= F.col("last_close")))
    candidates = found.groupBy("doc_id", "security_id").agg(
        F.min(~F.array_contains("own_keys", F.col("key"))).alias("is_other"),
        F.min(month - F.col("month")).alias("age"),
        F.max(F.when(F.col("month") < month, F.col("traded"))).alias("traded"),  # this month's volume is not known
        F.max(F.struct("priced_from", "ticker"))["ticker"].alias("priced_ticker"),
    )
    # Prefer the document's own ticker, then the most traded, then the shortest id, as preferred shares add letters.
    preference = F.struct(
        "is_other",
        "age",
        (-F.coalesce("traded", F.lit(0))).alias("idleness"),
        (~F.col("security_id").startswith("permno:")).alias("is_reusable"),
        F.length("security_id").alias("length"),
        "security_id",
        "priced_ticker",
    )
    chosen = candidates.groupBy("doc_id").agg(F.min(preference).alias("chosen"))
    return chosen.select("doc_id", "chosen.security_id", "chosen.priced_ticker")


def _month(name: str) -> Column:
    return F.year(name) * 12 + F.month(name)
