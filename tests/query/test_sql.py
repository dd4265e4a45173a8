from finlake.catalog.discovery import discovered
from finlake.query.sql import with_duckdb
from finlake.store.tables import Store


def test_duckdb_opens_every_table(tmp_path):
    store = Store(str(tmp_path))
    for table in discovered().tables.values():
        store.create(table)
    assert sorted(name for [name] in with_duckdb(store, "SHOW TABLES").rows) == sorted(discovered().tables)
