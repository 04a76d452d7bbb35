"""PyTorch. The extension handles ordinary tensors by itself, and asks here about the others."""

import sys
from typing import Any

import torch
from torch.autograd import forward_ad

from ._adapters import Adapter

_NAMES = {"float8_e8m0": "float8_e8m0fnu", "float4_e2m1": "float4_e2m1fn_x2"}


class Torch(Adapter):
    path = "torch"
    # None in the releases that have no tracer, which saves asking on each call.
    is_tracing = torch._C._is_tracing if hasattr(torch.jit, "trace") else None

    def check_type(self, cls: type[torch.Tensor]) -> None:
        if cls.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(
                f"{cls.__name__} has its own arithmetic, which would be lost; "
                "pass a plain torch.Tensor"
            )

    def plain(self, x: torch.Tensor) -> torch.Tensor:
        """`x`, or a copy whose bytes are its values. Refuses what would lose its meaning."""
        if x.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                "the tensor requires grad, and ndops records no gradients; "
                "pass its detach(), or call under torch.no_grad()"
            )
        if x.layout != torch.strided or x.is_nested:
            raise TypeError(
                "the tensor is sparse or nested; pass its to_dense() or to_padded_tensor()"
            )
        if x.is_quantized:
            raise TypeError("the tensor's scale would be lost; pass its dequantize() or int_repr()")
        if x.device.type not in ("cpu", "cuda"):
            raise ValueError(f"the tensor is on {x.device}; move it to the CPU or to CUDA")
        if _is_wrapper(x) or _is_traced():
            raise TypeError(
                "torch.func, torch.export, make_fx and torch.jit.trace cannot see into ndops; "
                "call it outside them"
            )
        if x.numel() and x.data_ptr() == x.storage_offset() * x.element_size():
            raise ValueError("the tensor has no memory behind it; pass one that holds values")
        if forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError("the tensor's tangent would be lost; pass its detach()")
        return x.resolve_conj().resolve_neg()

    def describe(self, x: torch.Tensor) -> tuple[Any, ...]:
        """The address, dtype, shape, strides and GPU of a plain tensor.

        `__dlpack__` would not do: before 2.9 it has no float8, and cannot say that `x` is writable.
        """
        return (
            x.data_ptr(),
            x.dtype,
            tuple(x.shape),
            x.stride(),
            x.device.index if x.is_cuda else None,
        )

    def stream(self, device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def allocate(self, nbytes: int, device: int) -> tuple[Any, int]:
        block = torch.empty(nbytes, dtype=torch.uint8, device=device)
        return block, block.data_ptr()

    def retain(self, owner: object, device: int, stream: int) -> None:
        """PyTorch's allocator reuses memory in stream order."""

    def dtype(self, name: str) -> torch.dtype | None:
        return getattr(torch, _NAMES.get(name, name), None)


def _is_wrapper(x: torch.Tensor) -> bool:
    return bool(
        torch._C._functorch.is_functorch_wrapped_tensor(x) or torch._is_functional_tensor(x)
    )


def _is_traced() -> bool:
    """Whether a tracer is recording this thread, and would keep a result as a constant."""
    make_fx = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if make_fx is not None and make_fx.get_proxy_mode() is not None:
        return True
    return bool(Torch.is_tracing and Torch.is_tracing())


ADAPTER = Torch()
