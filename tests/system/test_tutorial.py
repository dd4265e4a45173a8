"""The commands of docs/tutorial.md, and the output that it shows."""

import re
import shlex

import pytest

from tests.lakes import command
from tests.manual import ROOT

pytestmark = pytest.mark.system


def test_the_commands_print_what_the_page_shows(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, printed, shown = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), "", 0
    for language, block in re.findall(r"^```(sh|text)\n(.*?)^```", page, re.M | re.S):
        if language == "sh":
            printed = "".join(command("lake", *shlex.split(line)[1:]) for line in block.splitlines())
        else:
            assert block in printed
            shown += 1
    assert shown == 3
    assert (tmp_path / "supply.html").read_text().count("<svg") == 8
