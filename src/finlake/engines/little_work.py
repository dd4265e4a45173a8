"""Options for an embedded Spark that has little to do, where preparing a query takes longer than running it."""

import os
from collections.abc import Container

from pyspark.sql import SparkSession

_JAVA = [
    "-XX:TieredStopAtLevel=1",  # the command ends before the optimising compiler has paid for itself
    "-XX:ReservedCodeCacheSize=256m",
    "-XX:+NeverActAsServerClassMachine -XX:MaxRAM=32g",  # the simplest collector, unless the user has chosen another
    "-XX:MetaspaceSize=512m",  # or each growth of the space for classes costs a full collection
]
_PARTITIONS, _MARK = "spark.sql.shuffle.partitions", "spark.finlake.hasLittleWork"
_QUERIES = {
    _PARTITIONS: "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
}
OPTIONS = _QUERIES | {_MARK: "true", "spark.driver.extraJavaOptions": " ".join(_JAVA)}


def undo(spark: SparkSession, given: Container[str]) -> None:
    """The work has turned out larger. The options that the user has `given` stay, and so must those of Java."""
    if spark.conf.get(_MARK, None):
        for name in (name for name in (*_QUERIES, _MARK) if name not in given):
            spark.conf.unset(name)
        if _PARTITIONS not in given:
            spark.conf.set(_PARTITIONS, usual_partitions())


def usual_partitions() -> str:
    return str(2 * (os.cpu_count() or 1))
