"""The installed wheel on a Spark cluster, a Ray cluster and S3, all on loopback, against local runs.

`every` builds each table of the fictional sample, and exports them. `real` takes the real filings through each fault.
A lake that `demo --all` has made without the `lexicons` extra may be named after `every`, to save making one.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import FILINGS, report
from finlake.catalog.discovery import discovered
from finlake.engines.processes import environment
from finlake.store.paths import files_under, name_in, place
from finlake.store.tables import Store
from tests.comparing import differences
from tests.export.readers import row_counts
from tests.system.faults import finish, run_with_faults
from tests.system.installing import install_wheel, run
from tests.system.servers import BUCKET, RayCluster, S3Server, SparkCluster, running


def upload(folder: Path, uri: str) -> None:
    for entry in files_under(folder):
        (place(uri) / name_in(folder, entry.path)).write_bytes(entry.path.read_bytes())


def compare(name: str, remote: Store, local: Store) -> bool:
    print(found := differences(remote, local))
    return report(
        f"{name}: tables of {sum(map(local.exists, discovered().tables.values()))} that differ", len(found), at_most=0
    )


def every(folder: Path, spark: SparkCluster, ray: RayCluster, made: str | None) -> bool:
    local, remote = Store(made or str(folder / "every")), Store(f"s3://{BUCKET}/every")
    if not made:
        run(spark.bin / "finlake", "--lake", local.root, "demo", "--all", cwd=folder)
    for name in (name for name, table in discovered().tables.items() if table.filled_by):
        upload(local.root / name, f"{remote.root}/{name}")
    options = ["--lake", str(remote.root), "--profile", "demo-all"]
    names = [job.output.name for job in discovered().jobs.values() if local.exists(job.output)]
    finish(spark.submit(*options, "run", *names, **ray.environment))
    is_same = compare("every table", remote, local)
    finish(spark.submit(*options, "export", "--to", f"s3://{BUCKET}/export"))
    run(spark.bin / "finlake", *options, "report", "--to", f"s3://{BUCKET}/report.html")
    misread = [
        name
        for name, table in discovered().tables.items()
        if remote.exists(table)
        and row_counts(remote.root / name, "delta") | row_counts(f"s3://{BUCKET}/export/{name}", "parquet")
        != {local.summary(table).rows}
    ]
    return report(f"tables and exports that another engine misreads {misread}", len(misread), at_most=0) and is_same


def real(folder: Path, spark: SparkCluster, ray: RayCluster, server: S3Server) -> bool:
    from benchmarks.history import save_tiny_model

    save_tiny_model(folder / "model")
    upload(FILINGS, landing := f"s3://{BUCKET}/landing")
    local, remote = Store(str(folder / "real")), Store(f"s3://{BUCKET}/real")
    shared = ["--profile=demo", f"--set=sentiment.model={folder / 'model'}", "--set=sentiment.scope=non_gaap"]
    here, there = (["--lake", str(store.root), *shared] for store in (local, remote))
    ingesting = spark.submit(*there, "ingest", "filings", landing)
    run(spark.bin / "finlake", *here, "ingest", "filings", landing)
    run(spark.bin / "finlake", *here, "run", "non_gaap_deltas")
    finish(ingesting)
    small = ["--set=run.batch_documents=60", "--set=ray.shard_characters=50000"]
    run_with_faults(spark, ray, server, remote, [*there, *small, "run", "non_gaap_deltas"])
    is_same = compare("real filings", remote, local)
    run(spark.bin / "finlake", *there, "snapshot", "create", "paper")
    finish(spark.submit(*there, "maintain", "--keep-days=0"))
    return compare("after maintain", remote, local) and is_same


def main(part: str | None = None, made: str | None = None) -> bool:
    with tempfile.TemporaryDirectory(prefix="cluster-") as name:
        folder = Path(name)
        installed, results = install_wheel(folder), []
        run(installed / "finlake", "jars", folder / "jars", "--s3")
        (folder / "s3").mkdir()
        server = S3Server(folder / "s3")
        with (
            environment(server.environment),
            running(SparkCluster(folder, installed / "python", folder / "jars")) as spark,
            running(RayCluster(installed / "python")) as ray,
            running(server),
        ):
            server.start()
            results += [every(folder, spark, ray, made)] if part != "real" else []
            results += [real(folder, spark, ray, server)] if part != "every" else []
    return all(results)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
