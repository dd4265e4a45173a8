"""How a word list lies in the table `lexicons`.

The rows under its name are the list as it is today. Its removed words and its master dictionary stand under another
name and in categories of their own, so that no query by name or by category takes them for words of the list.
"""

from collections.abc import Mapping
from typing import Any

from finlake.udfs.tone.editions import Listing

MASTER_DICTIONARY = "master_dictionary"
"""The category of all the words of a full master dictionary."""
UNLISTED = ":unlisted"
_FORMERLY = "formerly_"


def row_of(name: str, listing: Listing) -> dict[str, Any]:
    is_listed = not listing.removed and listing.category != MASTER_DICTIONARY
    category = _FORMERLY + listing.category if listing.removed else listing.category
    return listing._asdict() | {"lexicon": name if is_listed else name + UNLISTED, "category": category}


def name_of(row: Mapping[str, Any]) -> str:
    """The list that a row belongs to."""
    return str(row["lexicon"]).removesuffix(UNLISTED)


def listing_of(row: Mapping[str, Any]) -> Listing:
    """A table that an earlier release stored has no years until it is migrated."""
    category = row["category"].removeprefix(_FORMERLY) if row.get("removed") else row["category"]
    return Listing(category, row["word"], row.get("added"), row.get("removed"))
