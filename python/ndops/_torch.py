"""PyTorch. The extension handles ordinary tensors by itself, and asks here about the others."""

from typing import Any

import torch
from torch.autograd import forward_ad
from torch.autograd.graph import increment_version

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
        if torch._C._functorch.is_functorch_wrapped_tensor(x) or (
            Torch.is_tracing and Torch.is_tracing()
        ):
            raise TypeError(
                "torch.func and torch.jit.trace cannot see into ndops; call it outside them"
            )
        if forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError("the tensor's tangent would be lost; pass its detach()")
        return x.resolve_conj().resolve_neg()

    def export(self, x: torch.Tensor) -> Any:
        # The work goes on the tensor's own current stream, so there is nothing to wait for.
        return x.detach().__dlpack__(stream=-1, max_version=(1, 0))

    def written(self, out: torch.Tensor, plain: torch.Tensor | None) -> None:
        if plain is not None:
            out.copy_(plain)
        increment_version(out)

    def stream(self, device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def allocate(self, nbytes: int, device: int) -> tuple[Any, int]:
        block = torch.empty(nbytes, dtype=torch.uint8, device=device)
        return block, block.data_ptr()

    def retain(self, owner: object, device: int, stream: int) -> None:
        """PyTorch's allocator reuses memory in stream order."""

    def dtype(self, name: str) -> torch.dtype | None:
        return getattr(torch, _NAMES.get(name, name), None)


ADAPTER = Torch()
