from unittest.mock import Mock

import pytest
from pyspark import SparkContext
from pyspark.errors import AnalysisException

from finlake import cli
from finlake.cli import commands


def test_an_error_of_sparks_is_told_after_spark_has_stopped(spark, monkeypatch):
    with pytest.raises(AnalysisException) as raised:
        spark.sql("SELECT absent")
    told = []
    monkeypatch.setattr(SparkContext, "_jvm", None)
    monkeypatch.setattr(commands, "app", Mock(side_effect=raised.value))
    monkeypatch.setattr(cli, "_fail", lambda message, status: told.append(message))
    for name in ("sys", "signal", "log_to_stderr"):
        monkeypatch.setattr(cli, name, Mock())
    cli.main()
    assert "`absent` cannot be resolved" in told[0]
