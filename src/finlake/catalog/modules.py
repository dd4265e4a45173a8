"""Loading users' modules, so that their functions reach Spark's executors without being installed there.

Spark sends a function by its name if Python can import it, and otherwise sends its code and all that it refers to. So
users' modules are taken out of `sys.modules` once they are loaded. That also lets the next run see an edited file.
"""

import copyreg
import functools
import importlib.util
import inspect
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from pyspark import cloudpickle

from finlake.catalog.code_hash import code_hash
from finlake.errors import UsageError, raised_in
from finlake.jobs.features.measure import Measure
from finlake.jobs.job import Job
from finlake.runtime.progress import log


def jobs_in(names: Sequence[str]) -> tuple[list[Job], list[str]]:
    """The jobs and measures in these files or importable modules, and the names that lead to no module."""
    jobs, missing = dict[object, Job](), []
    with _Importer() as importer:
        for name in names:
            try:
                module = importer.load(name)
                declared = [each for each in vars(module or object).values() if isinstance(each, Job | Measure)]
                jobs |= {each: _prepared(each, importer) for each in declared}
            except Exception as error:
                file = str(importer.files.get(name))
                raise UsageError(f"the module {name} cannot be used: {raised_in(file, error)}") from error
            if module and not declared:
                log.warning("the module %s has no function with @finlake.measure or @finlake.job", name)
            missing += [] if module else [name]
    return list(jobs.values()), missing


class _Importer:
    def __init__(self) -> None:
        self.files: dict[str, Path] = {}
        self._packages: set[str] = set()
        self._folders: list[str] = []

    def __enter__(self) -> Self:
        self._earlier, self._wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
        sys.dont_write_bytecode = True  # Python would miss a second edit in the same second that keeps the file's size
        importlib.invalidate_caches()
        return self

    def __exit__(self, *error: object) -> None:
        for name in [name for name in list(sys.modules) if self.is_users(name)]:
            if name in self._earlier:  # the program has imported it itself
                cloudpickle.register_pickle_by_value(sys.modules[name])
            else:
                del sys.modules[name]
        for folder in self._folders:
            sys.path.remove(folder)
        sys.dont_write_bytecode = self._wrote_bytecode

    def load(self, name: str) -> ModuleType | None:
        if not name.endswith(".py"):
            return self._import(name)
        if not (file := Path(name)).is_file():
            return None
        self.files[name] = file
        for loaded in sys.modules.keys() - self._earlier:  # another of the modules has imported it
            if _file_of(loaded) == file:
                return sys.modules[loaded]
        self._folders.append(str(file.parent))
        sys.path.append(str(file.parent))  # for the helpers that lie beside it
        module = ModuleType(f"_{file.stem}_{len(self.files)}" if file.stem in sys.modules else file.stem)
        module.__file__, sys.modules[module.__name__] = str(file), module
        self._packages.add(module.__name__)
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
        return module

    def is_users(self, module: str) -> bool:
        """Whether it is in a named package, or lies beside a named file. All others count as installed libraries."""
        package = module.partition(".")[0]
        if package in self._packages or package in ("finlake", "__main__") or not (file := _file_of(module)):
            return package in self._packages
        return any(
            file.is_relative_to(Path(each, package)) or file == Path(each, f"{package}.py") for each in self._folders
        )

    def _import(self, name: str) -> ModuleType | None:
        self._packages.add(name.partition(".")[0])
        try:
            spec = importlib.util.find_spec(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):  # the package is there, but lacks one of its libraries
                raise
            return None
        self.files[name] = Path((spec and spec.origin) or "")
        return importlib.import_module(name) if spec else None


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")  # a lazy module would load on `getattr`
    return Path(file) if isinstance(file, str) else None


def _prepared(declared: Job | Measure, importer: _Importer) -> Job:
    """With a version that changes whenever the function is edited, and with the function's name for errors."""
    if isinstance(declared, Measure):
        job, function, code = declared.as_job(), declared.function, (declared.function, declared.sections)
        arguments, named = ["text"], []
    else:
        job, function, code = declared, declared.build, (declared.build, ())
        arguments, named = [], [*(each.name for each in declared.inputs), "context"]
    try:
        inspect.signature(function).bind(*arguments, **dict.fromkeys(named))
    except TypeError:
        raise UsageError(f"{function.__name__} must take the arguments ({', '.join(arguments + named)})") from None
    origin = f"{function.__name__} in {inspect.getfile(inspect.unwrap(function))}"
    return replace(job, version=f"{job.version}-{code_hash(code, importer.is_users)}", origin=origin)


def _cached_function(function: Any) -> str | tuple[Any, ...]:
    """Python pickles a function with `lru_cache` by its name, even if the executors cannot import it."""
    module = sys.modules.get(function.__module__)
    if module and function.__module__ not in cloudpickle.list_registry_pickle_by_value():
        return str(function.__qualname__)
    return _with_cache, (function.__wrapped__, function.cache_parameters())


def _with_cache(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


copyreg.pickle(type(functools.cache(len)), _cached_function)
