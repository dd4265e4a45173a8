"""The further columns that users ingest with their texts."""

from pyspark.sql import Column
from pyspark.sql import functions as F

_GAPS = ("", "NA", "N/A", "#N/A", "nan", "NaN", "NULL")


def stated_attributes() -> Column:
    """Of a row of `documents`: its attributes, less those that stand for a missing value."""
    return F.map_filter(F.coalesce("attributes", F.create_map()), lambda _, value: ~value.isin(*_GAPS))
