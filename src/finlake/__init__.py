"""A point-in-time feature lake for financial text. These names are the package's public interface."""

from finlake.errors import FinlakeError
from finlake.lake import Lake, open_lake

__all__ = ["FinlakeError", "Lake", "open_lake"]
