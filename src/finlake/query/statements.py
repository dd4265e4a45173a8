"""Refusing SQL that would seem to succeed and then be gone. Each query runs in a database of its own."""

import re

import duckdb

from finlake.errors import UsageError

_COMMENTS = r"(?:\s|--[^\n]*+|/\*.*?\*/)*+"
_CHANGE = re.compile(
    rf"{_COMMENTS}(create|drop|alter|insert|update|delete|merge|truncate|comment|replace|restore|optimize|vacuum)\b",
    re.I | re.S,
)
_PREPARATION = re.compile(
    rf"{_COMMENTS}(create\s+(?:or\s+replace\s+)?temp(?:orary)?|set|reset|use|declare|cache|prepare|load|attach)\b",
    re.I | re.S,
)
"""These may serve a later statement of the same query."""
_WRITES = {duckdb.StatementType.INSERT, duckdb.StatementType.UPDATE, duckdb.StatementType.DELETE}


def check_for_duckdb(query: str) -> None:
    """Text that DuckDB cannot parse is left for it to explain. What goes into an attached database is kept there."""
    try:
        statements = duckdb.extract_statements(query)
    except duckdb.Error:
        return
    if not statements:
        raise UsageError("the query is empty")
    is_attached = any(each.type == duckdb.StatementType.ATTACH for each in statements)
    for each in statements:
        is_last = each is statements[-1]
        if _PREPARATION.match(each.query):
            _refuse(each.query, is_last)
        elif not (is_attached and re.match(r"[^(.]*\w\.\w", each.query)):
            _refuse(each.query, bool(_CHANGE.match(each.query)) or each.type in _WRITES)


def check_for_spark(query: str) -> None:
    """Spark takes one statement at a time."""
    if not query.strip():
        raise UsageError("the query is empty")
    is_script = re.match(rf"{_COMMENTS}(?:with|from)\b.*\binsert\s+(?:into|overwrite)\b", _unquoted(query), re.I | re.S)
    _refuse(query, bool(_CHANGE.match(query) or _PREPARATION.match(query) or is_script))


def _unquoted(query: str) -> str:
    return re.sub(r"'[^']*'|\"[^\"]*\"", "''", query)


def _refuse(statement: str, is_lost: bool) -> None:
    if is_lost:
        raise UsageError(
            f"`{' '.join(statement.split())[:40]}` would not be kept, as sql only reads the lake. Name a subquery with "
            "WITH, or put CREATE TEMP VIEW before a SELECT in one query. `finlake export --query` saves a result, and "
            "a job of your own keeps a table"
        )
