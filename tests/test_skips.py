import os
import re
import subprocess
import sys

from tests.manual import ROOT

FILES = {
    "models/test_encoder.py": """
@pytest.mark.skip(reason="needs a GPU")
def test_on_cuda(): ...
def test_on_cuda_for_another_reason(): pytest.skip("no model")
def test_elsewhere(): pytest.skip("needs a GPU")
@pytest.mark.xfail(reason="known")
def test_known_fault(): assert False
@pytest.fixture
def data(): pytest.skip("no data")
def test_without_data(data): ...
""",
    "test_whole_file.py": "pytest.importorskip('not_installed')",
}


def test_ci_fails_on_every_skip_but_the_expected_ones(tmp_path):
    (tmp_path / "tests" / "models").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "tests" / name).write_text(f"import pytest\n{text}")
    [option] = re.findall(r"^export PYTEST_ADDOPTS=(\S+)", (ROOT / ".ci" / "run").read_text(), re.M)
    variables = {"PYTHONPATH": str(ROOT / "tests"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": option}
    command = [sys.executable, "-m", "pytest", "-p", "skips", "--continue-on-collection-errors"]
    reply = subprocess.run(
        command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert reply.returncode == 1 and "3 failed, 1 skipped, 2 errors" in reply.stdout, reply.stdout
