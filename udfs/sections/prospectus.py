"""The main sections of a prospectus: those that its contents list, or else those that the forms prescribe."""

import re
import unicodedata
from typing import NamedTuple

from finlake.udfs.document import Layout
from finlake.udfs.sections.headings import Heading, headings, is_only_a_link, letters_of
from finlake.udfs.sections.section import Section, numbered, trimmed
from finlake.udfs.sections.selection import best_chain

_TOPICS = {
    "summary": "(?:prospectus(?:supplement)?|fund)?summary(?:ofterms)?",
    "offering": "theoffering",
    "risk_factors": "riskfactors|(?:principal|main)(?:investment)?risks[a-z]{0,22}",
    "use_of_proceeds": "useofproceeds",
    "dividends": "dividendpolicy",
    "capitalization": "capitalization",
    "dilution": "dilution",
    "mdna": "managementsdiscussionandanalysis[a-z]*",
    "business": "(?:our|proposed)?business",
    "management": "(?:fund|investment)?management(?:ofthefund)?",
    "underwriting": "underwriting[a-z]{0,20}|planofdistribution",
    "legal_matters": "legalmatters",
    "experts": "experts",
    "objective": "investmentobjectives?",
    "fees": "feesandexpenses(?:ofthefund)?",
    "strategies": "principal(?:investment)?strategies",
    "performance": "(?:past|fund)?performance",
    "purchases": "purchaseandsaleof(?:fund)?shares",
    "taxes": "(?:us)?tax(?:information|es)",
    "intermediaries": "(?:paymentsto[a-z]*|financial)intermediar[a-z]*",
}
_QUESTION = "(?:what(?:is|are)the(?:funds|portfolios))?"
_TOPIC = re.compile("|".join(f"(?P<{topic}>{_QUESTION}(?:{pattern}))" for topic, pattern in _TOPICS.items()))
_EUROPEAN_TOPICS = {
    "risk_factors": "(?:general|specific|fund)?risk(?:s|factors|warnings|profile|descriptions|considerations)"
    "|whataretherisks[a-z]*|(?:profil|facteurs)derisques?(?:etderendement)?|quelssontlesrisques[a-z]*",
    "objective": "(?:investment)?objectives?(?:and(?:investment)?polic(?:y|ies))?"
    "|objectifs?(?:degestion|etpolitique[a-z]*)?",
    "strategies": "investment(?:strateg(?:y|ies)|polic(?:y|ies))|(?:strategie|politique)dinvestissement",
    "fees": "(?:fees|charges)(?:and(?:expenses|costs))?|whatarethecosts|frais(?:etcommissions)?|quevamecouter[a-z]*",
    "performance": "performancescenarios|performancespassees|scenariosdeperformances?",
    "taxes": "taxation|regimefiscal|fiscalite",
    "dividends": "distributionpolicy|dividends|affectationdes(?:resultats|sommesdistribuables)",
    "purchases": "(?:issue|purchase|subscription|redemption)s?ofshares|(?:modalites|conditions)desouscription[a-z]*",
}
TOPICS = {*_TOPICS, *_EUROPEAN_TOPICS}
_EUROPEAN_TOPIC = re.compile("|".join(f"(?P<{topic}>{pattern})" for topic, pattern in _EUROPEAN_TOPICS.items()))
_NUMBERING = re.compile(r"^\W*(?:[\d.]+|[IVXA-Za-z][IVX]{0,3}[.)])\W*\s")
_ANNEX = re.compile(
    "statementofadditionalinformation|part(?:ii|c)(?:information[a-z]*|otherinformation)?|indexto[a-z]*financialstatements"
)
_CONTENTS_ROW = re.compile(r"^([^\t\n]{4,150})\t(?:[A-Z]{1,2}-)?(?:\d{1,3}|[ivx]{1,4})$", re.M)
_MIN_ROWS, _MAX_ROWS = 5, 300
_PREFIX_LETTERS = 30
"""A heading is matched to the contents by its first letters only, because a long one may be broken over two lines."""


class _Choice(NamedTuple):
    start: int
    rank: int
    score: float
    title: str


def find_main_sections(text: str, layout: Layout) -> list[Section]:
    lines = [
        each
        for each in headings(text, 0, len(text), layout.marks)
        if not is_only_a_link(layout.marks.get(each.start, 0))
    ]
    chosen = _listed(text, layout, lines) or _prescribed(lines)
    # Documents appended to the prospectus are not in its contents, and must not become part of its last section.
    annexes = {
        line.letters: (line.start, line.title)
        for line in reversed(lines)
        if _ANNEX.fullmatch(line.letters) and chosen and line.start > chosen[-1][0]
    }
    chosen += sorted(annexes.values())
    ends = [*(start for start, _ in chosen[1:]), len(text)]
    names = numbered(_name(title) for _, title in chosen)  # one document may hold the prospectuses of several funds
    return [
        Section(name, _topic(title), "found", trimmed(text, start, end))
        for (start, title), name, end in zip(chosen, names, ends, strict=False)
    ]


def sections_at_headings(text: str, layout: Layout) -> list[Section]:
    """Splits a PDF at its headings. A section whose heading names no topic takes the topic of its parent."""
    titles = layout.titles
    first = titles[0].start if titles else len(text)
    sections = [Section("front_matter" if titles else "body", None, "found", trimmed(text, 0, first))] if first else []
    written = [text[title.start : title.end] for title in titles]
    names = list(numbered([*(section.item for section in sections), *map(_name, written)]))[len(sections) :]
    ends = [*(title.start for title in titles[1:]), len(text)]
    topics: dict[int, str | None] = {}
    for title, heading, name, end in zip(titles, written, names, ends, strict=False):
        topics = {level: topic for level, topic in topics.items() if level < title.level}
        topics[title.level] = _topic(_NUMBERING.sub("", heading)) or (topics[max(topics)] if topics else None)
        span = trimmed(text, title.start, end)
        sections.append(Section(name, topics[title.level], "found", span, heading=heading, level=title.level))
    return sections


def _name(title: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub("['’]", "", title.lower())))[:80] or "untitled"


def _topic(title: str) -> str | None:
    letters = letters_of(unicodedata.normalize("NFKD", title))
    topic = _TOPIC.fullmatch(letters) or _EUROPEAN_TOPIC.fullmatch(letters)
    return topic and topic.lastgroup


def _listed(text: str, layout: Layout, lines: list[Heading]) -> list[tuple[int, str]]:
    """The headings that best follow the order of the contents."""
    runs: list[list[re.Match[str]]] = [[]]
    for row in _CONTENTS_ROW.finditer(text):
        if runs[-1] and row.start() - runs[-1][-1].end() > 400:
            runs.append([])
        runs[-1].append(row)
    rows = [
        row
        for run in runs
        if len(run) >= _MIN_ROWS and any(_TOPIC.fullmatch(letters_of(row[1])) for row in run)
        for row in run
    ]
    ranks: dict[str, list[int]] = {}
    for rank, row in enumerate(rows[:_MAX_ROWS]):
        ranks.setdefault(letters_of(row[1])[:_PREFIX_LETTERS], []).append(rank)
    page_tops = {start for _, start, _ in layout.pages}
    choices = [
        _Choice(line.start, rank, 2 + line.weight + (line.start in page_tops), line.title)
        for line in lines
        for rank in (ranks.get(line.letters[:_PREFIX_LETTERS], []) if line.letters else [])
    ]
    chain = best_chain(choices)
    # Contents may list sub-headings too. Where the prescribed headings are in capitals, only capitals are main.
    prescribed = [choice.title.isupper() for choice in chain if _TOPIC.fullmatch(letters_of(choice.title))]
    if sum(prescribed) > len(prescribed) / 2:
        chain = [choice for choice in chain if choice.title.isupper()]
    return [(choice.start, choice.title) for choice in chain] if len(chain) >= _MIN_ROWS else []


def _prescribed(lines: list[Heading]) -> list[tuple[int, str]]:
    """A summary repeats the main headings in a plainer font, so only a title's most prominent uses count."""
    titled = [line for line in lines if _TOPIC.fullmatch(line.letters)]
    strongest = {line.letters: line.weight for line in sorted(titled, key=lambda line: line.weight)}
    return [(line.start, line.title) for line in titled if line.weight == strongest[line.letters]]
