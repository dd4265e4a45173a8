"""What the jobs on non-GAAP tone share: the sentences that they cover, and their totals by year."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.days import month_of

_WHOLE_KINDS = ("release", "call", "news", "other")


def covered_sentences(documents: DataFrame, sections: DataFrame, sentences: DataFrame) -> DataFrame:
    """The sentences of MD&A and market risk, and all those of a call, or of a release or other text without Items.

    A filing whose MD&A is missing, suspect or an unrecovered pointer is left out: the tone of its market risk
    alone would be mistaken for that of the filing. Sections that the user ingested as such are trusted.
    """
    sections, is_found = sections.where("is_preferred"), F.col("status") == "found"
    mdna = sections.where(F.col("topic") == "mdna").groupBy("doc_id").agg(F.bool_or(is_found).alias("has_mdna"))
    eligible = (
        documents.select("doc_id", F.col("given_sections").isNotNull().alias("is_given"))
        .join(mdna, "doc_id", "left")
        .where(F.coalesce("has_mdna", "is_given"))
    )
    parts = (
        sections.where(is_found & F.col("topic").isin("mdna", "market_risk"))
        .join(eligible, "doc_id", "left_semi")
        .select("doc_id", "item")
    )
    whole = documents.where(F.col("kind").isin(*_WHOLE_KINDS)).select("doc_id", F.lit("").alias("item"))
    calls = documents.where(F.col("kind") == "call").select("doc_id")
    spoken = sections.join(calls, "doc_id", "left_semi").select("doc_id", "item")
    covered = parts.union(whole).union(spoken).withColumnRenamed("item", "part")
    in_parts = sentences.withColumn("part", F.coalesce("item", F.lit("")))
    return in_parts.join(covered, ["doc_id", "part"], "left_semi").select(*sentences.columns)


def by_month(rows: DataFrame, documents: DataFrame) -> DataFrame:
    """Each row with its document's `kind`, the `month` in which that became available, and the `year` of its filing."""
    dated = documents.select("doc_id", "kind", month_of().alias("month"), F.col("filing_year").alias("year"))
    return rows.join(dated, "doc_id", "inner")


def by_year_and_overall(totals: DataFrame) -> DataFrame:
    """Each row once with a NULL `year`, and once more with its year if it has one."""
    return totals.withColumn("year", F.explode(F.array_distinct(F.array(F.lit(None).cast("int"), "year"))))
