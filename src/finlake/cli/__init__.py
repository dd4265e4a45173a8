"""The `finlake` command. Each command imports its engine itself, so that `sql` and `status` start quickly."""

import os
import signal
import sys
import traceback
from types import FrameType

from finlake.errors import FinlakeError, UsageError, described
from finlake.runtime.progress import log, log_to_stderr


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    log_to_stderr(verbose=False)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _exit_on_signal)
    from finlake.cli.commands import app

    try:
        app(prog_name="finlake")
    except FinlakeError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        _fail(described(error), 1)


def _fail(message: str, status: int) -> None:
    log.debug("%s", traceback.format_exc())
    log.error("%s", message)
    sys.exit(status)


def _exit_on_signal(number: int, frame: FrameType | None) -> None:
    """Raise SystemExit, so that the engines are stopped as the stack unwinds."""
    sys.exit(128 + number)
