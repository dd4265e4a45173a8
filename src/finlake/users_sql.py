"""Opening DuckDB for a query that a user gave to `finlake sql` or to `Lake.sql`."""

import duckdb

from finlake.query.sql import duckdb_views
from finlake.query.statements import check_for_duckdb
from finlake.schemas.settings import Settings
from finlake.store.tables import Store


def connection_for(store: Store, settings: Settings, query: str) -> duckdb.DuckDBPyConnection:
    check_for_duckdb(query)
    if "edgar_index" not in query.lower():
        return duckdb_views(store, query)
    from finlake.edgar.audit import views_with_index
    from finlake.edgar.landing import Landing

    return views_with_index(store, Landing(settings.edgar.landing), query)
