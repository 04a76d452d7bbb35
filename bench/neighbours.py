"""The cases for the operators beyond the first five: order, comparison, arithmetic and movement."""

from collections.abc import Iterator
from itertools import islice
from random import Random

import cases
from cases import FLOATS, NEG, ORDERED, SIZES, Call, Case, Input, Layout, deal, split

COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
CLASSIFIERS = ("isnan", "isinf", "isfinite")


def _with_numbers(*numbers: int) -> Layout:
    return lambda rng, count: ((Input(split(rng, count, 2)),), {"numbers": numbers})


def _with_last_repeated(layout: Layout) -> Layout:
    def repeated(rng: Random, count: int) -> Call:
        inputs, options = layout(rng, count)
        return (*inputs, inputs[-1]), options

    return repeated


def _with_condition(layout: Layout) -> Layout:
    def conditional(rng: Random, count: int) -> Call:
        inputs, options = layout(rng, count)
        return (Input(inputs[0].shape, dtype="bool"), *inputs), options

    return conditional


def _strided(*choices: tuple[int, int]) -> Layout:
    """A window that leaves out a margin, walked with one of these pairs of steps."""

    def layout(rng: Random, count: int) -> Call:
        size, strides = split(rng, count, 2), rng.choice(choices)
        axes = []
        for extent, step in zip(size, strides, strict=True):
            low = rng.randint(1, 4)
            high = low + extent * abs(step)
            axes.append((high + rng.randint(1, 4), *((low, high) if step > 0 else (high, low))))
        shape, begin, end = zip(*axes, strict=True)
        return (Input(shape),), {"begin": begin, "end": end, "strides": strides}

    return layout


def _permuted(*orders: tuple[int, ...]) -> Layout:
    def layout(rng: Random, count: int) -> Call:
        order = rng.choice(orders)
        return (Input(split(rng, count, len(order))),), {"order": order}

    return layout


def _short_rows_transposed(rng: Random, count: int) -> Call:
    return (Input(cases.short_rows(rng, count, 3, 12)),), {"order": (1, 0)}


UNARY = {"dense": cases.dense(1), "transposed": cases.viewed(cases.transposed, "neg")}
TWO_TENSORS = {
    "dense": cases.dense(2),
    "row": cases.with_row,
    "column": cases.with_column,
    "transposed": cases.viewed(cases.transposed, "maximum"),
}
BINARY = TWO_TENSORS | {"scalar": _with_numbers(3)}
CLIP = {
    "scalar": _with_numbers(1, 3),
    "transposed": lambda rng, count: ((cases.transposed(rng, count),), {"numbers": (1, 3)}),
} | {name: _with_last_repeated(BINARY[name]) for name in ("dense", "row", "column")}
WHERE = {name: _with_condition(layout) for name, layout in BINARY.items()}
REDUCTION = {
    "all": cases.dense(1, axes=None),
    "rows": cases.dense(1, axes=(1,)),
    "short-rows": cases.short(24, 1),
    "columns": cases.dense(1, axes=(0,)),
    "middle": cases.dense(1, 3, axes=(1,)),
}
STRIDED_SLICE = {
    "stepped-rows": _strided((2, 1), (3, 1)),
    "stepped-columns": _strided((1, 2), (1, 3), (2, 2)),
    "reversed": _strided((1, -1), (-1, 1), (-1, -1)),
}
TRANSPOSE = {
    "matrix": _permuted((1, 0)),
    "short-rows": _short_rows_transposed,
    "rank-3": _permuted((0, 2, 1), (1, 0, 2), (2, 0, 1), (2, 1, 0)),
}

# Operators, their forms, and their dtypes.
FAMILIES: list[tuple[tuple[str, ...], dict[str, Layout], tuple[str, ...]]] = [
    (("minimum", *COMPARISONS, "add", "subtract", "multiply"), BINARY, ORDERED),
    (("divide",), BINARY, FLOATS),
    (("logical_and", "logical_or"), TWO_TENSORS, ("bool",)),
    (("logical_not",), UNARY, ("bool",)),
    ((*CLASSIFIERS, "sqrt", "round", "floor", "ceil", "trunc"), UNARY, FLOATS),
    (("sign",), UNARY, NEG),
    (("clip",), CLIP, ORDERED),
    (("where",), WHERE, ORDERED),
    (("reduce_min", "minmax", "argmax", "argmin"), REDUCTION, ORDERED),
    (("strided_slice",), STRIDED_SLICE, cases.DTYPES["slice"]),
    (("transpose",), TRANSPOSE, cases.DTYPES["slice"]),
]


def _of_operator(
    seed: int, op: str, forms: dict[str, Layout], dtypes: tuple[str, ...]
) -> Iterator[Case]:
    rng = Random(f"{seed} neighbours {op}")
    decks = [deal(rng, list(deck)) for deck in (forms, SIZES, dtypes)]
    for form, size, dtype in zip(*decks, strict=True):
        inputs, options = forms[form](rng, cases.elements(rng, SIZES[size], dtype))
        yield Case("neighbours", form, size, op, dtype, inputs, options)


def draw(seed: int, count: int) -> Iterator[Case]:
    """The operators take turns, each with the next of its forms, sizes and dtypes."""
    streams = [
        _of_operator(seed, op, forms, dtypes) for ops, forms, dtypes in FAMILIES for op in ops
    ]
    return islice((case for turn in zip(*streams, strict=True) for case in turn), count)
