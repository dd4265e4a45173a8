"""A panel in the shape that alphalens takes."""

from typing import Any

import pandas as pd

from finlake.errors import UsageError

_RETURN = "forward_return_"


def for_alphalens(panel: Any, column: str) -> tuple[pd.Series, pd.DataFrame]:
    """The first two arguments of `alphalens.utils.get_clean_factor`, from a panel that has forward returns.

    The panel is a table of Arrow, pandas or Polars. alphalens names a horizon by its trading days, such as `21D`.
    """
    rows = panel if isinstance(panel, pd.DataFrame) else panel.to_pandas()
    horizons = {name: int(name.removeprefix(_RETURN)) for name in rows.columns if name.startswith(_RETURN)}
    if column not in rows.columns or not horizons:
        raise UsageError(f"give a panel with {column} and returns, as from lake.panel({column!r}, returns=1)")
    rows = rows.dropna(subset=["security_id", column])
    index = pd.MultiIndex.from_arrays([pd.to_datetime(rows["date"]), rows["security_id"]], names=["date", "asset"])
    gap = index.levels[0].to_series().diff().median()
    days = 1 if gap <= pd.Timedelta(days=3) else 5 if gap <= pd.Timedelta(days=14) else 21
    returns = rows[list(horizons)].rename(columns={name: f"{each * days}D" for name, each in horizons.items()})
    return rows[column].astype(float).set_axis(index).sort_index(), returns.set_axis(index).sort_index()
