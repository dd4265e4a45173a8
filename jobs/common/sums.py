"""Sums that come out the same in every run."""

from pyspark.sql import Column
from pyspark.sql import functions as F


def exact_sum(value: Column) -> Column:
    """The sum, added up as decimals so that the order of the rows cannot change its last digits."""
    return F.sum(value.cast("decimal(28, 14)")).cast("double")
