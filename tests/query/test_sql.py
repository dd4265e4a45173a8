import pytest

from finlake.catalog.discovery import discovered
from finlake.errors import UsageError
from finlake.query.sql import with_duckdb
from finlake.query.statements import check_for_spark
from finlake.store.tables import Store
from tests.lakes import command


def test_duckdb_opens_every_table(tmp_path):
    store = Store(str(tmp_path))
    for table in discovered().tables.values():
        store.create(table)
    assert sorted(name for [name] in with_duckdb(store, "SHOW TABLES").rows) == sorted(discovered().tables)


@pytest.mark.parametrize(
    "query",
    [
        "create view v as select 1",
        "/* kept? */ CREATE TABLE t AS SELECT 1",
        "BEGIN; CREATE TEMP VIEW v AS SELECT 1; COMMIT",
        "ATTACH 'own.db'; CREATE VIEW v AS SELECT f.tone FROM features f",
        "CREATE TEMP VIEW v AS SELECT 1; -- no more",
        "DROP VIEW features",
        "WITH a AS (SELECT 1) INSERT INTO features FROM a",
        "SET threads = 1",
    ],
)
def test_a_statement_that_would_not_be_kept_is_refused(tmp_path, query):
    with pytest.raises(UsageError, match="would not be kept"):
        command(tmp_path, "sql", query)
    if "; " not in query:
        with pytest.raises(UsageError, match="would not be kept"):
            check_for_spark(query)


def test_what_serves_the_query_or_lands_in_a_file_is_allowed(tmp_path):
    for query in (
        "SET VARIABLE n = 42; CREATE VIEW v AS SELECT getvariable('n') AS n; FROM v;",
        "PIVOT (SELECT 'create' AS k, 42 AS n) ON k USING sum(n)",
        f"COPY (SELECT 42) TO '{tmp_path}/a.csv'; FROM '{tmp_path}/a.csv'",
        f"ATTACH '{tmp_path}/own.db'; CREATE TABLE own.t AS SELECT 42",
    ):
        printed = command(tmp_path, "sql", query)
        assert "42" in printed or "42" in command(tmp_path, "sql", f"ATTACH '{tmp_path}/own.db'; FROM own.t")
    check_for_spark("WITH a AS (SELECT 'insert into x' AS created) SELECT * FROM a")
