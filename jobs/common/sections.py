"""Which rows of `sections` a measure of an Item or topic may rest on."""

import difflib
import re
from collections.abc import Iterable

from pyspark.sql import Column
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.runtime.progress import log
from finlake.udfs.edgar.forms import items_of
from finlake.udfs.sections import prospectus

_ITEMS = (*items_of("10-K"), *items_of("10-Q"), *items_of("20-F"))
_TOPICS = {"prepared", "qa", *prospectus.TOPICS, *(item.topic for item in _ITEMS)}


def is_found() -> Column:
    """Whether the row holds its Item's text."""
    return F.col("is_preferred") & (F.col("status") == "found")


def is_unusable() -> Column:
    """Whether the row's text may not be its Item's. One that says that there is nothing to report is the Item's."""
    return F.col("status").isin("suspect", "pointer").eqNullSafe(True)


def section_names(names: Iterable[str]) -> tuple[str, ...]:
    """The Items and topics that a user has named, in lower case. A mistyped topic is refused."""
    chosen = tuple(sorted({re.sub(r"^item\s+", "", str(each).strip().lower()) for each in names}))
    for name in (each for each in chosen if each not in _TOPICS and not re.search("[0-9]", each)):
        if close := difflib.get_close_matches(name, _TOPICS, n=1, cutoff=0.75):
            raise UsageError(f"there is no section {name}; did you mean {close[0]}?")
        log.warning("%s is no Item or topic, so only texts that you ingested with that name have it", name)
    return chosen
