"""Turning a Python function of the operators into one that passes over memory once."""

import functools
import inspect
from typing import Any, NoReturn

import numpy as np

from . import _core
from ._adapters import Adapter
from ._catalogue import Function
from ._guards import find_guards
from ._trace import Step, Trace, Traced, is_number, record


def fuse(function: Function) -> Function:
    """Turns a function of ndops' operators into one with a single pass for each result.

    The result takes arrays of any shape and dtype, and `out` by name. It gives the same bits as
    `function`, which returns an array or a tuple of them. That is traced, and so cannot look at
    values, shapes or dtypes. Parameters that have a default keep it.

    It is traced again when something that it reads from outside has changed; and on every call if
    that includes an array or an object's attributes, so pass those as arguments for speed.

    Python's operators and slices work in it: `-a`, `a / b`, `~(a < b)`, `a[1:, ::2]`, `a.T`.

    >>> peak = ndops.fuse(lambda a, b: ndops.reduce_max(ndops.maximum(-a, abs(b)), 1))
    >>> peak(numpy.array([[1, -7], [2, 3]]), numpy.array([-4, 5]))
    array([7, 5])
    """
    if isinstance(function, FusedFunction | Fused):
        return function
    parameters = inspect.signature(function).parameters.values()
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return Variadic(function)
    inputs = [p for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    keywords = [p.name for p in inputs if p.kind is p.KEYWORD_ONLY]
    return FusedFunction(function, [p.name for p in inputs if p.name not in keywords], keywords)


class Fused(_core.Program):
    """The steps of one trace. Pickles hold this class's name and arguments."""

    def __init__(
        self, name: str, inputs: list[str], steps: list[Step], result: int | tuple[int, ...]
    ) -> None:
        super().__init__(name, inputs, steps, result)
        self.__name__ = name
        self._inputs, self._steps, self._result = inputs, steps, result

    def __reduce__(self) -> tuple[Any, ...]:
        return Fused, (self.__name__, self._inputs, self._steps, self._result)

    def __repr__(self) -> str:
        return f"<fused function {self.__name__}({', '.join(self._inputs)})>"

    def replay(self, arrays: dict[str, Any]) -> Any:
        """Runs the steps one by one, for arrays that have no values yet."""
        values = [arrays[name] for name in self._inputs]
        for step in self._steps:
            if not isinstance(step, tuple):
                values.append(step)
                continue
            function, indices, options, *result = step
            operands = {name: values[index] for name, index in indices.items()}
            if all(map(is_number, operands.values())):
                value = _core.apply_to_numbers(function.__name__, operands | options, sum(result))
            else:
                value = function(**operands, **options)
            values.append(value[result[0]] if isinstance(value, tuple) else value)
        if isinstance(self._result, tuple):
            return tuple(values[index] for index in self._result)
        return values[self._result]


class FusedFunction(_core.Guarded):
    """Calls its latest trace while the guards hold. It is pickled as a trace, not as code."""

    def __init__(self, function: Function, positional: list[str], keywords: list[str]) -> None:
        super().__init__()
        self.__name__ = getattr(function, "__name__", "<lambda>").replace("<lambda>", "fused")
        self.__doc__ = function.__doc__
        if not positional and not keywords:
            raise TypeError(f"fuse: {self.__name__} must take at least one array")
        self._function, self._positional, self._keywords = function, positional, keywords
        self._built: tuple[str, Fused] | None = None
        # The guards and the trace that they are for; or neither, if every call must trace.
        self._latest: tuple[tuple[Any, ...] | None, Function | None] = ((), None)
        self._trace_again()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (self._trace_again(),)

    def __repr__(self) -> str:
        return f"<fused function {self.__name__}({', '.join(self._positional + self._keywords)})>"

    def _trace_again(self) -> Function:
        trace = Trace()
        try:
            returned = self._function(
                *map(trace.add_input, self._positional),
                **{name: trace.add_input(name) for name in self._keywords},
            )
        finally:
            trace.started = None
        fused = self._build(trace, returned)
        program = functools.partial(fused, **trace.captured) if trace.captured else fused
        if self._latest[0] is not None:
            only_scalars = all(isinstance(x, np.generic) for x in trace.captured.values())
            guards = find_guards(self._function, _parts_of) if only_scalars else None
            self._latest = (None, None) if guards is None else (guards, program)
        return program

    def _build(self, trace: Trace, returned: Any) -> Fused:
        """The same steps give the same program, which keeps its schedules."""
        results = returned if isinstance(returned, tuple) and returned else (returned,)
        for result in results:
            if not isinstance(result, Traced) or result._trace is not trace:
                raise TypeError(
                    f"fuse: {self.__name__} must return an array made from its arguments by ndops' "
                    f"operators, or a tuple of them, not {type(result).__name__}"
                )
        indices = tuple(trace.place(result._index) for result in results)
        recipe = (
            trace.inputs,
            trace.finished_steps(),
            indices if results is returned else indices[0],
        )
        built, key = self._built, repr(recipe)  # Unlike ==, that tells 0 from 0.0 and -0.0.
        if built is None or built[0] != key:
            built = self._built = key, Fused(self.__name__, *recipe)
        return built[1]


class Variadic:
    """A function of `*args`, which is traced for each number of them."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._traced: dict[int, Function] = {}

    def __call__(self, *arrays: Any, out: Any = None) -> Any:
        count = len(arrays)
        if count not in self._traced:
            names = [f"x{i + 1}" for i in range(count)]
            self._traced[count] = FusedFunction(self._function, names, [])
        return self._traced[count](*arrays, out=out)


def _parts_of(value: object) -> list[Any] | None:
    if isinstance(value, FusedFunction | Variadic):
        return [value._function]
    return [] if isinstance(value, Fused | Traced) else None


class Deferred(Adapter):
    """An adapter for arrays that have no values yet: the extension hands their calls over."""

    path = "deferred"

    def defer(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
        if isinstance(function, Fused):
            return function.replay(arrays)
        return self.apply(function, arrays, options)

    def apply(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
        raise NotImplementedError

    def export(self, x: object) -> NoReturn:
        raise TypeError(
            "a Dask array or traced tensor has no values yet, so it can only be an input"
        )


class Tracer(Deferred):
    def apply(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
        return record(function, arrays, options)


ADAPTER = Tracer()
