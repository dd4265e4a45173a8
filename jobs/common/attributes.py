"""The further columns that users ingest with their texts."""

from pyspark.sql import Column
from pyspark.sql import functions as F

_MISSING_VALUES = ("", "NA", "N/A", "#N/A", "nan", "NaN", "NULL")


def stated_attributes() -> Column:
    """The `attributes` of a row of `documents`, without those whose value means missing, such as `N/A`."""
    return F.map_filter(F.coalesce("attributes", F.create_map()), lambda _, value: ~value.isin(*_MISSING_VALUES))
