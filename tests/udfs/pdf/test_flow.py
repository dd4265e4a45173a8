import io
import textwrap
from contextlib import suppress
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from finlake.errors import BadInput
from finlake.udfs.details import Given
from finlake.udfs.pdf.flow import read_pdf
from finlake.udfs.pdf.prospectus import read_prospectus
from finlake.udfs.sections.prospectus import sections_at_headings
from finlake.udfs.text.sentences import prose_sentences
from tests.udfs.pdf.drawing import entry, heading, lines, pdf, wrapped

SUBJECTS = ["tin", "glass", "timber", "wool", "salt", "paper", "copper", "rope"]
PROSE = [f"The fund may buy the shares of firms that make or carry {name} in any country." for name in SUBJECTS]


def sentences_of(data):
    text, layout, _ = read_pdf(data)
    return [(layout.page_at(a), text[a:b]) for a, b in prose_sentences(text, 0, len(text), layout.prose)]


def said(data):
    return [text for _, text in sentences_of(data)]


def items_of(page):
    text, layout, _ = read_pdf(pdf(page))
    return [(item.list_no, item.depth, text[item.start : item.end].split("\n")[0]) for item in layout.list_items]


@settings(max_examples=40)
@given(st.permutations(PROSE), st.integers(36, 48), st.integers(5, 9), st.booleans())
def test_two_columns_read_down_and_then_across_however_they_are_drawn(prose, width, cut, by_row):
    rows = textwrap.wrap(" ".join(prose), width)
    page = lines(50, 100, rows[:cut]) + lines(310, 100, rows[cut:])
    assert said(pdf(sorted(page, key=lambda line: line[1]) if by_row else page)) == prose


@pytest.mark.parametrize("by_row", [False, True])
def test_three_columns(by_row):
    rows = textwrap.wrap(" ".join(PROSE), 32)
    page = lines(40, 100, rows[:8]) + lines(220, 100, rows[8:16]) + lines(400, 100, rows[16:])
    assert said(pdf(sorted(page, key=lambda line: line[1]) if by_row else page)) == PROSE


def test_a_last_column_of_one_line():
    rows = textwrap.wrap(" ".join(PROSE), 45)
    assert said(pdf(lines(50, 100, rows[:-1]) + lines(310, 100, rows[-1:]))) == PROSE


def test_a_column_goes_on_below_a_gap():
    rows = textwrap.wrap(" ".join(PROSE[3:]), 45)
    page = wrapped(50, 100, " ".join(PROSE[:3]), 45) + lines(50, 240, rows[:3]) + lines(310, 100, rows[3:])
    assert said(pdf(page)) == PROSE


def test_a_sentence_runs_over_the_page_past_header_and_footer():
    rows = textwrap.wrap(" ".join(PROSE), 100)
    pages = [
        [(50, 40, "Marrow Fund prospectus"), *lines(50, 100, part), (290, 810, f"Page {number} of 3")]
        for number, part in enumerate([rows[:2], rows[2:5], rows[5:]], 1)
    ]
    found = sentences_of(pdf(*pages))
    assert [text for _, text in found] == PROSE
    assert [page for page, _ in found] == [1, 1, 1, 2, 2, 2, 2, 3]


def test_body_text_that_recurs_on_the_next_page_is_no_header():
    pages = [[(50, 150, PROSE[0]), *wrapped(50, 200, " ".join(part))] for part in (PROSE[1:4], PROSE[4:])]
    assert said(pdf(*pages)) == [*PROSE[:4], PROSE[0], *PROSE[4:]]


def test_a_year_at_the_foot_is_no_page_number():
    assert read_pdf(pdf([*wrapped(50, 100, " ".join(PROSE)), (50, 300, "2019")]))[0].endswith("2019")


def test_a_sentence_that_breaks_off_early_goes_on_over_the_page():
    first = [*wrapped(50, 100, " ".join(PROSE[:3])), (50, 160, "The cash of the fund is kept in the vaults of the")]
    assert said(pdf(first, [(50, 100, "Marrow Bank.")]))[-1].endswith("vaults of the Marrow Bank.")


def test_a_compound_keeps_its_hyphen():
    text = ["The fund may put up to a tenth of all that it holds into any kind of high-", "yield bond."]
    assert said(pdf(lines(50, 100, text)))[0].endswith("high-yield bond.")


def test_hyphens_are_mended_unless_the_word_has_one():
    text = [
        "Each sub-fund has its own manager, who chooses where to place the invest-",
        "ments that are made for it, and who answers to the board of that sub-",
        "fund alone.",
    ]
    assert said(pdf(lines(50, 100, text))) == [
        "Each sub-fund has its own manager, who chooses where to place the investments that are made for it, and who "
        "answers to the board of that sub-fund alone."
    ]


def test_french():
    prose = [
        "La SICAV est gérée par M. Roe, selon l’art. L. 214 du code.",
        "Elle peut acheter des actions : voir plus bas.",
    ]
    assert said(pdf(wrapped(50, 100, " ".join(prose), 70))) == prose


def test_contents_and_tables_are_kept_but_are_no_sentences():
    contents = lines(50, 100, [f"{name} {'.' * 80} {page}" for page, name in enumerate(["Risks", "Fees", "Taxes"], 2)])
    grid = [("Class", "Entry", "Yearly"), ("A", "5.00%", "1.50%"), ("B", "0.00%", "2.10%")]
    cells = [(50 + 150 * n, 200 + 14 * row, cell) for row, texts in enumerate(grid) for n, cell in enumerate(texts)]
    data = pdf(contents, wrapped(50, 100, " ".join(PROSE[:3])) + cells)
    assert said(data) == PROSE[:3]
    assert "B\t0.00%\t2.10%" in read_pdf(data)[0]


def test_headings_become_sections():
    first = [heading(80, "Investment Objective"), *wrapped(50, 100, " ".join(PROSE[:4]))]
    second = [heading(80, "Risk Factors"), *wrapped(50, 100, " ".join(PROSE[4:]))]
    text, layout, _ = read_pdf(pdf(first, second))
    found = [(each.topic, each.heading, layout.page_at(each.span[0])) for each in sections_at_headings(text, layout)]
    assert found == [("objective", "Investment Objective", 1), ("risk_factors", "Risk Factors", 2)]


def test_lists_nest_to_four_levels():
    nested = [
        (1, "1.", "shares of firms, namely:"),
        (2, "(a)", "listed firms in:"),
        (3, "(i)", "Europe, if they make:"),
        (4, "-", "tin; or"),
        (4, "-", "glass;"),
        (3, "(ii)", "Asia;"),
        (2, "(b)", "new firms;"),
        (1, "2.", "deposits with banks."),
    ]
    page = wrapped(50, 70, f"{PROSE[0]} {PROSE[1]} It may hold:")
    page += [each for n, (depth, *rest) in enumerate(nested) for each in entry(28 + 22 * depth, 110 + 18 * n, *rest)]
    page += wrapped(50, 270, " ".join(PROSE[2:4])) + entry(60, 310, "•", "One rule.") + entry(60, 328, "•", "Another.")
    assert items_of(page) == [(1, depth, text) for depth, _, text in nested] + [(2, 1, "One rule."), (2, 1, "Another.")]


def test_a_list_whose_items_fill_the_line():
    page = lines(50, 100, [f"({letter}) {text[:-1]}" for letter, text in zip("abc", PROSE, strict=False)])
    assert items_of(page) == [(1, 1, text[:-1]) for text in PROSE[:3]]


def test_an_enumeration_inside_a_sentence_is_no_list():
    text = [
        "Where it thinks that the interests of the other holders call for it, the fund may:",
        "(a) refuse an order; (b) hold back a payment for up to ten days; or buy back the",
        "shares of any holder.",
    ]
    assert (items_of(lines(50, 100, text)), said(pdf(lines(50, 100, text)))) == ([], [" ".join(text)])


def pictured(width, height, text=""):
    buffer = io.BytesIO()
    canvas = Canvas(buffer)
    canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, width, height)
    canvas.drawString(50, 500, text)
    canvas.save()
    return buffer.getvalue()


def test_a_logo_is_no_scan_and_figures_are_no_broken_font():
    assert said(pictured(60, 40, "The fund is closed.")) == ["The fund is closed."]
    figures = [(50 + 90 * n, 100 + 14 * row, f"{101 + row}.{n}5") for row in range(30) for n in range(5)]
    assert "101.05\t101.15" in read_pdf(pdf(figures))[0]


def test_a_page_without_text_is_named():
    assert read_pdf(pdf(wrapped(50, 100, PROSE[0]), [], wrapped(50, 200, PROSE[1])))[2].endswith("not read: 2")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pictured(595, 842), "scanned"),
        (pdf(wrapped(50, 100, PROSE[0]), encrypt="secret"), "locked"),
        (pdf(wrapped(50, 100, PROSE[0]))[:-200], "broken"),
        (b"%PDF-1.4 nothing %%EOF", "broken"),
        (b"<html>Not found</html>", "not a PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_pdf_is_refused_with_the_reason(data, reason):
    with pytest.raises(BadInput, match=reason):
        read_pdf(data)


def test_an_annual_report_is_a_filing_and_undated():
    cover = [heading(80, "UNITED STATES SECURITIES AND EXCHANGE COMMISSION"), heading(110, "FORM 10-K")]
    [report] = read_prospectus(pdf(cover + wrapped(50, 200, " ".join(PROSE))), PurePosixPath("/in/r.pdf"), Given())
    assert (report.kind, report.form, report.available_at) == ("filing", "10-K", None)


PIECE = st.tuples(
    st.integers(0, 500),
    st.integers(0, 70).map(lambda row: 12 * row),
    st.sampled_from([*PROSE[:2], "(a)", "•", "1.", "(i) (a)", "12", "*", "RISKS", "and the rest of it-", "... 4", ":"]),
    st.sampled_from(["Helvetica", "Helvetica-Bold"]),
    st.sampled_from([6, 10, 14]),
)


@settings(max_examples=300)
@given(st.lists(st.lists(PIECE, max_size=25), min_size=1, max_size=3))
def test_any_arrangement_gives_spans_inside_the_text(pages):
    with suppress(BadInput):
        text, layout, _ = read_pdf(pdf(*pages))
        spans = list(prose_sentences(text, 0, len(text), layout.prose))
        assert spans == sorted(spans)
        spans += [(item.start, item.end) for item in layout.list_items]
        spans += [section.span for section in sections_at_headings(text, layout)]
        assert all(0 <= start < end <= len(text) and layout.page_at(start) for start, end in spans)
