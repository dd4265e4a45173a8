"""Grouping by year and overall at once."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def by_year_and_overall(rows: DataFrame, documents: DataFrame) -> DataFrame:
    """Each row with its document's `kind`, once with a NULL `year`, and once more with its year if it has one."""
    dated = rows.join(documents.select("doc_id", "kind", "filing_year"), "doc_id", "inner")
    years = F.array_distinct(F.array(F.lit(None).cast("int"), "filing_year"))
    return dated.withColumn("year", F.explode(years))
