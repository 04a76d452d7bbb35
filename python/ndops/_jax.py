"""JAX."""

from functools import cache
from typing import Any

import jax
import numpy as np

# What `__dlpack__` and `jax.dlpack.from_dlpack` end in. Their own checks take five times as long.
from jaxlib._jax import buffer_to_dlpack_managed_tensor, dlpack_managed_tensor_to_buffer

from ._adapters import Adapter
from ._core import Tensor

_NEVER = frozenset(["hifloat8", "float4_e1m2", "complex32"])
_ONLY_WITH_X64 = frozenset(["int64", "uint64", "float64", "complex128"])


class Jax(Adapter):
    def export(self, x: jax.Array) -> Any:
        _, stream = _place(x.sharding)
        return buffer_to_dlpack_managed_tensor(x, stream)

    def wrap(self, result: Tensor, like: jax.Array) -> Any:
        dtype = result.dtype
        if dtype in _NEVER or (dtype in _ONLY_WITH_X64 and not jax.config.jax_enable_x64):
            return result
        device, stream = _place(like.sharding)
        if dtype == "float4_e2m1":  # JAX exports it, but cannot import it.
            return jax.device_put(np.asarray(result), device) if stream is None else result
        return dlpack_managed_tensor_to_buffer(result.__dlpack__(stream=stream), device, stream)

    def stream(self, device: int) -> int:
        return _stream(
            next(d for d in jax.local_devices(backend="cuda") if d.local_hardware_id == device)
        )


def _stream(device: Any) -> int:
    """JAX has no current stream, but this is the one that it waits for when it takes an array."""
    return int(device.get_stream_for_external_ready_events())


@cache
def _place(sharding: jax.sharding.Sharding) -> tuple[Any, int | None]:
    device, *others = sharding.device_set
    if others:
        raise ValueError(
            "the array is spread over several devices; pass one of its addressable_shards, "
            "or jax.device_put it on one device"
        )
    return device, None if device.platform == "cpu" else _stream(device)


_JAX = Jax()


def adapter_for(cls: type) -> Adapter:
    if issubclass(cls, jax.core.Tracer):
        raise TypeError(
            "the array is being traced by jit, grad or vmap and has no values; "
            "call ndops outside them, or through jax.pure_callback"
        )
    return _JAX
