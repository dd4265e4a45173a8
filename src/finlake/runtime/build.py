"""Identifying the installed code. A worker whose code differs from the driver's would silently give other results."""

import hashlib
import os
import socket
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from finlake.errors import FinlakeError

DRIVER_BUILD = "_FINLAKE_DRIVER_BUILD"
"""The environment variable that tells a cluster's workers which build the driver runs."""


@cache
def this_build() -> str:
    """Return the release number plus a hash of the source, since two commits may share a release number."""
    package, source = Path(__file__).parents[1], hashlib.sha256()
    names = (Path(folder, name) for folder, _, names in os.walk(package, followlinks=True) for name in names)
    for path in sorted(path for path in names if path.suffix == ".py"):
        source.update(path.relative_to(package).as_posix().encode() + b"\0" + path.read_bytes())
    return f"{version('finlake')}+{source.hexdigest()[:12]}"


def check_worker() -> None:
    if (wanted := os.environ.get(DRIVER_BUILD)) and wanted != this_build():
        raise FinlakeError(
            f"a worker on {socket.gethostname()} has finlake {this_build()}, but the driver has {wanted}; "
            "install the same wheel on every node"
        )


def checked(function: Callable[..., Any], *arguments: object) -> Any:
    """Check the build, then call the function. Wrapping each task also catches late workers and older releases."""
    check_worker()
    return function(*arguments)
