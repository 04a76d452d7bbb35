import gc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import ndops as nd
from drawing import (
    FLOATS,
    NEGATABLE,
    REAL,
    TINY,
    arrays,
    assert_bits,
    assert_values,
    axes_of,
    dtype_of,
    random_array,
    shapes,
    wide,
    windows,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@given(st.data(), st.sampled_from(NEGATABLE), shapes())
def test_neg_and_abs(data, name, shape):
    x = data.draw(arrays(name, shape))
    for ours, theirs in [(nd.neg, np.negative), (nd.abs, np.abs)]:
        got, expected = ours(x), theirs(wide(x))
        assert_values(got, expected, x.dtype)
        assert (np.signbit(wide(got)) == np.signbit(expected))[expected == 0].all()


@given(st.data(), st.sampled_from(REAL), shapes())
def test_maximum_broadcasts(data, name, shape):
    other = [data.draw(st.sampled_from([n, 1])) for n in shape[data.draw(st.integers(0, 2)) :]]
    x, y = data.draw(st.permutations([data.draw(arrays(name, s)) for s in (shape, other)]))
    expected = np.maximum(wide(x), wide(y))
    assert_values(nd.maximum(x, y), expected, x.dtype)
    out = data.draw(arrays(name, shape))
    assert nd.maximum(x, y, out=out) is out
    assert_values(out, expected, x.dtype)


@given(st.data(), st.sampled_from(REAL), shapes(), st.booleans())
def test_reduce_max(data, name, shape, keep_dims):
    assume(0 not in shape)
    x, axes = data.draw(arrays(name, shape)), data.draw(axes_of(len(shape)))
    expected = np.max(wide(x), axes, keepdims=keep_dims)
    assert_values(nd.reduce_max(x, axes, keep_dims), expected, x.dtype)


@given(st.data(), st.sampled_from(FLOATS + TINY), shapes(), st.booleans())
def test_absmax(data, name, shape, keep_dims):
    x, axes = data.draw(arrays(name, shape)), data.draw(axes_of(len(shape)))
    expected = np.max(np.abs(wide(x)), axes, keepdims=keep_dims, initial=0)
    assert_values(nd.absmax(x, axes, keep_dims), expected, x.dtype)


@given(st.data(), st.sampled_from(FLOATS + TINY), shapes(2), st.integers(1, 9), st.integers(1, 33))
def test_absmax_of_ragged_blocks(data, name, shape, rows, columns):
    assume(0 not in shape)
    x = data.draw(arrays(name, shape))
    expected = np.maximum.reduceat(np.abs(wide(x)), range(0, shape[-2], rows), axis=-2)
    expected = np.maximum.reduceat(expected, range(0, shape[-1], columns), axis=-1)
    assert_values(nd.absmax(x, block=(rows, columns)), expected, x.dtype)


@given(st.data(), st.sampled_from([*REAL, "complex64", "complex128"]), shapes())
def test_slice_copies_bits(data, name, shape):
    x = data.draw(arrays(name, shape))
    offsets, size, index = data.draw(windows(shape))
    got = nd.slice(x, offsets, size)
    assert_bits(got, x[index])
    assert not np.shares_memory(got, x)


@pytest.mark.parametrize("source", ["float16", "bfloat16"])
@pytest.mark.parametrize("target", [*FLOATS, *TINY])
def test_cast_of_every_16_bit_value_equals_ml_dtypes(source, target):
    x = np.arange(65536, dtype="uint16").view(dtype_of(source))
    x = x[~np.isnan(x)][1:] if target == "float4_e2m1fn" else x
    expected = x.astype("float32").astype(dtype_of(target))
    assert_values(nd.cast(x, dtype_of(target)), wide(expected), expected.dtype)


@pytest.mark.parametrize("name", FLOATS + TINY)
def test_positive_zero_beats_negative_zero(name):
    zeros = np.array([0.0, -0.0]).astype(dtype_of(name))
    assert not np.signbit(wide(nd.maximum(zeros, zeros[::-1]))).any()
    assert not np.signbit(wide(nd.reduce_max(zeros)))


def test_absmax_of_a_signed_integer_is_unsigned():
    assert_bits(nd.absmax(np.array([-128, 5], "int8")), np.array(128, "uint8"))


def test_complex_abs_gives_the_real_dtype():
    assert_bits(nd.abs(np.array([3e20 + 4e20j], "complex128")), np.array([5e20]))


def test_results_follow_the_memory_order_of_the_input():
    x = np.ones((3, 4, 5), "float32").transpose(2, 0, 1)
    assert nd.neg(x).strides == np.negative(x).strides
    assert nd.reduce_max(x, 1).flags.f_contiguous


@pytest.mark.parametrize("size", [5, 5000, 3_000_001])
def test_results_are_ordinary_arrays(size):
    y = nd.neg(np.arange(size))
    assert y.flags.owndata and y.flags.writeable and y.flags.aligned and y.base is None
    y.resize(2 * size, refcheck=False)
    assert y[size - 1] == 1 - size and not y[size:].any()
    tail = y[1:]
    del y
    gc.collect()
    nd.abs(np.arange(2 * size))
    assert tail[0] == -1


@pytest.mark.parametrize("name", ["int16", "float32", "uint64", "complex64", "bfloat16"])
def test_byte_swapped_arrays(name):
    x = np.arange(1, 7).astype(dtype_of(name))
    swapped = x.byteswap().view(x.dtype.newbyteorder())
    assert_bits(nd.neg(swapped), -x)
    assert nd.neg(x, out=swapped) is swapped
    assert_bits(swapped.astype(x.dtype), -x)


def test_fields_of_packed_records():
    records = np.zeros(4, [("flag", "u1"), ("value", "f4")])
    records["flag"], records["value"] = 7, [1, -2, 3, -4]
    nd.abs(records["value"], out=records["value"])
    assert records.tolist() == [(7, 1), (7, 2), (7, 3), (7, 4)]


def test_unaligned_and_read_only_arrays():
    x = np.frombuffer(b"\0" + np.arange(100.0).tobytes(), "float64", offset=1)
    assert nd.reduce_max(x) == 99
    with pytest.raises(ValueError, match="read-only"):
        nd.neg(x, out=x)


def test_out_may_overlap_the_input():
    x = np.arange(1000)
    nd.neg(x[:-1], out=x[1:])
    assert_bits(x[1:], -np.arange(999))


def test_a_float4_out_gets_whole_bytes():
    x = random_array(np.random.default_rng(0), "float4_e2m1fn", (33,))
    out = np.full(33, 0xFF, "uint8").view(x.dtype)
    nd.abs(x, out=out)
    assert_bits(out, np.abs(x))


def test_a_float4_slice_into_out():
    x = random_array(np.random.default_rng(0), "float4_e2m1fn", (5, 9))
    before = x.copy()
    nd.slice(x[::-1], (1, 2), (3, 4), out=x[:3, 1::2])
    before[:3, 1::2] = before[::-1][1:4, 2:6].copy()
    assert_bits(x, before)
    with pytest.raises(ValueError, match="slice: out has shape"):
        nd.slice(x, (0, 0), (1, 1), out=x)


@pytest.mark.parametrize(
    ("out", "error"),
    [
        (np.zeros(4, "float32"), ValueError),
        (np.zeros(3, "float64"), TypeError),
        (np.lib.stride_tricks.as_strided(np.zeros(1, "float32"), (3,), (0,)), ValueError),
    ],
)
def test_a_wrong_out_is_left_untouched(out, error):
    with pytest.raises(error, match="out"):
        nd.neg(np.ones(3, "float32"), out=out)
    assert not out.any()


def test_plain_subclasses_are_taken(tmp_path):
    mapped = np.memmap(tmp_path / "x", "int32", "w+", shape=3)
    mapped[:] = [1, 2, 3]
    assert_bits(nd.neg(mapped), np.array([-1, -2, -3], "int32"))


class Metres(np.ndarray):
    def __array_ufunc__(self, *args, **kwargs):
        return NotImplemented


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.ma.array([1, 9], mask=[0, 1]), "mask.*filled"),
        (np.ones(2).view(Metres), "Metres.*asarray"),
        (np.array(["a"]), "no dtype <U1"),
        (np.array([None]), "no dtype object"),
        (np.ones(2, "m8[s]"), "no dtype timedelta64"),
        (np.ones(2, ml_dtypes.float8_e4m3), "no dtype float8_e4m3;"),
        (np.ones(2, ml_dtypes.float8_e4m3fnuz), "no dtype float8_e4m3fnuz"),
        ([1, 2], "not list"),
        (3, "not the number 3"),
    ],
)
def test_what_is_no_array_of_numbers_is_refused(x, message):
    with pytest.raises(TypeError, match=f"^reduce_max: x: .*{message}"):
        nd.reduce_max(x)


@pytest.mark.parametrize(("dtype", "stride"), [(">f4", 0), (">f4", 2), ("<f4", 3)])
def test_an_out_that_is_written_through_a_copy_may_not_overlap_itself(dtype, stride):
    memory = bytearray(16)
    with pytest.raises(ValueError, match="overlaps itself"):
        nd.neg(np.ones(3, "f4"), out=np.ndarray(3, dtype, memory, strides=stride))
    assert not any(memory)


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 40)), min_size=2, max_size=5))
def test_out_is_refused_exactly_if_it_overlaps_itself(axes):
    shape, strides = zip(*axes, strict=True)
    offsets = np.indices(shape).reshape(len(shape), -1).T @ strides
    out = np.ndarray(shape, "int8", bytearray(int(offsets.max()) + 1), strides=strides)
    x = np.arange(out.size).astype("int8").reshape(shape)
    if len(set(offsets)) < out.size:
        with pytest.raises(ValueError, match="overlaps itself"):
            nd.neg(x, out=out)
    else:
        assert np.array_equal(nd.neg(x, out=out), -x)


@pytest.mark.parametrize("name", ["fp16", "FP16", "Float16", "jnp.float16", "jax.numpy.float16"])
def test_dtypes_as_people_type_them(name):
    assert nd.cast(np.ones(1), name).dtype == np.float16
