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
    """After the engine's own shutdown, kill what is left of these processes and their descendants."""
    family = _family(roots)
    try:
        yield
    finally:
        _kill(family)
        psutil.wait_procs(roots, timeout=5)


def watchdog(roots: set[psutil.Process], scratch: str) -> subprocess.Popen[bytes]:
    """A process that clears up when its input closes, which happens even if this one is killed outright.

    Ray's agents would otherwise linger for over a minute.
    """
    command = [sys.executable, "-m", __name__, scratch, *(str(process.pid) for process in _family(roots))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _family(roots: set[psutil.Process]) -> set[psutil.Process]:
    family = set(roots)
    for root in roots:
        with suppress(psutil.NoSuchProcess):
            family.update(root.children(recursive=True))
    return family


def _kill(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # also raised if the id has passed to another process
            process.kill()


if __name__ == "__main__":
    watched = {process for process in psutil.process_iter() if str(process.pid) in sys.argv[2:]}
    sys.stdin.read()
    _kill(watched)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
