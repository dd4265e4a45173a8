"""The package as users install it, outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from finlake.config import load_settings
from finlake.models.encoder import Encoder
from finlake.models.roles import classifier

pytestmark = pytest.mark.system

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).parent / "uv"
LOOPBACK = re.compile(r'"(?:127\.0\.0\.1|::1|::ffff:127\.0\.0\.1)"')


def run(*command, **options):
    reply = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert reply.returncode == 0, reply.stderr
    return reply


def package_files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }


@pytest.fixture(scope="module")
def installs(tmp_path_factory):
    """An environment with the wheel, and a folder with the package from a git URL."""
    folder = tmp_path_factory.mktemp("installs")
    source = shutil.copytree(
        ROOT,
        folder / "source",
        symlinks=True,
        ignore=shutil.ignore_patterns(".*", "*lake.egg-info", "build", "demo-lake", "__pycache__"),
    )
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test"],
    ):
        run("git", *arguments, cwd=source)
    run(
        UV,
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        folder / "git",
        f"git+{source.as_uri()}",
    )
    run(UV, "build", "--python", sys.executable, "--out-dir", folder / "dist", source)
    run(UV, "venv", "--python", sys.executable, folder / "env")
    [wheel] = (folder / "dist").glob("*.whl")
    run(UV, "pip", "install", "--python", folder / "env", "--constraint", ROOT / "requirements.lock", wheel)
    shutil.rmtree(source)
    return folder


def test_a_git_url_installs_the_same_files_as_the_wheel(installs):
    [site] = (installs / "env" / "lib").glob("*/site-packages")
    assert package_files(installs / "git" / "finlake") == package_files(site / "finlake")
    assert not (site / "jobs").exists()


def test_the_demo_runs_and_stays_on_loopback(installs, spark, tmp_path):
    """`spark` and the classifier fill the caches first. Where it can, the demo runs with no network but loopback."""
    Encoder(classifier(load_settings("demo").sentiment.model))
    command = [installs / "env" / "bin" / "finlake", "demo"]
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
