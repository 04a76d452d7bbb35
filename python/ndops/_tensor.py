"""The methods of `Tensor` that go through NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Tensor, frombuffer
from ._dtypes import numpy_dtype

# The real dtypes that NumPy itself lacks. float32 holds all their values.
_NARROW = ("bfloat16", "float8", "hifloat8", "float4")


def _bytes(tensor: Tensor) -> NDArray[Any]:
    return np.from_dlpack(tensor._bytes())


def _codes(tensor: Tensor) -> NDArray[Any]:
    """Each element's bits, in an opaque or unsigned dtype. Only float4 is copied."""
    data = _bytes(tensor)
    if tensor.dtype.startswith("float4"):
        return np.stack([data & 0xF, data >> 4], -1).ravel()[: tensor.size].reshape(tensor.shape)
    width = tensor.nbytes // tensor.size if tensor.size else 1
    return data.view(f"u{width}" if width <= 8 else f"V{width}").reshape(tensor.shape)


def _values(tensor: Tensor) -> NDArray[Any]:
    """The values, in a dtype of NumPy's own."""
    if tensor.dtype == "complex32":
        parts = _bytes(tensor).view("float16")
        return parts.astype("float32").view("complex64").reshape(tensor.shape)
    return np.asarray(tensor._widen() if tensor.dtype.startswith(_NARROW) else tensor)


def _restore(data: Any, dtype: str, shape: tuple[int, ...]) -> Tensor:
    # `copy.copy` passes the memory on as it is.
    return frombuffer(data if data.flags.owndata else data.copy(), dtype, shape)


def _method(function: Callable[..., Any]) -> None:
    setattr(Tensor, function.__name__, function)


@_method
def __array__(tensor: Tensor, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
    own = numpy_dtype(tensor.dtype)
    if copy is False and (own is None or tensor.device != "cpu" or "float4" in tensor.dtype):
        raise ValueError(f"NumPy cannot view {tensor.dtype} on {tensor.device} without a copy")
    if own is None:
        if dtype is None:
            raise TypeError(f"NumPy has no {tensor.dtype}; ask for a dtype, or use ndops.cast")
        return _values(tensor).astype(dtype)
    array = _codes(tensor).view(own) if tensor.size else np.empty(tensor.shape, own)
    return np.array(array, dtype, copy=copy)


@_method
def tolist(tensor: Tensor) -> Any:
    """The values as nested lists of Python numbers."""
    return _values(tensor).tolist()


@_method
def item(tensor: Tensor) -> Any:
    """The value of a tensor that has one element."""
    return _values(tensor).item()


@_method
def __bool__(tensor: Tensor) -> bool:
    return bool(_values(tensor))


@_method
def __float__(tensor: Tensor) -> float:
    return float(tensor.item())


@_method
def __int__(tensor: Tensor) -> int:
    return int(tensor.item())


@_method
def __eq__(tensor: Tensor, other: object) -> Any:
    return _values(tensor) == (_values(other) if isinstance(other, Tensor) else other)


@_method
def __ne__(tensor: Tensor, other: object) -> Any:
    return ~(tensor == other)


@_method
def __len__(tensor: Tensor) -> int:
    if not tensor.shape:
        raise TypeError("a tensor of rank 0 has no len()")
    return tensor.shape[0]


@_method
def __reduce__(tensor: Tensor) -> tuple[Any, ...]:
    return _restore, (_bytes(tensor), tensor.dtype, tensor.shape)


@_method
def __repr__(tensor: Tensor) -> str:
    def show(code: Any) -> str:
        return str(_values(frombuffer(code.tobytes(), tensor.dtype, ()))[()])

    # Only the elements that are printed are decoded.
    values = np.array2string(
        _codes(tensor), separator=", ", prefix="Tensor(", formatter={"all": show, "void": show}
    )
    details = [values, f"dtype={tensor.dtype}"]
    if not 0 < tensor.size <= np.get_printoptions()["threshold"]:
        details.insert(1, f"shape={tensor.shape}")
    if tensor.device != "cpu":
        details.append(f"device={tensor.device}")
    return f"Tensor({', '.join(details)})"
