"""Telling an earnings release from the slides, transcripts and other news that are also filed as EX-99."""

import re

_OPENING_CHARACTERS = 2500
_CLAIM = re.compile(
    r"(?=\b(?:report(?:s|ed)|announce[sd]|post(?:s|ed)|deliver(?:s|ed)|release[sd])\b([^.]{0,200}))", re.I
)
_RESULTS = re.compile(r"\b(?:results|earnings|net\s+(?:income|loss|sales)|revenues?|profit|EPS)\b", re.I)
_PERIOD = re.compile(
    r"quarter|fiscal|full[\s-]year|year[\s-]end|(?:six|nine|twelve)[\s-]months|\b(?:Q[1-4]|[1-4]Q|FY)", re.I
)
_OTHER_NEWS = re.compile(
    r"\b(?:will|plans|date|timing|schedule|dividend|meeting|trial|study|top-?line|call|webcast)\b", re.I
)
_NOTICE = re.compile(r"\s+(?:conference\s+call|call|webcast|(?:release\s+)?date|release\s+and)\b", re.I)
_SPEECH = re.compile(r"^operator\b|^[^\n.]{0,100}\btranscript\b[^\n.]{0,60}$", re.I | re.M)


def announces_results(text: str) -> bool:
    return not is_transcript(text) and any(map(_is_about_results, _CLAIM.findall(text, 0, _OPENING_CHARACTERS)))


def is_transcript(text: str) -> bool:
    return _SPEECH.search(text, 0, _OPENING_CHARACTERS) is not None


def _is_about_results(claim: str) -> bool:
    """ "Earnings and a dividend" is a release. "The date of earnings" and "an earnings call" are not."""
    results = _RESULTS.search(claim)
    if not results or _OTHER_NEWS.search(claim, 0, results.start()) or _NOTICE.match(claim, results.end()):
        return False
    return _PERIOD.search(claim) is not None
