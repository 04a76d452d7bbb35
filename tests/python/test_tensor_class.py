import copy
import gc
import pickle

import ml_dtypes
import numpy as np
import pytest

import ndops as nd
from drawing import assert_bits


def test_hifloat8_round_trip():
    t = nd.cast(np.array([[1.0625, 0.3, 17], [-18, 100, np.nan]], "float32"), "hifloat8")
    assert (t.shape, t.dtype, t.ndim, t.size, t.nbytes) == ((2, 3), "hifloat8", 2, 6, 6)
    assert (t.device, len(t)) == ("cpu", 2)
    assert t.tobytes() == bytes([0x09, 0x32, 0x40, 0xC1, 0x4A, 0x80])
    assert (t == 16).sum() == 1 and (t != nd.abs(t))[1].tolist() == [True, False, True]
    assert int(nd.slice(t, (0, 0), (1, 1))) == 1
    assert float(nd.absmax(nd.slice(t, (0, 0), (2, 2)))) == 96
    assert np.asarray(nd.cast(t, "float32"))[0].tolist() == [1.125, 0.3125, 16]
    assert np.asarray(t, "float64")[1, 0] == -20
    with pytest.raises(TypeError, match="NumPy has no hifloat8"):
        np.asarray(t)
    with pytest.raises(BufferError, match="DLPack has no hifloat8"):
        t.__dlpack__()


def test_float4_is_packed_here_and_padded_in_numpy():
    t = nd.frombuffer(b"\x21\x0f", "float4_e2m1", 3)
    assert_bits(np.asarray(t), np.array([0.5, 1, -6], ml_dtypes.float4_e2m1fn))
    assert nd.neg(t).tobytes() == b"\xa9\x07"


def test_frombuffer_shares_and_holds_the_memory():
    data = bytearray(np.array([1, 2], "int16").tobytes())
    t = nd.frombuffer(data, np.int16, (2,))
    nd.neg(t, out=t)
    assert np.frombuffer(data, "int16").tolist() == [-1, -2]
    with pytest.raises(BufferError):
        data.clear()
    view = np.from_dlpack(t)
    del t, data
    gc.collect()
    assert view.tolist() == [-1, -2]


def test_bytes_stay_immutable():
    t = nd.frombuffer(b"\1\2", "int8", 2)
    with pytest.raises(ValueError, match="read-only"):
        nd.neg(t, out=t)
    assert not np.from_dlpack(t).flags.writeable
    assert not np.asarray(t).flags.writeable
    assert np.from_dlpack(t, copy=True).flags.writeable


@pytest.mark.parametrize(
    ("data", "shape", "error", "message"),
    [
        (b"abc", (2,), ValueError, r"3 bytes, but float16 of shape \(2,\) takes 4"),
        (b"", (-1,), ValueError, "shape"),
        (b"", (2**62, 4), ValueError, "shape"),
        ("ab", (1,), TypeError, "data"),
        (np.zeros((2, 2), "uint8").T, (2,), ValueError, "row-major"),
    ],
)
def test_frombuffer_refuses(data, shape, error, message):
    with pytest.raises(error, match=f"^frombuffer: .*{message}"):
        nd.frombuffer(data, "float16", shape)


@pytest.mark.parametrize(
    ("tensor", "text"),
    [
        (nd.frombuffer(b"\x08", "hifloat8", ()), "Tensor(1.0, dtype=hifloat8)"),
        (nd.frombuffer(b"", "int8", (0, 2)), "Tensor([], shape=(0, 2), dtype=int8)"),
        (nd.frombuffer(b"\0\x42\0\x44", "complex32", 1), "Tensor([(3+4j)], dtype=complex32)"),
        (nd.frombuffer(bytes(16), "complex128", 1), "Tensor([0j], dtype=complex128)"),
        (
            nd.frombuffer(b"\x21\xf0", "float4_e1m2", (2, 2)),
            "Tensor([[0.25, 0.5],\n        [0.0, -1.75]], dtype=float4_e1m2)",
        ),
        (
            nd.frombuffer(b"\x80" * 5000, "hifloat8", 5000),
            "Tensor([nan, nan, nan, ..., nan, nan, nan], shape=(5000,), dtype=hifloat8)",
        ),
    ],
)
def test_printing_and_pickling(tensor, text):
    assert repr(tensor) == text
    for twin in [copy.copy(tensor), *(pickle.loads(pickle.dumps(tensor, p)) for p in (2, 4, 5))]:
        assert (repr(twin), twin.tobytes()) == (text, tensor.tobytes())


def test_a_copy_has_memory_of_its_own():
    t = nd.frombuffer(bytearray(b"\1"), "int8", 1)
    twin = copy.copy(t)
    nd.neg(twin, out=twin)
    assert (t.item(), twin.item()) == (1, -1)


class Foreign:
    """An array of a library that ndops has never heard of."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Old(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class Standard(Foreign):
    def __array_namespace__(self):
        return self

    def from_dlpack(self, x):
        return Standard(np.from_dlpack(x))


def test_any_dlpack_producer():
    x = np.arange(6.0).reshape(2, 3)[:, ::-1]
    assert nd.neg(Foreign(x)).tolist() == nd.neg(Old(x)).tolist() == (-x).tolist()
    assert_bits(nd.neg(Standard(x)).array, -x)
    assert nd.cast(Standard(x), "bfloat16").dtype == "bfloat16"
    nd.neg(x, out=Foreign(x))
    assert x[1, 0] == -5
