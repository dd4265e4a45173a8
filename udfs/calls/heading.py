"""Reads a call's company, period and date from the lines above the first speaker, or from the file's name."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from finlake.errors import BadInput
from finlake.udfs.details import HALF_DAY, Details, details_of, read_period
from finlake.udfs.tabular.dates import DateOrder, read_moment
from finlake.udfs.tabular.rows import column_name
from finlake.udfs.zones import ABBREVIATIONS, read_zone

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?<![^\W_])(?P<date>{_MONTH} {_DAY},? \d{{4}}|{_DAY}[ -]{_MONTH},?[ -]\d{{4}}|\d{{4}}-\d\d-\d\d"
    rf"|\d{{1,2}}([/.])\d{{1,2}}\2\d{{4}})(?!\d)"
    r"(?:(?:[ ,/|–T-]|at|time:){1,5}(?P<clock>\d{1,2}(?::\d\d){0,2} ?[ap]\.?m\.?|\d{1,2}(?::\d\d){1,2})"
    rf" ?\(?(?P<zone>(?:UTC|GMT)?[+-]\d\d?:?(?:\d\d)?(?![\d:]| ?[ap]\.?m)|(?:{'|'.join(ABBREVIATIONS)})\b)?"
    r"(?(zone)|(?P<unknown_zone>(?-i:[A-Z]{2,4}T)\b|(?:[a-z]+ ){1,3}time\b)?))?",
    re.I,
)
_OTHER_DATE = re.compile(r"\b(?:end(?:ed|ing)?|as of|through|until|period)(?: on| date)?:? $", re.I)
_TICKER = r"(?P<ticker>[A-Z][A-Z0-9]{0,6}(?:[.-][A-Z]{1,2})?)"
_NOT_TICKER = "(?:CEO|CFO|FY|IR|ECT|CALL|FINAL|DRAFT|COPY|EX|QA|ET|GMT|UTC|UK|USA?|EN|ENG|PDF|TXT)"
_EXCHANGE = r"(?i:NYSE|NASDAQ|AMEX|OTC|TSX|LSE|BATS|CBOE)[A-Za-z ]{0,12}: ?"
_PERIOD = r"(?:F?Q[1-4]|H[12]|Full Year|Half Year|Interim|Preliminary|FY)? ?(?:FY ?)?(?P<year>(?:19|20)\d\d)"
_COMPANY = r"(?P<company>[^()]{1,100}?(?:\(\w+\)[^()]{3,40}?)??)"
_TITLES = [
    re.compile(pattern)
    for pattern in (
        rf"{_COMPANY} ?\((?:{_EXCHANGE}|(?!{_NOT_TICKER}\))){_TICKER}(?: ?[-+]?[\d.]+%)?\)"
        r"(?: ?$| F?Q[1-4]| .*(?:Call|CEO))",
        rf"{_COMPANY} ?\({_EXCHANGE}{_TICKER}\)",
        rf"{_EXCHANGE}{_TICKER}$",
        rf"{_PERIOD} (?P<company>.{{2,100}}?) (?:Earnings|Results|Sales|Trading)\b",
        rf"(?P<company>.{{2,100}}?),? (?:- )?{_PERIOD} (?:Earnings|Results|Sales)\b",
        r"(?P<company>[^:]{2,60} (?i:inc|incorporated|corp|corporation|ltd|limited|plc)\.?)$",
    )
]


def read_heading(lines: Sequence[str], order: DateOrder | None = None) -> Details:
    lines = [" ".join(line.split()) for line in lines[:40] if 0 < len(line) < 300]
    fields = {match[1]: match[2] for line in lines if (match := re.fullmatch(r"([A-Za-z ]{3,20}): ?(.+)", line))}
    details = Details()
    for name, value in fields.items():
        with suppress(BadInput):
            details = details.over(details_of({} if re.search("(?i)date|time", name) else {column_name(name): value}))
    year, quarter = next((period for line in lines if (period := read_period(line))[0]), (None, None))
    details = details.over(Details(fiscal_year=year, fiscal_quarter=quarter))
    for match in (match for line in lines[:12] for pattern in _TITLES if (match := pattern.match(line))):
        found = match.groupdict()
        year = int(found["year"]) if "year" in found else None
        details = details.over(Details(found.get("ticker"), found.get("company"), fiscal_year=year))
    # A page is published after its call. Among dates without a time, taking the latest avoids look-ahead bias.
    dates = list(_dates(" ".join(lines), order))
    timed = min((each for each in dates if each.moment), key=lambda each: str(each.moment), default=None)
    return details.over(timed or max(dates, key=lambda each: str(each.day), default=Details()))


def read_name(name: str) -> Details:
    """As in `AAPL_2022_Q1.json` or `2016-Apr-26-AAPL.txt`."""
    stem = re.sub(r"(?:\.[a-z]\w{1,6})+$", "", name.rsplit("/", 1)[-1])
    year, quarter = read_period(stem)
    details = Details(fiscal_year=year, fiscal_quarter=quarter)
    if day := re.search(r"(?<![^\W_])((?:19|20)\d\d)([-_.]?)(\d\d|[A-Za-z]{3})\2(\d\d)(?![^\W_])", stem):
        with suppress(BadInput):
            details = replace(details, day=read_moment("-".join(day.group(1, 3, 4)), None).date())
        stem = stem.replace(day[0], " ")
    words = re.split(r"[\s_-]+", stem)
    tickers = {word for word in words if re.fullmatch(rf"(?!{_NOT_TICKER}$)[A-Z]{{1,5}}(?:\.[A-Z])?", word)}
    is_systematic = (details.day or year) and len(tickers) == 1 and not re.search(r"\w \w", stem)
    return replace(details, ticker=tickers.pop()) if is_systematic else details


def _dates(text: str, order: DateOrder | None) -> Iterator[Details]:
    for match in _DATE.finditer(text):
        if not _OTHER_DATE.search(text, max(match.start() - 20, 0), match.start()):
            with suppress(BadInput):  # an ambiguous date is ignored, and the call gets a warning
                moment = read_moment(f"{match['date']} {match['clock'] or ''}", order)
                if match["clock"] and not (match["unknown_zone"] or HALF_DAY.match(match["clock"])):
                    zone = read_zone(match["zone"]) if match["zone"] else None
                    yield Details(day=moment.date(), clock=moment.time(), zone=zone)
                else:
                    yield Details(day=moment.date())
