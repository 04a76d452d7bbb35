"""Results through the C ABI, against PyTorch and against the promotion table."""

import itertools
import math
import random

import pytest
import torch
from aclnn import call
from torch import bfloat16 as bf16
from torch import float16 as f16
from torch import float32 as f32
from torch import float64 as f64
from torch import int8 as i8
from torch import int16 as i16
from torch import int32 as i32
from torch import int64 as i64
from torch import uint8 as u8

FLOATS = [f16, bf16, f32, f64]
REAL = [torch.bool, i8, u8, i16, i32, i64, *FLOATS]
MAXN = [f16, bf16, f32, i8, u8, i32, i64]
COMPLEX = [torch.complex64, torch.complex128]
CASES = 300


def fill(size, dtype):
    if dtype == torch.bool:
        return torch.rand(size) < 0.2
    if dtype.is_complex:
        return torch.randn(size, dtype=dtype)
    if not dtype.is_floating_point:
        limits = torch.iinfo(dtype)
        return torch.randint(limits.min, limits.max, (size,), dtype=dtype)
    # Exact in float32, through which PyTorch rounds on its way from float64 to 16 bits.
    values = torch.randn(size) * 100
    for special in (math.nan, math.inf, -math.inf):
        values[torch.rand(size) < 0.004] = special
    return values.to(dtype)


class Draw(random.Random):
    def shape(self, ranks=(0, 5), empty=0.02):
        rank = self.randint(*ranks)
        extents = [1, 2, 3, 5, 17, 70] if rank < 4 else [1, 2, 3, 4]
        return [0 if self.random() < empty else self.choice(extents) for _ in range(rank)]

    def broadcastable(self, shape):
        kept = shape[self.choice([0, self.randint(0, len(shape))]) :]
        return [1 if self.random() < 0.3 else extent for extent in kept]

    def view(self, shape, dtype, repeats=True):
        """Dense, or else permuted, stepped, offset and perhaps with strides of 0."""
        if self.random() < 0.3:
            return fill(math.prod(shape), dtype).reshape(shape)
        strides, size = [0] * len(shape), 1
        for axis in self.sample(range(len(shape)), len(shape)):
            if not repeats or self.random() < 0.9:
                strides[axis] = size * self.choice([1, 1, 2])
                size = strides[axis] * max(shape[axis], 1) + self.choice([0, 0, 3])
        offset = self.randint(0, 5)
        return fill(offset + size, dtype).as_strided(shape, strides, offset)

    def out_dtype(self, result, choices):
        castable = [dtype for dtype in choices if torch.can_cast(result, dtype)]
        return self.choice([result, self.choice(castable)])

    def bounds(self):
        far = [-(2**63), 2**63 - 1, 0, 99]
        start, end = (self.choice([self.randint(-6, 6), self.choice(far)]) for _ in range(2))
        return self.choice([0, start]), self.choice([99, end]), self.choice([1, 1, 2, 3, 100])

    def axes(self, x):
        axes = self.sample(range(x.ndim), self.randint(0, x.ndim))
        return [axis - self.choice([0, x.ndim]) for axis in axes]


def neg(draw):
    x = draw.view(draw.shape(), draw.choice([*FLOATS, i8, i32, i64, *COMPLEX]))
    return "Neg", [x], (-x).to(draw.out_dtype(x.dtype, REAL + COMPLEX))


def absolute(draw):
    x = draw.view(draw.shape(), draw.choice(REAL))
    return "Abs", [x], x if x.dtype == torch.bool else x.abs()


def maximum(draw):
    shape = draw.shape()
    a, b = (draw.view(draw.broadcastable(shape), draw.choice(REAL)) for _ in range(2))
    common = torch.result_type(a, b)
    out = draw.out_dtype(common, REAL)
    if a.dtype == b.dtype and {common, out} <= {i8, u8, i16, i32, i64}:
        common = out
    return "Maximum", [a, b], torch.maximum(a.to(common), b.to(common)).to(out)


def maxn(draw):
    shape, dtype = draw.shape(), draw.choice(MAXN)
    count = draw.choice([1, 2, 3, 4, 9, 70] if math.prod(shape) < 100 else [1, 2, 3, 5])
    xs = [draw.view(draw.broadcastable(shape), dtype) for _ in range(count)]
    return "MaxN", [xs], torch.stack(torch.broadcast_tensors(*xs)).amax(0)


def amax(draw):
    x = draw.view(draw.shape(empty=0), draw.choice(REAL))
    axes, keep = draw.axes(x), draw.random() < 0.5
    return "Amax", [x, axes, keep], x.amax(axes, keep)


def max_v2(draw):
    _, (x, axes, keep), reduced = amax(draw)
    noop = draw.random() < 0.5
    return "MaxV2", [x, axes, keep, noop], x if noop and not axes else reduced


def max_all(draw):
    x = draw.view(draw.shape(empty=0), draw.choice(REAL))
    return "Max", [x], x.max().to(draw.out_dtype(x.dtype, REAL)).reshape([1] * draw.randint(0, 3))


def pool(draw):
    x = draw.view(draw.shape((4, 8), empty=0), draw.choice([f16, f32, f64]))
    return "GlobalMaxPool", [x], x.amax(list(range(2, x.ndim)), True)


def sliced(x, axis, bounds):
    kept = list(range(x.shape[axis]))[slice(*bounds)]
    return x.index_select(axis, torch.tensor(kept, dtype=i64))


def slice_one(draw):
    x = draw.view(draw.shape((1, 5)), draw.choice([*MAXN, torch.bool]))
    axis, bounds = draw.randrange(-x.ndim, x.ndim), draw.bounds()
    return "Slice", [x, axis, *bounds], sliced(x, axis, bounds)


def slice_many(draw):
    y = x = draw.view(draw.shape((1, 5)), draw.choice([*MAXN, torch.bool]))
    axes = draw.axes(x)
    bounds = [draw.bounds() for _ in axes]
    for axis, bound in zip(axes, bounds, strict=True):
        y = sliced(y, axis, bound)
    starts, ends, steps = ([bound[i] for bound in bounds] for i in range(3))
    return "SliceV2", [x, starts, ends, axes, steps], y


def storage_of(view):
    return view.as_strided([view.untyped_storage().nbytes() // view.element_size()], [1], 0)


def assert_writes_only(expected, out, name, *arguments):
    wanted = storage_of(out).clone()
    wanted.as_strided(out.shape, out.stride(), out.storage_offset()).copy_(expected)
    call(name, *arguments, out)
    torch.testing.assert_close(storage_of(out), wanted, rtol=0, atol=0, equal_nan=True)


def draws():
    for seed in range(CASES):
        print("seed", seed)
        torch.default_generator.manual_seed(seed)
        yield Draw(seed)


@pytest.mark.parametrize(
    "case", [neg, absolute, maximum, maxn, amax, max_v2, max_all, pool, slice_one, slice_many]
)
def test_random_calls_equal_pytorch(case):
    for draw in draws():
        name, arguments, expected = case(draw)
        out = draw.view(expected.shape, expected.dtype, repeats=False)
        assert_writes_only(expected, out, name, *arguments)


def test_inplace_neg_equals_pytorch():
    for draw in draws():
        x = draw.view(draw.shape(), draw.choice([*FLOATS, i8, i32, i64, *COMPLEX]), repeats=False)
        assert_writes_only(-x, x, "InplaceNeg")


def test_maxn_takes_thousands_of_tensors():
    assert call("MaxN", list(torch.eye(2500, dtype=i8)), torch.zeros(2500, dtype=i8)).min() == 1


@pytest.mark.parametrize("part", [f16, f32])
@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_complex_abs(part):
    x = torch.view_as_complex(torch.tensor([[3, -4], [-5, 12]], dtype=part))
    assert call("Abs", x, torch.zeros(2, dtype=part)).tolist() == [5, 13]


COLUMNS = [u8, i16, i32, i64, f16, bf16, f32, f64]
ROWS = {
    i8: [i16, i16, i32, i64, f16, bf16, f32, f64],
    u8: [i16, i32, i64, f16, bf16, f32, f64],
    i16: [i32, i64, f16, bf16, f32, f64],
    i32: [i64, f16, bf16, f32, f64],
    i64: [f16, bf16, f32, f64],
    f16: [f32, f32, f64],
    bf16: [f32, f64],
    f32: [f64],
}
TABLE = {frozenset([a, b]): b for b in REAL for a in (torch.bool, b)} | {
    frozenset([a, b]): common
    for a, row in ROWS.items()
    for b, common in zip(COLUMNS[-len(row) :], row, strict=True)
}
TELLING = [-100, -1, 0, 1, 127, 255, 257, 2049, 32767, 70001, 2**24 + 1, 2**40 + 1]


def telling(dtype):
    """Values that change in any type that cannot hold all of `dtype`."""
    values = TELLING + [1 / 3] * dtype.is_floating_point
    return torch.tensor(values, dtype=f64 if dtype.is_floating_point else i64).to(dtype)


def assert_compared_in(common, a, b):
    expected = torch.maximum(a.to(common), b.to(common)).to(f64)
    assert torch.equal(call("Maximum", a, b, torch.zeros_like(expected)), expected)


@pytest.mark.parametrize(("a", "b"), list(itertools.product(REAL, REAL)), ids=str)
def test_promotion(a, b):
    common = TABLE[frozenset([a, b])]
    assert_compared_in(common, telling(a)[:, None], telling(b))

    def level(dtype):
        return (dtype != torch.bool) + dtype.is_floating_point

    with_scalar = common if level(a) > level(b) else b
    for scalar in telling(a):
        assert_compared_in(with_scalar, scalar, telling(b))
        assert_compared_in(with_scalar, telling(b), scalar)
        assert_compared_in(common, scalar, telling(b)[0])


@pytest.mark.parametrize(
    ("a", "b", "out", "expected"),
    [
        ((200, i32), (1, i32), i8, 1),
        ((-1, i8), (1, i8), u8, 255),
        ((200, u8), (1, u8), i8, 1),
        ((-1, i8), (1, i8), i64, 1),
        ((200, i32), (1, i16), i8, -56),
    ],
)
def test_integers_of_one_dtype_wrap_before_they_are_compared(a, b, out, expected):
    a, b = (torch.tensor([value], dtype=dtype) for value, dtype in (a, b))
    assert call("Maximum", a, b, torch.zeros(1, dtype=out)).item() == expected


@pytest.mark.parametrize(
    ("values", "out", "expected"),
    [
        ([-2.9, -7], i32, -2),
        ([1, math.nan], i64, 0),
        ([0.5], torch.bool, True),
        ([2051], f16, 2052),
    ],
)
def test_max_casts_to_any_real_out(values, out, expected):
    assert call("Max", torch.tensor(values, dtype=f32), torch.ones(1, dtype=out)).item() == expected
