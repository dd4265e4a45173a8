"""Whether a lake that was given only what was public by some moment agrees with the full lake on all known by then."""

from finlake.query.sql import with_duckdb
from tests.comparing import first_difference

_LOOKS_AHEAD = {"volatility_monthly_errors"}
"""Sums of labels, which have no time of their own."""


def rows_known_by(store, table, moment):
    """None for a table without a time."""
    if "known_at" in table.names or "available_at" in table.names:
        time = "known_at" if "known_at" in table.names else "available_at"
    elif table.is_by_document:
        time = "(SELECT available_at FROM documents d WHERE d.doc_id = t.doc_id)"
    elif table.time in ("month", "date") and table.name not in _LOOKS_AHEAD:
        time = f"{table.time} + INTERVAL 1 {'MONTH' if table.time == 'month' else 'DAY'}"
    else:
        return None
    hidden = ("source", "source_stamp")
    columns = ", ".join("NULL" if name in hidden else f'"{name}"' for name in table.names)
    order = ", ".join(f'"{name}"' for name in table.key)
    query = f"SELECT {columns} FROM {table.name} t WHERE {time} <= TIMESTAMPTZ '{moment}' ORDER BY {order}"
    return list(with_duckdb(store, query).rows) if store.exists(table) else []


def look_ahead(catalog, truncated, full, moment):
    """For each table that differs, how. And for each table with a time, the full lake's rows that were compared.

    A summary of all history is replaced as history grows. So the truncated lake may have rows that the full one lacks.
    """
    found, compared = {}, {}
    for name, table in catalog.tables.items():
        if (later := rows_known_by(full, table, moment)) is None:
            continue
        earlier, compared[name] = rows_known_by(truncated, table, moment), later
        if name in catalog.jobs and catalog.jobs[name].unit == "table" and "known_at" in table.names:
            places = [table.names.index(each) for each in table.key]
            keys = {tuple(row[place] for place in places) for row in later}
            earlier = [row for row in earlier if tuple(row[place] for place in places) in keys]
        if difference := first_difference(table, earlier, later):
            found[name] = difference
    return found, compared
