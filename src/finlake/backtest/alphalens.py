"""A panel in the shape that alphalens takes."""

from typing import Any

import pandas as pd
import pyarrow as pa

from finlake.errors import UsageError
from finlake.udfs.backtest.periods import TRADING_DAYS, Every

_RETURN = "forward_return_"


def for_alphalens(panel: Any, column: str, every: Every | None = None) -> tuple[Any, ...]:
    """The first arguments of `alphalens.utils.get_clean_factor`: the factor, the forward returns, and any industries.

    alphalens names a horizon by its trading days, such as `21D`. The table from `Lake.panel` knows its period, and a
    frame of pandas or Polars needs `every`.
    """
    if isinstance(panel, pa.Table) and not every:
        every = (panel.schema.metadata or {}).get(b"every", b"").decode()
    if every not in TRADING_DAYS:
        raise UsageError('say how far apart the dates are, with every="day", "week" or "month"')
    rows = panel if isinstance(panel, pd.DataFrame) else panel.to_pandas()
    horizons = {name: int(name.removeprefix(_RETURN)) for name in rows.columns if name.startswith(_RETURN)}
    if column not in rows.columns or not horizons:
        raise UsageError(f"give a panel with {column} and returns, as from lake.panel({column!r}, returns=1)")
    rows = rows.dropna(subset=["security_id", column]).infer_objects()
    if not pd.api.types.is_numeric_dtype(rows[column]):
        raise UsageError(f"{column} holds no numbers; name a measure, such as tone")
    index = pd.MultiIndex.from_arrays([pd.to_datetime(rows["date"]), rows["security_id"]], names=["date", "asset"])
    rows = rows.set_axis(index).sort_index()
    names = {name: f"{each * TRADING_DAYS[every]}D" for name, each in horizons.items()}
    industries = [rows["industry"]] if "industry" in rows else []
    return rows[column].astype(float), rows[list(names)].rename(columns=names), *industries
