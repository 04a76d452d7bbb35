"""Hypothesis strategies for arrays of any bits and layout, and a comparison of their values."""

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
TINY = ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"]
NEGATABLE = SIGNED + UNSIGNED + FLOATS + TINY
REAL = [*NEGATABLE, "bool", "float8_e8m0fnu"]

SPECIAL = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]


def dtype_of(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def shapes(min_rank=0):
    extents = st.sampled_from([1, 2, 3, 5, 0, 8, 17, 67])
    return st.lists(extents, min_size=min_rank, max_size=4).filter(lambda s: np.prod(s) < 30_000)


def random_array(rng, name, shape):
    dtype = dtype_of(name)
    top = {"bool": 2, "float4_e2m1fn": 16}.get(name, 256)
    size = int(np.prod(shape))
    return rng.integers(top, size=size * dtype.itemsize, dtype="uint8").view(dtype).reshape(shape)


@st.composite
def arrays(draw, name, shape, steps=(1, 1, 2, -1, -3)):
    """A permuted and stepped view of random bits, with a few special values."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    order = draw(st.permutations(range(len(shape))))
    chosen = [draw(st.sampled_from(steps)) for _ in shape]
    base = random_array(rng, name, [shape[a] * abs(s) for a, s in zip(order, chosen, strict=True)])
    if base.size and name in FLOATS + TINY[:2]:
        with np.errstate(all="ignore"):
            base[np.isnan(base)] = 1  # Else most long reductions would give NaN.
            for value in draw(st.lists(st.sampled_from(SPECIAL), max_size=3)):
                base.flat[rng.integers(base.size)] = value
    view = base[(..., *(slice(None, None, step) for step in chosen))]
    return view.transpose(np.argsort(order))


@st.composite
def axes_of(draw, rank):
    axes = draw(st.lists(st.integers(0, max(rank - 1, 0)), unique=True, max_size=rank))
    return draw(st.none() | st.just(tuple(axis - rank * draw(st.booleans()) for axis in axes)))


@st.composite
def windows(draw, shape):
    offsets = [draw(st.integers(0, extent)) for extent in shape]
    size = [draw(st.integers(-1, n - start)) for n, start in zip(shape, offsets, strict=True)]
    index = [slice(a, None if n < 0 else a + n) for a, n in zip(offsets, size, strict=True)]
    return offsets, size, (..., *index)


def slices():
    bounds = st.none() | st.integers(-9, 9) | st.sampled_from([-(2**62), 70])
    return st.builds(slice, bounds, bounds, st.sampled_from([None, 1, 2, -1, -3, 2**62]))


def wide(x):
    """The same values in a dtype whose arithmetic NumPy has long had right."""
    with np.errstate(all="ignore"):
        return x if x.dtype.kind in "biuc" else x.astype("float64")


def assert_values(got, expected, dtype):
    assert type(got) is np.ndarray
    assert got.dtype == dtype
    np.testing.assert_array_equal(wide(got), np.asarray(expected), strict=True)


def assert_bits(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tobytes() == expected.tobytes()
