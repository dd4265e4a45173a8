"""Peers and themes on the panel's 2024 filings, through the installed command."""

import json
from statistics import fmean

import pytest

from benchmarks.lakes import Lake
from benchmarks.peers import filings, peer_scores

pytestmark = [pytest.mark.realdata, pytest.mark.long]


def test_peers_share_the_sic_codes_that_were_kept_from_them(tmp_path):
    lake, rows = Lake(tmp_path / "lake"), filings(2024)
    lake.ingest([row | {"sic": None} for row in rows])
    lake.command("--profile=demo", "run", "firm_peers")
    scores = peer_scores(lake, rows)["blend"]
    assert len(scores) == 186 and fmean(scores.values()) >= 0.5
    found = lake.command("similar", "--theme", "insurance underwriting", "--limit=5", "--format=jsonl").splitlines()
    groups = {row["cik"]: row["sic"][:2] for row in rows}
    assert [groups[json.loads(line)["cik"]] in ("63", "64") for line in found] == [True] * 5
