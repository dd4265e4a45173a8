"""The built-in jobs, on real sentences and returns, end as a fresh build after late, removed and corrected data."""

from datetime import date

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from benchmarks.history import History
from tests.comparing import differences
from tests.lakes import command, query

pytestmark = [pytest.mark.realdata, pytest.mark.long]

OPTIONS = ["--set=run.models=false", "--set=volatility.min_documents=20", "--set=volatility.years=2"]
TABLES = ["features", "amendments", "non_gaap_tests", "non_gaap_mix", "volatility_errors"]


def test_a_history_ends_as_a_fresh_build(new_session, tmp_path):
    grown, fresh, files = new_session("grown"), new_session("fresh"), tmp_path / "files"

    def update(session, *options):
        for name in ("filings", "prices"):
            command(session.store.root, "ingest", name, files / name)
        command(session.store.root, *OPTIONS, *options, "run", *TABLES)

    history = History(files, firms=24, sentences=8, priced_firms=24)
    history.write(date(2018, 1, 1), date(2022, 12, 20))
    late, removed = (sorted((files / "filings" / year).iterdir())[5] for year in ("2020", "2021"))
    late.rename(tmp_path / "late")
    update(grown, "--set=run.batch_documents=75")

    history.write(date(2022, 12, 21), date(2023, 1, 20))
    (tmp_path / "late").rename(late)
    command(grown.store.root, "remove", removed)
    removed.unlink()
    prices = pq.read_table(path := files / "prices" / "2022-12-20.parquet")
    corrected = pc.if_else(pc.equal(prices["date"], date(2021, 9, 15)), 1.05, 1.0)
    pq.write_table(prices.set_column(2, "adj_close", pc.multiply(prices["adj_close"], corrected)), path)
    update(grown)

    update(fresh)
    counts = "count(change_cosine), count(past_volatility_30), count(tone)"
    assert min(query(fresh, f"SELECT {counts} FROM features")[0]) > 80
    assert query(fresh, "SELECT count(DISTINCT method) FROM volatility_forecasts") == [(4,)]
    assert differences(grown.store, fresh.store, tolerance=1e-9) == {}
