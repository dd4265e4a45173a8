"""Loading users' modules, so that their functions reach Spark's executors without being installed there.

Spark sends a function by its name if Python can import it, and otherwise sends its code and all that it refers to. So
users' modules are taken out of `sys.modules` once they are loaded. That also lets the next run see an edited file.
"""

import copyreg
import functools
import importlib
import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from pyspark import cloudpickle

from finlake.catalog.code_hash import code_hash
from finlake.errors import UsageError
from finlake.jobs.features.measure import Measure
from finlake.jobs.job import Job
from finlake.runtime.progress import log
from finlake.runtime.users_code import cause_of, is_library

_reads: list[list[tuple[str, int, Path]]] = []
"""While a module loads: each data file that is opened, after the module and the line that opened it."""


def jobs_in(names: Sequence[str]) -> tuple[list[Job], list[str]]:
    """The jobs and measures in these files or importable modules, and the names that lead to no module."""
    jobs, missing = list[Job](), []
    for name in names:
        try:
            found = _jobs_in(name)
        except Exception as error:
            raise UsageError(f"the module {name} cannot be used: {cause_of(error)}") from error
        if found is None:
            missing.append(name)
        elif not found:
            log.warning("the module %s has no function with @finlake.measure or @finlake.job", name)
        known = {(each.origin, each.output.name) for each in jobs}  # one module may import another's measure
        jobs += [each for each in found or () if (each.origin, each.output.name) not in known]
    return jobs, missing


def _jobs_in(name: str) -> list[Job] | None:
    with _apart(name) as (loaded, opened):
        if not (module := _run_file(Path(name)) if name.endswith(".py") else _import(name)):
            return None
    file = Path(module.__file__ or "")
    files = (str(vars(each).get("__file__")) for each in loaded.values() if each is not module)
    helpers = [Path(each) for each in files if each.endswith(".py")]
    reads = {(line if by == module.__name__ else None, path) for by, line, path in opened if by in loaded}
    jobs: dict[object, Job] = {}
    for key, value in vars(module).items():
        if isinstance(value, Job | Measure):
            jobs[value] = _prepared(value, code_hash(key, file, helpers, reads))
        elif inspect.isfunction(value) and isinstance(vars(value).get("__wrapped__"), Job | Measure):
            raise UsageError(f"@finlake.measure or @finlake.job must stand above the other decorators of {key}")
    return list(jobs.values())


def _run_file(file: Path) -> ModuleType | None:
    if not file.is_file():
        return None
    sys.path.append(str(file.parent))  # for the helpers that lie beside it
    module = ModuleType(f"_{file.stem}" if file.stem in sys.modules else file.stem)
    module.__file__, sys.modules[module.__name__] = str(file), module
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


def _import(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):  # it is there, but lacks one of its libraries
            raise
        return None


@contextmanager
def _apart(name: str) -> Iterator[tuple[dict[str, ModuleType], list[tuple[str, int, Path]]]]:
    """Lets a user's code be imported afresh, and removes it again. Gives the modules, and the files that they read."""
    folder, libraries = Path(name).parent if name.endswith(".py") else None, set[str]()

    def take_out() -> dict[str, ModuleType]:
        packages = [each for each in list(sys.modules) if "." not in each and each not in libraries]
        own = {each for each in packages if _is_under(folder, each)} if folder else {name.partition(".")[0]}
        libraries.update(set(packages) - own)
        return {key: sys.modules.pop(key) for key in list(sys.modules) if key.partition(".")[0] in own}

    earlier, loaded, before = take_out(), dict[str, ModuleType](), (sys.path[:], sys.dont_write_bytecode)
    sys.dont_write_bytecode = True  # Python would miss a second edit in the same second that keeps the file's size
    importlib.invalidate_caches()
    _reads.append([])
    try:
        yield loaded, _reads[-1]
    finally:
        _reads.pop()
        loaded |= take_out()
        sys.path[:], sys.dont_write_bytecode = before
        sys.modules.update(earlier)
        for key in earlier.keys() & loaded.keys():  # the program has imported these itself
            cloudpickle.register_pickle_by_value(earlier[key])


def _is_under(folder: Path, package: str) -> bool:
    """Whether a top-level module is the user's own, because it lies in their file's folder or below."""
    known = getattr(sys.modules[package], "__dict__", {})  # a lazy module would load on `getattr`
    place = str(known.get("__file__") or next(iter(known.get("__path__", ())), ""))
    is_engine = package in ("__main__", "finlake", "pyspark", "py4j")
    return not is_engine and Path(place).is_relative_to(folder) and not is_library(place)


def _note_read(event: str, arguments: tuple[Any, ...]) -> None:
    """Python calls this whenever a file is opened, with the file, the mode and the flags."""
    if event != "open" or not _reads or not isinstance(arguments[0], str | Path):
        return
    frame, path = sys._getframe(), Path(arguments[0]).absolute()
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    is_data = path.suffix not in (".py", ".pyc") and not str(path).startswith(("/proc/", "/sys/"))
    if is_data and not is_library(str(path)) and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
        _reads[-1].append((frame.f_globals.get("__name__", ""), frame.f_lineno, path))


def _prepared(declared: Job | Measure, code: str) -> Job:
    """With a version that changes whenever the function is edited, and with the function's name for errors."""
    if isinstance(declared, Measure):
        job, function, arguments, named = declared.as_job(), declared.function, ["text"], []
    else:
        job, function, arguments, named = declared, declared.build, [], [*(e.name for e in declared.reads), "context"]
    try:
        inspect.signature(function).bind(*arguments, **dict.fromkeys(named))
    except TypeError:
        raise UsageError(f"{function.__name__} must take the arguments ({', '.join(arguments + named)})") from None
    if job.features and job.unit != "document":  # or a later document could change an earlier one's row
        raise UsageError(f'{function.__name__} gives columns to features, and so needs unit="document"')
    if job.features and any(each.ahead for each in job.reads):
        raise UsageError(f"{function.__name__} gives columns to features, and so cannot read an input ahead")
    if job.output.time and job.output.is_by_document:
        raise UsageError(f"{job.output.name} is laid out by its documents' days, and so takes no time of its own")
    origin = f"{function.__name__} in {inspect.getfile(inspect.unwrap(function))}"
    return replace(job, version=f"{job.version}-{code}", origin=origin)


def _cached_function(function: Any) -> str | tuple[Any, ...]:
    """Python pickles a function with `lru_cache` by its name, even if the executors cannot import it."""
    module = sys.modules.get(function.__module__)
    if module and vars(module) is getattr(function.__wrapped__, "__globals__", vars(module)):  # a library's
        return str(function.__qualname__)
    return _with_cache, (function.__wrapped__, function.cache_parameters())


def _with_cache(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


copyreg.pickle(type(functools.cache(len)), _cached_function)
sys.addaudithook(_note_read)
