"""Running a parser in a process of its own, so that a file that hangs or crashes it costs only that file."""

import os
import signal
import traceback
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NoReturn, TypeVar

from finlake.errors import DOCUMENT_FAULTS, BadInput, reason_for

T = TypeVar("T")

_children: dict[int, tuple[int, Connection]] = {}
"""Each process's one child, by the parent's id. It is reused for every file, so it keeps its imports and caches."""


def within(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    if os.getpid() not in _children:
        _children[os.getpid()] = _fork()
    child, connection = _children[os.getpid()]
    try:
        connection.send((seconds, function, arguments))
        result: T | BadInput = connection.recv()
    except (EOFError, ConnectionError):
        del _children[os.getpid()]
        connection.close()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == -signal.SIGALRM:
            raise BadInput(
                f"parsing took more than {seconds:g} s; raise run.file_seconds if the file is valid"
            ) from None
        if status < 0:
            raise BadInput(f"the parser died of {signal.Signals(-status).name}, perhaps for lack of memory") from None
        raise OSError(f"the parser's process failed with status {status}; --verbose shows why") from None
    if isinstance(result, BadInput):
        raise result
    return result


def _fork() -> tuple[int, Connection]:
    ours, theirs = Pipe()
    child = os.fork()
    if not child:
        ours.close()
        _serve(theirs)
    theirs.close()
    return child, ours


def _serve(connection: Connection) -> NoReturn:
    # The alarm's default action ends the process even inside C code, where no Python handler would run.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    try:
        while True:
            seconds, function, arguments = connection.recv()
            signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                result = function(*arguments)
            except (*DOCUMENT_FAULTS, MemoryError) as error:
                result = BadInput(reason_for(error))
            signal.setitimer(signal.ITIMER_REAL, 0)
            connection.send(result)
            del result, arguments
    except (EOFError, ConnectionError):  # the parent has gone
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
