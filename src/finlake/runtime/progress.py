"""Logs and progress, on standard error: bars on a terminal, plain lines anywhere else."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

from finlake.errors import redacted

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 30
_BARS_LOCK = threading.Lock()

log = logging.getLogger("finlake")


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        clock = "" if sys.stderr.isatty() or prefix else time.strftime("%H:%M:%S ")
        # sys.stderr is looked up each time, because a live bar replaces it to keep lines above itself.
        print(clock + prefix + printable(redacted(record.getMessage())), file=sys.stderr, flush=True)


def log_to_stderr(verbose: bool) -> None:
    log.handlers = [_Lines()]
    log.propagate = False
    log.setLevel(logging.DEBUG if verbose else logging.INFO)


def printable(text: str) -> str:
    """Replace control characters with spaces, so that users' text cannot send escape sequences to the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


@contextmanager
def task(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show the progress of a task. Yields a function to call with each amount of work done."""
    if not sys.stderr.isatty():
        yield _line_writer(label, total)
        return
    with _BARS_LOCK:
        bars = _bars()
        bars.start()
        bar = bars.add_task(label, total=total)
    try:
        yield lambda amount: bars.advance(bar, amount)
    finally:
        with _BARS_LOCK:
            bars.remove_task(bar)
            if not bars.tasks:
                bars.stop()


def _line_writer(label: str, total: int | None) -> Callable[[int], None]:
    done, started = 0, time.monotonic()
    written = started

    def advance(amount: int) -> None:
        nonlocal done, written
        done += amount
        if time.monotonic() - written > _SECONDS_BETWEEN_LINES and total and 0 < done < total:
            left = timedelta(seconds=round((time.monotonic() - started) * (total - done) / done))
            log.info("%s: %s of %s, about %s left", label, f"{done:,}", f"{total:,}", left)
            written = time.monotonic()

    return advance


@cache
def _bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        speed_estimate_period=3600,  # a batch or a shard can take minutes
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
