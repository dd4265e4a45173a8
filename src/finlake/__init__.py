"""A point-in-time feature lake for financial text. These names are the package's public interface."""

from finlake.as_of import join_as_of
from finlake.errors import FinlakeError
from finlake.lake import Lake, open_lake

__all__ = ["FinlakeError", "Lake", "join_as_of", "open_lake"]
