"""A Spark session with Delta: the one that is already running, or an embedded one."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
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
from finlake.jobs.spark_nlp import spark_nlp_package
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
_FOR_SPARK_NLP = {
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.kryoserializer.buffer.max": "2000m",
}


@contextmanager
def spark_session(settings: SparkSettings, verbose: bool, with_nlp: bool = False) -> Iterator[SparkSession]:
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
                session = _start(stack, settings, options, verbose, with_nlp)
            yield session


def _start(
    stack: ExitStack, settings: SparkSettings, options: dict[str, str], verbose: bool, with_nlp: bool
) -> SparkSession:
    java_home = find_java_home()
    if java_home is None:
        raise FinlakeError(
            "Spark needs Java 17 or 21. Install one and set JAVA_HOME, or run `make setup` in a checkout"
        )
    scratch = Path(tempfile.mkdtemp(prefix="finlake-spark-"))
    stack.callback(shutil.rmtree, scratch, ignore_errors=True)
    is_embedded = settings.master.startswith("local")
    packages = [DELTA_PACKAGE, *([spark_nlp_package()] if with_nlp else [])]
    jars = _jars(settings, packages)
    conf = SparkConf(loadDefaults=False).setAppName("finlake").setMaster(settings.master)
    conf.setAll(list((_own_options(settings, scratch, jars, packages) | options).items()))
    variables = {"JAVA_HOME": str(java_home), "SPARK_HOME": None, "PYSPARK_PYTHON": sys.executable}
    if is_embedded:
        variables |= {"SPARK_LOCAL_IP": LOOPBACK, "SPARK_LOCAL_HOSTNAME": "localhost"}
    output = None if verbose else stack.enter_context((scratch / "jvm.log").open("w+"))
    with environment(variables), nullcontext() if jars else _resolving():
        try:
            gateway = launch_gateway(conf, {"stdout": output or sys.__stderr__, "stderr": output})
        except PySparkRuntimeError as error:
            raise FinlakeError(_start_failure(output, [] if jars else packages)) from error
        stack.callback(_stop, gateway)
        SparkContext._ensure_initialized(gateway=gateway)
        session = SparkSession(SparkContext(conf=conf))
    if not jars:
        _remember_jars(session, packages)
    return session


@contextmanager
def _resolving() -> Iterator[None]:
    """Spark's resolver does not lock its cache, and two first starts would spoil each other's downloads."""
    user_cache().mkdir(parents=True, exist_ok=True)
    with (user_cache() / "ivy.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _own_options(settings: SparkSettings, scratch: Path, jars: list[str], packages: list[str]) -> dict[str, str]:
    is_embedded = settings.master.startswith("local")
    options = {
        "spark.driver.memory": settings.driver_memory,
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
    }
    if not jars:
        options |= {"spark.jars.packages": ",".join(packages), "spark.jars.ivy": str(user_cache() / "ivy")}
    elif is_embedded and len(packages) == 1:
        options["spark.driver.extraClassPath"] = os.pathsep.join(jars)
    else:  # behind Spark's own libraries, of which Spark NLP brings other versions
        options["spark.jars"] = ",".join(jars)
    if len(packages) > 1:
        options |= _FOR_SPARK_NLP
    if is_embedded:
        cores = os.cpu_count() or 1
        options |= {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.local.dir": str(scratch),
            "spark.sql.shuffle.partitions": str(2 * cores),
            "spark.databricks.delta.snapshotPartitions": "1",
            # To write this optional file, Spark replays the log after every commit.
            "spark.databricks.delta.writeChecksumFile.enabled": "false",
            # Or the code that Spark generates is compiled again and again.
            "spark.sql.codegen.cache.maxEntries": "2000",
            "spark.sql.artifact.isolation.enabled": "false",
        }
    return options


def _jar_list(packages: list[str]) -> Path:
    return user_cache() / f"{'+'.join(packages).replace(':', '_')}.txt"


def _jars(settings: SparkSettings, packages: list[str]) -> list[str]:
    """The packages' jars, if at hand. Spark's resolver asks Maven Central at each start, so it runs only once."""
    if settings.jars_dir:
        jars = sorted(map(str, Path(settings.jars_dir).expanduser().resolve().glob("*.jar")))
        for name in (package.split(":")[1].split("_")[0] for package in packages):
            if not any(name in Path(jar).name for jar in jars):
                raise UsageError(f"spark.jars_dir {settings.jars_dir} holds no {name} jar")
        return jars
    jars = _jar_list(packages).read_text().splitlines() if _jar_list(packages).exists() else []
    return jars if all(Path(jar).exists() for jar in jars) else []


def _remember_jars(session: SparkSession, packages: list[str]) -> None:
    resolved = [Path(jar).name for jar in (session.conf.get("spark.jars") or "").split(",")]
    # The rest of what Delta depends on, such as Hadoop and Parquet, comes with Spark.
    needed = [name for name in resolved if len(packages) > 1 or name.startswith(("io.delta", "io.unitycatalog"))]
    draft = _jar_list(packages).with_suffix(f".{os.getpid()}")
    draft.write_text("\n".join(str(draft.parent / "ivy" / "jars" / name) for name in needed))
    draft.replace(_jar_list(packages))


def _start_failure(output: IO[str] | None, sought: list[str]) -> str:
    lines = []
    if output:
        output.seek(0)
        lines = [line for line in output.read().splitlines() if line.strip() and not line.startswith("\tat ")]
    hint = f" It needs {' and '.join(sought)} from Maven Central once; or set spark.jars_dir." if sought else ""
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
