"""The package as users install it, outside the checkout."""

import re
import shutil
import subprocess
import sys

import pytest

from finlake.config import load_settings
from finlake.engines.query import with_duckdb
from finlake.models.encoder import Encoder
from finlake.models.roles import classifier, sentence_encoder
from finlake.schemas.catalog import TABLES
from finlake.store import Store
from tests.export.readers import row_counts
from tests.manual import manual_queries
from tests.system.installing import UV, copy_source, run

pytestmark = pytest.mark.system

LOOPBACK = re.compile(r'"(?:127\.0\.0\.1|::1|::ffff:127\.0\.0\.1)"')


def package_files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }


def test_a_git_url_installs_the_same_files_as_the_wheel(installed, tmp_path):
    source, author = copy_source(tmp_path), ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        run("git", *arguments, cwd=source)
    run(
        UV,
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        tmp_path / "git",
        f"git+{source.as_uri()}",
    )
    [site] = installed.parent.glob("lib/*/site-packages")
    assert package_files(tmp_path / "git" / "finlake") == package_files(site / "finlake")
    assert not (site / "jobs").exists()


def test_the_demo_fills_every_table_and_stays_on_loopback(installed, spark, tmp_path):
    """`spark` and the encoders fill the caches first. Where it can, the demo runs with no network but loopback."""
    settings = load_settings("demo-all")
    Encoder(classifier(settings.sentiment.model))
    Encoder(sentence_encoder(settings.sentence_vectors.model))
    command = [installed / "finlake", "demo"]
    isolate = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=bind,connect,sendto,sendmmsg",
        "-o",
        tmp_path / "trace",
    ]
    can_watch = (
        shutil.which("unshare")
        and not subprocess.run([*isolate, *trace, "true"], capture_output=True, check=False).returncode
    )
    reply = run(*([*isolate, *trace] if can_watch else []), *command, "--all", cwd=tmp_path)

    assert all(re.match(r"\d\d:\d\d:\d\d [a-z]|warning: rejected", line) for line in reply.stderr.splitlines()), (
        reply.stderr
    )
    assert {path.name for path in tmp_path.iterdir()} - {"trace"} == {"demo-lake", "finlake-report.html"}
    assert (tmp_path / "finlake-report.html").read_text().count("<svg") >= 5
    store = Store(str(tmp_path / "demo-lake"))
    sizes = {name: store.summary(table).rows for name, table in TABLES.items() if store.exists(table)}
    assert [name for name in TABLES if not sizes.get(name)] == ["annotations"]  # which needs Spark NLP
    assert {name: row_counts(store.root / name, "delta") for name in sizes} == {name: {sizes[name]} for name in sizes}
    # The wheel is installed without the `lexicons` extra.
    queries = {title: query.replace("'loughran_mcdonald'", "'fictional'") for title, query in manual_queries().items()}
    assert [title for title, query in queries.items() if not list(with_duckdb(store, query).rows)] == []
    shown = run(*command, cwd=tmp_path).stdout
    assert shown.count("(FICTIONAL)") == 12 and "Next:" in shown
    if not can_watch:
        pytest.skip("the demo ran, but watching its network use needs unshare, ip and strace")
    calls = [line for line in (tmp_path / "trace").read_text().splitlines() if "sa_family=AF_INET" in line]
    assert len(calls) > 20
    assert [call for call in calls if not LOOPBACK.search(call)] == []
