"""The package as users install it, outside the checkout."""

import re
import shutil
import subprocess
import sys

import pytest

from finlake.config import load_settings
from finlake.models.encoder import Encoder
from finlake.models.roles import classifier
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


def test_the_demo_runs_and_stays_on_loopback(installed, spark, tmp_path):
    """`spark` and the classifier fill the caches first. Where it can, the demo runs with no network but loopback."""
    Encoder(classifier(load_settings("demo").sentiment.model))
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
    reply = run(*([*isolate, *trace] if can_watch else []), *command, cwd=tmp_path)

    assert reply.stdout.count("(FICTIONAL)") == 12 and "Next:" in reply.stdout
    assert all(re.match(r"\d\d:\d\d:\d\d [a-z]", line) for line in reply.stderr.splitlines()), reply.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"demo-lake", "trace"}
    if not can_watch:
        pytest.skip("the demo ran, but watching its network use needs unshare, ip and strace")
    calls = [line for line in (tmp_path / "trace").read_text().splitlines() if "sa_family=AF_INET" in line]
    assert len(calls) > 20
    assert [call for call in calls if not LOOPBACK.search(call)] == []
