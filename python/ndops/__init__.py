"""Tensor operators in every number format, exactly and at the speed of memory.

The functions take arrays of NumPy, PyTorch, JAX, CuPy, Dask or any other DLPack producer without a
copy, and return the same kind of array on the same device.

>>> x = numpy.array([[1.0, -3.0], [-0.5, 0.25]], "float16")
>>> ndops.absmax(x, axis=1)
array([3. , 0.5], dtype=float16)
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _core, _tensor  # noqa: F401  (`_tensor` adds methods to Tensor.)
from ._core import *  # noqa: F403
from ._fuse import fuse as fuse
from ._manifests import manifests as manifests

if not _TYPE_CHECKING:  # A type checker reads the names from _core.pyi.
    # A star import leaves Python's own `round` alone, which programs call on plain numbers.
    __all__ = sorted({*_core.__all__, "fuse", "manifests"} - {"round"})
