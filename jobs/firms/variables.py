"""The numbers that describe a document's firm: users' fundamentals, and numeric attributes."""

from collections.abc import Collection

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.companies import rows_of_firms, stated_attributes
from finlake.jobs.common.fitting import later

_ANNUAL_SPANS = ("4.0", "FY", "A", "Y", "ANNUAL", "YEAR")
"""The ways in which a period is marked as a year: a length of four quarters, or a vendor's label."""


def document_values(
    documents: DataFrame, firms: DataFrame, fundamentals: DataFrame, names: Collection[str], max_age_days: int
) -> DataFrame:
    """The `value` of each named `variable` for each document in `firms`. If `names` is empty, of all variables."""
    is_named = F.lower("variable").isin(*names) if names else F.lit(True)
    reported = _reported(firms, _comparable(fundamentals.where(is_named)), max_age_days)
    return reported.union(_attributes(documents.join(firms, "doc_id", "left_semi")).where(is_named))


def check_present(names: Collection[str], documents: DataFrame, fundamentals: DataFrame, setting: str) -> None:
    if not names or documents.isEmpty():
        return
    every = fundamentals.select("variable").union(_attributes(documents).select("variable"))
    present = {row[0] for row in every.select(F.lower("variable")).distinct().collect()}
    if absent := sorted(set(names) - present):
        raise UsageError(
            f"{setting} names {', '.join(absent)}, which is neither in fundamentals nor an attribute that holds only "
            f"numbers. There {'are ' + ', '.join(sorted(present))[:300] if present else 'is no variable yet'}"
        )


def no_values(wanted: str, max_age_days: int) -> str:
    return (
        f"no firm has {wanted} within firms.max_age_days ({max_age_days}) of its text. If texts have CIKs and "
        "fundamentals have tickers, or the reverse, `finlake ingest companies` links them"
    )


def _comparable(fundamentals: DataFrame) -> DataFrame:
    """Keep one unit and one length of period for each variable, since a quarter's sales are not a year's.

    The combination that most firms report is kept. Annual periods count double, so they win where firms report both.
    """
    quarters = F.round(F.datediff("period_end", "period_start") / 91).cast("string")
    label = F.regexp_replace(F.upper("period_type"), r"[\d\s]", "")
    kind = F.struct(F.coalesce(quarters, label).alias("span"), "unit", "taxonomy")
    marked = fundamentals.withColumn("kind", kind)
    is_year = F.coalesce(F.col("kind.span").isin(*_ANNUAL_SPANS), F.lit(False))
    firms = F.count_distinct(F.struct("cik", "ticker", "gvkey")).alias("firms")
    counted = marked.groupBy("variable", "kind").agg(firms)
    best = F.max(F.struct(F.col("firms") * (1 + is_year.cast("int")), is_year, "kind"))
    usual = counted.groupBy("variable").agg(best["kind"].alias("kind"))
    return marked.join(usual, ["variable", "kind"], "left_semi")


def _reported(firms: DataFrame, fundamentals: DataFrame, max_age_days: int) -> DataFrame:
    """Each document's fundamentals for the last period that ended by its date, or else the next in the same year.

    A document dated only by year counts as of 1 January, so that later figures are not taken for earlier ones.
    """
    firms = firms.withColumn("day", F.coalesce("filed_on", F.trunc("day", "year")))
    age = F.datediff("day", "period_end")
    is_near = age.between(0, max_age_days) | ((age < 0) & (F.year("day") == F.year("period_end")))
    near = rows_of_firms(firms, fundamentals).where(is_near)
    best = F.min(F.struct((age < 0).alias("is_ahead"), F.abs(age).alias("age"), "available_at", "value"))
    nearest = near.groupBy("doc_id", "variable").agg(best.alias("best"))
    dated = nearest.join(firms.select("doc_id", "available_at"), "doc_id", "inner")
    known_at = later("available_at", "best.available_at").alias("known_at")
    return dated.select("doc_id", "variable", F.lit("fundamentals").alias("origin"), "best.value", known_at)


def _attributes(documents: DataFrame) -> DataFrame:
    """The attributes whose values are all numbers. Otherwise values such as 1,5 or 12% would be dropped silently."""
    cells = documents.select("doc_id", "available_at", F.explode(stated_attributes()).alias("variable", "written"))
    numbers = cells.withColumn("value", F.col("written").try_cast("double"))
    is_numeric = F.bool_and(F.col("value").isNotNull()).over(Window.partitionBy("variable"))
    kept = numbers.withColumn("is_numeric", is_numeric).where(F.col("is_numeric") & (F.abs("value") < float("inf")))
    origin = F.lit("attributes").alias("origin")
    return kept.select("doc_id", "variable", origin, "value", F.col("available_at").alias("known_at"))
