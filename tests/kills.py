"""What a kill at any point of a command would leave of a lake."""

import os
import shutil
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

_EVENTS = {"open", "os.scandir", "os.listdir", "os.remove", "os.rename", "os.link", "os.rmdir", "shutil.rmtree"}
_watchers = []


def _audit(event, arguments):
    if _watchers and event in _EVENTS and threading.current_thread() is threading.main_thread():
        watcher = _watchers.pop()  # or it would watch itself
        try:
            watcher(str(arguments[0]))
        finally:
            _watchers.append(watcher)


sys.addaudithook(_audit)


@contextmanager
def remains(lake, folder):
    """Gives a list that fills with a copy of the lake for each state that the block takes it through.

    The lake is looked at before Python touches any of its files, which it also does between any two Delta commits.
    """
    copies, states = [], [_state(lake)]

    def watch(path):
        if path.startswith(str(lake)) and (state := _state(lake)) != states[-1]:
            states.append(state)
            copies.append(folder / f"killed-{len(copies)}")
            shutil.copytree(lake, copies[-1], ignore=shutil.ignore_patterns("_staging"))

    _watchers.append(watch)
    try:
        yield copies
    finally:
        _watchers.remove(watch)


def _state(lake):
    """Less what no later command reads: work under way, drafts, checksums and the records of commands."""
    found = set()
    for parent, folders, names in os.walk(lake):
        folders[:] = [name for name in folders if name not in ("_staging", "_runs")]
        found |= {(parent, name, Path(parent, name).stat().st_ino) for name in names if not name.startswith(".")}
    return found
