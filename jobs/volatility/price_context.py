"""A row is the market's volatility before a document, and how its security reacted to earlier ones of its kind.

The forecasts from prices alone use these, so that text gets no credit for telling the period or the firm.
"""

from datetime import date
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.job import Context, Input, OnRequest, job
from finlake.jobs.volatility.event_windows import CALENDAR, by_security, table_of
from finlake.schemas.table import Column
from finlake.schemas.volatility import MARKET_WINDOWS, MIN_MARKET_SECURITIES, PRICE_CONTEXT
from finlake.udfs.volatility.market import market_returns, reactions
from finlake.udfs.volatility.realised import Returns
from finlake.udfs.volatility.sessions import Sessions, new_york

_OLDEST_REACTION_DAYS = 730
_NEWEST_REACTION_DAYS = 10
"""After so many days, an earlier document's day 1 has closed, even if the exchange was shut for a week."""
_DAYS_BACK = _OLDEST_REACTION_DAYS + 20
"""With the days between day 0 and the document, and the price before the oldest return."""
_MARKET = {n: f"market_volatility_{n}" for n in MARKET_WINDOWS}
_MEASURED = (*PRICE_CONTEXT.pick("doc_id", *_MARKET.values()), Column("reaction", "double", ""))


@job(
    PRICE_CONTEXT,
    inputs=[Input(name, back=_DAYS_BACK) for name in ("documents", "events", "prices")],
    unit="document",
    packages=[CALENDAR],
    on_request=OnRequest(),
)
def price_context(documents: DataFrame, events: DataFrame, prices: DataFrame, context: Context) -> DataFrame:
    events = events.join(context.only_due(events).select("security_id"), "security_id", "left_semi")
    market = market_returns(_median_moves(prices), new_york())
    measured = by_security(events, prices, partial(_measured, market), _MEASURED)
    rows = measured.join(events, "doc_id", "inner").join(documents.select("doc_id", "kind"), "doc_id", "inner")
    earlier = (
        Window.partitionBy("kind", "security_id", "priced_cik", "prices_from")  # a ticker may pass to another firm
        .orderBy(F.unix_date("event_day"))
        .rangeBetween(-_OLDEST_REACTION_DAYS, -_NEWEST_REACTION_DAYS)
    )
    # Added up as decimals, so that the order of one day's documents cannot change the last digits.
    total = F.sum(F.col("reaction").cast("decimal(28, 14)")).over(earlier).cast("double")
    rows = rows.withColumn("past_reaction", F.try_divide(total, F.count("reaction").over(earlier)))
    return rows.select(*PRICE_CONTEXT.names)


def _median_moves(prices: DataFrame) -> list[tuple[date, date, float]]:
    """The securities' median move between two days. A split or a wrong price hardly changes a median."""
    in_order = Window.partitionBy("security_id").orderBy("date")
    # Prices that come in a file a day have no `close_return`.
    across_files = (F.try_divide(name, F.lag(name).over(in_order)) - 1 for name in ("close", "adj_close"))
    move = F.coalesce("daily_return", "close_return", *across_files)
    moves = prices.select(F.lag("date").over(in_order).alias("since"), "date", move.alias("move"))
    days = moves.groupBy("since", "date").agg(F.median("move").alias("move"), F.count("move").alias("securities"))
    return [(row.since, row.date, row.move) for row in days.where(days.securities >= MIN_MARKET_SECURITIES).collect()]


def _measured(market: Returns, sessions: Sessions, returns: Returns, events: pa.Table) -> pa.Table:
    days = sessions.number(events["event_day"].to_numpy())
    volatilities = {name: market.log_volatility(days - n, n) for n, name in _MARKET.items()}
    return table_of({"doc_id": events["doc_id"].to_pylist(), "reaction": reactions(returns, days), **volatilities})
