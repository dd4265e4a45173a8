"""`@finlake.measure`: a column of `features` from a plain function of a text."""

import inspect
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints, overload

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import DOCUMENT_FAULTS, BadInput, FinlakeError, UsageError
from finlake.jobs.common.arrow import Row, flat_map, gathered
from finlake.jobs.common.encoding import is_among
from finlake.jobs.common.sections import section_names
from finlake.jobs.job import Job, job
from finlake.runtime.users_code import cause_of
from finlake.schemas.columns import DOC_ID, REJECT_REASON
from finlake.schemas.table import Column, Table

Function = Callable[[str], Any]
_COLUMN_TYPES: dict[type, str] = {float: "double", int: "long", bool: "boolean", str: "string"}


@dataclass(frozen=True, eq=False)
class Measure:
    """It can be called like the function that it was made from."""

    function: Function
    version: int
    sections: tuple[str, ...]

    def __call__(self, text: str) -> Any:
        return self.function(text)

    def as_job(self) -> Job:
        """The values are kept in a table of the measure's name, so that each document is measured only once."""
        name, returns = self.function.__name__, _return_type(self.function)
        description = (inspect.getdoc(self.function) or "").partition("\n")[0]
        columns = (DOC_ID, Column(name, _COLUMN_TYPES[returns], description))
        table = Table(name, f"The measure {name} of one document.", ("doc_id",), columns)
        inputs = ["sections" if self.sections else "documents"]
        declare = job(table, inputs=inputs, unit="document", version=self.version, features=[name])
        return declare(partial(_measured, partial(_row_of, self.function, returns), self.sections, table))


@overload
def measure(function: Function, /) -> Measure: ...
@overload
def measure(*, version: int = 1, sections: Sequence[str] = ()) -> Callable[[Function], Measure]: ...
def measure(function: Function | None = None, /, *, version: int = 1, sections: Sequence[str] = ()) -> Any:
    """Make a column of `features`, named like the function. Its return type is the column's type.

    The function gets each document's text. With `sections`, which are Items or topics such as `1A` and `mdna`, it
    gets the text of only those, and a document gets NULL if it has none of them or if one is suspect.
    """
    if function and not callable(function):
        raise UsageError('name the arguments of @finlake.measure, as in sections=["mdna"]')
    chosen = section_names(sections.split(",") if isinstance(sections, str) else sections)
    return Measure(function, version, chosen) if function else partial(Measure, version=version, sections=chosen)


def _return_type(function: Function) -> type:
    stated = get_type_hints(function).get("return", float)
    for kind in _COLUMN_TYPES:
        if stated in (kind, kind | None):
            return kind
    raise UsageError(f"the measure {function.__name__} must return float, int, bool or str, or None, and not {stated}")


def _measured(
    row_of: Callable[..., Any], chosen: tuple[str, ...], table: Table, context: object, **tables: DataFrame
) -> DataFrame:
    [texts] = tables.values()
    if chosen:
        wanted = texts.where(is_among(chosen) & F.col("is_preferred") & F.col("status").isin("found", "suspect"))
        parts = gathered(["doc_id"], parts=wanted.select("doc_id", "status", "start_offset", "end_offset", "text"))
        return flat_map(parts, partial(_of_sections, row_of), [*table.columns, REJECT_REASON])
    return flat_map(texts.select("doc_id", "text"), row_of, [*table.columns, REJECT_REASON])


def _of_sections(row_of: Callable[[Row], list[Row]], document: Row) -> list[Row]:
    """Text that two sections share is given once. If one is suspect, the others would be mistaken for the whole."""
    if any(part["status"] == "suspect" for part in document["parts"]):
        return []
    texts, reached = [], 0
    for part in sorted(document["parts"], key=lambda part: (part["start_offset"], -len(part["text"]))):
        texts.append(part["text"][max(0, reached - part["start_offset"]) :])
        reached = max(reached, part["end_offset"] or 0)
    return row_of({"doc_id": document["doc_id"], "text": "\n\n".join(filter(None, texts))})


def _row_of(function: Function, returns: type, document: Row) -> list[Row]:
    """An error that one text can cause rejects that document. Any other, such as a NameError, stops the run."""
    try:
        value = _converted(function(document["text"]), returns)
    except Exception as error:
        message = f"the measure {function.__name__} failed on the document {document['doc_id']}: {cause_of(error)}"
        raise (BadInput if isinstance(error, DOCUMENT_FAULTS) else FinlakeError)(message) from None
    return [] if value is None else [{"doc_id": document["doc_id"], function.__name__: value}]


def _converted(value: Any, returns: type) -> Any:
    """NaN becomes NULL. A value that the column's type would alter, such as 0.5 for an `int`, is an error."""
    value = value.item() if getattr(value, "ndim", None) == 0 else value  # NumPy's numbers
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, str if returns is str else numbers.Number) and (returns is float or returns(value) == value):
        return returns(value)
    raise TypeError(f"it returned {value!r:.50}, which is no {returns.__name__}; annotate the type that it returns")
