"""What other libraries call the dtypes."""

from typing import Any

import numpy as np

# NumPy, ml_dtypes and JAX spell the others as ndops does.
_ML_DTYPES_NAMES = {"float8_e8m0": "float8_e8m0fnu", "float4_e2m1": "float4_e2m1fn"}


def spelling(dtype: Any) -> str:
    """The name of anything that stands for a dtype."""
    if isinstance(dtype, str):
        return dtype
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    if dtype is None:  # NumPy would take it for float64.
        raise TypeError("expected a dtype or its name, not None")
    return str(np.dtype(dtype).name)


def numpy_dtype(name: str) -> np.dtype[Any] | None:
    """None where NumPy lacks the dtype, and ml_dtypes does too or is not installed."""
    if name in np.sctypeDict and np.dtype(name).isbuiltin == 1:
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        return None
    scalar = getattr(ml_dtypes, _ML_DTYPES_NAMES.get(name, name), None)
    return None if scalar is None else np.dtype(scalar)
