"""SIC codes grouped by the SEC office that reviewed them in 2025."""

from pyspark.sql import Column
from pyspark.sql import functions as F

from finlake.udfs.edgar.offices import RANGES


def office_in_2025(sic: Column) -> Column:
    """A fixed grouping of industries. It does not say which office reviewed an earlier filing."""
    return F.coalesce(*(F.when(sic.try_cast("int") >= first, office) for first, office in reversed(RANGES)))
