"""Recording what a function does with the operators."""

import itertools
import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias, TypeGuard

import numpy as np

from . import _core
from ._catalogue import CATALOGUE, Function

# A number; or an operator with its arrays, its other arguments and, if it has several results,
# which one this is. An array is an index into the values: the inputs, then each step's result.
Step: TypeAlias = float | tuple[Any, ...]

_FARTHEST = 2**63 - 1  # A bound of a slice that lies past the end of any axis.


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
    count = len(CATALOGUE[function.__name__].outputs)
    if count == 1:
        return innermost.add_step(step)
    return tuple(innermost.add_step((*step, result)) for result in range(count))


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"fuse: {message}")

    return refuse


def _bounds(item: object) -> tuple[int, ...]:
    """The begin, end and stride that a slice means on an axis of any length."""
    if not isinstance(item, slice):
        raise TypeError(
            f"fuse: a traced tensor takes only slices and `...` as indices; {_remedy(item)}"
        )
    step = 1 if item.step is None else operator.index(item.step)
    begin, end = (_FARTHEST, -_FARTHEST) if step < 0 else (0, _FARTHEST)
    begin = begin if item.start is None else operator.index(item.start)
    end = end if item.stop is None else operator.index(item.stop)
    return tuple(max(-_FARTHEST, min(bound, _FARTHEST)) for bound in (begin, end, step))


def _remedy(item: object) -> str:
    if item is None:
        return "add the axis to the argument outside the function, or reduce with keepdims=True"
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return f"for {item} write {item}:{int(item) + 1 or ''}, which keeps the axis"
    return "use ndops.where for a mask, or index the argument outside the function"


class Traced:
    """What a function gets in place of an array while `fuse` traces it."""

    __slots__ = ("_index", "_trace")
    # In `array * traced` and `array < traced`, NumPy then leaves the operator to this class.
    __array_priority__ = 1000
    __hash__ = object.__hash__  # By identity, as `==` is elementwise.

    def __init__(self, trace: Trace, index: int) -> None:
        self._trace, self._index = trace, index

    def __repr__(self) -> str:
        return "<traced tensor>"

    def __getitem__(self, index: object) -> "Traced":
        items = list(index) if isinstance(index, tuple) else [index]
        gaps = [i for i, item in enumerate(items) if item is ...]
        if len(gaps) > 1:
            raise IndexError("fuse: an index can have only one `...`")
        bounds = [_bounds(item) for item in items if item is not ...]
        if not bounds:
            return self
        # The rank is unknown, so the axes after `...` count from the last.
        leading = gaps[0] if gaps else len(bounds)
        axes = [*range(leading), *range(leading - len(bounds), 0)]
        begin, end, strides = zip(*bounds, strict=True)
        return _core.strided_slice(self, begin, end, axes, strides)

    @property
    def T(self) -> "Traced":
        return _core.transpose(self)

    __bool__ = __float__ = __index__ = _refusal(
        "a traced tensor has no values, so Python control flow cannot depend on it; "
        "use ndops.where, `&`, `|` and `~`, or decide outside the fused function"
    )
    __len__ = __iter__ = _refusal(
        "a traced tensor has no shape or dtype, as one fused function serves them all; "
        "use negative axes and a size of -1"
    )
    shape = ndim = size = dtype = property(__len__)
    __setitem__ = _refusal("a traced tensor cannot be written to; use ndops.where")
    __array__ = __dlpack__ = _refusal("only ndops' operators can take a traced tensor")


def _add_special_methods(method: str, function: Function) -> None:
    setattr(Traced, f"__{method}__", lambda *operands: function(*operands))
    if hasattr(int, f"__r{method}__"):  # Python mirrors a comparison by itself.
        setattr(Traced, f"__r{method}__", lambda second, first: function(first, second))


for _operator in CATALOGUE.values():
    if _operator.special_method:
        _add_special_methods(_operator.special_method, _operator.function)
