"""Neg, Abs, Maximum, ReduceMax, Slice, absmax and cast, exactly and at the speed of memory.

The functions take arrays of NumPy, PyTorch, JAX, CuPy, Dask or any other DLPack producer without a
copy, and return the same kind of array on the same device.

>>> x = numpy.array([[1.0, -3.0], [-0.5, 0.25]], "float16")
>>> ndops.absmax(x, axes=1)
array([3. , 0.5], dtype=float16)
"""

from . import _tensor  # noqa: F401  (It adds methods to Tensor.)
from ._core import (
    NoKernelError,
    Tensor,
    __version__,
    abs,
    absmax,
    cached_bytes,
    cast,
    empty_cache,
    frombuffer,
    get_num_threads,
    maximum,
    neg,
    reduce_max,
    set_num_threads,
    simd_target,
    slice,
)
from ._fuse import fuse
from ._manifests import manifests

__all__ = [
    "NoKernelError",
    "Tensor",
    "__version__",
    "abs",
    "absmax",
    "cached_bytes",
    "cast",
    "empty_cache",
    "frombuffer",
    "fuse",
    "get_num_threads",
    "manifests",
    "maximum",
    "neg",
    "reduce_max",
    "set_num_threads",
    "simd_target",
    "slice",
]
