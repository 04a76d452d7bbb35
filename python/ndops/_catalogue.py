"""The operators as data."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from . import _core

Function: TypeAlias = Callable[..., Any]


class Operator(NamedTuple):
    function: Function
    family: str  # "elementwise", "selection" or "reduction".
    params: list[tuple[str, str, bool, Any]]  # Name, kind, whether it is required, default.
    joiners: list[str]  # For each result: the function that joins those of a reduction's parts.
    special_method: str  # "add" for the operator that `__add__` means.


CATALOGUE = {
    name: Operator(getattr(_core, name), *facts) for name, facts in _core.catalogue.items()
}
