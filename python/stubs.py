"""Rewrites the end of ndops/_core.pyi from the catalogue: `stubs.py PATH`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from ndops import _core
from ndops._catalogue import CATALOGUE, Operator

MARK = "# The rest is written by `make generated`, from the catalogue.\n"
TYPES = {"flag": "bool", "integer": "SupportsIndex", "real": "float", "dtype": "object"}


def overloads(name: str, operator: Operator) -> Iterator[str]:
    """One for each input that can be the first array, whose type the result then has."""
    inputs = [param for param, kind, _, _ in operator.params if kind == "tensor"]
    options = [
        f"{param}: {TYPES.get(kind, '_Ints' if required else '_Ints | None')}"
        + ("" if required else f" = {default!r}")
        for param, kind, required, default in operator.params[len(inputs) :]
    ]
    # The caller's library may lack a dtype that is asked for.
    array = "Any" if any(kind == "dtype" for _, kind, _, _ in operator.params) else "_Array"
    count = len(operator.joiners)
    result = array if count == 1 else f"tuple[{', '.join([array] * count)}]"
    for first in reversed(range(len(inputs))):
        types = ["float"] * first + [array] + ["object"] * (len(inputs) - first - 1)
        params = [*map("{}: {}".format, inputs, types), *options, "out: Any = None"]
        yield (
            "@overload\n" * (len(inputs) > 1) + f"def {name}({', '.join(params)}) -> {result}: ..."
        )


def generated() -> str:
    functions = [line for name, op in CATALOGUE.items() for line in overloads(name, op)]
    return "\n".join([MARK, f"__all__ = {sorted(_core.__all__)}\n", *functions, ""])


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(path.read_text().partition(MARK)[0] + generated())
