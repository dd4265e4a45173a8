from unittest.mock import Mock

import pytest
from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import AnalysisException

from finlake import cli
from finlake.cli import commands
from finlake.errors import described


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


def test_an_error_is_told_although_the_jvm_has_died():
    lost = Mock(**{"_gateway_client.send_command.side_effect": ConnectionRefusedError, "_target_id": "o1"})
    assert "JVM has ended" in described(Py4JJavaError("failed", lost))
