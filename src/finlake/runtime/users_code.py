"""Telling users' code from libraries, and saying where in it an error arose."""

import re
import traceback
from pathlib import Path

from finlake.errors import own_message, redacted, text_of, unindented_lines

_LIBRARY = re.compile(rf"/lib(64)?/python3|/(site|dist)-packages/|\.zip/|^{re.escape(str(Path(__file__).parents[1]))}/")


def is_library(file: str) -> bool:
    """Whether a file is part of Python, of finlake or of an installed package."""
    return bool(_LIBRARY.search(file))


def cause_of(error: BaseException) -> str:
    """One line on an error, with the last line of the user's code that it passed through, here or in an executor."""
    trace, lines = "".join(traceback.format_tb(error.__traceback__)) + text_of(error), unindented_lines(error) or [""]
    places = [place for place in re.findall(r'File "(/.*?\.py)", line (\d+)', trace) if not is_library(place[0])]
    cause = lines[-1] if "Traceback (most recent" in trace else f"{type(error).__name__}: {lines[0]}"
    return redacted(own_message(error) or f"{cause:.300}") + (" ({}, line {})".format(*places[-1]) if places else "")
