"""A Spark session with Delta: the one that is already running, or an embedded one."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from finlake.engines.java import find_java_home
from finlake.engines.processes import ending, environment
from finlake.errors import FinlakeError, UsageError
from finlake.progress import task
from finlake.schemas.settings import SparkSettings
from finlake.store import user_cache

DELTA_PACKAGE = f"io.delta:delta-spark_4.1_2.13:{version('delta-spark')}"
LOOPBACK = "127.0.0.1"

_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_SHARED = {
    "spark.sql.extensions": _EXTENSION,
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    # A row can be a whole filing, so the default batches of thousands of rows would take gigabytes.
    "spark.sql.parquet.columnarReaderBatchSize": "128",
    "spark.sql.execution.arrow.maxBytesPerBatch": "16m",
    "spark.hadoop.parquet.block.size": str(32 << 20),
}


@contextmanager
def spark_session(settings: SparkSettings, verbose: bool) -> Iterator[SparkSession]:
    options = _SHARED | {
        key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in settings.conf.items()
    }
    if session := SparkSession.getActiveSession():
        if _EXTENSION not in (session.conf.get("spark.sql.extensions", "") or ""):
            raise FinlakeError(
                f"the running Spark session lacks Delta; start it with {DELTA_PACKAGE}, or let finlake start one"
            )
        yield session
    elif "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has chosen the master and the jars
        with SparkSession.builder.config(map=dict(options)).getOrCreate() as session:
            yield session
    else:
        with ExitStack() as stack:
            with task("Starting Spark"):
                session = _start(stack, settings, options, verbose)
            yield session


def _start(stack: ExitStack, settings: SparkSettings, options: dict[str, str], verbose: bool) -> SparkSession:
    java_home = find_java_home()
    if java_home is None:
        raise FinlakeError(
            "Spark needs Java 17 or 21. Install one and set JAVA_HOME, or run `make setup` in a checkout"
        )
    scratch = Path(tempfile.mkdtemp(prefix="finlake-spark-"))
    stack.callback(shutil.rmtree, scratch, ignore_errors=True)
    is_embedded = settings.master.startswith("local")
    jars = _jars(settings)
    conf = SparkConf(loadDefaults=False).setAppName("finlake").setMaster(settings.master)
    conf.setAll(list((_own_options(settings, scratch, jars, is_embedded) | options).items()))
    variables = {"JAVA_HOME": str(java_home), "SPARK_HOME": None, "PYSPARK_PYTHON": sys.executable}
    if is_embedded:
        variables |= {"SPARK_LOCAL_IP": LOOPBACK, "SPARK_LOCAL_HOSTNAME": "localhost"}
    output = None if verbose else stack.enter_context((scratch / "jvm.log").open("w+"))
    with environment(variables):
        try:
            gateway = launch_gateway(conf, {"stdout": output or sys.__stderr__, "stderr": output})
        except PySparkRuntimeError as error:
            raise FinlakeError(_start_failure(output, jars)) from error
        stack.callback(_stop, gateway)
        SparkContext._ensure_initialized(gateway=gateway)
        session = SparkSession(SparkContext(conf=conf))
    if not jars:
        _remember_jars(session)
    return session


def _own_options(settings: SparkSettings, scratch: Path, jars: list[str], is_embedded: bool) -> dict[str, str]:
    options = {
        "spark.driver.memory": settings.driver_memory,
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
    }
    if not jars:
        options |= {"spark.jars.packages": DELTA_PACKAGE, "spark.jars.ivy": str(_jar_list().parent / "ivy")}
    elif is_embedded:
        options["spark.driver.extraClassPath"] = os.pathsep.join(jars)
    else:
        options["spark.jars"] = ",".join(jars)
    if is_embedded:
        cores = os.cpu_count() or 1
        options |= {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.local.dir": str(scratch),
            "spark.sql.shuffle.partitions": str(2 * cores),
            "spark.databricks.delta.snapshotPartitions": "1",
        }
    return options


def _jar_list() -> Path:
    return user_cache() / f"{DELTA_PACKAGE.replace(':', '_')}.txt"


def _jars(settings: SparkSettings) -> list[str]:
    """Delta's jars, if they are at hand. Spark's resolver asks Maven Central at each start, so it runs only once."""
    if settings.jars_dir:
        jars = sorted(map(str, Path(settings.jars_dir).expanduser().resolve().glob("*.jar")))
        if not any("delta-spark" in jar for jar in jars):
            raise UsageError(f"spark.jars_dir {settings.jars_dir} holds no delta-spark jar")
        return jars
    jars = _jar_list().read_text().splitlines() if _jar_list().exists() else []
    return jars if all(Path(jar).exists() for jar in jars) else []


def _remember_jars(session: SparkSession) -> None:
    resolved = [Path(jar).name for jar in (session.conf.get("spark.jars") or "").split(",")]
    # The rest of what Delta depends on, such as Hadoop and Parquet, comes with Spark.
    needed = [name for name in resolved if name.startswith(("io.delta", "io.unitycatalog"))]
    draft = _jar_list().with_suffix(f".{os.getpid()}")
    draft.write_text("\n".join(str(draft.parent / "ivy" / "jars" / name) for name in needed))
    draft.replace(_jar_list())


def _start_failure(output: IO[str] | None, jars: list[str]) -> str:
    lines = []
    if output:
        output.seek(0)
        lines = [line for line in output.read().splitlines() if line.strip() and not line.startswith("\tat ")]
    hint = "" if jars else f" It needs {DELTA_PACKAGE} from Maven Central once; without access, set spark.jars_dir."
    return "\n".join([f"Spark did not start.{hint}", *lines[-3:]])


def _stop(gateway: Any) -> None:
    with ending({psutil.Process(gateway.proc.pid)}):
        with suppress(Exception):  # after an interrupt, the connection to the JVM may be broken
            if session := SparkSession._instantiatedSession:
                session.stop()
            gateway.shutdown()
        gateway.proc.stdin.close()  # the JVM exits at the end of its input, as it does when this process is killed
        with suppress(subprocess.TimeoutExpired):
            gateway.proc.wait(10)
    SparkContext._gateway = SparkContext._jvm = None
