"""From 3,002 real calls and daily prices to an evaluated keyword measure, and whether `evaluate` can be believed.

The checks use a copy of the lake whose `features` has further columns: random ones, one that knows a little of the
next return, and one that reports the last.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from alphalens import performance, utils

import finlake
from benchmarks.call_corpus import corpus
from benchmarks.lakes import FINANCE, Lake
from benchmarks.measure import report
from finlake.udfs.backtest.series import lags_for
from tests.backtest.lakes import lake_of

PRICES = [FINANCE / "prices" / f"sp500_daily_{years}.parquet" for years in ("2015_2020", "2018_2024")]
FACTORS = [FINANCE / "factors" / f"F-F_{name}.csv" for name in ("Research_Data_5_Factors_2x3", "Momentum_Factor")]
RANDOM_COLUMNS = 200


def build(lake: Lake, calls: Path) -> None:
    calls.mkdir()
    for name, data in corpus():
        (calls / name).write_bytes(data)
    lake.command("ingest", "calls", str(calls))
    lake.command("ingest", "prices", *map(str, PRICES))
    lake.command("--profile=themes", "run", "features")


def evaluated(lake: Lake, *arguments: str) -> pd.DataFrame:
    lines = lake.command("evaluate", *arguments, "--format=jsonl").splitlines()
    return pd.DataFrame(map(json.loads, lines)).set_index("feature")


def agreement(lake: Lake, column: str) -> list[bool]:
    """alphalens gets the panel, less the dates with too few firms. statsmodels gets the spreads from alphalens."""
    ours = evaluated(lake, column, *(f"--factors={each}" for each in FACTORS)).loc[column]
    factor, returns = finlake.for_alphalens(finlake.open_lake(lake.path).panel(column, returns=1), column)
    data = utils.get_clean_factor(factor, returns, max_loss=1)
    data = data[data.groupby(level="date")["factor"].transform("size") >= 10]
    ics = performance.factor_information_coefficient(data).iloc[:, 0].dropna()
    fifths = performance.mean_return_by_quantile(data, by_date=True, demeaned=False)[0].iloc[:, 0].unstack(0)
    factors = pd.concat(map(_french_months, FACTORS), axis=1).drop(columns="RF") / 100
    design = sm.add_constant(factors.loc[(fifths.index.to_period("M") + 1).strftime("%Y%m")].to_numpy())
    errors = {"maxlags": lags_for(len(ics)), "use_correction": True}
    fit = sm.OLS((fifths[5] - fifths[1]).to_numpy(), design).fit(cov_type="HAC", cov_kwds=errors)
    gaps = {
        "IC, against alphalens": ours["ic"] - ics.mean(),
        "fifths, against alphalens": [ours[f"fifth_{n}"] - fifths[n].mean() for n in range(1, 6)],
        "alpha and its t, against statsmodels": [ours["alpha"] - fit.params[0], ours["alpha_t"] - fit.tvalues[0]],
    }
    return [report(f"{column}: {name}", np.abs(each).max(), at_most=1e-6) for name, each in gaps.items()]


def _french_months(path: Path) -> pd.DataFrame:
    cells = [[each.strip() for each in line.split(",")] for line in path.read_text().splitlines()]
    header = next(each for each in cells if len(each) > 1 and not each[0])
    return pd.DataFrame([each for each in cells if len(each[0]) == 6], columns=header).set_index("").astype(float)


def with_made_up_columns(lake: Lake, folder: Path, seed: int) -> Lake:
    calls = finlake.open_lake(lake.path).sql("FROM features WHERE security_id IS NOT NULL ORDER BY doc_id").to_pandas()
    daily = [pd.read_parquet(each).pivot(index="date", columns="ticker", values="adj_close") for each in PRICES]
    daily = [each.set_axis(pd.to_datetime(each.index)).pct_change(fill_method=None) for each in daily]
    levels = np.log1p(daily[1].combine_first(daily[0])).fillna(0).cumsum()
    days, firms = (
        levels.index.searchsorted(pd.to_datetime(calls.trading_day)),
        levels.columns.get_indexer(calls.security_id),
    )

    def log_return(first: int, last: int) -> np.ndarray:
        ends = [levels.to_numpy()[(days + each).clip(0, len(levels) - 1), firms] for each in (first, last)]
        return ends[1] - ends[0]

    rng, later = np.random.default_rng(seed), log_return(0, 63)
    columns = {f"random_{n}": rng.normal(size=len(calls)) for n in range(RANDOM_COLUMNS)}
    columns |= {"planted": later / later.std() + 3 * rng.normal(size=len(calls)), "reported": log_return(-2, 0)}
    lake_of(folder, calls[["kind", "cik", "ticker", "security_id", "available_at"]].assign(**columns))
    shutil.copytree(lake.path / "prices", folder / "prices")
    return Lake(folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", type=Path, help="one that this benchmark's commands have built")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(given.lake or Path(folder) / "lake")
        if not given.lake:
            build(lake, Path(folder) / "calls")
        print(lake.command("evaluate", "*_exposure", "tone", "forward_looking_*", "non_gaap_share"))
        met = agreement(lake, "tone")
        made_up = with_made_up_columns(lake, Path(folder) / "made-up", given.seed)
        for every in ("month", "week"):
            rows = evaluated(made_up, "planted", "reported", "random_*", f"--every={every}", "--horizons=1")
            random = rows.drop(["planted", "reported"])
            print(f"\nBy {every}, {rows.periods.max()} periods. Of the random columns:")
            print(f"{(random.ic_t.abs() > 1.96).mean():.1%} have an IC with a t beyond 1.96")
            print(f"{(random.spread_t.abs() > 1.96).mean():.1%} have such a spread")
            print(f"{(random.volatility_ic_t.abs() > 1.96).mean():.1%} have such a volatility IC")
            print(f"{(random.ic_p_adjusted < 0.05).sum()} pass after the correction")
            met += [
                report("share with a p below 0.05", (random.ic_p < 0.05).mean(), at_least=0.02, at_most=0.08),
                report("t of the planted column", rows.ic_t["planted"], at_least=3),
                report("t of the reported return", rows.ic_t["reported"], at_least=-2, at_most=2),
            ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
