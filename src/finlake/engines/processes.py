"""The child processes and environment of an embedded engine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[dict[str, str | None]]:
    """Set variables for the processes started inside. Yields their former values; None means unset."""
    former = {name: os.environ.get(name) for name in values}
    set_environment(values)
    try:
        yield former
    finally:
        set_environment(former)


def set_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def children() -> set[psutil.Process]:
    return set(psutil.Process().children())


@contextmanager
def ending(roots: set[psutil.Process]) -> Iterator[None]:
    """Wrap an engine's shutdown, and afterwards kill whatever is left of these processes and their descendants."""
    processes = _with_descendants(roots)
    try:
        yield
    finally:
        _kill(processes)
        psutil.wait_procs(roots, timeout=5)


def watchdog(roots: set[psutil.Process], scratch: str) -> subprocess.Popen[bytes]:
    """Start a process that kills `roots` and deletes `scratch` when its input closes, even if the caller is killed.

    Ray's agents would otherwise linger for over a minute.
    """
    command = [sys.executable, "-m", __name__, scratch, *(str(process.pid) for process in _with_descendants(roots))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _with_descendants(roots: set[psutil.Process]) -> set[psutil.Process]:
    processes = set(roots)
    for root in roots:
        with suppress(psutil.NoSuchProcess):
            processes.update(root.children(recursive=True))
    return processes


def _kill(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # also raised if the id has passed to another process
            process.kill()


if __name__ == "__main__":
    watched = {process for process in psutil.process_iter() if str(process.pid) in sys.argv[2:]}
    sys.stdin.read()
    _kill(watched)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
