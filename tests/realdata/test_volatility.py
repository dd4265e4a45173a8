"""Labels and forecasts for the 2017 earnings calls, through the installed command."""

import pytest

from benchmarks import volatility
from benchmarks.lakes import Lake

pytestmark = [pytest.mark.realdata, pytest.mark.long]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("calls") / "lake")
    lake.ingest(volatility.calls() + volatility.textless_calls())
    prices = str(volatility.DAILY), volatility.prices(lake.path.with_suffix(".csv"))
    lake.command("ingest", "prices", *prices)
    lake.command("run", "volatility_forecasts")
    return lake


def test_labels_match_the_published_ones(lake):
    matches = volatility.label_matches(lake)
    assert len(matches) > 530 and matches.mean() >= 0.98


def test_the_default_is_no_worse_than_least_squares_on_past_volatility(lake):
    errors = volatility.squared_errors(lake, "test").loc["default"]
    assert errors.count().tolist() == [65] * 4
    assert errors.mean().sum() <= sum(volatility.PRICE_ONLY)
