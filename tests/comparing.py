"""Whether two lakes hold the same."""

import numpy as np

from finlake.catalog.discovery import discovered
from finlake.query.sql import with_duckdb


def differences(one, other, tolerance=1e-4):
    """For each table that differs, the first pair of rows that do. A model's last digits depend on its batch."""
    found = {}
    for name, table in discovered().tables.items():
        order = ", ".join(f'"{column}"' for column in table.key)
        query = f"FROM {name} ORDER BY {order}"
        rows = [list(with_duckdb(store, query).rows) if store.exists(table) else None for store in (one, other)]
        if None in rows:
            found |= {name: [each and len(each) for each in rows]} if rows[0] != rows[1] else {}
        elif difference := first_difference(table, *rows, tolerance):
            found[name] = difference
    return found


def first_difference(table, one, other, tolerance=1e-4):
    if len(one) != len(other):
        return [len(one), len(other)]
    for pair in zip(one, other, strict=True):
        cells = zip(table.names, *pair, strict=True)
        if unequal := {column: (a, b) for column, a, b in cells if not _is_close(a, b, tolerance)}:
            return unequal
    return None


def _is_close(a, b, tolerance):
    if isinstance(a, float) and isinstance(b, float):
        return bool(np.isclose(a, b, rtol=tolerance, atol=tolerance, equal_nan=True))
    if isinstance(a, dict) and isinstance(b, dict) and a.keys() == b.keys():
        return all(_is_close(a[key], b[key], tolerance) for key in a)
    if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        return all(_is_close(*pair, tolerance) for pair in zip(a, b, strict=True))
    return a == b
