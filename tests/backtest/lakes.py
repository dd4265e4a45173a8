"""Lakes with `features` and prices, written without a JVM."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

import finlake
from finlake.schemas.features import FEATURES
from finlake.schemas.table import Column
from finlake.store.tables import Store
from finlake.udfs.availability import NEW_YORK
from finlake.udfs.volatility.sessions import new_york

DAYS = pd.DatetimeIndex(new_york(2016, 2021).days)
_TYPES = {"f": "double", "i": "long", "b": "boolean"}


def write(folder, table, rows):
    """Columns left out are NULL, or blank where they may not be."""
    Store(str(folder)).create(table)
    schema, rows = pa.schema(DeltaTable(folder / table.name).schema().to_arrow()), pd.DataFrame(rows)
    columns = [
        pa.array(rows[each.name], from_pandas=True).cast(each.type)
        if each.name in rows
        else pa.nulls(len(rows), each.type)
        if each.nullable
        else pa.repeat("" if pa.types.is_string(each.type) else 0, len(rows)).cast(each.type)
        for each in schema
    ]
    write_deltalake(folder / table.name, pa.table(columns, schema=schema), mode="append")


def lake_of(folder, features, **tables):
    features = pd.DataFrame(features)
    features["doc_id"] = [f"d{n:07}" for n in range(len(features))]
    own = [name for name in features if name not in FEATURES.names]
    columns = (Column(name, _TYPES.get(features[name].dtype.kind, "string"), "") for name in own)
    write(folder, replace(FEATURES, columns=(*FEATURES.columns, *columns)), features)
    for name, rows in tables.items():
        write(folder, Store(str(folder)).table(name), rows)
    return finlake.open_lake(folder)


def call(ticker, when, **values):
    """`when` is in New York."""
    moment = datetime.fromisoformat(when).replace(tzinfo=NEW_YORK)
    return {"kind": "call", "ticker": ticker, "security_id": ticker, "available_at": pd.Timestamp(moment)} | values


def price_rows(closes):
    """From a frame with a column for each ticker, as one file would give them."""
    rows = closes.rename_axis("date").reset_index().melt("date", var_name="ticker", value_name="adj_close").dropna()
    before = rows.groupby("ticker")[["date", "adj_close"]].shift()
    before = before.where(rows["date"] - before["date"] <= pd.Timedelta(days=10))
    returns = rows["adj_close"] / before["adj_close"] - 1
    return rows.assign(security_id=rows["ticker"], previous_date=before["date"], close_return=returns, source="a")


def market(firms, seed):
    """Daily returns over five years, and for each firm and month a call after the close of its tenth trading day."""
    rng, days = np.random.default_rng(seed), DAYS[DAYS < "2021"]
    tickers = [f"F{n:03}" for n in range(firms)]
    returns = pd.DataFrame(rng.normal(0, 0.015, (len(days), firms)), days, tickers)
    call_days = days.to_series().groupby(days.to_period("M")).nth(9)
    calls = pd.DataFrame(call(each, f"{day:%Y-%m-%d} 18:00") | {"day": day} for day in call_days for each in tickers)
    return rng, returns, calls
