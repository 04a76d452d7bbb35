"""The operators as data."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from . import _core

Function: TypeAlias = Callable[..., Any]


class Param(NamedTuple):
    name: str  # As in manifests.
    alias: str  # NumPy's name, where that differs.
    kind: str
    required: bool
    default: Any


class Output(NamedTuple):
    joiner: str  # The function that joins the results of a reduction's parts.
    is_index: bool  # Then the joiner chooses among the elements that the parts point to.


class Operator(NamedTuple):
    function: Function
    family: str  # "elementwise", "selection" or "reduction".
    params: list[Param]
    outputs: list[Output]
    special_method: str  # "add" for the operator that `__add__` means.
    keeps_dtype: bool  # Whether the result has the first input's dtype, as a rule.


CATALOGUE = {
    name: Operator(
        getattr(_core, name),
        family,
        [Param(*p) for p in params],
        [Output(*o) for o in outputs],
        *rest,
    )
    for name, (family, params, outputs, *rest) in _core.catalogue.items()
}
