"""Form families, and the Items that each one has."""

import re
from dataclasses import dataclass

from finlake.errors import BadInput


@dataclass(frozen=True)
class Item:
    number: str
    topic: str | None
    title: str
    """A pattern for the title in lower-case letters alone, as tags split words and spacing varies."""


_MDNA = "managements?discussion|discussionandanalysis|managements?narrative|planofoperation|financialreview"
_MARKET_RISK = "quantitative|qualitative|marketrisk"
_PART_III = (
    ("directors", "director|trustees|executiveofficers"),
    ("compensation", "compensation|remuneration"),
    ("ownership", "securityowner|ownership"),
    ("relationships", "relationship|relatedtransaction|certaintransaction"),
)
_OPENING = (
    Item("1", "business", "business"),
    Item("1A", "risk_factors", "riskfactor"),
    Item("1B", "staff_comments", "unresolved|staffcomment"),
    Item("1C", "cybersecurity", "cyber"),
    Item("2", "properties", "propert"),
    Item("3", "legal_proceedings", "legal"),
    Item("4", None, "submission|minesafety|reserved|removed|vote"),  # its subject changed in 2010 and 2011
    Item("4A", None, "officers"),
    Item("5", "equity_market", "market"),
)

ANNUAL = (
    *_OPENING,
    Item("6", "selected_data", "selected|reserved|summary"),
    Item("7", "mdna", _MDNA),
    Item("7A", "market_risk", _MARKET_RISK),
    Item("8", "financial_statements", "financialstatement"),
    Item("9", "accountant_changes", "changesin|disagreement"),
    Item("9A", "controls", "control"),
    Item("9B", "other_information", "otherinformation"),
    Item("9C", "foreign_inspections", "foreign"),
    *(Item(str(number), *subject) for number, subject in enumerate(_PART_III, 10)),
    Item("14", None, "account|exhibit|control"),  # exhibits until 2003, then accountants' fees
    Item("15", None, "exhibit|account|financialstatement"),
    Item("16", None, "summary|exhibit|account"),
)

SMALL_BUSINESS = (
    *_OPENING,
    Item("6", "mdna", _MDNA),
    Item("7", "financial_statements", "financialstatement"),
    Item("8", "accountant_changes", "changesin|disagreement"),
    Item("8A", "controls", "control"),
    Item("8B", "other_information", "otherinformation"),
    *(Item(str(number), *subject) for number, subject in enumerate(_PART_III, 9)),
    Item("13", None, "exhibit"),
    Item("14", None, "account|control"),
)

QUARTERLY = (
    Item("I.1", "financial_statements", "financialstatement|financialinformation"),
    Item("I.2", "mdna", _MDNA),
    Item("I.3", "market_risk", _MARKET_RISK),
    Item("I.4", "controls", "control"),
    Item("II.1", "legal_proceedings", "legal"),
    Item("II.1A", "risk_factors", "riskfactor"),
    Item("II.2", "equity_sales", "unregistered|changesin|purchases|useofproceeds"),
    Item("II.3", "defaults", "default"),
    Item("II.4", None, "submission|minesafety|reserved|removed|vote"),
    Item("II.5", "other_information", "otherinformation"),
    Item("II.6", None, "exhibit"),
)

SMALL_QUARTERLY = (*QUARTERLY[:2], Item("I.3", "controls", "control"), *QUARTERLY[3:])

_FAMILIES = {"10KSB": SMALL_BUSINESS, "10QSB": SMALL_QUARTERLY, "10K": ANNUAL, "10Q": QUARTERLY}
_PROSPECTUS = re.compile(r"[SF]-?\d|424|485|497")
_WRITTEN_ITEM = re.compile(
    r"(?:(?:PART)?[\s_]*(II|I|(?<=PART)[\s_]*[12])[\s_.,:-]*)?(?:ITEM|SECTION)?[\s_]*0?(\d{1,2})(?:\.0)?[\s_.(]*([A-C])?[).]*"
)


def items_of(form: str | None) -> tuple[Item, ...]:
    """The form's Items in their order. Empty for a form outside the 10-K and 10-Q family."""
    name = re.sub(r"[^A-Z0-9]", "", (form or "").upper()).removeprefix("FORM")
    return next((items for family, items in _FAMILIES.items() if name.startswith(family)), ())


def item_number(written: str, form: str | None) -> str:
    """`Item 7a.` as `7A`, and `Part I, Item 2` or `part1item2` of a 10-Q as `I.2`."""
    items = items_of(form)
    match = _WRITTEN_ITEM.fullmatch(written.upper())
    if not match:
        topic = "mdna" if re.fullmatch(r"md\W?[an]?a", written.lower()) else re.sub(r"\W+", "_", written.lower())
        return next((item.number for item in items or ANNUAL if item.topic == topic), written)
    part = {"1": "I", "2": "II"}.get((match[1] or "").strip(" _"), match[1])
    number = match[2] + (match[3] or "")
    if items in (ANNUAL, SMALL_BUSINESS):
        return number
    if part:
        return f"{part}.{number}"
    choices = [item.number for item in items if item.number.endswith("." + number)]
    if len(choices) > 1:
        raise BadInput(f"a {form} has an Item {number} in each part; write {' or '.join(choices)}")
    return choices[0] if choices else number


def topic_of(form: str | None, number: str) -> str | None:
    """Without a form, `7` is read as a 10-K's Item and `I.2` as a 10-Q's."""
    items = items_of(form) if form else ANNUAL + QUARTERLY
    return next((item.topic for item in items if item.number == number), None)


def kind_of(form: str | None) -> str:
    if form and form.startswith("EX-99"):
        return "release"
    return "prospectus" if form and _PROSPECTUS.match(form) else "filing"
