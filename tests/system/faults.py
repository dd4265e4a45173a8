"""A run on a cluster and S3 that meets one fault after another."""

import json
import subprocess

from finlake.store.paths import files_under, read_whole
from tests.system.servers import kill, wait_until

PATIENCE = 1800


def finish(process, status=0):
    assert process.wait(PATIENCE) == status, process.log.read_text()[-3000:]
    return process.log.read_text()


def reach(process, condition):
    assert wait_until(lambda: condition() or process.poll() is not None, PATIENCE, 0.2)
    assert process.poll() is None, process.log.read_text()[-3000:]


def run_with_faults(spark, ray, s3_server, store, arguments):
    """`arguments` run `sections`, `sentences`, `sentence_sentiment` and more, in several batches and shards."""

    def submit():
        return spark.submit(*arguments, FINLAKE_RUN__LOCK_SECONDS="30", **ray.environment)

    def command(*words):
        line = [spark.bin / "finlake", "--lake", str(store.root), *words]
        return subprocess.run(line, capture_output=True, text=True, check=False)

    def state(table):
        return json.loads(read_whole(path)) if (path := store.state / f"{table}.json").exists() else {}

    def has_a_batch(table):
        return not state(table).get("output", "@0").endswith("@0")

    # A second writer is refused. Then the driver dies, between two batches' commits.
    driver = submit()
    reach(driver, store.lock.holder)
    second = command("snapshot", "create", "too-early")
    assert second.returncode == 1 and "another writer" in second.stderr, second.stderr
    reach(driver, lambda: has_a_batch("sections"))
    kill(driver.pid)

    # The next run takes over the dead one's lease, and outlives a Spark worker and a Ray node, but not S3.
    driver = submit()
    reach(driver, lambda: state("sentences"))
    kill(spark.workers[0].pid)
    reach(driver, lambda: len(files_under(store.cache)) > 2)
    kill(ray.second_node)
    reach(driver, lambda: has_a_batch("sentence_sentiment"))
    s3_server.stop()
    assert "Lost executor" in finish(driver, status=1)

    s3_server.start()
    assert not json.loads(command("status", "--json").stdout)["is_healthy"]
    finish(submit())
    records = map(json.loads, command("status", "--runs", "--format=jsonl").stdout.splitlines())
    assert [each["status"] for each in records if each["command"] == "run"] == ["succeeded", "killed", "killed"]
