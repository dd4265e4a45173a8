"""What describes a document: its company, that company's rows in users' tables, and its further attributes."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.years import year_of

_IDENTIFIERS = ("cik", "ticker", "gvkey", "permno")
_MISSING_VALUES = ("", "NA", "N/A", "#N/A", "nan", "NaN", "NULL")


def company_key() -> Column:
    """The company of a row of `documents`: its CIK, or else its ticker, or else its name. NULL if it has none."""
    return F.coalesce(F.col("cik").cast("string"), "ticker", F.upper("company"))


def listings(documents: DataFrame, companies: DataFrame) -> DataFrame:
    """For each `doc_id`, the rows of `companies` that match its CIK or ticker and are valid on its date."""
    dated = documents.select("doc_id", F.col("cik").alias("own_cik"), _dotted_ticker().alias("own_ticker"), _day())
    by_cik = dated.join(companies, F.col("own_cik") == F.col("cik"), "inner")
    by_ticker = dated.join(companies, F.col("own_ticker") == _dotted_ticker(), "inner")
    rows = by_cik.union(by_ticker.where(F.col("own_cik").isNull() | F.col("cik").isNull()))
    has_begun = F.col("valid_from").isNull() | (F.col("valid_from") <= F.col("day"))
    has_not_ended = F.col("valid_to").isNull() | (F.col("day") <= F.col("valid_to"))
    return rows.where(has_begun & has_not_ended).select("doc_id", *companies.columns)


def agreed(value: Column) -> Column:
    """An aggregate: the value if all of the group's non-NULL values are equal, and otherwise NULL."""
    return F.when(F.min(value) == F.max(value), F.min(value))


def firms_of(documents: DataFrame, companies: DataFrame) -> DataFrame:
    """Each document's `firm` and its details, with gaps filled from `companies`. `keys` is for `rows_of_firms`."""
    listed = (
        listings(documents, companies)
        .groupBy("doc_id")
        .agg(
            *(agreed(F.col(name)).alias(f"listed_{name}") for name in ("cik", "sic", "sector")),
            *(F.min(name).alias(f"listed_{name}") for name in ("ticker", "company")),  # one of the share classes
            (F.min("cik") != F.max("cik")).alias("is_disputed"),
            F.flatten(F.collect_list(identifier_keys(companies))).alias("listed_keys"),
        )
        .where(~F.col("is_disputed").eqNullSafe(True))
    )
    filled = {name: F.coalesce(name, f"listed_{name}") for name in ("cik", "ticker", "company", "sic")}
    rows = documents.join(listed, "doc_id", "left").withColumns(filled)
    return rows.select(
        "doc_id",
        F.coalesce(company_key(), "doc_id").alias("firm"),
        *filled,
        F.col("listed_sector").alias("sector"),
        year_of(),
        _day(),
        "filed_on",
        "available_at",
        F.array_union(identifier_keys(documents), F.coalesce("listed_keys", F.array())).alias("keys"),
    )


def rows_of_firms(firms: DataFrame, rows: DataFrame) -> DataFrame:
    """The rows of prices or fundamentals that share an identifier with a document's firm, with its `doc_id` and `day`.

    A row appears once for each shared identifier. A row with a different CIK never matches, whatever its ticker.
    """
    own = firms.select("doc_id", "day", F.col("cik").alias("own_cik"), F.explode("keys").alias("key"))
    matched = rows.withColumn("key", F.explode(identifier_keys(rows))).join(own, "key", "inner")
    return matched.where(F.coalesce(F.col("cik") == F.col("own_cik"), F.lit(True))).drop("key", "own_cik")


def _day() -> Column:
    return F.coalesce("filed_on", F.make_date("filing_year", F.lit(12), F.lit(31))).alias("day")


def _dotted_ticker() -> Column:
    """The ticker with dots as separators, since vendors write BRK.B, BRK-B and BRK/B."""
    return F.translate("ticker", "-/ ", "...")


def identifier_keys(rows: DataFrame) -> Column:
    """An array of the identifiers that a row has, such as `cik:320193` and `ticker:AAPL`, to join on."""
    present = {
        name: _dotted_ticker() if name == "ticker" else F.col(name) for name in _IDENTIFIERS if name in rows.columns
    }
    return F.array_compact(
        F.array(*(F.concat(F.lit(f"{name}:"), each.cast("string")) for name, each in present.items()))
    )


def stated_attributes() -> Column:
    """The `attributes` of a row of `documents`, without those whose value means missing, such as `N/A`."""
    return F.map_filter(F.coalesce("attributes", F.create_map()), lambda _, value: ~value.isin(*_MISSING_VALUES))
