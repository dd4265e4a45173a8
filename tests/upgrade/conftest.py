import shutil
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """A `lake` of format 1, an `export` of it, and its model's `hub` cache, from scripts/write_format_1_lake.py."""
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def old_lake(unpacked, new_session, tmp_path):
    shutil.copytree(unpacked / "lake", tmp_path / "lake")
    return new_session()
