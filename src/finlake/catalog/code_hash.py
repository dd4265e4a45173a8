"""A hash of a user's function that changes when its results may, whether or not its author has raised the version.

It covers the function's code and all that the code refers to: the user's other functions and classes, and values such
as a word list that the module has read. Comments, docstrings, and the rest of the file do not count.
"""

import copyreg
import hashlib
import inspect
from collections.abc import Callable
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

_NOT_BEHAVIOUR = ("__doc__", "__module__", "__dict__", "__weakref__", "__firstlineno__", "__annotations__", "_abc_impl")


def code_hash(function: object, is_users: Callable[[str], bool]) -> str:
    """`is_users` tells the user's modules, by name, from libraries. Of a library's functions only the name counts."""
    under_way: list[int] = []

    def hashed(value: Any) -> str:
        if id(value) in under_way:  # as when a function calls itself
            return f"{under_way[::-1].index(id(value))} levels up"
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        under_way.append(id(value))
        parts = list(map(hashed, _parts(value, is_users)))
        under_way.pop()
        in_order = sorted(parts) if isinstance(value, set | frozenset) else parts  # a set's order varies between runs
        return hashlib.sha256(repr([type(value).__name__, *in_order]).encode()).hexdigest()

    return hashed(function)[:16]


def _parts(value: Any, is_users: Callable[[str], bool]) -> list[Any]:
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, CodeType):
        arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
        return [value.co_code, value.co_consts, value.co_names, arguments, value.co_exceptiontable]
    if isinstance(value, ModuleType):
        own = {name: each for name, each in vars(value).items() if not name.startswith("__")}
        return [own] if is_users(value.__name__) else [value.__name__]
    if isinstance(value, FunctionType) and is_users(value.__globals__.get("__name__", "")):
        code = value.__code__
        code = code.replace(co_consts=tuple(None if each is value.__doc__ else each for each in code.co_consts))
        used = {name: value.__globals__[name] for name in sorted(_names_in(code)) if name in value.__globals__}
        return [code, value.__defaults__, value.__kwdefaults__, _enclosed(value), used]
    if isinstance(value, type) and is_users(value.__module__):
        return [value.__bases__, {name: each for name, each in vars(value).items() if name not in _NOT_BEHAVIOUR}]
    if isinstance(value, FunctionType):  # a library's decorator may enclose a user's function
        return [value.__qualname__, getattr(value, "__wrapped__", None)]
    if isinstance(value, type) or (isinstance(value, BuiltinFunctionType) and inspect.ismodule(value.__self__)):
        return [value.__module__, value.__qualname__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, staticmethod | classmethod) or hasattr(value, "cache_info"):
        return [value.__wrapped__]
    return _pickled_parts(value)


def _pickled_parts(value: Any) -> list[Any]:
    """What pickle would make any other object from. Of one that it cannot send, only the type counts."""
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        parts = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError:
        return []
    return [parts] if isinstance(parts, str) else [*parts[:3], *(each and list(each) for each in parts[3:5])]


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(each) for each in code.co_consts if isinstance(each, CodeType)))


def _enclosed(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]
