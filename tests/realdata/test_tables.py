import pandas as pd
import pytest

from tests.lakes import finlake, sql
from tests.realdata.data import FINANCE

pytestmark = pytest.mark.realdata

FILES = FINANCE / "prices"


def test_prices_and_a_european_copy_of_some(tmp_path):
    daily = FILES / "sp500_daily_2015_2020.parquet"
    prices = pd.read_parquet(daily)
    some = prices[prices.ticker < "B"].assign(ticker=lambda rows: "Z" + rows.ticker + "Z")
    some = some.astype({"date": "datetime64[s]"}).rename(columns=str.upper)
    saved = some.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    (tmp_path / "kurse.csv").write_text(f"Kurse in USD;;;\n\n{saved};;;\n", encoding="utf-16")
    finlake("--lake", tmp_path / "lake", "ingest", "prices", daily, tmp_path / "kurse.csv")
    [found] = sql(
        tmp_path / "lake",
        "SELECT count(*) AS n, sum(a.adj_close) AS total, count(b.date) AS copied FROM prices a LEFT JOIN prices b "
        "ON b.ticker = 'Z' || a.ticker || 'Z' AND (a.date, a.close, a.adj_close) = (b.date, b.close, b.adj_close) "
        "WHERE a.source LIKE '%.parquet'",
    )
    assert found == {
        "n": len(prices),
        "total": pytest.approx(prices.adj_close.astype(float).sum()),
        "copied": len(some),
    }


def test_fundamentals(tmp_path):
    yearly = FILES / "fundamentals_2012_2016.csv.xz"
    finlake("--lake", tmp_path, "ingest", "fundamentals", yearly)
    finlake("--lake", tmp_path, "ingest", "fundamentals", FILES / "market_value_2018.csv.xz", "--date", "2018-02-08")
    found = sql(
        tmp_path,
        "SELECT count(*) AS n, sum(value) AS total FROM fundamentals "
        "WHERE variable IN ('total_revenue', 'market_cap') GROUP BY variable ORDER BY variable",
    )
    caps, revenues = pd.read_csv(FILES / "market_value_2018.csv.xz")["Market Cap"], pd.read_csv(yearly)["Total Revenue"]
    assert [(row["n"], row["total"]) for row in found] == [(len(each), each.sum()) for each in (caps, revenues)]
    assert sql(tmp_path, "FROM fundamentals WHERE available_at < period_end") == []


def test_two_lists_of_companies(tmp_path):
    paths = [FILES / f"sp500_cik_sector_{year}.csv.xz" for year in (2016, 2023)]
    finlake("--lake", tmp_path, "ingest", "companies", *paths)
    found = {(row["ticker"], row["cik"]) for row in sql(tmp_path, "FROM companies WHERE sector IS NOT NULL")}
    lists = [pd.read_csv(path) for path in paths]
    assert found == {pair for each in lists for pair in zip(each.iloc[:, 0], each["CIK"], strict=True)}
