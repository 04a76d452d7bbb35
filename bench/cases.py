"""The cases of the race, drawn from a seed. They are plain data, for any library and device."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

KIB, MIB = 1 << 10, 1 << 20
SIZES = {"512B": 512, "256KiB": 256 * KIB, "8MiB": 8 * MIB, "96MiB": 96 * MIB}

# The manifests' dtypes that some peer has, as NumPy and ml_dtypes spell them.
FLOATS = ("float32", "float16", "bfloat16")
FLOAT8 = ("float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu")
NEG = (*FLOATS, "int8", "int32", "int64")
ORDERED = (*NEG, "uint8")
DTYPES = {
    "neg": NEG,
    "abs": (*NEG, "int16", "complex32", "complex64"),
    "maximum": ORDERED,
    "reduce_max": ORDERED,
    "slice": (*ORDERED, *FLOAT8, "bool", "int16", "uint16", "uint32", "uint64", "float4_e2m1fn"),
    "absmax": (*FLOATS, "float8_e4m3fn"),
    "chain": (*FLOATS, "float8_e4m3fn"),
}

INPUT_NAMES = "xyzw"

Shape = tuple[int, ...]


def itemsize(dtype: str) -> int:
    """As NumPy stores it, which gives a float4 a whole byte."""
    widths = {"64": 8, "32": 4, "16": 2}
    return next((size for suffix, size in widths.items() if dtype.endswith(suffix)), 1)


@dataclass(frozen=True)
class Input:
    """`base[::steps[0], ::steps[1], ...].transpose(order)` of a row-major `base`."""

    base: Shape
    steps: Shape = ()
    order: Shape = ()
    dtype: str = ""  # Where it is not that of the case.

    @property
    def shape(self) -> Shape:
        steps = self.steps or (1,) * len(self.base)
        stepped = [-(-extent // abs(step)) for extent, step in zip(self.base, steps, strict=True)]
        return tuple(stepped[axis] for axis in self.order or range(len(stepped)))

    @property
    def index(self) -> tuple[slice, ...]:
        return tuple(slice(None, None, step) for step in self.steps)

    def __str__(self) -> str:
        text = "x".join(map(str, self.base))
        if self.steps:
            text += "[" + ",".join(":" if step == 1 else f"::{step}" for step in self.steps) + "]"
        if self.order:
            text += ".T" + "".join(map(str, self.order))
        return f"{text}:{self.dtype}" if self.dtype else text


@dataclass(frozen=True)
class Case:
    """One call. `op` is a function of ndops, or "chain" for a fused function."""

    group: str
    form: str
    size: str
    op: str
    dtype: str
    inputs: tuple[Input, ...]
    options: dict[str, Any] = field(default_factory=dict)
    drawn_formula: str = ""  # Of a random chain.

    @property
    def formula(self) -> str:
        """The call, in ndops' names for functions. It leaves out options such as `axes`."""
        if self.op == "chain":
            return self.drawn_formula or "reduce_max(maximum(neg(x), abs(y)))"
        if self.op == "cast":
            return f"cast(x, {self.options['dtype']})"
        operands = [*INPUT_NAMES[: len(self.inputs)], *map(str, self.options.get("numbers", ()))]
        return f"{self.op}({', '.join(operands)})"

    @property
    def window(self) -> tuple[slice, ...]:
        """The part of the input that a slice takes."""
        if self.op == "strided_slice":
            return tuple(map(slice, *(self.options[key] for key in ("begin", "end", "strides"))))
        pairs = zip(self.options.get("offsets", ()), self.options.get("size", ()), strict=True)
        return tuple(slice(offset, offset + size) for offset, size in pairs)

    @property
    def nbytes(self) -> int:
        """Of the inputs' elements; of those that it takes, for a slice."""
        if self.window:
            extents = [len(range(s.start, s.stop, s.step or 1)) for s in self.window]
            return math.prod(extents) * itemsize(self.dtype)
        return sum(math.prod(x.shape) * itemsize(x.dtype or self.dtype) for x in self.inputs)

    def __str__(self) -> str:
        options = [f"{key}={value}".replace(" ", "") for key, value in self.options.items()]
        words = [self.op, self.dtype, *map(str, self.inputs), *options, self.drawn_formula]
        return " ".join(words).rstrip()


# A layout takes a number of elements, and gives the inputs and options for about that many.
Call = tuple[tuple[Input, ...], dict[str, Any]]
Layout = Callable[[Random, int], Call]


def split(rng: Random, count: int, rank: int) -> Shape:
    """Extents of similar size whose product is about `count`."""
    shape = []
    for left in range(rank, 1, -1):
        shape.append(max(2, round(count ** (1 / left) * rng.uniform(0.6, 1.6))))
        count = max(2, count // shape[-1])
    return (*shape, count)


def short_rows(rng: Random, count: int, shortest: int, longest: int) -> Shape:
    length = rng.randint(shortest, longest)
    return max(2, count // length), length


def dense(inputs: int, rank: int = 2, **options: Any) -> Layout:
    return lambda rng, count: ((Input(split(rng, count, rank)),) * inputs, options)


def short(longest: int, axis: int) -> Layout:
    return lambda rng, count: ((Input(short_rows(rng, count, 3, longest)),), {"axes": (axis,)})


def with_row(rng: Random, count: int) -> Call:
    shape = split(rng, count, 2)
    return (Input(shape), Input(shape[1:])), {}


def with_column(rng: Random, count: int) -> Call:
    shape = short_rows(rng, count, 3, 12)
    return (Input(shape), Input((shape[0], 1))), {}


def _window(rng: Random, shape: Shape, size: Shape) -> dict[str, Any]:
    offsets = tuple(rng.randint(0, whole - part) for whole, part in zip(shape, size, strict=True))
    return {"offsets": offsets, "size": size}


def _long_slice(rng: Random, count: int) -> Call:
    size = split(rng, count, 2)
    shape = tuple(extent + 1 + rng.randint(0, extent // 4) for extent in size)
    return (Input(shape),), _window(rng, shape, size)


def _short_slice(rng: Random, count: int) -> Call:
    size = short_rows(rng, count, 2, 4)
    shape = (size[0] + 3, size[1] + rng.randint(1, 4))
    return (Input(shape),), _window(rng, shape, size)


def _blocks(rng: Random, count: int) -> Call:
    fitting = [b for b in [(1, 16), (1, 32), (1, 128), (128, 128)] if 3 * math.prod(b) <= count]
    block = rng.choice(fitting)
    rows, columns = split(rng, count // math.prod(block), 2)
    return (Input((rows * block[0], columns * block[1])),), {"block": block}


def transposed(rng: Random, count: int) -> Input:
    return Input(split(rng, count, 2), order=(1, 0))


def _stepped(rng: Random, count: int) -> Input:
    rows, columns = split(rng, count, 2)
    steps = rng.choice([(1, 2), (1, 3), (2, 1), (2, 2)])
    return Input((rows * steps[0], columns * steps[1]), steps)


def viewed(view: Callable[[Random, int], Input], op: str) -> Layout:
    def layout(rng: Random, count: int) -> Call:
        x = view(rng, count)
        if op == "maximum":
            return (x, Input(x.shape)), {}
        return (x,), {"axes": (rng.randrange(2),)} if op == "reduce_max" else {}

    return layout


@dataclass(frozen=True)
class Form:
    group: str
    layouts: dict[str, Layout]  # By operator; each case draws one.


_VIEW_OPS = ("neg", "abs", "maximum", "reduce_max")
FORMS = {
    "neg": Form("operators", {"neg": dense(1)}),
    "abs": Form("operators", {"abs": dense(1)}),
    "maximum-dense": Form("operators", {"maximum": dense(2)}),
    "maximum-row": Form("operators", {"maximum": with_row}),
    "maximum-column": Form("operators", {"maximum": with_column}),
    "reduce-all": Form("operators", {"reduce_max": dense(1, axes=None)}),
    "reduce-last": Form("operators", {"reduce_max": dense(1, axes=(1,))}),
    "reduce-first": Form("operators", {"reduce_max": dense(1, axes=(0,))}),
    "reduce-middle": Form("operators", {"reduce_max": dense(1, 3, axes=(1,))}),
    "reduce-short-rows": Form("operators", {"reduce_max": short(24, 1)}),
    "reduce-few-columns": Form("operators", {"reduce_max": short(12, 0)}),
    "slice-long-rows": Form("operators", {"slice": _long_slice}),
    "slice-short-rows": Form("operators", {"slice": _short_slice}),
    "transposed": Form("operators", {op: viewed(transposed, op) for op in _VIEW_OPS}),
    "stepped": Form("operators", {op: viewed(_stepped, op) for op in _VIEW_OPS}),
    "absmax-tensor": Form("fused", {"absmax": dense(1, axes=None)}),
    "absmax-rows": Form("fused", {"absmax": dense(1, axes=(1,))}),
    "absmax-blocks": Form("fused", {"absmax": _blocks}),
    "chain": Form("fused", {"chain": dense(2, axes=(1,))}),
}
CASTS = [
    *[("float32", to) for to in ("float16", "bfloat16", *FLOAT8[:2], "float4_e2m1fn")],
    *[("bfloat16", to) for to in ("float32", "float16", "float8_e4m3fn")],
    *[("float8_e4m3fn", to) for to in ("float32", "bfloat16")],
    ("float16", "float32"),
    ("float4_e2m1fn", "bfloat16"),
]


def elements(rng: Random, nbytes: int, dtype: str) -> int:
    return round(nbytes * rng.uniform(0.9, 1.1) / itemsize(dtype))


def deal(rng: Random, deck: list[Any]) -> Iterator[Any]:
    """Draws without putting back until the deck is used up, so that all of it is seen."""
    while True:
        yield from rng.sample(deck, len(deck))


def race(seed: int, draws: int = 4, sizes: dict[str, int] = SIZES) -> Iterator[Case]:
    """`draws` cases of each form at each size, each with the next of the form's dtypes."""
    for name, form in FORMS.items():
        rng = Random(f"{seed} {name}")
        ops = deal(rng, list(form.layouts))
        dtypes = {op: deal(rng, list(DTYPES[op])) for op in form.layouts}
        for size, nbytes in sizes.items():
            for _ in range(draws):
                op = next(ops)
                dtype = next(dtypes[op])
                inputs, options = form.layouts[op](rng, elements(rng, nbytes, dtype))
                yield Case(form.group, name, size, op, dtype, inputs, options)
    rng = Random(f"{seed} cast")
    pairs = deal(rng, CASTS)
    for size, nbytes in sizes.items():
        for _ in range(draws):
            source, target = next(pairs)
            x = Input(split(rng, elements(rng, nbytes, source), 2))
            yield Case("casts", "cast", size, "cast", source, (x,), {"dtype": target})


def _any_shape(rng: Random, count: int) -> Shape:
    """Rank 1 to 8, with extents that are far apart, and often tiny or 1."""
    weights = [rng.expovariate(1) for _ in range(rng.randint(1, 8))]
    shape = [max(1, round(count ** (weight / sum(weights)))) for weight in weights]
    longest = shape.index(max(shape))
    shape[longest] = max(1, round(shape[longest] * count / math.prod(shape)))
    return tuple(shape)


def _any_view(rng: Random, shape: Shape) -> Input:
    """Permuted, stepped and reversed, each about a third of the time."""
    rank = len(shape)
    order = rng.sample(range(rank), rank) if rng.random() < 1 / 3 else list(range(rank))
    steps = [1] * rank
    if rng.random() < 1 / 3:
        steps[rng.randrange(rank)] = rng.choice([2, 3])
    if rng.random() < 1 / 3:
        steps[rng.randrange(rank)] *= -1
    base = tuple(shape[order.index(axis)] * abs(steps[axis]) for axis in range(rank))
    return Input(
        base,
        tuple(steps) if set(steps) != {1} else (),
        tuple(order) if order != sorted(order) else (),
    )


def _size_class(nbytes: float) -> str:
    limits = {"to 32KiB": 32 * KIB, "to 1MiB": MIB, "to 16MiB": 16 * MIB}
    return next((name for name, limit in limits.items() if nbytes <= limit), "to 200MiB")


def at_random(seed: int, count: int = 500) -> Iterator[Case]:
    """Any operator, dtype, rank, axes, broadcast and view, from 1 KiB to 200 MiB."""
    for number in range(count):
        rng = Random(f"{seed} random {number}")
        op = rng.choice(["neg", "abs", "maximum", "reduce_max", "slice"])
        dtype = rng.choice(DTYPES[op])
        nbytes = KIB * (200 * KIB) ** rng.random()
        shape = _any_shape(rng, round(nbytes / itemsize(dtype)))
        inputs, options = [_any_view(rng, shape)], {}
        if op == "maximum":
            other = tuple(extent if rng.random() < 0.7 else 1 for extent in shape)
            inputs.insert(rng.randrange(2), _any_view(rng, other))
        elif op == "reduce_max":
            axes = rng.sample(range(len(shape)), rng.randint(1, len(shape)))
            options = {"axes": tuple(sorted(axes))}
        elif op == "slice":
            size = tuple(n if rng.random() < 0.5 else rng.randint((n + 1) // 2, n) for n in shape)
            options = _window(rng, shape, size)
        yield Case("random", op, _size_class(nbytes), op, dtype, tuple(inputs), options)
