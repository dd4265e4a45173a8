"""Looking into a lake, and running the command."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from typer.testing import CliRunner

from finlake.jobs.common.arrow import spark_schema
from finlake.query.sql import with_duckdb
from finlake.runtime.progress import log

FINLAKE = str(Path(sys.executable).parent / "finlake")


def query(session, sql):
    return [tuple(row) for row in with_duckdb(session.store, sql).rows]


def frame(spark, table, *rows):
    """Typed rows from dicts. Columns left out are NULL."""
    return spark.createDataFrame([[row.get(name) for name in table.names] for row in rows], spark_schema(table.columns))


def write_jsonl(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def commits(session):
    return sorted(session.store.root.glob("**/_delta_log/*.json"))


def finlake(*arguments, status=0, **options):
    reply = subprocess.run([FINLAKE, *map(str, arguments)], capture_output=True, text=True, check=False, **options)
    assert reply.returncode == status, reply.stderr
    return reply


def sql(lake, text):
    return [json.loads(line) for line in finlake("--lake", lake, "sql", text, "--format", "jsonl").stdout.splitlines()]


def command(lake, *arguments, status=0):
    """Runs in this process, on the Spark that is running. Returns what it prints. `status` may list several."""
    from finlake.cli.commands import app

    words = ["--lake", str(lake), *map(str, arguments)]
    with patch.multiple(log, handlers=[], propagate=True, level=log.level):  # which each command sets anew
        reply = CliRunner().invoke(app, words, catch_exceptions=False)
    assert reply.exit_code in (status if isinstance(status, tuple) else (status,)), reply.output
    return reply.output
