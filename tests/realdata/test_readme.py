"""The README's commands on real filings, calls and prices, twice over."""

import os
import re
import shlex

import pytest

from tests.lakes import finlake, sql
from tests.manual import ROOT
from tests.realdata.data import EDGAR, FINANCE

pytestmark = pytest.mark.realdata


def readme_commands():
    """Less the download, which would go to the SEC."""
    [block] = re.findall(r"^```sh\nsource .*?^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.M | re.S)
    lines = (shlex.split(line, comments=True) for line in block.replace(" && ", "\n").splitlines())
    return [words[1:] for words in lines if words[0] == "finlake" and words[1] != "download"]


def stored(lake):
    """Each command replaces its own record in `_runs/latest`, for monitors."""
    files = (path for path in lake.rglob("*") if path.is_file() and path.parent.name != "latest")
    return {path: path.stat().st_mtime_ns for path in files if path.name != "writer.lock"}


def test_the_second_time_writes_nothing(tiny_model, tmp_path):
    (tmp_path / "landing").mkdir()
    (tmp_path / "landing" / "filings").symlink_to(EDGAR / "filings")
    (tmp_path / "transcripts").symlink_to(FINANCE / "transcripts")
    (tmp_path / "prices.parquet").symlink_to(FINANCE / "prices" / "sp500_daily_2018_2024.parquet")
    lake, chosen = (
        tmp_path / "lake",
        {"FINLAKE_SENTIMENT__MODEL": str(tiny_model), "FINLAKE_SENTIMENT__SCOPE": "non_gaap"},
    )
    variables = {name: value for name, value in os.environ.items() if name != "FINLAKE_PROFILE"}
    first = [finlake(*words, cwd=tmp_path, env=variables | chosen).stdout for words in readme_commands()]
    [found] = sql(
        lake, "SELECT count(*) AS documents, count(tone) AS tones, count(change_cosine) AS changes FROM features"
    )
    print(found)
    before = stored(lake)
    (tmp_path / "exports").rename(tmp_path / "exported")

    # Without the settings, which the lake remembers.
    second = [finlake(*words, cwd=tmp_path, env=variables).stdout for words in readme_commands()]
    assert stored(lake) == before
    for words, *printed in zip(readme_commands(), first, second, strict=True):
        assert words[0] not in ("sql", "search", "similar") or printed[0] == printed[1] != ""
