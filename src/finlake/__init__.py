"""A point-in-time feature lake for financial text. These names are the package's public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from finlake.errors import FinlakeError
from finlake.jobs.job import Context, Input, job
from finlake.schemas.table import Column, Table

if TYPE_CHECKING:
    from finlake.as_of import join_as_of
    from finlake.backtest.alphalens import for_alphalens
    from finlake.jobs.features.measure import measure
    from finlake.lake import Lake, open_lake

__all__ = [
    "Column",
    "Context",
    "FinlakeError",
    "Input",
    "Lake",
    "Table",
    "for_alphalens",
    "job",
    "join_as_of",
    "measure",
    "open_lake",
]
_SLOW_TO_IMPORT = {
    "for_alphalens": "backtest.alphalens",
    "join_as_of": "as_of",
    "measure": "jobs.features.measure",
    "Lake": "lake",
    "open_lake": "lake",
}


def __getattr__(name: str) -> object:
    """Importing Spark takes a second, which `finlake sql` and the models' workers do without."""
    if name not in _SLOW_TO_IMPORT:
        raise AttributeError(f"module 'finlake' has no attribute {name!r}")
    return getattr(import_module(f"finlake.{_SLOW_TO_IMPORT[name]}"), name)
