"""Installing the package as users do."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).parent / "uv"


def run(*command, status=0, **options):
    reply = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert reply.returncode == status, reply.stderr
    return reply


def copy_source(folder):
    ignored = shutil.ignore_patterns(".*", "*lake.egg-info", "build", "demo-lake", "__pycache__")
    return shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=ignored)


def install_wheel(folder):
    """Returns the environment's `bin`."""
    run(UV, "build", "--python", sys.executable, "--out-dir", folder / "dist", source := copy_source(folder))
    run(UV, "venv", "--python", sys.executable, folder / "env")
    [wheel] = (folder / "dist").glob("*.whl")
    run(UV, "pip", "install", "--python", folder / "env", "--constraint", ROOT / "requirements.lock", wheel)
    shutil.rmtree(source)
    return folder / "env" / "bin"
