"""The jars that Spark needs beside its own. Its resolver asks Maven Central at each start, so it runs only once."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import pyspark

from finlake.errors import UsageError
from finlake.store.paths import user_cache

DELTA_PACKAGE = f"io.delta:delta-spark_4.1_2.13:{version('delta-spark')}"

_CENTRAL = "https://repo1.maven.org/maven2/"
_NOT_IN_SPARK = ("io.delta", "io.unitycatalog", "org.apache.hadoop_hadoop-aws", "software.amazon")
"""The rest of what Delta depends on, such as Hadoop and Parquet, comes with Spark."""


def s3_package() -> str:
    """It must be of the same release as the Hadoop inside Spark."""
    [client] = (Path(pyspark.__file__).parent / "jars").glob("hadoop-client-api-*.jar")
    return f"org.apache.hadoop:hadoop-aws:{client.stem.rpartition('-')[2]}"


def jars_at_hand(folder: str, packages: list[str]) -> list[str]:
    """From the user's folder, or else from an earlier start. None if they must be fetched."""
    if folder:
        jars = sorted(map(str, Path(folder).expanduser().resolve().glob("*.jar")))
        for name in (package.split(":")[1].split("_")[0] for package in packages):
            if not any(name in Path(jar).name for jar in jars):
                raise UsageError(f"spark.jars_dir {folder} holds no {name} jar; `finlake jars` fetches it")
        return jars
    jars = _list(packages).read_text().splitlines() if _list(packages).exists() else []
    return jars if all(Path(jar).exists() for jar in jars) else []


def resolver_options(packages: list[str]) -> dict[str, str]:
    return {"spark.jars.packages": ",".join(packages), "spark.jars.ivy": str(user_cache() / "ivy")}


def resolver_environment() -> dict[str, str]:
    """Or Spark would ask a second repository for whatever the first lacks."""
    return {"DEFAULT_ARTIFACT_REPOSITORY": os.environ.get("DEFAULT_ARTIFACT_REPOSITORY", _CENTRAL)}


@contextmanager
def resolving() -> Iterator[None]:
    """Spark's resolver does not lock its cache, and two first starts would spoil each other's downloads."""
    user_cache().mkdir(parents=True, exist_ok=True)
    with (user_cache() / "ivy.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def remember_jars(resolved: str, packages: list[str], keep_all: bool) -> None:
    names = [name for jar in resolved.split(",") if (name := Path(jar).name).startswith(_NOT_IN_SPARK) or keep_all]
    draft = _list(packages).with_suffix(f".{os.getpid()}")
    draft.write_text("\n".join(str(draft.parent / "ivy" / "jars" / name) for name in names))
    draft.replace(_list(packages))


def _list(packages: list[str]) -> Path:
    return user_cache() / f"{'+'.join(packages).replace(':', '_')}.txt"
