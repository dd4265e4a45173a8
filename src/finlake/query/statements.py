"""Refusing SQL that would seem to succeed and then be gone. Each query runs in a database of its own."""

import re

import duckdb

from finlake.errors import UsageError

_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|(--[^\n]*|/\*(?:.*?\*/|.*))""", re.S)
_CHANGE = re.compile(
    r"(?:create|drop|alter|update|delete|merge|truncate|comment|replace|restore|optimize|vacuum|insert)\b"
    r"|(?:with|from)\b.*\b(?:insert (?:into|overwrite)|delete from)\b"
)
_PREPARATION = re.compile(r"set\b.*(?:=| to )|(?:reset|use|declare|cache|prepare|attach)\b")
_END_OF_WORK = re.compile(r"(?:commit|end|detach|checkpoint)\b")


def check_for_duckdb(query: str) -> None:
    """A change may serve a later statement of the same query, and one to an attached file is kept there."""
    try:
        statements = [_words(each.query) for each in duckdb.extract_statements(query)]
    except duckdb.Error:  # it will explain that itself
        return
    last = next((each for each in reversed(statements) if not _END_OF_WORK.match(each)), "")
    has_file = ":memory:" not in query and any(each.startswith("attach") for each in statements)
    is_in_file = re.match(r"(?:[a-z]+ )+\w+\.", last) and not re.match(r"[^.]*\b(?:as|select|set|temp)\b", last)
    if not (has_file and (is_in_file or any(each.startswith("use ") for each in statements[:-1]))):
        _check(last)


def check_for_spark(query: str) -> None:
    """Spark takes one statement at a time."""
    _check(_words(query))


def _words(statement: str) -> str:
    """In lower case, without comments, and with `x` for whatever is quoted."""
    return " ".join(_QUOTED_OR_COMMENT.sub(lambda found: " " if found[1] else "x", statement).lower().split())


def _check(words: str) -> None:
    if not words:
        raise UsageError("the query is empty")
    if _CHANGE.match(words) or _PREPARATION.match(words):
        raise UsageError(
            f"`{words[:40]}` would not be kept, as sql only reads the lake. Name a subquery with WITH, or end the same "
            "query with a SELECT. `finlake export --query` saves a result, and a job of your own keeps a table"
        )
