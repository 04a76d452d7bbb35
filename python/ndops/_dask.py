"""Dask: the operators run on each chunk, and reductions join the chunks' results in a tree."""

import math
from functools import partial
from itertools import accumulate, pairwise
from operator import getitem
from typing import Any, TypeAlias

import dask.array as da
import numpy as np

from . import _core
from ._catalogue import CATALOGUE, Function, Output
from ._dtypes import numpy_dtype
from ._fuse import Deferred

Shape: TypeAlias = tuple[int, ...]

_WHOLE_AXIS = 0  # In a reduction's group.


class Dask(Deferred):
    def apply(self, function: Function, arrays: dict[str, Any], options: dict[str, Any]) -> Any:
        name = function.__name__
        operator = CATALOGUE[name]
        # The call is checked now, with the usual errors, and not when it is computed.
        stand_ins = {key: _stand_in(name, x) for key, x in arrays.items()}
        results, axes = _core.infer(name, stand_ins | options)
        operands = [_operand(x) for x in arrays.values()]
        metas = [_meta(name, shape, dtype) for shape, dtype in results]
        kernel = partial(function, **options)
        if operator.family == "selection":
            return _select(operands[0], axes, results[0][0])
        if operator.family == "elementwise":
            lazy = _split(_elementwise(kernel, operands, name, metas[0]), metas)
        else:
            lazy = _reduce(kernel, operator.outputs, operands[0], axes, name, metas)
        return tuple(lazy) if len(lazy) > 1 else lazy[0]


def _meta(name: str, shape: Shape, dtype: str) -> Any:
    if numpy_dtype(dtype) is None:
        raise TypeError(f"{name}: Dask's chunks are NumPy arrays, which cannot hold {dtype}")
    return np.empty((0,) * len(shape), numpy_dtype(dtype))


def _split(parts: Any, metas: list[Any]) -> list[Any]:
    """An array for each result. Where there are several, each chunk of `parts` is a tuple."""
    if len(metas) == 1:
        return [parts]
    return [parts.map_blocks(getitem, i, meta=meta) for i, meta in enumerate(metas)]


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


def _select(x: Any, sources: list[tuple[int, int, int]], shape: Shape) -> Any:
    index = []
    for (_, start, step), extent in zip(sources, shape, strict=True):
        stop = start + extent * step
        index.append(slice(start, stop if stop >= 0 else None, step) if extent else slice(0, 0))
    selected = x.transpose([axis for axis, _, _ in sources])[tuple(index)]
    return selected.map_blocks(np.array, meta=x._meta)  # Dask's slices are views.


def _reduce(
    kernel: Function, outputs: list[Output], x: Any, group: list[int], name: str, metas: list[Any]
) -> list[Any]:
    """One call of `kernel` for each chunk, however many results it has, and then their joins."""
    axes = tuple(axis for axis, side in enumerate(group) if side == _WHOLE_AXIS)
    x, chunks = _align(x, group)
    if axes:
        kernel = partial(_reduce_chunk, kernel, outputs, axes)
    part_metas = [np.empty((0,) * x.ndim, meta.dtype) for meta in metas]
    parts = _split(x.map_blocks(kernel, chunks=chunks, meta=part_metas[0], token=name), part_metas)
    if not axes:
        return parts
    joined = []
    for part, output, meta in zip(parts, outputs, metas, strict=True):
        combine = aggregate = CATALOGUE[output.joiner].function
        if output.is_index:
            combine, aggregate = partial(_choose, combine), partial(_choose_index, combine)
        options = {"keepdims": meta.ndim == x.ndim, "dtype": meta.dtype, "meta": meta, "name": name}
        joined.append(da.reduction(part, _unchanged, aggregate, axes, combine=combine, **options))
    return joined


def _align(x: Any, group: list[int]) -> tuple[Any, tuple[Shape, ...]]:
    """`x` with no block cut by a chunk's border, and the chunks of what a reduction makes of it."""
    chunks, result_chunks = list(x.chunks), []
    for axis, side in enumerate(group):
        sizes = chunks[axis]
        if side == _WHOLE_AXIS:
            result_chunks.append((1,) * len(sizes))
            continue
        # Each border between chunks moves back to one between blocks.
        borders = {end // side * side for end in accumulate(sizes[:-1])}
        edges = sorted(borders | {0, sum(sizes)})
        chunks[axis] = tuple(b - a for a, b in pairwise(edges)) or (0,)
        result_chunks.append(tuple(-(-size // side) for size in chunks[axis]))
    return x.rechunk(tuple(chunks)), tuple(result_chunks)


def _reduced_shape(x: Any, axes: Shape) -> list[int]:
    return [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]


def _reduce_chunk(
    kernel: Function, outputs: list[Output], axes: Shape, chunk: Any, block_info: Any = None
) -> Any:
    results = kernel(chunk)
    parts = []
    for result, output in zip(results if len(outputs) > 1 else [results], outputs, strict=True):
        part = result.reshape(_reduced_shape(chunk, axes))
        parts.append(_candidates(chunk, part, axes, block_info[0]) if output.is_index else part)
    return tuple(parts) if len(parts) > 1 else parts[0]


def _candidates(chunk: Any, indices: Any, axes: Shape, place: dict[str, Any]) -> Any:
    """The elements that `indices` point to in a chunk, each with its index in the whole array.

    Both kinds of index count along `axes` in row-major order.
    """
    found = np.zeros(indices.shape, np.dtype([("value", chunk.dtype), ("index", "i8")], align=True))
    coordinates = list(np.indices(indices.shape, sparse=True))
    stride = 1
    for axis in reversed(axes):
        indices, coordinates[axis] = np.divmod(indices, chunk.shape[axis])
        found["index"] += (coordinates[axis] + place["array-location"][axis][0]) * stride
        stride *= place["shape"][axis]
    found["value"] = chunk[tuple(coordinates)]
    return found


def _choose(joiner: Function, found: Any, axis: Shape, keepdims: bool) -> Any:
    """The best candidates along `axis`. They are put in order first, so the earliest wins a tie."""
    shape = _reduced_shape(found, axis)
    rows = np.moveaxis(found, axis, range(-len(axis), 0))
    rows = rows.reshape(math.prod(shape), math.prod(found.shape[a] for a in axis))
    rows = np.take_along_axis(rows, rows["index"].argsort(1), 1)
    best = np.take_along_axis(rows, joiner(rows["value"], 1, True), 1).reshape(shape)
    return best if keepdims else best.squeeze(axis)


def _choose_index(joiner: Function, found: Any, axis: Shape, keepdims: bool) -> Any:
    return _choose(joiner, found, axis, keepdims)["index"].copy()


def _unchanged(part: Any, axis: Shape, keepdims: bool) -> Any:
    return part


ADAPTER = Dask()
