"""Tracing a Python function of the operators, so that it runs in one pass."""

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias, TypeGuard

import numpy as np

from . import _core
from ._adapters import Adapter

Function: TypeAlias = Callable[..., Any]
# A number, or an operator with its arrays and its other arguments. An array is an index into the
# values, which are the inputs followed by the result of each step.
Step: TypeAlias = float | tuple[Function, dict[str, int], dict[str, Any]]


def fuse(function: Function) -> Function:
    """Turns a function of ndops' operators into one that passes over memory once.

    The result takes arrays of any shape and dtype, and `out` by name. It gives the same bits as
    `function`, which is traced once and so cannot look at values, shapes or dtypes. Parameters that
    have a default keep it.

    >>> peak = ndops.fuse(lambda a, b: ndops.reduce_max(ndops.maximum(-a, abs(b)), 1))
    >>> peak(numpy.array([[1, -7], [2, 3]]), numpy.array([-4, 5]))
    array([7, 5])
    """
    if isinstance(function, Fused):
        return function
    parameters = inspect.signature(function).parameters.values()
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return Variadic(function)
    inputs = [p for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    keywords = [p.name for p in inputs if p.kind is p.KEYWORD_ONLY]
    return _trace(function, [p.name for p in inputs if p.name not in keywords], keywords)


def is_number(value: object) -> TypeGuard[float]:
    """Whether it has no dtype. NumPy's float64 has one, though it is a float."""
    return isinstance(value, int | float) and not isinstance(value, np.generic)


class Fused(_core.Program):
    """A traced function. It is pickled as its steps, so it may come from a lambda."""

    def __init__(self, name: str, inputs: list[str], steps: list[Step], result: int) -> None:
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
            if isinstance(step, tuple):
                function, operands, options = step
                values.append(function(**{k: values[i] for k, i in operands.items()}, **options))
            else:
                values.append(step)
        return values[self._result]


class Variadic:
    """A function of `*args`, which is traced once for each number of them."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._traced: dict[int, Function] = {}

    def __call__(self, *arrays: Any, out: Any = None) -> Any:
        count = len(arrays)
        if count not in self._traced:
            self._traced[count] = _trace(self._function, [f"x{i + 1}" for i in range(count)], [])
        return self._traced[count](*arrays, out=out)


class Trace:
    """What a function has done so far. Its values count from 0, and its inputs down from -1."""

    _clock = itertools.count()

    def __init__(self) -> None:
        self.started: int | None = next(self._clock)
        self.inputs: list[str] = []
        self.steps: list[Step] = []
        self.captured: dict[str, Any] = {}

    def add_input(self, name: str) -> "Traced":
        self.inputs.append(name)
        return Traced(self, -len(self.inputs))

    def add_step(self, step: Step) -> "Traced":
        self.steps.append(step)
        return Traced(self, len(self.steps) - 1)

    def index_of(self, value: Any) -> int:
        """An array from outside the function becomes a hidden input."""
        if isinstance(value, Traced) and value._trace is self:
            return value._index
        if is_number(value):
            return self.add_step(value)._index
        name = f"<captured at {id(value):#x}>"
        if name not in self.captured:
            self.captured[name] = value
            self.add_input(name)
        return -1 - self.inputs.index(name)

    def finish(self, name: str, result: "Traced") -> Fused:
        def place(index: int) -> int:
            return -1 - index if index < 0 else len(self.inputs) + index

        steps = [
            (step[0], {k: place(i) for k, i in step[1].items()}, step[2])
            if isinstance(step, tuple)
            else step
            for step in self.steps
        ]
        return Fused(name, self.inputs, steps, place(result._index))


def _trace(function: Function, positional: list[str], keywords: list[str]) -> Function:
    name = getattr(function, "__name__", "<lambda>").replace("<lambda>", "fused")
    if not positional and not keywords:
        raise TypeError(f"fuse: {name} must take at least one array")
    trace = Trace()
    try:
        result = function(
            *map(trace.add_input, positional), **{k: trace.add_input(k) for k in keywords}
        )
    finally:
        trace.started = None
    if not isinstance(result, Traced) or result._trace is not trace:
        raise TypeError(
            f"fuse: {name} must return one array made from its arguments by ndops' operators, "
            f"not {type(result).__name__}"
        )
    fused = trace.finish(name, result)
    fused.__doc__ = function.__doc__
    return functools.partial(fused, **trace.captured) if trace.captured else fused


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"fuse: {message}")

    return refuse


class Traced:
    """What a function gets in place of an array while `fuse` traces it."""

    __slots__ = ("_index", "_trace")

    def __init__(self, trace: Trace, index: int) -> None:
        self._trace, self._index = trace, index

    def __neg__(self) -> "Traced":
        return _core.neg(self)

    def __abs__(self) -> "Traced":
        return _core.abs(self)

    def __repr__(self) -> str:
        return "<traced tensor>"

    __bool__ = __float__ = __index__ = __lt__ = __le__ = __gt__ = __ge__ = _refusal(
        "a traced tensor has no values, so Python control flow cannot depend on it; "
        "decide outside the fused function"
    )
    __eq__ = __ne__ = __bool__
    __len__ = __iter__ = _refusal(
        "a traced tensor has no shape or dtype, as one fused function serves them all; "
        "use negative axes and a size of -1"
    )
    shape = ndim = size = dtype = property(__len__)
    __getitem__ = _refusal("a traced tensor cannot be indexed; use ndops.slice")
    __array__ = __array_ufunc__ = __dlpack__ = _refusal(
        "only ndops' operators can take a traced tensor"
    )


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
    def apply(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Traced:
        traces = [x._trace for x in arrays.values() if isinstance(x, Traced)]
        if any(trace.started is None for trace in traces):
            raise TypeError("fuse: a traced tensor was kept after its function had returned")
        innermost = max(traces, key=lambda trace: trace.started or 0)
        operands = {name: innermost.index_of(x) for name, x in arrays.items()}
        return innermost.add_step((function, operands, options))


ADAPTER = Tracer()
