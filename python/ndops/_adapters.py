"""How the extension deals with each array library. It asks once for each type that it meets."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ._core import Tensor, synchronize

_DLPACK_VERSION = (1, 3)
_DLPACK_CUDA = (2, 13)  # Device memory and managed memory.


class Adapter:
    """Any producer of DLPack. Subclasses say what is particular to a library."""

    path = "dlpack"

    def check_type(self, cls: Any) -> None:
        """Refuses a type of the library that means more than its values."""

    def export(self, x: Any) -> Any:
        """A capsule whose memory is ready for work queued on `stream()`.

        Refuses an array that would lose its meaning.
        """
        kind, device = x.__dlpack_device__()
        stream = {"stream": self.stream(device) or 1} if kind in _DLPACK_CUDA else {}
        try:
            return x.__dlpack__(max_version=_DLPACK_VERSION, **stream)
        except TypeError:  # The protocol's way to tell a producer from before DLPack 1.0.
            return x.__dlpack__(**stream)

    def wrap(self, result: Tensor, like: Any, *others: Any) -> Any:
        """`result` as an array of the library of these inputs, or as it is where that cannot be."""
        if hasattr(like, "__array_namespace__"):
            library = like.__array_namespace__()
        else:
            library = sys.modules.get(type(like).__module__.partition(".")[0])
        if not hasattr(library, "from_dlpack"):
            return result
        try:
            return library.from_dlpack(result)
        except (BufferError, TypeError, ValueError, RuntimeError):  # It lacks the dtype.
            return result

    def wrap_indices(self, result: Tensor, *inputs: Any) -> Any:
        """The same for a result that holds positions in an array."""
        return self.wrap(result, *inputs)

    def stream(self, device: int) -> int:
        """The CUDA stream that the library is working on."""
        return 0

    def allocate(self, nbytes: int, device: int) -> tuple[Any, int] | None:
        """An owner of GPU memory, and its address. None leaves it to ndops."""
        return None

    def retain(self, owner: object, device: int, stream: int) -> None:
        """Holds `owner` until the work now on `stream` has run, without blocking the caller."""
        _waiter().submit(lambda held: synchronize(device, stream), owner)


@cache
def _waiter() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "ndops")


_ANY_PRODUCER = Adapter()

# By the package and name of a base class, so that no library is imported unless it is in use.
_MODULES = {
    ("torch", "Tensor"): "_torch",
    ("jaxlib", "ArrayImpl"): "_jax",
    ("jax", "Tracer"): "_jax",
    ("cupy", "ndarray"): "_cupy",
    ("dask", "Array"): "_dask",
    ("ndops", "Traced"): "_fuse",
}


def classify(cls: type) -> Any:
    """The name of a library that the extension knows by itself, or else an adapter."""
    if issubclass(cls, np.generic):
        return "numpy scalar"
    if issubclass(cls, int | float):
        return "number"
    if issubclass(cls, Tensor):
        return "tensor"
    if issubclass(cls, np.ndarray):
        _check_subclass(cls)
        return "numpy"
    for base in cls.__mro__:
        if module := _MODULES.get((base.__module__.partition(".")[0], base.__name__)):
            adapter = import_module(f".{module}", __package__).ADAPTER
            adapter.check_type(cls)
            return adapter
    if hasattr(cls, "__dlpack__"):
        return _ANY_PRODUCER
    if cls.__module__.startswith(("scipy.sparse", "sparse")):
        raise TypeError(f"{cls.__name__} has sparse storage; make it dense with toarray()")
    raise TypeError(f"expected an array, not {cls.__name__}; convert it with numpy.asarray")


def _check_subclass(cls: type[np.ndarray[Any, Any]]) -> None:
    if issubclass(cls, np.ma.MaskedArray):
        raise TypeError("the mask of a masked array would be lost; pass its filled(value)")
    if cls.__array_ufunc__ is not np.ndarray.__array_ufunc__:
        raise TypeError(
            f"{cls.__name__} has its own arithmetic, which would be lost; "
            "pass numpy.asarray of it for the bare values"
        )
