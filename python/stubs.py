"""Rewrites the end of ndops/_core.pyi from the catalogue: `stubs.py PATH`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from ndops import _core
from ndops._catalogue import CATALOGUE, Operator, Param

MARK = "# The rest is written by `make generated`, from the catalogue.\n"
TYPES = {"flag": "bool", "integer": "SupportsIndex", "real": "float", "dtype": "object"}


def declaration(name: str, param: Param, array_type: str = "object") -> str:
    other_types = TYPES.get(param.kind, "_Ints" if param.required else "_Ints | None")
    annotation = array_type if param.kind == "tensor" else other_types
    return f"{name}: {annotation}" + ("" if param.required else f" = {param.default!r}")


def overloads(name: str, operator: Operator) -> Iterator[str]:
    """One for each input that can be the first array, whose type the result then has."""
    params, count = operator.params, len(operator.outputs)
    # An array's type may include its dtype, and the caller's library may lack the result's.
    array = "_Array" if operator.keeps_dtype else "Any"
    result = array if count == 1 else f"tuple[{', '.join([array] * count)}]"
    inputs = sum(p.kind == "tensor" and p.required for p in params) if operator.keeps_dtype else 1
    by_manifest_name = [declaration(p.name, p) for p in params if p.alias and not p.required]
    for first in reversed(range(inputs)):
        types = ["float"] * first + [array] + ["object"] * len(params)
        words = [declaration(p.alias or p.name, p, t) for p, t in zip(params, types, strict=False)]
        words += ["out: Any = None", *["*"] * bool(by_manifest_name), *by_manifest_name]
        yield "@overload\n" * (inputs > 1) + f"def {name}({', '.join(words)}) -> {result}: ..."


def generated() -> str:
    functions = [line for name, op in CATALOGUE.items() for line in overloads(name, op)]
    return "\n".join([MARK, f"__all__ = {sorted(_core.__all__)}\n", *functions, ""])


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(path.read_text().partition(MARK)[0] + generated())
