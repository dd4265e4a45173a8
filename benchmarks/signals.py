"""From 3,002 real calls and daily prices to an evaluated keyword measure, and whether `evaluate` can be believed.

The checks use a copy of the lake whose `features` has further columns: random ones, one that knows a little of the
next quarter's return, and one that reports the last two days'. Real returns may predict later ones, so the last is also
tried on prices whose daily moves have random signs.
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
from benchmarks.call_volatility import PRICES, ingest
from benchmarks.lakes import FINANCE, Lake
from benchmarks.measure import report
from finlake.udfs.backtest.series import lags_for
from tests.backtest.lakes import lake_of, price_rows

FACTORS = [FINANCE / "factors" / f"F-F_{name}.csv" for name in ("Research_Data_5_Factors_2x3", "Momentum_Factor")]
RANDOM_COLUMNS = 200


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


def daily_log_returns() -> pd.DataFrame:
    closes = [pd.read_parquet(each).pivot(index="date", columns="ticker", values="adj_close") for each in PRICES]
    older, newer = (np.log(each.set_axis(pd.to_datetime(each.index)).astype(float)).diff() for each in closes)
    return newer.combine_first(older)


def made_up_columns(lake: Lake, returns: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    calls = finlake.open_lake(lake.path).sql("FROM features WHERE security_id IS NOT NULL ORDER BY doc_id").to_pandas()
    levels, days = returns.fillna(0).cumsum().to_numpy(), returns.index.searchsorted(pd.to_datetime(calls.trading_day))
    firms = returns.columns.get_indexer(calls.security_id)
    before, now, later = (levels[(days + each).clip(0, len(levels) - 1), firms] for each in (-2, 0, 63))
    columns = {f"random_{n}": rng.normal(size=len(calls)) for n in range(RANDOM_COLUMNS)}
    columns |= {"planted": (later - now) / (later - now).std() + 3 * rng.normal(size=len(calls))}
    described = calls[["kind", "cik", "ticker", "security_id", "available_at"]]
    return pd.concat([described, pd.DataFrame(columns | {"reported": now - before})], axis=1)


def believable(real: Lake, flipped: Lake, every: str) -> list[bool]:
    options = f"--every={every}", "--horizons=1"
    rows = evaluated(real, "planted", "reported", "random_*", *options)
    random = rows.drop(["planted", "reported"])
    print(f"\nBy {every}, {rows.periods.max()} periods. Of the random columns:")
    print(f"{(random.ic_t.abs() > 1.96).mean():.1%} have an IC with a t beyond 1.96")
    print(f"{(random.spread_t.abs() > 1.96).mean():.1%} have such a spread")
    print(f"{(random.volatility_ic_p < 0.05).mean():.1%} have a volatility IC with a p below 0.05")
    print(f"{(random.ic_p_adjusted < 0.05).sum()} pass after the correction")
    print(f"t of the reported return, on real prices: {rows.ic_t['reported']:.2f}")
    reported = evaluated(flipped, "reported", *options)
    return [
        report("share with a p below 0.05", (random.ic_p < 0.05).mean(), at_least=0.02, at_most=0.08),
        report("t of the planted column", rows.ic_t["planted"], at_least=2),
        report("t of the reported return, with random signs", reported.ic_t.item(), at_least=-2, at_most=2),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", type=Path, help="one that this benchmark's commands have built")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(given.lake or Path(folder) / "lake")
        if not given.lake:
            ingest(lake, Path(folder) / "calls")
            lake.command("--profile=themes", "run", "features")
        print(lake.command("evaluate", "*_exposure", "tone", "forward_looking_*", "non_gaap_share"))
        met = agreement(lake, "tone")
        rng, returns = np.random.default_rng(given.seed), daily_log_returns()
        real, flipped = Lake(Path(folder) / "real"), Lake(Path(folder) / "flipped")
        lake_of(real.path, made_up_columns(lake, returns, rng))
        shutil.copytree(lake.path / "prices", real.path / "prices")
        returns *= rng.choice([-1, 1], returns.shape)
        lake_of(flipped.path, made_up_columns(lake, returns, rng), prices=price_rows(np.exp(returns.cumsum())))
        met += [each for every in ("month", "week") for each in believable(real, flipped, every)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
