"""The file: where it goes, what it says of missing and stale tables, and that text in it stays text."""

import base64
import hashlib
import os
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from finlake.errors import FinlakeError, UsageError
from finlake.report.page import write_report
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.store.state import State, save_state
from finlake.store.tables import Store
from tests.lakes import finlake
from tests.report.lake import document, lake, tables, write

TAGS = """html head meta title style body header nav main footer section article div p a h1 h2 h3 dl dt dd strong code
    figure figcaption blockquote cite mark table thead tbody tr th td svg g path line rect circle text"""
HOSTILE = [
    "<script>x()</script>",
    "</text></svg><img src=x onerror=x()>",
    '"\' onload="x() \\',
    "]]><!--&lt;{{7*7}}`",
    "\x00\x1b[2J\x0b\u202e\uffff\n<b>",
]


def parsed(path):
    return LexborHTMLParser(Path(path).read_text("utf-8"))


@pytest.fixture
def bare(tmp_path):
    return lake(tmp_path, documents=[document("a", 1, "A/../B & Söhne", 2020)])


@pytest.mark.parametrize(("text", "company"), list(zip(HOSTILE, [None, "1", "1", None, "1"], strict=True)))
def test_text_stays_text(tmp_path, text, company):
    page = parsed(write_report(lake(tmp_path, **tables(text)), tmp_path, company))
    assert len(page.css("figure svg")) == 12
    for node in page.css("*"):
        assert node.tag in TAGS.split()
        for name, value in node.attributes.items():
            assert not name.startswith(("on", "src", "style", "xlink"))
            assert name != "href" or value.startswith("#")
    assert page.root.text().replace("\n", "").isprintable()
    shown = text.strip() if text.isprintable() else "[2J"
    for selector in ("td", "blockquote", "article h3", "h2", "svg path title"):
        assert any(shown in node.text() for node in page.css(selector)), selector
    assert any(shown[:8] in node.text() for node in page.css("svg text"))


def test_the_policy_allows_only_the_pages_own_style(bare, tmp_path):
    page = parsed(write_report(bare, tmp_path))
    style = page.css_first("style").text()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = page.css_first("meta[http-equiv=Content-Security-Policy]").attributes["content"]
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert "url(" not in style and "@import" not in style


@pytest.mark.parametrize("are_empty", [False, True])
def test_each_gap_names_its_command(bare, tmp_path, are_empty):
    if are_empty:
        write(bare, **{name: [] for name in tables() if name != "documents"})
    gaps = " ".join(node.text() for node in parsed(write_report(bare, tmp_path, word="a b")).css(".gap code"))
    for table in ("non_gaap_deltas", "word_drift", "safe_scores", "risk_omissions", "volatility_forecasts"):
        assert f"finlake run {table}" in gaps
    assert "--set 'word_drift.words=a b'" in gaps


def test_a_table_behind_its_input_is_flagged(bare, tmp_path):
    write(bare, sections=[])
    with bare.writing():
        state = State("", {"documents": bare.table_version(DOCUMENTS)}, bare.table_version(SECTIONS), is_complete=True)
        save_state(bare, SECTIONS, state)
    assert not parsed(write_report(bare, tmp_path)).css(".warning")
    write(bare, documents=[document("b", 2, "B", None)])
    page = parsed(write_report(bare, tmp_path))
    assert "sections is behind documents" in page.css_first("section .warning").text()
    assert [cell.text() for cell in page.css("#versions td")[:3]] == ["documents", "2", "1"]


def test_a_lake_of_nothing_or_of_rejects_alone(tmp_path):
    with pytest.raises(FinlakeError, match="has no documents yet"):
        write_report(Store(str(tmp_path / "lake")), tmp_path)
    assert not list(tmp_path.iterdir())
    assert "is not a date" in parsed(write_report(lake(tmp_path, rejects=tables()["rejects"]), tmp_path)).text()


def test_where_the_file_goes(bare, tmp_path):
    for path, company, expected in [
        (tmp_path / "new/page.htm", None, "new/page.htm"),
        (tmp_path / "folder", "a/../b & söhne", "folder/finlake-report-a-b-söhne.html"),
        (f"{tmp_path}/v1.0/", None, "v1.0/finlake-report.html"),
    ]:
        assert write_report(bare, path, company) == str(tmp_path / expected)
        assert (tmp_path / expected).is_file()
    assert write_report(bare, (tmp_path / "by uri.html").as_uri()) == str(tmp_path / "by uri.html")
    os.mkfifo(tmp_path / "pipe")
    for path, message in [("new/page.htm/below.html", "could not be written"), ("pipe", "not an ordinary file")]:
        with pytest.raises(FinlakeError, match=message):
            write_report(bare, tmp_path / path)


@pytest.mark.parametrize("options", [{"horizon": 5}, {"company": " "}, {"company": "\udcff"}, {"company": "Z"}])
def test_wrong_usage_writes_nothing(bare, tmp_path, options):
    with pytest.raises(UsageError):
        write_report(bare, tmp_path / "page.html", **options)
    assert not (tmp_path / "page.html").exists()


def test_the_command(bare, tmp_path):
    assert finlake("--lake", bare.root, "report", cwd=tmp_path).stdout == f"{tmp_path}/finlake-report.html\n"
    path = finlake("--lake", bare.root, "report", "b", "söhne", "-o", "b.html", cwd=tmp_path).stdout.strip()
    assert parsed(path).css_first("h1").text() == "A/../B & Söhne"
    finlake("--lake", bare.root, "snapshot", "create", "paper")
    write(bare, documents=[document("b", 2, "B", None)])
    page = parsed(finlake("--lake", bare.root, "report", "1", "--snapshot", "paper", cwd=tmp_path).stdout.strip())
    assert "paper" in page.css_first(".about").text()
    assert "once" in finlake("--lake", bare.root, "report", "1", "--company", "1", status=2, cwd=tmp_path).stderr
