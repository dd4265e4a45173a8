"""The child processes and environment of an embedded engine."""

import os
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
    family = set(roots)
    for root in roots:
        with suppress(psutil.NoSuchProcess):
            family.update(root.children(recursive=True))
    try:
        yield
    finally:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(roots, timeout=5)
