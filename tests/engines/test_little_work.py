"""An embedded Spark is tuned for little work only while that holds."""

import pytest

from finlake.engines import class_archive, little_work
from finlake.engines.class_archive import ClassArchive
from finlake.engines.session import Session
from finlake.settings.loading import load_settings

PARTITIONS, ADAPTIVE = "spark.sql.shuffle.partitions", "spark.sql.adaptive.enabled"


def test_a_notebooks_spark_is_never_tuned_for_little_work(tmp_path):
    for is_one_command, work in ((False, "any"), (True, "little run")):
        session = Session(load_settings(None, {"lake": str(tmp_path)}), is_one_command=is_one_command)
        session.expect("little run")
        assert session.work == work


def test_larger_work_gets_the_usual_options_back_but_not_over_the_users(spark):
    own = spark.newSession()
    for name, value in little_work.OPTIONS.items():
        if not name.startswith("spark.driver"):
            own.conf.set(name, value)
    little_work.undo(own, given={ADAPTIVE})
    assert (own.conf.get(PARTITIONS), own.conf.get(ADAPTIVE)) == (little_work.usual_partitions(), "false")
    assert own.conf.get("spark.sql.codegen.wholeStage") == "true"


@pytest.mark.parametrize("status", [0, 1])
def test_the_second_run_builds_the_archive_and_a_failed_one_is_not_used(tmp_path, monkeypatch, status):
    monkeypatch.setattr(class_archive, "user_cache", lambda: tmp_path / "cache")
    (java := tmp_path / "bin" / "java").parent.mkdir()
    java.write_text(f'#!/bin/sh\ncp "${{2#*=}}" "${{3#*=}}"\nexit {status}\n')
    java.chmod(0o755)
    archive, options = ClassArchive(tmp_path, []), []
    for _ in range(3):
        with archive.listing(tmp_path) as given, archive.building("spark.jar"):
            (tmp_path / "classes.txt").write_text("java/lang/Object")
            options.append(given.partition("=")[0].strip('"'))
    assert options == ["-XX:DumpLoadedClassList", "", "-XX:DumpLoadedClassList" if status else "-XX:SharedArchiveFile"]
