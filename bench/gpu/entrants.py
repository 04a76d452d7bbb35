"""The CPU race's contestants, on GPU arrays. All start from the same PyTorch tensors."""

import ctypes
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import contestants
import cupy
import torch
from cases import Case
from contestants import Contestant, Entry


def make_data(case: Case) -> list[Any]:
    """The row-major base of each input. No float is zero or NaN, as peers disagree on those."""
    dtype = getattr(torch, case.dtype)

    def draw(shape: tuple[int, ...]) -> Any:
        if dtype.is_floating_point or dtype.is_complex:
            normal = torch.randn(shape, device="cuda", dtype=torch.float16)
            return (normal + torch.full_like(normal, 0.3).copysign(normal)).to(dtype)
        codes = (math.prod(shape) * dtype.itemsize,)
        top = 2 if dtype == torch.bool else 256
        return torch.randint(top, codes, dtype=torch.uint8, device="cuda").view(dtype).view(shape)

    return [draw(x.base) for x in case.inputs]


class Torch(contestants.Torch):
    def arrays(self, case: Case, bases: Sequence[Any]) -> list[Any]:
        pairs = zip(bases, case.inputs, strict=True)
        return [base[x.index].permute(x.order or list(range(base.ndim))) for base, x in pairs]


class Ndops(contestants.Ndops, Torch):
    pass


class TorchCompile(contestants.TorchCompile, Torch):
    pass


class CuPy(contestants.NumPy):
    def library(self) -> dict[str, Any]:
        functions = ("negative", "abs", "maximum", "amax", "amin")
        return super().library() | {name: getattr(cupy, name) for name in functions}

    def enter(self, case: Case, bases: list[Any]) -> Entry:
        return super().enter(case, [cupy.from_dlpack(base) for base in bases])


class Cub(Contestant):
    """Dense Neg and Maximum, and ReduceMax of all or of rows, into memory allocated beforehand."""

    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library))
        self.scratch = torch.empty(1 << 24, dtype=torch.uint8, device="cuda")

    def enter(self, case: Case, bases: list[Any]) -> Entry:
        x = bases[0]
        if case.form in ("neg", "maximum-dense"):
            out = torch.empty_like(x)
            values = [*bases, out, x.numel()]
        elif case.form in ("reduce-all", "reduce-last", "reduce-short-rows"):
            out = x.new_empty(x.shape[:1] if case.options["axes"] else ())
            values = [x, out, out.numel(), x.numel() // out.numel()]
            values += [self.scratch, self.scratch.numel()]
        else:
            raise NotImplementedError(case.form)
        function = self.library[f"{case.op}_{case.dtype}"]
        arguments = [ctypes.c_int64(v if isinstance(v, int) else v.data_ptr()) for v in values]

        def call() -> Any:
            if status := function(*arguments):
                raise RuntimeError(f"CUDA error {status}")
            return out

        return Entry({"call": call}, ["call()"])
