import inspect
import pickle

import ml_dtypes
import numpy as np
import pytest

import ndops as nd
from drawing import assert_bits

X = np.arange(24, dtype="int8").reshape(2, 3, 4)


@pytest.mark.parametrize(
    "axes",
    [
        -1,
        [2],
        (np.int32(2),),
        np.uint8(2),
        range(2, 3),
        np.array(2),
        np.array([-1], "int8"),
        np.array([2], ">i4"),
        nd.frombuffer(b"\2", "uint8", 1),
    ],
)
def test_forms_of_axes(axes):
    assert_bits(nd.reduce_max(X, axes), X.max(2))


def test_strided_index_arrays():
    bounds = np.array([[1, 1], [0, 2], [2, -1]])
    assert_bits(nd.slice(X, bounds[:, 0], bounds[:, 1]), X[1:2, 0:2, 2:])


@pytest.mark.parametrize("empty", [[], (), np.array([])])
def test_empty_axes(empty):
    assert_bits(nd.reduce_max(X, empty), X)
    assert nd.reduce_max(X, empty, noop_with_empty_axes=False) == 23


@pytest.mark.parametrize(
    ("axes", "error", "message"),
    [
        (3, np.exceptions.AxisError, "3"),
        ([1, -2], ValueError, "ax"),
        (1.0, TypeError, "axis: expected an integer, not 1.0"),
        (True, TypeError, "not True"),
        ("1", TypeError, "not '1'"),
        ([[1]], TypeError, r"not \[1\]"),
        (np.array([1.0]), TypeError, "float64"),
        (np.array([[1]]), TypeError, r"shape \(1, 1\)"),
        (2**63, ValueError, "does not fit"),
        (np.array([2**64 - 1]), ValueError, "does not fit"),
        (range(10**12), ValueError, "32"),
    ],
)
def test_bad_axes(axes, error, message):
    with pytest.raises(error, match=message):
        nd.reduce_max(X, axes)


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "lacks the argument 'x'"),
        ((X,), {"dim": 1}, r"reduce_max\(x, axis=None, .* has no parameter 'dim'"),
        ((X, 1), {"axes": 1}, "two values for 'axis'"),
        ((X,), {"keepdims": True, "keep_dims": True}, "two values for 'keepdims'"),
        ((X, 1, True, True, None, 0), {}, "at most 5 positional"),
        ((X, 1, "false"), {}, "keepdims: expected True or False"),
        ((X, 1, np.empty((2, 4))), {}, "keepdims: expected True or False"),
        ((X,), {"out": 0}, "out: expected an array"),
    ],
)
def test_bad_calls(args, kwargs, message):
    with pytest.raises(TypeError, match=message):
        nd.reduce_max(*args, **kwargs)


def test_keywords_and_flags():
    computed = {"".join(["keep_", "dims"]): np.True_}
    assert nd.reduce_max(axes=0, x=X, out=None, **computed).shape == (1, 3, 4)


def test_parameters_go_by_numpys_names_and_the_manifests():
    assert str(inspect.signature(nd.clip)) == "(x, min=None, max=None, out=None)"
    assert_bits(nd.clip(X, clip_value_max=5, min=2), X.clip(2, 5))
    assert_bits(nd.argmax(X, dimension=1, keep_dims=True), X.argmax(1, keepdims=True))
    assert_bits(nd.transpose(X, perm=(1, 2, 0)), nd.transpose(X, axes=(1, 2, 0)))
    assert_bits(nd.trunc(input_x=X), nd.trunc(x=X))


def test_numbers_take_the_dtype_of_the_array():
    assert_bits(nd.maximum(X, 5), np.maximum(X, 5))
    assert_bits(nd.maximum(0.1, np.zeros(1, "float16")), np.array([0.1], "float16"))
    assert nd.maximum(np.zeros(1, "uint64"), 2**64 - 1)[0] == 2**64 - 1
    assert_bits(nd.maximum(np.int8(5), X), np.maximum(X, 5))


@pytest.mark.parametrize("number", [128, -129, 0.5, float("nan"), 2**64, -(2**63) - 1])
def test_numbers_that_do_not_fit_are_refused(number):
    with pytest.raises(ValueError, match=r"^maximum: x2: "):
        nd.maximum(X, number)


@pytest.mark.parametrize("other", [np.ones(1, "int64"), np.uint32(1)])
def test_dtypes_that_would_change_a_value_are_refused(other):
    with pytest.raises(TypeError, match="cast"):
        nd.maximum(np.ones(2, "float32"), other)


@pytest.mark.parametrize(
    ("first", "second", "common"),
    [("float32", "float64", "float64"), ("uint8", "int8", "int16"), ("int8", "float16", "float16")],
)
def test_other_dtypes_promote(first, second, common):
    y = nd.add(np.array([100], first), np.dtype(second).type(100))
    assert (y.tolist(), y.dtype) == ([200], common)


def test_a_number_is_never_changed_beyond_rounding():
    x = np.float32([1, -2, 3])
    for dtype in "float8_e4m3fn", "float4_e2m1", "int8":
        y = nd.cast(x, dtype)
        for same in nd.maximum(y, -np.inf), nd.minimum(np.inf, y):
            assert nd.cast(same, "float32").tolist() == [1, -2, 3]
        for number in -1000, np.inf:
            with pytest.raises(ValueError, match=f"^maximum: x2: .* does not fit {dtype}"):
                nd.maximum(y, number)
    with pytest.raises(ValueError, match="nan does not fit float4_e2m1"):
        nd.maximum(nd.cast(x, "float4_e2m1"), np.nan)


@pytest.mark.parametrize(
    ("spelling", "dtype"),
    [
        ("float16", "float16"),
        (np.float32, "float32"),
        (np.dtype("u2"), "uint16"),
        (float, "float64"),
        (bool, "bool"),
        (ml_dtypes.bfloat16, "bfloat16"),
        ("float8_e8m0", "float8_e8m0fnu"),
    ],
)
def test_spellings_of_dtypes(spelling, dtype):
    assert nd.cast(X, spelling).dtype.name == dtype


@pytest.mark.parametrize("spelling", [None, "float7", 3, [1], "float32\0x"])
def test_bad_dtypes(spelling):
    with pytest.raises((TypeError, ValueError), match=r"^cast: dtype: "):
        nd.cast(X, spelling)


def test_limits():
    assert nd.neg(np.ones((1,) * 32)).ndim == 32
    with pytest.raises(ValueError, match="32"):
        nd.neg(np.ones((1,) * 33))
    with pytest.raises(MemoryError):
        nd.neg(np.broadcast_to(1.0, (2**25, 2**25)))


def test_functions_can_be_inspected_and_pickled():
    assert str(inspect.signature(nd.slice)) == "(x, offsets, size, out=None)"
    assert pickle.loads(pickle.dumps(nd.absmax)) is nd.absmax
