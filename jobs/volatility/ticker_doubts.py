"""What earlier documents and prices say against a link that only a list without dates vouches for."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.companies import identifier_keys
from finlake.jobs.common.days import month_of
from finlake.jobs.common.tickers import is_valid, ticker_key
from finlake.udfs.volatility.realised import LONGEST_BREAK_DAYS

_MONTHS = 24
DAYS_BACK = 750
"""Those months, counted from that of the last close, even if the exchange was shut for two weeks."""


def ticker_signs(documents: DataFrame, months: DataFrame, companies: DataFrame) -> DataFrame:
    """For each ticker's `key`, its `signs`: the months in which it was given to a `holder`, or its prices broke off."""
    stated = (
        documents.where(F.col("cik").isNotNull() & F.col("ticker").isNotNull())
        .groupBy(ticker_key(), F.col("cik").alias("holder"), month_of().alias("month"))
        .agg(F.min("available_at").alias("stated_at"))
    )
    priced = months.where(F.col("ticker").isNotNull())
    signs = stated.unionByName(_priced_holders(priced, companies), True).unionByName(_breaks(priced), True)
    return signs.groupBy("key").agg(
        F.collect_set(F.struct("holder", "month", "stated_at", "priced_from")).alias("signs")
    )


def is_doubted() -> Column:
    """For a document's ticker with its `signs`: whether it may have been another firm's.

    That is so if, in the two years before the document, a document or a price gave the ticker to another CIK, or its
    prices broke off and resumed, and nothing has given it to the document's `cik` in a later month.
    """

    def is_known(sign: Column) -> Column:
        is_past = F.coalesce(sign["stated_at"] <= F.col("available_at"), sign["priced_from"] <= F.col("last_close"))
        return is_past & (sign["month"] > F.add_months(F.trunc("last_close", "month"), -_MONTHS))

    def is_against(sign: Column) -> Column:
        """A break says nothing against a stated ticker, as users may bring only the weeks around each event."""
        return F.when(sign["holder"].isNull(), ~F.col("is_stated")).otherwise(sign["holder"] != F.col("cik"))

    known = F.filter("signs", is_known)
    against = F.array_min(F.filter(known, is_against)["month"])
    confirmed = F.array_max(F.filter(known, lambda sign: sign["holder"] == F.col("cik"))["month"])
    return F.coalesce(against >= confirmed, against.isNotNull())


def _priced_holders(months: DataFrame, companies: DataFrame) -> DataFrame:
    """The CIK that prices state beside a ticker, or that `companies` gives their PERMNO or GVKEY."""
    lasting = F.explode(identifier_keys(companies.select("gvkey", "permno"))).alias("lasting")
    owners = companies.select(lasting, F.struct("cik", "valid_from", "valid_to").alias("owner"))
    owned = months.select("*", lasting).join(owners, "lasting", "inner")
    owned = owned.where(is_valid(F.col("owner"), F.col("priced_from"))).withColumn("cik", F.col("owner.cik"))
    both = months.union(owned.select(*months.columns)).where(F.col("cik").isNotNull())
    return both.select(ticker_key(), F.col("cik").alias("holder"), "month", "priced_from")


def _breaks(months: DataFrame) -> DataFrame:
    """The `month` in which a ticker's prices broke off, and as `priced_from` the day on which they resumed."""
    spans = months.groupBy(ticker_key(), "month").agg(
        F.min("priced_from").alias("priced_from"), F.max("priced_to").alias("priced_to")
    )
    rows = spans.withColumn("before", F.lag("priced_to").over(Window.partitionBy("key").orderBy("month")))
    resumed = rows.where(F.datediff("priced_from", "before") > LONGEST_BREAK_DAYS)
    return resumed.select("key", F.trunc("before", "month").alias("month"), "priced_from")
