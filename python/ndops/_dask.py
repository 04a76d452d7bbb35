"""Dask: the operators run on each chunk, and reductions join the chunks' results in a tree."""

import math
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import dask.array as da
import numpy as np

from . import _core
from ._catalogue import CATALOGUE, Function
from ._dtypes import numpy_dtype
from ._fuse import Deferred

_WHOLE_AXIS = 0  # In a reduction's group.


class Dask(Deferred):
    def apply(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
        name = function.__name__
        operator = CATALOGUE[name]
        # The call is checked now, with the usual errors, and not when it is computed.
        stand_ins = {key: _stand_in(name, x) for key, x in arrays.items()}
        results, axes = _core.infer(name, stand_ins | options)
        operands = [_operand(x) for x in arrays.values()]
        lazy = []
        for index, (shape, dtype) in enumerate(results):
            if numpy_dtype(dtype) is None:
                raise TypeError(
                    f"{name}: Dask's chunks are NumPy arrays, which cannot hold {dtype}"
                )
            meta = np.empty((0,) * len(shape), numpy_dtype(dtype))
            kernel = partial(_run, function, options, index)
            if operator.family == "selection":
                lazy.append(_select(operands[0], axes, shape))
            elif operator.family == "elementwise":
                lazy.append(_elementwise(kernel, operands, name, meta))
            elif _WHOLE_AXIS in axes:
                joiner = CATALOGUE[operator.joiners[index]].function
                lazy.append(_reduce(kernel, joiner, operands[0], axes, name, meta))
            else:
                lazy.append(_reduce_blocks(kernel, operands[0], axes, name, meta))
        return tuple(lazy) if len(lazy) > 1 else lazy[0]


def _run(function: Function, options: dict[str, Any], index: int, *chunks: Any) -> Any:
    result = function(*chunks, **options)
    return result[index] if isinstance(result, tuple) else result


def _stand_in(name: str, x: Any) -> Any:
    if not isinstance(x, da.Array):
        return x
    if any(math.isnan(extent) for extent in x.shape):
        raise ValueError(f"{name}: the array's shape is unknown; call its compute_chunk_sizes()")
    if isinstance(x._meta, np.ma.MaskedArray):
        raise TypeError(f"{name}: the array's mask would be lost; pass dask.array.ma.filled of it")
    return np.broadcast_to(np.zeros((), x.dtype), x.shape)


def _operand(x: Any) -> Any:
    """A number, or a Dask array with no empty chunk.

    Dask takes an axis of length 1 for a broadcast, and would repeat it for each empty chunk.
    """
    if isinstance(x, int | float | np.generic):
        return x
    lazy = x if isinstance(x, da.Array) else da.from_array(np.asarray(x))
    for axis, sizes in enumerate(lazy.chunks):
        kept = [i for i, size in enumerate(sizes) if size] or [0]
        if len(kept) < len(sizes):
            lazy = lazy.blocks[(slice(None),) * axis + (kept,)]
    return lazy


def _elementwise(kernel: Function, operands: list[Any], name: str, meta: Any) -> Any:
    axes = tuple(range(meta.ndim))
    arguments: list[Any] = []
    for x in operands:
        arguments += [x, axes[meta.ndim - x.ndim :] if isinstance(x, da.Array) else None]
    return da.blockwise(kernel, axes, *arguments, meta=meta, token=name)


def _select(x: Any, sources: list[tuple[int, int, int]], shape: tuple[int, ...]) -> Any:
    index = []
    for (_, start, step), extent in zip(sources, shape, strict=True):
        stop = start + extent * step
        index.append(slice(start, stop if stop >= 0 else None, step) if extent else slice(0, 0))
    selected = x.transpose([axis for axis, _, _ in sources])[tuple(index)]
    return selected.map_blocks(np.array, meta=x._meta)  # Dask's slices are views.


def _reduce(
    kernel: Function, joiner: Function, x: Any, group: list[int], name: str, meta: Any
) -> Any:
    return da.reduction(
        x,
        partial(_reduce_chunk, kernel),
        partial(_join, joiner),
        axis=tuple(axis for axis, extent in enumerate(group) if extent == _WHOLE_AXIS),
        keepdims=meta.ndim == x.ndim,
        dtype=meta.dtype,
        meta=meta,
        name=name,
    )


def _reduce_chunk(kernel: Function, chunk: Any, axis: tuple[int, ...], keepdims: bool) -> Any:
    return kernel(chunk).reshape([1 if i in axis else n for i, n in enumerate(chunk.shape)])


def _join(joiner: Function, parts: Any, axis: tuple[int, ...], keepdims: bool) -> Any:
    return joiner(parts, axis, keepdims)


def _reduce_blocks(kernel: Function, x: Any, block: list[int], name: str, meta: Any) -> Any:
    chunks, result_chunks = [], []
    for sizes, side in zip(x.chunks, block, strict=True):
        # Each border between chunks moves back to one between blocks.
        borders = {end // side * side for end in accumulate(sizes[:-1])}
        edges = sorted(borders | {0, sum(sizes)})
        chunks.append(tuple(b - a for a, b in pairwise(edges)) or (0,))
        result_chunks.append(tuple(-(-size // side) for size in chunks[-1]))
    aligned = x.rechunk(tuple(chunks))
    return aligned.map_blocks(kernel, chunks=tuple(result_chunks), meta=meta, token=name)


ADAPTER = Dask()
