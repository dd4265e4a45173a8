"""The real text of an Item that only points to the annual report (EX-13) or to later pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from finlake.udfs.document import Layout, Span
from finlake.udfs.sections.headings import Heading, headings
from finlake.udfs.sections.section import Section, trimmed
from finlake.udfs.sections.status import section_status

# Patterns for the start of a heading, in lower-case letters alone.
_STATEMENT = (
    "(?!.*(?:analysis|review|summary|management|discussion|highlights|data|trends|items))"  # headings of MD&A itself
    "(?:[a-z]{0,50}(?:inc|corp|corporation|company|subsidiaries))?"
    "(?:condensed)?(?:consolidated|combined)?(?:balancesheets?|(?:income|earnings|cashflows?)statements?"
    "|statements?of(?:consolidated)?(?:income|earnings|operations|financial(?:position|condition)|cashflows?))"
)
_ASSURANCE = (
    "reports?of(?:[a-z]{0,40}independent|management)|independent(?:registered[a-z]*|auditors?|[a-z]*accountants?)report"
    "|auditorsreport|managements?(?:annual)?report|[a-z]{0,25}(?:financialresponsibility|responsibilit(?:y|ies)forfinancial)"
    "|managements?(?:statementof)?responsibilit"
)
_NOTES = (
    "(?!see|refer|the|accompanying)[a-z]{0,50}notesto"
    "(?:the)?(?:condensed)?(?:consolidated|combined)?(?:financial|accounts)"
)
_BACK_MATTER = "signatures?$|exhibitindex|indexto?f?exhibits"
_SELECTED = (
    "[a-z]{0,22}selected(?:consolidated)?financialdata"
    "|(?:five|ten|eleven)year(?:financial)?(?:summary|review|highlights)"
)
_TAIL = re.compile(
    f"{_SELECTED}|(?:selected)?quarterly(?:financial|information|data|results)|(?:common)?stock(?:price|information|data)"
    "|marketprice|(?:boardof)?directors|(?:corporate|shareholder|stockholder|investor)information"
)
_OPENINGS = {
    "mdna": "managements?(?:s?financial)?discussion(?!of[a-z]*responsib)|financialreview"
    "|managements?(?:narrative)?analysis",
    "market_risk": "qua[nl]t?itativeandqua[nl]t?itative",
    "risk_factors": "riskfactors",
    "selected_data": _SELECTED,
    "financial_statements": f"{_STATEMENT}|{_ASSURANCE}",
}
_OPENS = {topic: re.compile(f"(?:items?[a-c]?)?(?:{pattern})") for topic, pattern in _OPENINGS.items()}
_FALLBACK_MDNA = re.compile("(?:analysisof|reviewof)?(?:consolidated)?resultsofoperations|operatingandfinancialreview")
_IS_STATEMENT, _IS_CLOSING = re.compile(_STATEMENT), re.compile(f"{_ASSURANCE}|{_NOTES}|{_BACK_MATTER}")
_MIN_CHARS = {"mdna": 1500, "financial_statements": 3000}
"""A heading with less text under it is an entry in a table of contents."""


@dataclass(frozen=True)
class _Region:
    name: str
    start: int
    end: int
    headings: list[Heading]
    tables: list[Span]

    def prose(self, start: int, end: int) -> int:
        return end - start - sum(max(0, min(end, last) - max(start, first)) for first, last in self.tables)


def recover(text: str, layout: Layout, sections: list[Section]) -> Iterator[Section]:
    pointers = [
        section for section in sections if section.status == "pointer" and section.span and section.topic in _OPENS
    ]
    regions = _regions(text, layout, sections) if pointers else []
    mdna: Span = (0, 0)
    for pointer in sorted(pointers, key=lambda section: section.topic != "mdna"):
        assert pointer.topic and pointer.span
        named = re.findall(r"exhibit\s+(13\.\d+)", text[slice(*pointer.span)], re.I)
        choices = [region for region in regions if region.name.removeprefix("EX-") in named] or regions
        spans = [span for region in choices for span in _spans(region, pointer.topic, _OPENS[pointer.topic])]
        if not spans and pointer.topic == "mdna":
            spans = [span for region in choices for span in _spans(region, "mdna", _FALLBACK_MDNA)]
        if not spans and choices is not regions:
            spans = [(region.start, region.end) for region in choices if region.end > region.start]
        # What lies inside MD&A has been recovered with it.
        if spans := [span for span in spans if span[1] <= mdna[0] or span[0] >= mdna[1]]:
            span = trimmed(text, *max(spans, key=lambda span: span[1] - span[0]))
            mdna = span if pointer.topic == "mdna" else mdna
            # Some reports alternate MD&A with the statements. One piece of such an MD&A is marked as suspect.
            is_split = pointer.topic == "mdna" and sum(end - start for start, end in spans) > 1.15 * (span[1] - span[0])
            is_doubtful = is_split or section_status(text[slice(*span)], pointer.topic) == "suspect"
            yield Section(pointer.item, pointer.topic, "suspect" if is_doubtful else "found", span, "recovered")


def _regions(text: str, layout: Layout, sections: list[Section]) -> list[_Region]:
    """Each EX-13, and the main document from the last Item's heading on, where filers put their financial pages."""
    last = max(section.span[0] for section in sections if section.span)
    main_end = layout.parts[0][2] if layout.parts else len(text)
    after_heading = text.find("\n", last, main_end) + 1 or main_end
    return [
        _Region(
            name,
            start,
            end,
            list(headings(text, start, end, layout.marks)),
            [span for span in layout.tables if span[1] > start and span[0] < end],
        )
        for name, start, end in [("", after_heading, main_end), *layout.parts[1:]]
    ]


def _spans(region: _Region, topic: str, opens: re.Pattern[str]) -> Iterator[Span]:
    letters = [heading.letters for heading in region.headings]
    reached = 0
    for number, heading in enumerate(region.headings):
        if heading.start < reached or not opens.match(letters[number]):
            continue
        if topic == "financial_statements" and not _opens_statements(region, heading, letters[number]):
            continue
        later = list(zip(region.headings[number + 1 :], letters[number + 1 :], strict=True))
        reached = next((each.start for each, title in later if _closes(region, topic, each, title)), region.end)
        end = reached
        if topic == "mdna":  # five-year tables and the like may follow it, but may also stand inside it
            end = next(
                (
                    each.start
                    for each, title in later
                    if each.start < end and _TAIL.match(title) and region.prose(each.start, end) < 2500
                ),
                end,
            )
        size = region.prose(heading.start, end) if topic == "mdna" else end - heading.start
        if size >= _MIN_CHARS.get(topic, 300) and (topic != "financial_statements" or _has_notes(region, later, end)):
            yield heading.start, end


def _has_notes(region: _Region, later: list[tuple[Heading, str]], end: int) -> bool:
    """An index of the statements names the notes too, but has no prose under them."""
    notes = [each.start for each, title in later if each.start < end and re.match(_NOTES, title)]
    return any(region.prose(start, min(end, start + 3000)) > 1500 for start in notes)


def _opens_statements(region: _Region, heading: Heading, title: str) -> bool:
    """MD&A has its own "Balance Sheet" heading, above prose or a short table, and an index lists the reports."""
    end = min(region.end, heading.start + 2500)
    if _IS_STATEMENT.match(title):
        return region.prose(heading.start, end) < 0.5 * (end - heading.start)
    following = next((each.start for each in region.headings if each.start > heading.start + 300), region.end)
    return following > heading.start + 600


def _closes(region: _Region, topic: str, heading: Heading, title: str) -> bool:
    if topic == "financial_statements":
        return bool(re.match(_BACK_MATTER, title) or _OPENS["mdna"].match(title))
    if _IS_CLOSING.match(title) or (_IS_STATEMENT.match(title) and _opens_statements(region, heading, title)):
        return True
    return topic != "mdna" and (
        any(opens.match(title) for name, opens in _OPENS.items() if name not in (topic, "financial_statements"))
        or bool(_TAIL.match(title) and not _OPENS[topic].match(title))
    )
