"""The group that each document has in each dimension."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.companies import company_key
from finlake.udfs.edgar.offices import RANGES

_GAPS = ("", "NA", "N/A", "#N/A", "nan", "NaN", "NULL")


def document_labels(documents: DataFrame, companies: DataFrame, dimensions: tuple[str, ...]) -> DataFrame:
    """`doc_id`, and `labels` by dimension: those named, or else all. An attribute replaces a label of its name."""
    derived = {
        "year": F.col("filing_year").cast("string"),
        "company": company_key(),
        "industry": F.coalesce("sic", "listed_sic"),
        "office": F.coalesce("office", _office_of(F.col("listed_sic").cast("int"))),
        "exchange": F.col("exchange"),
        "kind": F.col("kind"),
    }
    own = F.map_filter(F.coalesce("attributes", F.create_map()), lambda _, value: ~value.isin(*_GAPS))
    built_in = F.create_map(*(each for name, label in derived.items() for each in (F.lit(name), label)))
    labels = F.map_filter(
        F.map_zip_with(own, built_in, lambda _, first, second: F.coalesce(first, second)),
        lambda name, label: label.isNotNull() & (name.isin(*dimensions) if dimensions else F.lit(True)),
    )
    labelled = documents.join(_listings(documents, companies), "doc_id", "left").select(
        "doc_id", labels.alias("labels")
    )
    if dimensions:
        _check_present(dimensions, labelled)
    return labelled


def _office_of(sic: Column) -> Column:
    return F.coalesce(*(F.when(sic >= first, office) for first, office in reversed(RANGES)))


def _listings(documents: DataFrame, companies: DataFrame) -> DataFrame:
    """What `companies` says of a document's company on its day, where all rows that say anything agree."""
    day = F.coalesce("filed_on", F.make_date("filing_year", F.lit(12), F.lit(31)))
    dated = documents.select("doc_id", "cik", "ticker", day.alias("day"))
    by_cik = dated.drop("ticker").join(companies, "cik", "inner")
    by_ticker = dated.join(companies.withColumnRenamed("cik", "listed_cik"), "ticker", "inner")
    rows = by_cik.unionByName(
        by_ticker.where(F.col("cik").isNull() | F.col("listed_cik").isNull()), allowMissingColumns=True
    )
    has_begun = F.col("valid_from").isNull() | (F.col("valid_from") <= F.col("day"))
    has_not_ended = F.col("valid_to").isNull() | (F.col("day") <= F.col("valid_to"))
    agreed = {"exchange": F.upper("exchange"), "listed_sic": F.col("sic")}
    return (
        rows.where(has_begun & has_not_ended)
        .groupBy("doc_id")
        .agg(*(F.when(F.min(each) == F.max(each), F.min(each)).alias(name) for name, each in agreed.items()))
    )


def _check_present(dimensions: tuple[str, ...], labelled: DataFrame) -> None:
    present = {row[0] for row in labelled.select(F.explode(F.map_keys("labels"))).distinct().collect()}
    if (absent := sorted(set(dimensions) - present)) and not labelled.isEmpty():
        raise UsageError(
            f"word_drift.dimensions names {', '.join(absent)}, which no document has. A dimension is year, company, "
            "industry, office, kind, exchange (from `ingest companies`), or a further column of `ingest texts`"
        )
