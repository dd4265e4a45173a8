"""Ratios of firms' variables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any

from finlake.errors import UsageError

PAPER_RATIOS = (
    *("operating_income/assets", "operating_income/sales"),
    *("market_value/assets", "market_value/sales", "operating_income/market_value"),
)
XBRL_SALES = ("revenues", "revenuefromcontractwithcustomerexcludingassessedtax", "salesrevenuenet")
"""The XBRL concepts for sales. Each firm uses one of them, and all are in dollars, so they can be merged."""
_QUARTERLY_FLOWS = {"oiadpq", "saleq", "revtq"}
_SPELLINGS = {
    "operating_income": ("operating_income", "oiadp", "oiadpq", "operatingincomeloss"),
    "assets": ("assets", "total_assets", "at", "atq"),
    "sales": ("sales", "total_revenue", "revenue", *XBRL_SALES, "sale", "revt", "saleq", "revtq"),
    "market_value": ("market_value", "market_cap", "marketcap", "mkvalt", "mkvaltq"),
}
"""The names that users, Compustat and XBRL give each variable, the preferred name first."""


def terms_of(ratio: str) -> list[str]:
    terms = [term.strip() for term in ratio.split("/")]
    if len(terms) > 2 or not all(terms):
        raise UsageError(f"firms.ratios has {ratio}; write one variable, or a ratio of two such as ni/at")
    return terms


def spellings_in(ratios: Iterable[str]) -> set[str]:
    return {name for ratio in ratios for term in terms_of(ratio) for name in _SPELLINGS[term]}


def values_of(ratio: str, cells: Sequence[Mapping[str, Any]], with_spellings: bool) -> dict[str, float]:
    """Returns each firm's mean ratio over its documents. A denominator of zero or less gives no value.

    All firms use the same variable names, those that give the most values, since two variables may differ in scale.
    """
    by_name: defaultdict[str, dict[tuple[str, str], float]] = defaultdict(dict)
    for cell in cells:
        by_name[cell["variable"].lower()][cell["firm"], cell["doc_id"]] = cell["value"]
    if not with_spellings:
        return _quotients(*(by_name[term] for term in terms_of(ratio)))
    by_name[XBRL_SALES[0]] = {place: value for name in XBRL_SALES[::-1] for place, value in by_name[name].items()}
    spelled: Iterable[tuple[str, ...]] = product(*(_SPELLINGS[term] for term in terms_of(ratio)))
    if ratio == "operating_income/sales":
        spelled = (names for names in spelled if len(_QUARTERLY_FLOWS.intersection(names)) != 1)
    return max((_quotients(*(by_name[name] for name in names)) for names in spelled), key=len)


def _quotients(above: Mapping[tuple[str, str], float], *below: Mapping[tuple[str, str], float]) -> dict[str, float]:
    by_firm = defaultdict(list)
    for place, value in above.items():
        if (denominator := below[0].get(place, 0) if below else 1) > 0:
            by_firm[place[0]].append(value / denominator)
    return {firm: fmean(values) for firm, values in by_firm.items()}
