"""Telling one company's documents from another's."""

from pyspark.sql import Column
from pyspark.sql import functions as F


def company_key() -> Column:
    """Of a row of `documents`: its CIK, or else its ticker, or else its name. NULL if it has none."""
    return F.coalesce(F.col("cik").cast("string"), "ticker", F.upper("company"))
