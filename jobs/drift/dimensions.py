"""Assigns each document to a group in each dimension: its year, its company, its industry and so on."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.companies import agreed, company_key, listings, stated_attributes
from finlake.jobs.common.offices import office_in_2025


def document_labels(documents: DataFrame, companies: DataFrame, dimensions: tuple[str, ...]) -> DataFrame:
    """Each `doc_id` with `labels`, a map from dimension to group. An attribute overrides a dimension of its name."""
    derived = {
        "year": F.col("filing_year").cast("string"),
        "company": company_key(),
        "industry": F.coalesce("sic", "listed_sic"),
        "office": office_in_2025(F.coalesce("sic", "listed_sic")),
        "exchange": F.col("exchange"),
        "kind": F.col("kind"),
    }
    built_in = F.create_map(*(each for name, label in derived.items() for each in (F.lit(name), label)))
    labels = F.map_filter(
        F.map_zip_with(stated_attributes(), built_in, lambda _, first, second: F.coalesce(first, second)),
        lambda name, label: label.isNotNull() & (name.isin(*dimensions) if dimensions else F.lit(True)),
    )
    from_listing = agreed(F.upper("exchange")).alias("exchange"), agreed(F.col("sic")).alias("listed_sic")
    listed = listings(documents, companies).groupBy("doc_id").agg(*from_listing)
    labelled = documents.join(listed, "doc_id", "left").select("doc_id", labels.alias("labels"))
    if dimensions:
        _check_present(dimensions, labelled)
    return labelled


def _check_present(dimensions: tuple[str, ...], labelled: DataFrame) -> None:
    present = {row[0] for row in labelled.select(F.explode(F.map_keys("labels"))).distinct().collect()}
    if (absent := sorted(set(dimensions) - present)) and not labelled.isEmpty():
        raise UsageError(
            f"word_drift.dimensions names {', '.join(absent)}, which no document has. A dimension is year, company, "
            "industry, office, kind, exchange (from `ingest companies`), or a further column of `ingest texts`"
        )
