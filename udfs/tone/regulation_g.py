"""Wording that makes a figure non-GAAP, in the sense of the SEC's Regulation G.

A non-GAAP measure is a figure of performance, financial position or cash flow that leaves out amounts which the GAAP
figure includes, or the reverse. Operating statistics, and figures that GAAP or a regulator requires, are not.

The patterns are in lower case and match whole words. A space in one stands for any run of spaces and hyphens.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

_FOLDED = str.maketrans(
    string.ascii_uppercase + "’“”" + (_GAPS := "-‐‑–—\t\n\r\f\xa0\u2009\u202f"),
    string.ascii_lowercase + '\'""' + " " * len(_GAPS),
)
"""Unlike `str.lower`, this keeps every character at its offset."""


@dataclass(frozen=True)
class Rule:
    measure: str
    clue: str
    """Every mention has a match of this short pattern, which RE2 must understand too."""
    wording: str
    other_senses: str = ""
    """Phrases in which the same words mean something else."""
    needs: tuple[str, ...] = ()
    """The sentence must match each of these."""
    unless: str = ""
    """The sentence must not match this."""

    def spans(self, folded: str) -> Iterator[tuple[int, int]]:
        if not _words(self.wording).search(folded) or not all(_words(each).search(folded) for each in self.needs):
            return
        if self.unless and _words(self.unless).search(folded):
            return
        # Another sense comes first in the pattern, and so uses up the words that would make a mention.
        for match in _words(f"{self.other_senses or '(?!)'}|(?P<mention>{self.wording})").finditer(folded):
            if match["mention"]:
                yield match.span()


@cache
def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern.replace(' ', ' ++')})(?!\w)")


_FUNCTION_WORD = (
    "a|an|the|our|its|their|this|that|these|those|of|to|for|in|on|at|by|as|from|with|or|but|if|when|which|is|are|was"
    "|were"
    "|be|has|have|had|we|it|will|would|up|down|than|based|accordingly|annually|quarterly|upward|downward"
)
_MODIFIERS = rf"(?:(?!(?:{_FUNCTION_WORD})\b)[\w&/'()]{{1,25}} ){{0,4}}?"
"""The words between an adjective and its noun, as in "adjusted segment operating profit"."""
_ACCOUNT = (
    r"(?:(?:net|gross|operating|pre\s*tax|after tax|diluted|basic|total|segment|effective|interest|non\s*interest|fee"
    r"|underwriting|annual|organic|consolidated|cash) ){0,3}"
)
"""The same, but only words that name a line of the accounts."""
_MARK = r'(?:["*]|\s?\(\d\))?'
"""A closing quotation mark, or the mark of a footnote."""
_PER_SHARE = r"eps|e\.p\.s|(?:earnings|income|loss) per (?:\w+ ){0,2}share"
_PROFIT = r"earnings|income|profits?|profitability|net loss(?:es)?|operating loss(?:es)?"
_REVENUE = "revenues?|sales|top line"
_MARGIN = "margins?|nim"
_EXPENSE = "expenses?|opex|sg&a|g&a|r&d|cogs|operating costs?|cost of (?:sales|goods|revenues?)"
_RATIO = (
    r"tax rates?|etr|(?:efficiency|combined|loss|expense|operating|benefit|payout) ratios?|ro[aei]|roa[ae]|return on"
)
_RESULT = f"{_PER_SHARE}|{_PROFIT}|{_REVENUE}|{_MARGIN}|{_EXPENSE}|{_RATIO}|cash flows?"
_MEASURE = r"measures?|measurements?|metrics?"
_AMOUNT = (
    r"\d[\d.,]{0,9}\s*(?:%|percent|million|billion|basis points?|bps|points?)|\d\.\d\d|(?:single|double) digits?|teens"
)
_CHANGE = "gr[eo]w(?:s|n|th|ing)?|(?:in|de)creas(?:e[sd]?|ing)|declin(?:e[sd]?|ing)|rose|fell|up|down|flat|improved"
_ITEM = (
    r"items?|charges?|impacts?|effects?|gains?|loss(?:es)?|costs?|expenses?|benefits?|adjustments?|impairments?|fx"
    r"|forex"
    r"|currenc(?:y|ies)|exchange|acquisitions?|acquired|divest\w+|dispositions?|restructuring|amortization|depreciation"
    r"|compensation|goodwill|intangibles?|one time\w*|non\s*recurring|special|unusual|settlements?"
    r"|write\s*(?:offs?|downs?)"
    r"|catastrophes?|cats?|tac|(?:extra|additional|53rd|14th) week|tax reform|headwinds?|tailwinds?"
)
_GAAP = r"gaap|ifrs|generally accepted accounting principles|accounting principles generally accepted"
_SAME_STORE = r"same (?:store|restaurant)|comp(?:arable)? (?:\w+ )?(?:stores?|sales|restaurants?|clubs?)|comps"
_NEAR = r"[^.;]{0,80}?\b"

_ADJUSTED_OTHERWISE = (
    r"(?:be|been|being|are|have|has|had|we|they|not|risk|credit|seasonally|inflation|split|option|mix|acuity|duration"
    r"|day|workday"
    r"|retroactively|retrospectively|periodically|subsequently) adjusted"
    rf"|adjusted {_MODIFIERS}(?:cost basis|tax basis|carrying|discount|libor|sofr|gross income|taxable|strike|exercise"
    r"|admissions?|patient)"
)
_ADJUSTED_FIGURES = {
    "adjusted_eps": _PER_SHARE,
    "adjusted_margin": rf"(?:(?:profit|income) )?(?:{_MARGIN})",
    "adjusted_tax_rate": "(?:income )?tax rates?|etr",
    "adjusted_earnings": f"{_PROFIT}|loss(?:es)?",
    "adjusted_revenue": _REVENUE,
    "adjusted_expenses": f"{_EXPENSE}|costs?",
    "adjusted_other": f"{_RATIO}|{_MEASURE}|cash(?: flows?)?|results?|basis|growth|returns?|debt|leverage|book value"
    "|equity"
    "|numbers?|figures?|amounts|items|information|performance|guidance|ratios?|oi|yield|spread|capital",
}
_LEAVING_OUT = (
    r"excluding|exclusive of|(?:if|when|once) (?:you|we) (?:exclude|adjust for)"
    r"|(?:adjust|normaliz)(?:ing|ed) (?:for|to exclude)"
)
_NOT_LEAVING_OUT = (
    r"(?:is|are|be|been|then) adjusted for"
    r"|(?:costs? of \w+(?: \w+){0,2}|operating (?:costs|expenses))\W{1,5}(?:exclusive of|excluding) "
    r"(?:depreciation|amortization)"
)
"""The second is a caption of the income statement, as the SEC's staff prescribes it."""
_NO_FIGURE_OF_RESULTS = (
    r"contractual obligations|(?:from|in) the (?:\w+ )?table|table (?:\w+ )?excludes|anti\s*dilutive|stock split"
    r"|(?:for|reflect) the (?:\w+ ){0,3}split|tier 1|cet\s*1|risk weighted"
    r"|historical (?:\w+ ){0,2}(?:experience|trends|rates|returns)"
    r"|(?:adjusted for|excluding) (?:\w+ ){0,4}non\s*cash (?:\w+ ){0,3}(?:and|as well as) (?:\w+ ){0,2}"
    r"(?:changes|working)"
    r"|(?:operating activities|operating cash flows?) (?:\w+ ){0,2}(?:consist|include)\w*"
)

RULES = (
    Rule(
        "net_debt",
        r"net\W+debt",
        "net debt",
        other_senses=r"net debt (?:issu\w+|(?:re)?payments?|proceeds|borrowings?|extinguishment|discounts?|premiums?"
        r"|retirements?)",
    ),
    Rule("tangible_equity", r"tangible\W+equity", "tangible equity", other_senses="tangible equity units?"),
    *(
        Rule(name, "adjusted", rf"adjusted{_MARK} {_MODIFIERS}(?:{figure})", _ADJUSTED_OTHERWISE)
        for name, figure in _ADJUSTED_FIGURES.items()
    ),
    Rule(
        "adjusted_other",
        "adjusted",
        r"as adjusted(?! (?:for|to|by|from|in accordance))|(?<=[%\d]\s)adjusted(?=\s*[,.)])|(?<=\()adjusted(?=\))"
        r"|adjusted(?= \$?\d+\.\d)",
        needs=(f"{_RESULT}|results?|{_AMOUNT}",),
    ),
    Rule(
        "organic",
        "organic",
        rf"organic{_MARK} {_MODIFIERS}(?:{_RESULT}|basis|change|(?:in|de)creases?|declines?|growth rates?)",
        other_senses=r"organic (?:and (?:inorganic|natural)|search|foods?|products?|produce|light|investments?)",
    ),
    Rule(
        "organic",
        "organic",
        "organic(?: growth|ally)?",
        other_senses=r"organic (?:search|foods?|products?|produce|traffic|investments?|capex|capital)"
        r"|natural (?:and|&) organic"
        r"|invest\w* (?:\w+ ){0,3}organic(?: growth|ally)?",
        needs=(_AMOUNT, f"{_CHANGE}|{_RESULT}"),
    ),
    Rule("organic", "organic", "organic", needs=("foreign (?:currency|exchange)|currency|fx", f"{_CHANGE}|{_RESULT}")),
    # Without a figure, "organic growth" is often a strategy that is set against buying other firms.
    Rule(
        "organic",
        "organic",
        "organic growth",
        unless=r"acqui\w+|m&a|inorganic\w*|strateg\w+|opportunit\w+|invest\w*|initiatives?|projects?|capital"
        r"|priorit\w+",
    ),
    Rule(
        "constant_currency",
        r"local\W+currenc",
        rf"local currency {_ACCOUNT}(?:{_RESULT}|growth|basis|results|terms)|(?:in|on a) local currenc(?:y|ies)",
        needs=(_CHANGE, f"{_AMOUNT}|local currency (?:growth|basis|results)"),
        unless="denominated|functional|hedg\\w+|hypothetical",
    ),
    Rule(
        "constant_currency",
        r"operational(?:ly|\W+(?:sales|revenue|growth|basis|e))",
        r"operational (?:sales|revenues?|growth|basis|eps|earnings)|(?<=%\s)operationally|operationally(?= by \d)",
        needs=(_AMOUNT,),
    ),
    Rule(
        "core_earnings",
        "core",
        rf"core{_MARK} {_ACCOUNT}(?:{_RESULT}|basis|results|operating performance)",
        other_senses="non core",
    ),
    Rule("core_earnings", "core", r"core (?:growth|loss)", needs=(_AMOUNT,)),
    Rule(
        "underlying",
        "underlying",
        rf"underlying {_ACCOUNT}(?:{_RESULT}|basis|growth)",
        other_senses=rf"(?:{_ITEM}|assumptions|estimates|factors) underlying"
        r"|underlying (?:cash flows|expenses|loss)(?! ratio)",
        unless="fair value|hedg\\w+|collateral|deferred tax",
    ),
    Rule("normalized", "normali", rf"normali[sz]ed {_ACCOUNT}(?:{_RESULT}|basis|results|growth)"),
    Rule(
        "comparable",
        "comparable",
        rf"comparable {_ACCOUNT}(?:{_PER_SHARE}|{_PROFIT}|{_MARGIN}|tax rate)",
        other_senses="(?:most|directly|closely) comparable",
    ),
    Rule(
        "comparable",
        r"(?:comparable|like)\W+basis",
        "(?:comparable|like for like) basis",
        needs=(_AMOUNT, _RESULT),
        unless=_SAME_STORE,
    ),
    Rule(
        "operating_earnings",
        r"operating\W+(?:eps|earnings\W+per|ro|return|net\W+income)|ongoing\W+e",
        r"operating (?:eps|earnings per (?:\w+ )?share|roe|return on (?:\w+ )?equity|net income)"
        r"|ongoing (?:eps|earnings)",
    ),
    Rule(
        "pro_forma",
        r"pro\W*forma",
        rf"pro\s*forma{_MARK} (?:and )?{_MODIFIERS}"
        rf"(?:{_PER_SHARE}|{_PROFIT}|{_MARGIN}|{_EXPENSE}|{_MEASURE}|loss|results"
        r"|(?:financial )?information|tax rate|basis|adjustments|(?:organic )?growth)|\d\s?(?:%|percent) pro\s*forma",
        unless=r"acqui(?:red|sitions?)(?! related)|merge[rd]s?|combined|combination|as (?:if|though)"
        r"|giv(?:es?|ing) effect"
        r"|covenants?|compliance|leverage|unaudited pro\s*forma|article 11|s?fas (?:no\. )?123\w*"
        r"|(?:the|this) (?:deal|transaction)",
    ),
    Rule(
        "tax_equivalent",
        r"tax(?:able)?\W+equivalent|\bfte\b",
        r"(?:fully )?tax(?:able)? equivalent|fte (?:basis|net interest|adjustments?)",
        needs=(r"tax(?:able)? equivalent|interest|margin|yields?|revenues?",),
    ),
    Rule(
        "excluding_items",
        r"exclu|(?:adjust|normaliz)\w{0,5}\W+(?:for|to)",
        rf"(?:{_LEAVING_OUT}) {_NEAR}(?:{_ITEM})",
        other_senses=_NOT_LEAVING_OUT,
        needs=(
            rf"{_RESULT}|results|performance|perform(?:ed|s)|growth|yield|spread|would have|per (?:\w+ )?share"
            rf"|(?:{_CHANGE}) {_NEAR}(?:{_AMOUNT})",
        ),
        unless=_NO_FIGURE_OF_RESULTS,
    ),
    # Whatever is left out, a stated result without it is no longer the GAAP figure.
    Rule(
        "excluding_items",
        r"exclu|(?:adjust|normaliz)\w{0,5}\W+(?:for|to)",
        _LEAVING_OUT,
        other_senses=_NOT_LEAVING_OUT,
        needs=(_RESULT, f"{_AMOUNT}|{_CHANGE}"),
        unless=f"{_NO_FIGURE_OF_RESULTS}|{_SAME_STORE}|per (?:case|unit|ton|barrel|square foot)",
    ),
    Rule(
        "excluding_items",
        "exclude",
        rf"(?:which|to) excludes? {_NEAR}(?:{_ITEM})",
        needs=(f"{_RESULT}|{_GAAP}",),
        unless=f"{_NO_FIGURE_OF_RESULTS}|{_SAME_STORE}",
    ),
    Rule(
        "excluding_items",
        "exclude",
        rf"exclude[sd]? {_NEAR}(?:{_ITEM})|excluded from {_NEAR}(?:{_MEASURE}|results)",
        needs=(
            rf"{_PER_SHARE}|{_MARGIN}|{_MEASURE}|results|guidance|outlook|growth"
            r"|(?:net|operating) (?:income|earnings|expenses)|tax rate",
        ),
        unless=f"{_NO_FIGURE_OF_RESULTS}|{_SAME_STORE}|segments?|chief operating decision",
    ),
    Rule(
        "excluding_items",
        r"\bex\W|(?:absent|without|aside\W+from|apart\W+from|(?:back|strip)\w*\W+out)\W+th"
        r"|before\W+(?:special|unusual|one|non|certain|significant|restructuring|exceptional|charges)",
        rf"ex (?:the |that |those |these )?(?:\w+ )?(?:{_ITEM}|fuel|energy)"
        r"|(?:absent|without|aside from|apart from|(?:back|strip)(?:ing|ping)? out) "
        rf"(?:the|this|these|that|those) {_MODIFIERS}(?:{_ITEM})"
        r"|before (?:special|unusual|one time|non\s*recurring|certain|significant|restructuring"
        rf"|exceptional) {_MODIFIERS}(?:{_ITEM})"
        r"|before charges",
        needs=(f"{_RESULT}|growth|would have|per share",),
        unless=_SAME_STORE,
    ),
    Rule(
        "non_gaap",
        r"gaap|ifrs|generally\W+accepted",
        r"(?:not|in addition to|substitutes?|alternatives?|replacement|superior|isolation|supplement\w*"
        rf"|other than) {_NEAR}(?:{_GAAP})"
        rf"|comparable {_NEAR}(?:{_GAAP})|reconcil\w+ {_NEAR}(?:{_GAAP})|non ifrs",
        needs=(
            rf"{_MEASURE}|substitutes?|isolation|alternative to|reconcil\w+|to supplement|methods other than"
            r"|in addition to|non ifrs",
        ),
    ),
    Rule(
        "non_gaap",
        r"measures?\b|measurement|metric|regulation\W+g\b",
        rf"similar(?:ly)? (?:titled|named|captioned) {_MODIFIERS}(?:{_MEASURE})"
        rf"|most (?:directly |closely )?comparable {_MODIFIERS}(?:{_MEASURE})"
        rf"|reconcil\w+ (?:of|for) (?:these|those|such|this) {_MODIFIERS}(?:{_MEASURE})|regulation g"
        rf"|(?:this|these|such) {_MODIFIERS}(?:{_MEASURE}) {_NEAR}(?:useful|helpful|meaningful) {_NEAR}investors"
        rf"|supplemental {_MODIFIERS}(?:{_MEASURE})",
        unless=_SAME_STORE,
    ),
    # The reasons for a measure that an earlier sentence has named.
    Rule(
        "non_gaap",
        r"(?:this|these)\W+(?:\w+\W+)?(?:measure|metric)",
        rf"(?:this|these) (?:financial |performance )?(?:{_MEASURE})",
        needs=(
            r"use[sd]?|useful|helpful|meaningful|believes?|considered",
            r"investors|comparability|comparisons?|(?:operating|financial|underlying) (?:performance|results)"
            r"|in isolation",
        ),
        unless=_SAME_STORE,
    ),
)
"""Where two mentions overlap, the earlier rule wins."""

CLUES = {each.clue: re.compile(each.clue) for each in RULES}


def worded_mentions(sentence: str) -> Iterator[tuple[str, int, int]]:
    """Each rule's mentions, as a measure's name and two offsets. They may overlap."""
    folded = sentence.translate(_FOLDED)
    present = {clue for clue, pattern in CLUES.items() if pattern.search(folded)}
    for rule in RULES:
        if rule.clue in present:
            for start, end in rule.spans(folded):
                yield rule.measure, start, end
