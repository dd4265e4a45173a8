"""A point-in-time feature lake for financial text. These names are the package's public interface."""

from finlake.as_of import join_as_of
from finlake.errors import FinlakeError
from finlake.jobs.features.measure import measure
from finlake.jobs.job import Context, job
from finlake.lake import Lake, open_lake
from finlake.schemas.table import Column, Table

__all__ = ["Column", "Context", "FinlakeError", "Lake", "Table", "job", "join_as_of", "measure", "open_lake"]
