"""Labels, attachment and forecasts on the 2017 earnings calls and KPI-EDGAR, through the installed command."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks.lakes import FINANCE, Lake
from benchmarks.measure import report
from finlake.schemas.volatility import HORIZONS
from finlake.udfs.volatility.intervals import overlap_interval
from finlake.udfs.volatility.sessions import new_york

DAILY = FINANCE / "prices" / "sp500_daily_2015_2020.parquet"
KPI_EDGAR = FINANCE / "numerals" / "kpi_edgar_attachment.csv.xz"
OPTIONS = ("--profile=demo", "--set=non_gaap.scorers=lexicons")
TEXT_GAIN = """
    SELECT horizon, documents, difference, difference_low, difference_high FROM volatility_errors
    WHERE kind = 'call' AND method = 'ridge' AND baseline = 'ridge_prices' ORDER BY horizon"""
PRICE_ONLY = (0.701, 0.307, 0.212, 0.150)


def published() -> pd.DataFrame:
    return pd.read_csv(FINANCE / "volatility" / "ec2017_labels.csv.xz").drop_duplicates("call_id")


def calls() -> list[dict]:
    texts = pd.read_parquet(FINANCE / "volatility" / "call_texts_2017_2018.parquet").rename(columns={"text_id": "id"})
    return texts.assign(kind="call").astype(str).to_dict("records")


def textless_calls() -> list[dict]:
    """Of another kind, so that they get labels and teach no forecast of calls."""
    rows = published().rename(columns={"call_id": "id", "name": "text"})
    return rows[["id", "ticker", "date", "text"]].assign(kind="other").to_dict("records")


def prices(path: Path) -> str:
    """The daily file, and for the few tickers that it lacks, the 60 days around their calls."""
    daily, sessions = pd.read_parquet(DAILY), new_york()
    windows = pd.read_csv(FINANCE / "volatility" / "ec2017_price_windows.csv.xz")
    rows = [
        (call["ticker"], sessions.days[sessions.number(pd.Timestamp(call["date"]).to_datetime64()) + day], call[name])
        for call in windows[~windows.ticker.isin(daily.ticker)].to_dict("records")
        for day in range(-29, 31)
        for name in [f"p_{day}".replace("-", "m")]
    ]
    pd.DataFrame(rows, columns=["ticker", "date", "adj_close"]).drop_duplicates(["ticker", "date"]).to_csv(
        path, index=False
    )
    return str(path)


def label_matches(lake: Lake) -> pd.Series:
    """For each call whose ticker the daily file has, whether its four labels and four past values are within 0.01."""
    truth = published().set_index("call_id")
    truth = truth[truth.ticker.isin(pd.read_parquet(DAILY, columns=["ticker"]).ticker)]
    future = pd.DataFrame(lake.rows("FROM volatility_labels")).pivot(
        index="doc_id", columns="horizon", values="log_volatility"
    )
    past = pd.DataFrame(lake.rows("FROM price_features")).set_index("doc_id")
    gaps = [truth[f"future_{n}"] - future[n] for n in HORIZONS]
    gaps += [truth[f"past_{n}"] - past[f"past_volatility_{n}"] for n in HORIZONS]
    return (pd.concat(gaps, axis=1).loc[truth.index].abs() <= 0.01).all(axis=1)


def squared_errors(lake: Lake, split: str) -> pd.DataFrame:
    """Against the published labels: a row a method and call, and a column a horizon."""
    truth = published().query("split == @split").dropna(subset="text_id").set_index("text_id")
    said = pd.DataFrame(lake.rows("FROM volatility_forecasts"))
    said = pd.concat([said, said[said.is_default].assign(method="default")])
    said = said[said.doc_id.isin(truth.index)].pivot(index=["method", "doc_id"], columns="horizon", values="forecast")
    return pd.DataFrame({n: said[n].sub(truth[f"future_{n}"], level="doc_id") ** 2 for n in HORIZONS})


def interval(errors: pd.DataFrame, method: str, baseline: str, horizons: Sequence[int] = HORIZONS) -> str:
    """The mean difference, and its interval if the calls cover enough time for one."""
    differences = (errors.loc[method] - errors.loc[baseline])[list(horizons)].mean(axis=1).dropna()
    weeks = differences.groupby(pd.to_datetime(differences.index.str[:8]).to_period("W").start_time.date)
    bounds = overlap_interval(list(weeks.groups), weeks.sum().tolist(), weeks.count().tolist(), max(horizons))
    return f"{differences.mean():+.3f}" + (" ({:+.3f} to {:+.3f})".format(*bounds) if bounds else "")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", help="keep the lake here")
    parser.add_argument("--linear", action="store_true", help="leave out attachment training and the transformers")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(options.lake or f"{folder}/lake"))
        lake.ingest(calls() + textless_calls())
        lake.command("ingest", "prices", str(DAILY), prices(lake.path.with_suffix(".csv")))
        if not options.linear:
            lake.command("ingest", "labels", "numerals", str(KPI_EDGAR))
            lake.command(*OPTIONS, "run", "numeral_attachments", "numeral_vectors")
            print(lake.rows("FROM numeral_model"))
        lake.command(*OPTIONS, "run", "volatility_errors")
        for split in ("val", "test"):
            errors = squared_errors(lake, split)
            table = errors.groupby("method").mean().assign(mean=lambda rows: rows.mean(axis=1))
            table["forecasts"] = errors.groupby("method").count().sum(axis=1)
            against = {
                name: [interval(errors, each, name) for each in table.index] for name in ("price_only", "ridge_prices")
            }
            print(split, table.round(3).assign(**against).to_string(), sep="\n")
            print("ridge against ridge_prices", {n: interval(errors, "ridge", "ridge_prices", [n]) for n in HORIZONS})
        print(pd.DataFrame(lake.rows(TEXT_GAIN)).round(3).to_string())
        matches = label_matches(lake)
    return all(
        [
            report(f"labels within 0.01, of {len(matches)} calls", matches.mean(), at_least=0.98),
            report("default over price-only", table["mean"]["default"] / (sum(PRICE_ONLY) / 4), at_most=0.95),
        ]
    )


if __name__ == "__main__":
    raise SystemExit(not main())
