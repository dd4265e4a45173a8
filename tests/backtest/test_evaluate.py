import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from alphalens import performance, utils

import finlake
from finlake.errors import FinlakeError
from tests.backtest.lakes import DAYS, call, lake_of, market, price_rows
from tests.lakes import command

FIRMS = 53
SECTORS = {f"F{n:03}": f"<b>{n % 4}" for n in range(FIRMS)}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Each call has a column that moves next month's returns, one that moves their swings, and some that do neither."""
    folder, (rng, returns, calls) = tmp_path_factory.mktemp("lake"), market(FIRMS, seed=0)
    months = len(calls) // FIRMS
    planted, swings = rng.normal(size=(2, months, FIRMS))
    sector = np.arange(FIRMS) % 4
    by_sector, calm = rng.normal(size=(months, 4))[:, sector], np.exp(rng.normal(0, 0.3, FIRMS))
    last_month = ((returns.index.year - 2016) * 12 + returns.index.month - 2).to_numpy().clip(0)
    returns = returns * calm * np.exp(0.15 * swings[last_month]) + 0.001 * (planted + by_sector)[last_month]
    next_days = returns.index[returns.index.searchsorted(calls["day"].unique()) + 1]
    returns.loc[next_days] += (reaction := rng.normal(0, 0.05, (months, FIRMS)))
    closes = 50 * (1 + returns).cumprod()
    closes.loc["2018-03-14":, "F000"] = np.nan
    columns = {"planted": planted, "swings": swings, "by_sector": by_sector + rng.normal(0, 0.1, planted.shape)}
    columns |= {"reported": reaction, "calm": np.tile(calm, months), "rare": np.where(planted > 1.3, planted, 0)}
    calls = calls.drop(columns="day").assign(**{name: each.ravel() for name, each in columns.items()}, unbuilt=np.nan)
    calls.loc[rng.random(len(calls)) < 0.1, "planted"] = np.nan
    companies = {"ticker": list(SECTORS), "sector": list(SECTORS.values())}
    lake = lake_of(
        folder,
        calls,
        prices=price_rows(closes),
        companies=companies,
        documents=calls[["kind"]].assign(doc_id=[f"d{n:07}" for n in range(len(calls))]),
    )
    return folder, lake, closes


def by_name(table):
    return {row["feature"]: row for row in table.to_pylist()}


def clean_factor(lake, column, **options):
    panel = lake.panel(column, returns=[1, 3], **options)
    factor, returns = finlake.for_alphalens(panel, column)
    return factor, returns, utils.get_clean_factor(factor, returns.iloc[:, :1], max_loss=0.9)


@pytest.mark.parametrize(
    ("every", "options"), [("month", {}), ("week", {"until": 2016}), ("day", {"until": "2016-03-31"})]
)
def test_the_figures_are_those_of_alphalens(world, every, options):
    _, lake, _ = world
    options = options | {"every": every, "max_age": 25}
    [row] = lake.evaluate("planted", horizons=3, **options).to_pylist()
    factor, returns, data = clean_factor(lake, "planted", **options)
    ics = performance.factor_information_coefficient(data).iloc[:, 0].dropna()
    fifths = performance.mean_return_by_quantile(data, demeaned=False)[0].iloc[:, 0]
    later = performance.factor_information_coefficient(
        utils.get_clean_factor(factor, returns.iloc[:, 1:], max_loss=0.9)
    )
    assert row["periods"] == len(ics) > 20
    assert [row["ic"], row["ic_3"]] == pytest.approx([ics.mean(), later.iloc[:, 0].mean()], abs=1e-9)
    assert [row[f"fifth_{n}"] for n in range(1, 6)] == pytest.approx(fifths.tolist(), abs=1e-9)
    assert row["spread"] == pytest.approx(fifths[5] - fifths[1], abs=1e-9)
    if every == "month":
        turnovers = [performance.quantile_turnover(data["factor_quantile"], n).mean() for n in (1, 5)]
        assert row["turnover"] == pytest.approx(np.mean(turnovers), abs=1e-9)
        series = lake.evaluate("planted", by_period=True, **options)
        assert series["ic"].to_pylist() == pytest.approx(ics.tolist(), abs=1e-9)
        assert row["coverage"] == pytest.approx(0.9, abs=0.02)
        assert row["ic_t"] == pytest.approx(hac(ics, np.ones(len(ics))).tvalues.iloc[0], abs=1e-9)


def hac(series, design):
    return sm.OLS(series, design).fit(cov_type="HAC", cov_kwds={"maxlags": 2, "use_correction": True})


def test_the_returns_are_those_that_alphalens_takes_from_prices(world):
    _, lake, closes = world
    factor, returns, _ = clean_factor(lake, "planted")
    month_ends = closes.ffill().groupby(closes.index.to_period("M")).tail(1)
    theirs = utils.compute_forward_returns(factor, month_ends, periods=(1, 3))
    is_known = returns.notna().to_numpy()
    assert is_known.sum() > 5000 and returns.loc[("2018-02-28", "F000")].notna().all()
    assert returns.to_numpy()[is_known] == pytest.approx(theirs.to_numpy()[is_known], abs=1e-9)


def test_what_is_planted_is_found_and_what_is_public_is_not(world):
    found = by_name(world[1].evaluate("planted", "rare", "reported", "swings", "calm", "unbuilt", tried=20))
    assert found["planted"]["ic_t"] > 5 and found["planted"]["spread_t"] > 5 and found["rare"]["spread_t"] > 3
    assert abs(found["reported"]["ic_t"]) < 2 and abs(found["swings"]["ic_t"]) < 2
    assert found["swings"]["volatility_ic"] > 0.3 and abs(found["planted"]["volatility_ic"]) < 0.05
    assert found["calm"]["volatility_ic"] < 0.3  # it has 0.8 before past volatility is taken out
    assert found["planted"]["ic_p_adjusted"] == pytest.approx(20 * found["planted"]["ic_p"])
    assert found["unbuilt"]["periods"] == 0 and found["unbuilt"]["ic"] is None
    assert "finlake run features.unbuilt" in found["unbuilt"]["note"]


def test_a_reaction_that_is_public_by_the_close_earns_nothing_by_day(tmp_path):
    rng, returns, calls = market(20, seed=1)
    news = rng.normal(0, 0.1, len(calls))
    returns.loc[calls["day"].unique()] += news.reshape(-1, 20)
    calls = calls.drop(columns="day").assign(news=news)
    earlier = calls.assign(available_at=calls["available_at"] - pd.Timedelta(hours=27), leak=news).drop(columns="news")
    lake = lake_of(tmp_path, pd.concat([calls, earlier]), prices=price_rows((1 + returns).cumprod()))
    found = by_name(lake.evaluate("news", "leak", every="day", max_age=1, horizons=1))
    assert found["leak"]["ic"] > 0.9 and abs(found["news"]["ic_t"]) < 2 and found["news"]["periods"] > 30


def test_within_industries_an_industrys_move_is_no_signal(world):
    _, lake, _ = world
    plain, within = (by_name(lake.evaluate("by_sector", "planted", neutralise=each)) for each in (None, "sector"))
    assert plain["by_sector"]["ic_t"] > 5 > 2 > abs(within["by_sector"]["ic_t"])
    assert within["planted"]["ic_t"] > 5
    assert {(row["ticker"], row["industry"]) for row in lake.panel("calm", industry="sector").to_pylist()} == set(
        SECTORS.items()
    )


@pytest.mark.parametrize("layout", ["%Y%m", "%Y%m%d"])
def test_alpha_is_that_of_statsmodels(world, tmp_path, layout):
    _, lake, _ = world
    days = DAYS[DAYS < "2020"] if layout.endswith("d") else pd.date_range("2016", "2019-12", freq="MS")
    factors = pd.DataFrame(
        np.random.default_rng(2).normal(0, 1, (len(days), 4)).round(2), days, ["Mkt-RF", "SMB", "RF", "Mom"]
    )
    files = [tmp_path / "three.csv", tmp_path / "momentum.csv"]
    for file, names in zip(files, (["Mkt-RF", "SMB", "RF"], ["Mom"]), strict=True):
        file.write_text(f"Made up, for a test.\n\n{factors[names].to_csv(date_format=layout)}\n Annual:\n,X\n2016,1\n")
    [row] = lake.evaluate("planted", factors=files).to_pylist()
    fifths = performance.mean_return_by_quantile(clean_factor(lake, "planted")[2], by_date=True, demeaned=False)[0]
    spreads = (fifths.loc[5] - fifths.loc[1]).iloc[:47, 0]
    monthly = (1 + factors.drop(columns="RF") / 100).groupby(days.to_period("M")).prod() - 1
    fit = hac(spreads.to_numpy(), sm.add_constant(monthly.to_numpy()[1:]))
    assert [row["alpha"], row["alpha_t"]] == pytest.approx([fit.params[0], fit.tvalues[0]], abs=1e-9)
    assert row["note"] == "the factors cover 47 of the periods"


def test_the_command_gives_rows_and_a_page(world, tmp_path):
    arguments = ["evaluate", "planted", "unbuilt", "--kind", "call", "--until", "2016", "--neutralize", "sector"]
    [row, _] = (
        json.loads(each) for each in command(world[0], *arguments, "--format", "jsonl").splitlines() if each[0] == "{"
    )
    assert list(row)[:6] == ["feature", "periods", "ic", "ic_t", "spread", "spread_t"]
    assert row["note"] == "too little data to trust: 12 periods"
    assert "volatility_ic_t" in command(world[0], *arguments, "--to", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<svg") == 4 and f"{row['ic']:.3f}" in page and "12 periods" in page
    assert not re.search("<script|<b>|https?://|nan", page.replace("dominant", ""))


def test_bad_input_says_what_to_do(world, tmp_path):
    (monthly := tmp_path / "monthly.csv").write_text(",Mkt-RF\n199001,1.5\n199002,-2\n")
    for columns, options, message in [
        ("company", {}, "holds no numbers"),
        ("unbuilt", {}, "finlake run features.unbuilt"),
        ("planted", {"min_firms": 100}, "no date has more than 53"),
        ("planted", {"neutralise": "sic2"}, "finlake ingest companies"),
        ("planted", {"factors": tmp_path / "absent.csv"}, "does not exist"),
        ("planted", {"factors": monthly, "every": "week"}, "daily factors"),
        ("planted", {"factors": monthly}, "cover none"),
        ("planted", {"factors": [monthly, monthly]}, "given twice"),
    ]:
        with pytest.raises(FinlakeError, match=message):
            world[1].evaluate(columns, **options)
    [row] = world[1].evaluate("planted", until="2016-03-31").to_pylist()
    assert row["ic"] is not None and row["ic_t"] is None and row["note"] == "too little data for a test: 3 periods"


@pytest.mark.parametrize(
    ("security", "message"), [("A", "no date has more than 1. Ingest more"), (None, "linked to prices")]
)
def test_one_firm_or_none_with_prices(tmp_path, security, message):
    prices = price_rows(pd.DataFrame(10.0, DAYS, ["A"]))
    with pytest.raises(FinlakeError, match=message):
        lake_of(tmp_path, [call("A", "2019-01-10 12:00", tone=1.0, security_id=security)], prices=prices).evaluate(
            "tone"
        )
