"""The numerals of an English sentence, each with its value, unit, scale and kind."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from finlake.udfs.text.words import OTHER_LETTER

QUANTITIES = ("money", "per_share", "percent", "points", "multiple", "quantity")
"""The kinds of numeral that measure an entity. The other kinds are `duration`, `date` and `reference`."""

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(f"{_ONES} {_TEENS}".split(), 1)}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "mm": 6, "mn": 6, "mil": 6, "billion": 9, "b": 9, "bn": 9}
_SCALES |= {"millions": 6, "mln": 6, "billions": 9, "bln": 9, "bil": 9, "trillion": 12, "tn": 12}
_CURRENCIES = {"$": "USD", "US$": "USD", "U.S.$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "RMB": "CNY"}
_CURRENCIES |= {"C$": "CAD", "CA$": "CAD", "CDN$": "CAD", "A$": "AUD", "AU$": "AUD", "HK$": "HKD", "R$": "BRL"}
_CURRENCIES |= {"NZ$": "NZD", "S$": "SGD", "NT$": "TWD", "MX$": "MXN"}
_CURRENCIES |= {code: code for code in _CURRENCIES.values()} | {code: code for code in ("CHF", "SEK", "NOK", "DKK")}
_DOLLARS = {code: code for code in ("USD", "CAD", "AUD", "HKD", "NZD", "SGD", "MXN")} | {"US": "USD", "HK": "HKD"}
_CURRENCIES |= {f"{name}{gap}$": code for name, code in (_DOLLARS | {"Cdn": "CAD"}).items() for gap in ("", " ")}
_UNITS = (
    (r"(?:percentage|percent|%)[\s-]points?|ppts?|pp", "points", "pp"),
    (r"basis[\s-]points?|bps?", "points", "bp"),
    (r"%|percent|per\scent|pct", "percent", "%"),
    (r"x|times", "multiple", "x"),
    (r"cents?|¢", "money", "USD cent"),
    (r"euro\s?cents?", "money", "EUR cent"),
    (r"Canadian\sdollars?|CAD", "money", "CAD"),
    (r"Australian\sdollars?|AUD", "money", "AUD"),
    (r"(?:U\.?S\.?\s)?dollars?|USD", "money", "USD"),
    (r"euros?|EUR|€(?!\s?\d)", "money", "EUR"),
    (r"yen", "money", "JPY"),
    (r"shares", "quantity", "share"),
    *((f"{name}s?", "duration", name) for name in ("year", "quarter", "month", "week", "day", "hour")),
)
_SYMBOL = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_SPELLED = rf"(?:{_TENS.replace(' ', '|')})[\s-](?:{_ONES.replace(' ', '|')})|{'|'.join(_WORDS)}"
_MIXED = r"([0-9]{1,3})[\s-]([1-9][0-9]?)/([1-9][0-9]?)(?=\s?%)"
_DIGITS = (
    _MIXED.replace("([", "(?:[") + r"|(?:[0-9]+|(?<![\w.])(?=\.[0-9]))(?:[.,/:][0-9]+|[\xa0\u202f][0-9]{3}(?![0-9]))*"
)
_FIGURE = re.compile(_DIGITS)
_FIRST_CHARACTERS = re.escape("-−–(.0123456789" + "".join(sorted({symbol[0] for symbol in _CURRENCIES})))
_FIRST_LETTERS = "|".join(sorted({word[:2] for word in ("negative", "minus", *_WORDS)}))
_OPENING = rf"(?=[{_FIRST_CHARACTERS}]|\b(?i:{_FIRST_LETTERS}))"
"""How any numeral begins. It changes no match, but rules out most places in a text at a glance."""
_NUMERAL = re.compile(
    rf"""{_OPENING}
    (?P<sign>(?<![^\s(])[-−–]|(?i:(?<!\bor\s)(?<!plus\s)(?<!/)\b(?:negative|minus)\s))?
    (?P<before>\((?=(?:{_SYMBOL})?\s?[0-9.,]+\s?\)))?
    (?:(?P<currency>(?<![A-Z])(?:{_SYMBOL}))\s?(?P<inside>\(\s?(?=[0-9.,]+[a-z\s]{{0,9}}\))|[-−])?)?
    (?:(?P<digits>{_DIGITS})|(?i:\b(?P<spelled>{_SPELLED})\b))
    (?(before)\s?\)|(?(inside)(?:\s?\))?))
    (?i:[\s-]?(?P<scale>{"|".join(_SCALES)})(?![\w&]|(?<![a-z]{{2}})-[a-z])(?(inside)\)?))?
    (?i:[\s-]?(?P<unit>{"|".join(each[0] for each in _UNITS)})(?![a-z]))?
    (?P<share>(?i:\s(?:per|a)\s(?:(?:basic|diluted|common|fully|and)\s){{0,3}}share\b|/share\b))?""",
    re.X,
)
PREFILTER = rf"[0-9]|(?i:\b(?:{'|'.join(_WORDS)})\b)|{OTHER_LETTER}"
"""A pattern for RE2 that matches every sentence with a numeral, and rules out most others."""
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_AFTER_DATE_WORD = re.compile(
    rf"\b(?:{_MONTH}\.?\s|[QH]|[FC]Y\s?'?|[1-4]Q|(?i:fiscal|calendar)\s(?:year\s)?'?)$|\s['’]$"
)
_BEFORE_DATE_WORD = re.compile(rf"(?:st|nd|rd|th)?\s(?:of\s)?{_MONTH}\b|[QH](?![a-z])|\s?[ap]\.?m\b")
_AFTER_LABEL = re.compile(
    r"(?i:\b(?:note|item|section|rule|form|page|slide|table|exhibit|part|topic|level|tier|phase|series|class|chapter|"
    r"article|no\s?\.|asc|asu|sfas|ifrs|ias|s&p)s?\s(?:number\s)?|#)$|[^\W\d]-?$"
)
_LABEL_SUFFIX = re.compile(r"[^\W\d]|-[A-Z]\b|\s?\([a-z]\)")
_LINK = re.compile(r"(?:\b(?:of|was|were|is|are|to|from|at|and|with|by)|(?:\d|%|illion)\)?,)\s$")
_LONGER_IN_WORDS = re.compile(r"(?i)\b(?:hundred|thousand|point)[\s-](?:and\s)?$")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE_OR_TIME = re.compile(rf"{_YEAR.pattern}|\d+/\d+/\d+|\d\d?:\d\d")
_PLAIN_NUMBER = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?")
_MAX_DIGITS = 30


class Numeral(NamedTuple):
    start: int
    end: int
    """`start` and `end` cover the whole expression, as in `$1.2 billion`."""
    figure_start: int
    figure_end: int
    """`figure_start` and `figure_end` cover only the number, as in `1.2`."""
    figure: Decimal | None
    exponent: int
    unit: str | None
    kind: str

    @property
    def value(self) -> float | None:
        return None if self.figure is None else float(self.figure.scaleb(self.exponent))


def numerals(text: str) -> list[Numeral]:
    found = [each for match in _NUMERAL.finditer(text) if (each := _numeral(text, match))]
    for number in range(1, len(found)):  # the rest of `ASU 2016-02`, `2019-20` or `10b5-1`
        first, second = found[number - 1 : number + 1]
        if first.kind in ("date", "reference") and text[first.end : second.start] == "-" and second.unit is None:
            found[number] = second._replace(kind=first.kind)
    is_list = "respectively" in text
    for number in reversed(range(len(found) - 1)):
        found[number : number + 2] = _as_range(text, found[number], found[number + 1], is_list)
    return found


def figure_in(text: str, start: int, end: int) -> tuple[int, int]:
    """Narrows a labelled span that includes a currency or scale to the number alone."""
    match = _FIGURE.search(text, start, end)
    return match.span() if match else (start, end)


def _numeral(text: str, match: re.Match[str]) -> Numeral | None:
    start, end = match.span("digits" if match["digits"] else "spelled")
    before, scale = text[max(0, match.start() - 20) : match.start()], (match["scale"] or "").lower()
    kind, unit = _kind_and_unit(match["unit"] or "")
    if match["spelled"] and (_LONGER_IN_WORDS.search(before) or not (scale or unit)):
        return None  # "one of our", or the tail of "two hundred fifty million"
    figure = _figure(match)
    if not (match["currency"] or unit or len(scale) > 2):  # without a currency, 10-K and 3M are names
        kind = _kind_of_bare(match, before, text[end : end + 20])
        if kind != "quantity" or match["before"]:
            return Numeral(start, end, start, end, figure, 0, None, "reference" if kind == "quantity" else kind)
    is_dated = not match["currency"] and (_AFTER_DATE_WORD.search(before) or _YEAR.fullmatch(match["digits"] or ""))
    if is_dated and (kind == "duration" or unit == "share") and not scale:
        return Numeral(start, end, start, end, figure, 0, None, "date")  # "the March 31 quarter", "2019 shares issued"
    if is_dated and before[-1:].isalpha():
        return Numeral(start, end, start, end, figure, 0, None, "date")  # "Q4 dollar sales"
    is_in_cents = (unit or "").endswith("cent") and not (match["currency"] and figure and figure < 1)  # "$0.16 cents"
    exponent = -2 if is_in_cents else _SCALES.get(scale, 0)
    if match["currency"] or kind == "money":
        named = unit[:3] if unit and kind == "money" else None
        unit = named if named and match["currency"] in (None, "$") else _CURRENCIES[match["currency"]]
        kind = "per_share" if match["share"] else "money"
    # As in "5% -7%".
    is_dash = match["sign"] in ("-", "−", "–") and re.search(r"(?:\d(?<!\b(?:19|20)\d\d)|%|illion)\s$", before)
    is_loss = kind != "duration" and unit != "share" and _is_bracketed_loss(match, before)
    if figure and ((match["sign"] and not is_dash) or match["inside"] or is_loss):
        figure = -figure
    return Numeral(match.start() + bool(is_dash), match.end(), start, end, figure, exponent, unit, kind)


@lru_cache(maxsize=1 << 10)
def _kind_and_unit(written: str) -> tuple[str, str | None]:
    return next((each[1:] for each in _UNITS if re.fullmatch(each[0], written, re.I)), ("quantity", None))


def _is_bracketed_loss(match: re.Match[str], before: str) -> bool:
    """Whether brackets mean a negative amount, and not an aside, "Japan ($7 million)", or a repeat, "ten (10)%"."""
    if not match["before"]:
        is_enclosed = before.endswith("(") and match.string.startswith(")", match.end())
        return is_enclosed and _LINK.search(before[:-1]) is not None
    is_restated = re.search(rf"(?i)\b(?:{_SPELLED}|hundred)\s$", before)
    return not is_restated and bool(match["scale"] or match["unit"] or match["share"] or _LINK.search(before))


def _figure(match: re.Match[str]) -> Decimal | None:
    """None for what is no single number, such as 2.1.3, 1/2 or 8:30."""
    if match["spelled"]:
        return Decimal(sum(_WORDS.get(word, 0) for word in re.split(r"[\s-]", match["spelled"].lower())))
    if "/" in match["digits"] and (mixed := re.match(_MIXED, f"{match['digits']}%")):
        return Decimal(mixed[1]) + Decimal(mixed[2]) / Decimal(mixed[3])
    digits = match["digits"].replace("\xa0", "").replace("\u202f", "")
    if len(digits) > _MAX_DIGITS:
        return None
    if _PLAIN_NUMBER.fullmatch(digits):
        return Decimal(digits.replace(",", ""))
    is_decimal_comma = re.fullmatch(r"\d+,\d{1,2}", digits) and (match["unit"] or match["scale"] or match["currency"])
    return Decimal(digits.replace(",", ".")) if is_decimal_comma else None


def _kind_of_bare(match: re.Match[str], before: str, after: str) -> str:
    if _AFTER_DATE_WORD.search(before) or _BEFORE_DATE_WORD.match(after):
        return "date"
    if _AFTER_LABEL.search(before) or _LABEL_SUFFIX.match(after):
        return "reference"
    return "date" if _DATE_OR_TIME.fullmatch(match["digits"] or "") else "quantity"


def _has_cents(numeral: Numeral) -> bool:
    return numeral.figure is not None and numeral.figure.as_tuple().exponent == -2


def _as_range(text: str, first: Numeral, second: Numeral, is_list: bool) -> tuple[Numeral, Numeral]:
    """In a range or list such as "$30 to $50 million" or "5-7%", each figure takes a missing unit from the other."""
    link, before = text[first.end : second.start].strip(), text[max(0, first.start - 30) : first.start]
    is_range = link in ("to", "-", "–", "or") or (link == "and" and re.search(r"(?i)between\s(?:\w+\s)?$", before))
    is_listed = is_list and link in (",", "and", ", and") and first.unit and first.unit == second.unit
    # In "$0.50 and $1.2 million, respectively", the first figure is per share and must not take the scale.
    is_listed = is_listed and _has_cents(first) <= _has_cents(second)
    # "$5 million or $0.10 a share" restates an amount.
    is_whole = (
        first.kind not in QUANTITIES or first.kind == "per_share" or (first.exponent and first.unit and second.unit)
    )
    if not (is_range or is_listed) or is_whole or second.kind in ("date", "reference"):
        return first, second
    shares_currency = first.unit is not None and second.unit is None and first.kind == "money" and first.exponent == 0
    if first.unit not in (None, second.unit) and not shares_currency:
        return first, second
    if shares_currency:
        second = second._replace(unit=first.unit, kind=first.kind)
    # In "$500 to $2 million" and "from 1,200 to 5%", the figures are too far apart to share a scale.
    low, high = sorted(abs(each.figure or Decimal()) for each in (first, second))
    if (low and high > 10 * low) or (first.unit and second.exponent < 0):
        return first, second
    exponent = first.exponent or second.exponent
    return first._replace(exponent=exponent, unit=second.unit, kind=second.kind), second
