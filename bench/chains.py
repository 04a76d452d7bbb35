"""Random chains of arithmetic, for the libraries that fuse them.

A chain keeps bounds on its values, and takes only steps that leave them of one sign and well inside
float16's normal range. So no library meets a zero, a subnormal, an infinity or a NaN.
"""

import math
import operator
from collections.abc import Callable, Iterator
from itertools import product
from random import Random

import cases
from cases import FLOATS, INPUT_NAMES, SIZES, Case, Input

Bounds = tuple[float, float]

INPUT_BOUNDS = (1.0, 8.0)
SMALLEST, LARGEST = 2.0**-6, 2.0**12
NUMBERS = (0.375, 0.75, 1.5, 2.5, 3.0, 12.0)  # Exact in every dtype.

# Each is monotonic in each operand, as long as no operand changes sign.
UNARY: dict[str, Callable[..., float]] = {
    "neg": operator.neg,
    "abs": abs,
    "sqrt": lambda x: math.sqrt(max(x, 0)),
    "round": round,
    "floor": math.floor,
}
ARITHMETIC: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}
EXTREMES: dict[str, Callable[..., float]] = {"maximum": max, "minimum": min}  # Of two tensors.
STEPS = UNARY | ARITHMETIC | EXTREMES
DECK = [*STEPS, *ARITHMETIC, *ARITHMETIC]  # About two steps in three are arithmetic.


def _is_usable(low: float, high: float) -> bool:
    """A narrow range is refused too, since the steps after it would compute a near constant."""
    least, most = (low, high) if low > 0 else (-high, -low)
    return least >= SMALLEST and 1.5 * least <= most <= LARGEST


def _bounds_of(op: str, *operands: Bounds) -> Bounds:
    corners = [STEPS[op](*corner) for corner in product(*operands)]
    return min(corners), max(corners)


def _step(rng: Random, bounds: Bounds, tensor: str | None) -> tuple[str, Bounds]:
    """A call with `{}` for the value so far, and its bounds. It reads `tensor` if one is given."""
    while True:
        op, number = rng.choice(DECK), rng.choice(NUMBERS)
        if op in (UNARY if tensor else EXTREMES):
            continue
        operands = {"{}": bounds}
        if op not in UNARY:
            operands[tensor or str(number)] = INPUT_BOUNDS if tensor else (number, number)
        after = _bounds_of(op, *operands.values())
        if op in EXTREMES and after == INPUT_BOUNDS != bounds:
            continue  # It might always choose `tensor`, and hide the steps before it.
        # Rounding may have moved the values a little outside their bounds.
        operands["{}"] = bounds[0] - abs(bounds[0]) / 32, bounds[1] + abs(bounds[1]) / 32
        is_safe = _is_usable(*after) and _is_usable(*_bounds_of(op, *operands.values()))
        if is_safe and (tensor or after != bounds):
            return f"{op}({', '.join(operands)})", after


def _chain(rng: Random, size: str, dtype: str, reduces: bool) -> Case:
    """3 to 8 steps, of which one is a cast and one to three read another input."""
    rows, columns = shape = cases.split(rng, cases.elements(rng, SIZES[size], dtype), 2)
    places = list(range(rng.randint(3, 8) - reduces))
    cast_at, *reads_at = rng.sample(places, rng.randint(2, min(len(places), len(INPUT_NAMES))))
    broadcasts = [(columns,), (rows, 1)]
    shapes = [rng.choice(broadcasts), *(rng.choice([shape, *broadcasts]) for _ in reads_at[1:])]
    rng.shuffle(shapes)

    formula, bounds, inputs, cast_to = "x", INPUT_BOUNDS, [Input(shape)], ""
    for place in places:
        if place == cast_at:
            cast_to = rng.choice([other for other in FLOATS if other != dtype])
            call = f"cast({{}}, {cast_to})"
        elif place in reads_at:
            call, bounds = _step(rng, bounds, INPUT_NAMES[len(inputs)])
            inputs.append(Input(shapes.pop(), dtype=cast_to))
        else:
            call, bounds = _step(rng, bounds, None)
        formula = call.format(formula)
    if not reduces:
        return Case("chains", "elementwise", size, "chain", dtype, tuple(inputs), {}, formula)
    formula = f"{rng.choice(['reduce_max', 'reduce_min'])}({formula})"
    options = {"axes": rng.choice([None, (0,), (1,)])}
    return Case("chains", "reduced", size, "chain", dtype, tuple(inputs), options, formula)


def draw(seed: int, count: int) -> Iterator[Case]:
    """Every second chain ends in a reduction, and 24 meet each size and dtype both ways."""
    rng = Random(f"{seed} chains")
    decks = [cases.deal(rng, list(product(SIZES, FLOATS))) for _ in range(2)]
    for number in range(count):
        size, dtype = next(decks[number % 2])
        yield _chain(rng, size, dtype, reduces=number % 2 == 1)
