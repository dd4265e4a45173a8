"""A spreadsheet would run text that starts like a formula, so in CSV such text gets a leading apostrophe."""

import re

FORMULA_START = r"^(?:[\t\r]|\s*[=+\-@])"
"""The pattern works in both Python and Java. It allows leading spaces, which some spreadsheets drop."""


def as_text(cell: str) -> str:
    return "'" + cell if re.match(FORMULA_START, cell, re.ASCII) else cell
