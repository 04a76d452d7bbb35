"""Comparisons, arithmetic, searches and copies against NumPy and ml_dtypes, direct and fused."""

import operator

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import ndops as nd
from drawing import (
    FLOATS,
    NEGATABLE,
    REAL,
    SIGNED,
    TINY,
    UNSIGNED,
    arrays,
    assert_bits,
    assert_values,
    axes_of,
    shapes,
    slices,
    wide,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ANY = [*REAL, "complex64", "complex128"]
ELEMENTWISE = {
    **dict.fromkeys(["add", "subtract", "multiply", "sign"], NEGATABLE),
    **dict.fromkeys(["divide", "sqrt"], FLOATS + TINY),
    **dict.fromkeys(["round", "floor", "ceil", "trunc"], (*NEGATABLE, "bool")),
    **dict.fromkeys(["less", "less_equal", "greater", "greater_equal"], REAL),
    **dict.fromkeys(["equal", "not_equal", "isnan", "isinf", "isfinite"], ANY),
    **dict.fromkeys(["logical_and", "logical_or", "logical_not"], ANY),
    **dict.fromkeys(["bitwise_and", "bitwise_or", "bitwise_invert"], (*SIGNED, *UNSIGNED, "bool")),
}
A = np.array([[1, -7, 2], [-4, 3, 0]], "float32")


def direct_and_fused(function, *inputs):
    return function(*inputs), nd.fuse(lambda *xs: function(*xs))(*inputs)


def broadcasting(data, name, shape):
    rest = shape[data.draw(st.integers(0, 2)) :]
    return data.draw(arrays(name, [data.draw(st.sampled_from([n, 1])) for n in rest]))


@pytest.mark.parametrize("function", ELEMENTWISE)
@settings(max_examples=20)
@given(st.data(), shapes())
def test_elementwise(function, data, shape):
    name, theirs = data.draw(st.sampled_from(ELEMENTWISE[function])), getattr(np, function)
    inputs = [data.draw(arrays(name, shape))]
    if getattr(theirs, "nin", 1) == 2:
        inputs = data.draw(st.permutations([*inputs, broadcasting(data, name, shape)]))
    exact = np.asarray(theirs(*map(wide, inputs)))
    expected = exact if exact.dtype == bool else exact.astype(inputs[0].dtype)
    # float4 has no NaN, and ml_dtypes does not define what takes its place.
    defined = np.isnan(exact) == np.isnan(wide(expected))
    for got in direct_and_fused(getattr(nd, function), *inputs):
        assert got.shape == expected.shape
        assert_values(got[defined], wide(expected[defined]), expected.dtype)
        assert (np.signbit(wide(got)) == np.signbit(wide(expected)))[exact == 0].all()


@settings(max_examples=60)
@given(st.data(), st.sampled_from(ANY), shapes())
def test_where_copies_bits(data, name, shape):
    names = "bool", name, name
    inputs = [broadcasting(data, dtype, shape) for dtype in names]
    for got in direct_and_fused(nd.where, *inputs):
        assert_bits(got, np.where(*inputs))


@settings(max_examples=60)
@given(st.data(), st.sampled_from(REAL), shapes())
def test_minimum_and_clip(data, name, shape):
    x, low, high = data.draw(arrays(name, shape)), *(broadcasting(data, name, shape) for _ in "lh")
    floored = np.maximum(wide(x), wide(low))
    for function, expected in [
        (lambda x, low, high: nd.minimum(x, high), np.minimum(wide(x), wide(high))),
        (lambda x, low, high: nd.clip(x, low, high), np.minimum(floored, wide(high))),
        (lambda x, low, high: nd.clip(x, low), floored),
        (lambda x, low, high: nd.clip(x, None, max=high), np.minimum(wide(x), wide(high))),
        (lambda x, low, high: nd.clip(x), wide(x)),
    ]:
        for got in direct_and_fused(function, x, low, high):
            assert_values(got, expected, x.dtype)


@settings(max_examples=60)
@given(st.data(), st.sampled_from(REAL), shapes(), st.booleans())
def test_reduce_min_and_minmax(data, name, shape, keepdims):
    assume(0 not in shape)
    x = data.draw(arrays(name, shape))
    options = {"axis": data.draw(axes_of(len(shape))), "keepdims": keepdims}
    least, most = np.min(wide(x), **options), np.max(wide(x), **options)
    for got in direct_and_fused(lambda x: nd.reduce_min(x, **options), x):
        assert_values(got, least, x.dtype)
    for low, high in direct_and_fused(lambda x: nd.minmax(x, **options), x):
        assert_values(low, least, x.dtype)
        assert_values(high, most, x.dtype)


@given(st.data(), st.sampled_from(["argmax", "argmin"]), st.sampled_from(REAL), shapes())
def test_argmax_and_argmin(data, function, name, shape):
    assume(0 not in shape)
    x = data.draw(arrays(name, shape))
    axis = data.draw(st.sampled_from([None, *range(-x.ndim, x.ndim)]))
    options = {"axis": axis, "keepdims": data.draw(st.booleans())}
    for got in direct_and_fused(lambda x: getattr(nd, function)(x, **options), x):
        assert_values(got, getattr(np, function)(wide(x), **options), "int64")


@settings(max_examples=80)
@given(st.data(), st.sampled_from([*ANY, *["float4_e2m1fn"] * 3]), shapes())
def test_slices_and_transposes_copy_bits(data, name, shape):
    x = data.draw(arrays(name, shape))
    index = data.draw(st.lists(slices(), max_size=x.ndim))
    order = data.draw(st.none() | st.permutations(range(x.ndim)))
    for got in direct_and_fused(lambda x: nd.transpose(x, order), x):
        assert_bits(got, x.transpose(order))
        assert got.flags.c_contiguous and not np.shares_memory(got, x)

    bounds = [(s.start or 0, s.stop or 0, s.step or 1) for s in index]
    begin, end, strides = ([b[i] for b in bounds] for i in range(3))
    expected = x[(*(slice(*b) for b in bounds), ...)]
    assert_bits(nd.strided_slice(x, begin, end, strides=strides), expected)
    out = data.draw(arrays(name, expected.shape))
    assert_bits(nd.strided_slice(x, begin, end, range(len(index)), strides, out), expected)

    index.insert(data.draw(st.integers(0, len(index))), ...)
    assert_bits(nd.fuse(lambda x: x[tuple(index)].T)(x), x[tuple(index)].T)


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "eq", "ne", "lt", "le", "gt", "ge", "and_", "or_"]
)
def test_operators_on_traced_values_from_either_side(name):
    apply = getattr(operator, name)
    x = A.astype("int8" if name.endswith("_") else "float32")
    for other in 2, x.dtype.type(2), x[0], nd.cast(x, "int8")[0], nd.cast(A[0], "bfloat16")[2]:
        if name.endswith("_") and np.asarray(other).dtype.kind != "i":
            continue
        plain = np.asarray(other).astype(x.dtype)
        assert_bits(nd.fuse(lambda a, b=other: apply(a, b))(x), apply(x, plain))
        assert_bits(nd.fuse(lambda a, b=other: apply(b, a))(x), apply(plain, x))


def test_a_function_as_numpy_users_write_it():
    def function(x, limit):
        return ~((limit < x[:, ::-1].T) | (x[...][::-1].T == 0)) & (1 / x.T[0:3] < 1)

    assert_bits(nd.fuse(function)(A, 1), function(A, 1))


def test_traced_values_can_be_keys():
    assert_bits(nd.fuse(lambda a, b: {a: b, b: a}[b])(A, -A), A)


def test_a_tuple_as_out_of_minmax():
    out = np.empty(3, "float32"), np.empty(3, "float32")
    assert nd.minmax(A, 0, out=out) is out
    assert_bits(np.stack(out), np.sort(A, 0))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda out: nd.where(A, A, A, out), TypeError, "condition has dtype float32"),
        (lambda out: nd.where(A > 0, 1, 0, out), ValueError, "needs a tensor"),
        (lambda out: nd.where(A.T > 0, A, A, out), ValueError, r"\(3, 2\)"),
        (lambda out: nd.divide(A.astype("int8"), 2, out), TypeError, "int8"),
        (lambda out: nd.bitwise_and(A, A, out), TypeError, "float32"),
        (lambda out: nd.less(A, 0, out), TypeError, "bool"),
        (lambda out: nd.clip(A, "0", out=out), TypeError, "clip: min: expected an array"),
        (lambda out: nd.clip(None, 0, 1, out), TypeError, "clip: x: expected an array"),
        (lambda out: nd.clip(A, min=0, clip_value_min=0, out=out), TypeError, "two values"),
        (lambda out: nd.clip(A.astype("int8"), 0, 300, out), ValueError, "300 does not fit"),
        (lambda out: nd.argmax(A, (0, 1), out=out), ValueError, "one axis"),
        (lambda out: nd.argmin(A[:0], out=out), ValueError, "empty"),
        (lambda out: nd.minmax(A, (), out=out), TypeError, "tuple of 2"),
        (lambda out: nd.strided_slice(A, 0, 2, 0, 0, out), ValueError, "step is 0"),
        (lambda out: nd.strided_slice(A, 0, 2, 2, 1, out), np.exceptions.AxisError, "2"),
        (lambda out: nd.transpose(A, (0, 0), out), ValueError, "ax"),
        (lambda out: nd.fuse(lambda x: x[:, :, :])(A, out=out), np.exceptions.AxisError, "2"),
        (lambda out: nd.fuse(lambda x: x[..., :, ...])(A, out=out), IndexError, "only one"),
    ],
)
def test_bad_input_leaves_out_alone(call, error, message):
    out = np.full_like(A, 9)
    with pytest.raises(error, match=message):
        call(out)
    assert (out == 9).all()
