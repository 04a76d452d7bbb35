"""JAX."""

from typing import Any

import jax
import numpy as np

from ._adapters import Adapter
from ._core import Tensor, frombuffer

_NEVER = frozenset(["hifloat8", "float4_e1m2", "complex32"])
_ONLY_WITH_X64 = frozenset(["int64", "uint64", "float64", "complex128"])


class Jax(Adapter):
    def check_type(self, cls: type) -> None:
        if issubclass(cls, jax.core.Tracer):
            raise TypeError(
                "the array is being traced by jit, grad or vmap and has no values; "
                "call ndops outside them, or through jax.pure_callback"
            )

    def export(self, x: jax.Array) -> Any:
        if len(x.devices()) > 1:
            raise ValueError(
                "the array is spread over several devices; pass one of its addressable_shards, "
                "or jax.device_put it on one device"
            )
        return super().export(x)

    def wrap(self, result: Tensor, like: jax.Array, *others: jax.Array) -> Any:
        dtype = result.dtype
        if dtype in _NEVER or (dtype in _ONLY_WITH_X64 and not jax.config.jax_enable_x64):
            return result
        committed = [x for x in (like, *others) if x.committed]
        (device,) = (committed or [like])[0].devices()
        on_cpu = device.platform == "cpu"
        if on_cpu and not committed:
            # As with jnp, the result may then follow other operands to their devices. DLPack
            # would commit it.
            with jax.default_device(device):
                return jax.device_put(np.asarray(result))
        if dtype == "float4_e2m1":  # JAX exports it, but cannot import it.
            return jax.device_put(np.asarray(result), device) if on_cpu else result
        if not on_cpu and result.device == "cpu":  # Indices that were narrowed on the host.
            return jax.device_put(np.asarray(result), device)
        array = jax.dlpack.from_dlpack(result)
        # DLPack knows one CPU, where JAX may have been told to make several.
        return array if array.device == device else jax.device_put(array, device)

    def wrap_indices(self, result: Tensor, *inputs: jax.Array) -> Any:
        """Outside x64 mode JAX's own indices are int32, so these are too if they all fit."""
        if not jax.config.jax_enable_x64:
            indices = np.asarray(result)
            if indices.max(initial=0) <= np.iinfo("int32").max:
                result = frombuffer(indices.astype("int32").tobytes(), "int32", result.shape)
        return self.wrap(result, *inputs)

    def stream(self, device: int) -> int:
        """JAX has no current stream, but this is the one that it waits for on taking an array."""
        gpu = next(d for d in jax.local_devices(backend="cuda") if d.local_hardware_id == device)
        return int(gpu.get_stream_for_external_ready_events())


ADAPTER = Jax()
