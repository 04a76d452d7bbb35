"""Recording what a function does with the operators."""

import itertools
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias, TypeGuard

import numpy as np

from ._catalogue import CATALOGUE, Function

# A number; or an operator with its arrays, its other arguments and, if it has several results,
# which one this is. An array is an index into the values: the inputs, then each step's result.
Step: TypeAlias = float | tuple[Any, ...]


def is_number(value: object) -> TypeGuard[float]:
    """Whether it has no dtype. NumPy's float64 has one, though it is a float."""
    return isinstance(value, int | float) and not isinstance(value, np.generic)


class Trace:
    """What a function has done so far. Its values count from 0, and its inputs down from -1."""

    _clock = itertools.count()

    def __init__(self) -> None:
        self.started: int | None = next(self._clock)
        self.inputs: list[str] = []
        self.steps: list[Step] = []
        self.captured: dict[str, Any] = {}
        self._captured_at: dict[int, int] = {}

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
        if id(value) not in self._captured_at:
            name = f"<captured array {len(self.captured) + 1}>"
            self.captured[name] = value
            self._captured_at[id(value)] = self.add_input(name)._index
        return self._captured_at[id(value)]

    def place(self, index: int) -> int:
        """The index as a `Step` has it, once all the inputs are known."""
        return -1 - index if index < 0 else len(self.inputs) + index

    def finished_steps(self) -> list[Step]:
        return [
            (step[0], {name: self.place(i) for name, i in step[1].items()}, *step[2:])
            if isinstance(step, tuple)
            else step
            for step in self.steps
        ]


def record(function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
    """Adds a call of an operator to the innermost trace that its arrays belong to."""
    traces = [x._trace for x in arrays.values() if isinstance(x, Traced)]
    if any(trace.started is None for trace in traces):
        raise TypeError("fuse: a traced tensor was kept after its function had returned")
    innermost = max(traces, key=lambda trace: trace.started or 0)
    step = function, {name: innermost.index_of(x) for name, x in arrays.items()}, options
    count = len(CATALOGUE[function.__name__].joiners)
    if count == 1:
        return innermost.add_step(step)
    return tuple(innermost.add_step((*step, result)) for result in range(count))


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"fuse: {message}")

    return refuse


class Traced:
    """What a function gets in place of an array while `fuse` traces it."""

    __slots__ = ("_index", "_trace")

    def __init__(self, trace: Trace, index: int) -> None:
        self._trace, self._index = trace, index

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


def _add_special_methods(method: str, function: Function) -> None:
    setattr(Traced, f"__{method}__", lambda *operands: function(*operands))
    setattr(Traced, f"__r{method}__", lambda second, first: function(first, second))


for _operator in CATALOGUE.values():
    if _operator.special_method:
        _add_special_methods(_operator.special_method, _operator.function)
