"""Finding out whether a function would trace differently now, without running it.

A trace keeps what the function read from outside itself: globals, closures, defaults, and the same
of the functions that it calls. It stays right while each of those is the very object that it was.
That cannot be known of an array or of an arbitrary object, whose contents may change in place.
"""

import dis
from collections.abc import Callable, Iterator
from functools import partial
from types import BuiltinFunctionType, CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

_MOST_OBJECTS = 200  # Past this, tracing again is about as quick as checking.
_HEAP_TYPE = 1 << 9  # A flag of the classes that are made at run time, and so can change.
_IMMUTABLE = (
    *(NoneType, EllipsisType, int, float, complex, str, bytes, range),
    *(np.number, np.bool_, np.dtype, np.ufunc),
)


def find_guards(
    function: Any, parts_of: Callable[[Any], list[Any] | None]
) -> tuple[Any, ...] | None:
    """Getters, each followed by what it must return; or None if the function must be traced again.

    `parts_of` gives what one of ndops' own objects depends on, and None for any other object.
    """
    guards: list[Any] = []
    seen: dict[tuple[int, frozenset[str]], Any] = {}
    # With each object go the attribute names that the code which can reach it uses.
    pending: list[tuple[Any, frozenset[str]]] = [(function, frozenset())]
    while pending:
        value, names = pending.pop()
        if isinstance(value, FunctionType):
            names = frozenset(name for code in _codes(value.__code__) for name in code.co_names)
        if _is_constant(value) or (id(value), names) in seen:
            continue
        seen[id(value), names] = value
        parts, getters = parts_of(value), None
        if parts is None:
            parts, getters = _contents(value, names)
        if parts is None or len(seen) + len(guards) // 2 + len(parts) > _MOST_OBJECTS:
            return None
        for getter in getters or ():
            guards += [getter, getter()]
            parts.append(guards[-1])
        pending += [(part, names) for part in parts]
    return tuple(guards)


def _is_constant(value: Any) -> bool:
    if isinstance(value, type):  # One that is built in, or stands for a dtype.
        is_dtype = issubclass(value, np.generic) or isinstance(vars(value).get("dtype"), np.dtype)
        return is_dtype or not value.__flags__ & _HEAP_TYPE
    if isinstance(value, ModuleType | FunctionType):
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        return str(module).partition(".")[0] == __package__
    kind = type(value)
    return isinstance(value, _IMMUTABLE) or (kind.__module__, kind.__name__) == ("torch", "dtype")


def _contents(
    value: Any, names: frozenset[str]
) -> tuple[list[Any] | None, list[Callable[[], Any]]]:
    """What `value` holds for good, or None if unknown; and getters for what it holds for now."""
    kind = type(value)
    if kind in (tuple, frozenset):
        return list(value), []
    if kind in (list, dict) and len(value) <= _MOST_OBJECTS:
        keys = value if kind is dict else range(len(value))
        return [], [value.__len__, *(partial(value.__getitem__, key) for key in keys)]
    if kind is partial:
        return [value.func, value.args, value.keywords], []
    if kind is BuiltinFunctionType:
        return [] if isinstance(value.__self__, ModuleType) else [value.__self__], []
    if kind is ModuleType:
        return [], [partial(vars(value).get, name) for name in names if name in vars(value)]
    if kind is not FunctionType:
        return None, []
    loaded = {
        instruction.argval
        for code in _codes(value.__code__)
        for instruction in dis.get_instructions(code)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    return [value.__defaults__, value.__kwdefaults__], [
        *(partial(value.__globals__.get, name) for name in loaded if name in value.__globals__),
        *(partial(getattr, cell, "cell_contents", None) for cell in value.__closure__ or ()),
    ]


def _codes(code: CodeType) -> Iterator[CodeType]:
    """It and the code of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
