"""Dask: the operators run on each chunk, and reductions join the chunks' results in a tree."""

import math
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dask.array as da
import numpy as np

from . import _core
from ._dtypes import numpy_dtype
from ._fuse import Deferred, Function, Fused, is_number


class Dask(Deferred):
    def defer(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
        if isinstance(function, Fused):  # Its numbers take the dtype of its first array.
            dtype = next(x for x in arrays.values() if not is_number(x)).dtype
            arrays = {k: _core.scalar(x, dtype) if is_number(x) else x for k, x in arrays.items()}
        return super().defer(function, arrays, options)

    def apply(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
        name = function.__name__
        # The call is checked now, with the usual errors, and not when it is computed.
        stand_ins = {key: _stand_in(name, x) for key, x in arrays.items()}
        shape, dtype = _core.infer(name, stand_ins | options)
        if numpy_dtype(dtype) is None:
            raise TypeError(f"{name}: Dask's chunks are NumPy arrays, which cannot hold {dtype}")
        meta = np.empty((0,) * len(shape), numpy_dtype(dtype))
        arrays = {
            key: _without_empty_chunks(x) if isinstance(x, da.Array) else x
            for key, x in arrays.items()
        }
        if name == "slice":
            return _slice(arrays["x"], options["offsets"], shape, meta)
        if options.get("block") is not None:
            return _blocks(function, arrays["x"], options["block"], meta)
        if "axes" in options:
            return _reduce(function, arrays["x"], options, meta)
        return _elementwise(partial(function, **options), list(arrays.values()), name, meta)


def _stand_in(name: str, x: Any) -> Any:
    if not isinstance(x, da.Array):
        return x
    if any(math.isnan(extent) for extent in x.shape):
        raise ValueError(f"{name}: the array's shape is unknown; call its compute_chunk_sizes()")
    if isinstance(x._meta, np.ma.MaskedArray):
        raise TypeError(f"{name}: the array's mask would be lost; pass dask.array.ma.filled of it")
    return np.broadcast_to(np.zeros((), x.dtype), x.shape)


def _elementwise(function: Function, operands: list[Any], name: str, meta: Any) -> Any:
    axes = tuple(range(meta.ndim))
    arguments: list[Any] = []
    for x in operands:
        if isinstance(x, int | float | np.generic):
            arguments += [x, None]
        else:
            lazy = x if isinstance(x, da.Array) else da.from_array(np.asarray(x))
            arguments += [_without_empty_chunks(lazy), axes[meta.ndim - x.ndim :]]
    return da.blockwise(function, axes, *arguments, meta=meta, token=name)


def _without_empty_chunks(x: Any) -> Any:
    """Dask takes an axis of length 1 for a broadcast, and would repeat it for each empty chunk."""
    kept = [[i for i, size in enumerate(sizes) if size] or [0] for sizes in x.chunks]
    for axis, blocks in enumerate(kept):
        if len(blocks) < x.numblocks[axis]:
            x = x.blocks[(slice(None),) * axis + (blocks,)]
    return x


def _slice(x: Any, offsets: tuple[int, ...], shape: tuple[int, ...], meta: Any) -> Any:
    window = x[
        tuple(slice(start, start + size) for start, size in zip(offsets, shape, strict=True))
    ]
    copy = partial(_core.slice, offsets=[0] * x.ndim, size=[-1] * x.ndim)
    return _elementwise(copy, [window], "slice", meta)


def _reduce(function: Function, x: Any, options: dict[str, Any], meta: Any) -> Any:
    name = function.__name__
    probe = np.broadcast_to(np.zeros((), x.dtype), (2,) * x.ndim)
    kept, _ = _core.infer(name, options | {"x": probe, "keep_dims": True})
    axes = tuple(axis for axis, extent in enumerate(kept) if extent == 1)
    if not axes:
        return _elementwise(partial(function, **options), [x], name, meta)
    return da.reduction(
        x,
        partial(_reduce_chunk, function),
        partial(_reduce_chunk, _core.reduce_max),
        axis=axes,
        keepdims=options["keep_dims"],
        dtype=meta.dtype,
        meta=meta,
        name=name,
    )


def _reduce_chunk(function: Function, chunk: Any, axis: tuple[int, ...], keepdims: bool) -> Any:
    return function(chunk, axis, keepdims)


def _blocks(function: Function, x: Any, block: tuple[int, ...], meta: Any) -> Any:
    chunks, result_chunks = list(x.chunks), list(x.chunks)
    for axis, side in zip(reversed(range(x.ndim)), reversed(block), strict=False):
        # Each border between chunks moves back to one between blocks.
        borders = {end // side * side for end in accumulate(x.chunks[axis][:-1])}
        edges = sorted(borders | {0, x.shape[axis]})
        chunks[axis] = tuple(b - a for a, b in pairwise(edges)) or (0,)
        result_chunks[axis] = tuple(-(-size // side) for size in chunks[axis])
    return x.rechunk(tuple(chunks)).map_blocks(
        partial(function, block=block), chunks=tuple(result_chunks), meta=meta
    )


ADAPTER = Dask()
