import os
import signal
import sys

import dask
import dask.array as da
import distributed
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ndops as nd
from drawing import assert_bits, axes_of, dtype_of, random_array, slices, windows


@st.composite
def chunked(draw, x):
    """Uneven chunks, empty ones among them."""
    cuts = [sorted(draw(st.lists(st.integers(0, n), max_size=2))) for n in x.shape]
    sizes = [np.diff([0, *c, n]).tolist() for c, n in zip(cuts, x.shape, strict=True)]
    return da.from_array(x, tuple(map(tuple, sizes)))


def check(lazy, expected):
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_bits(np.asarray(lazy.compute(scheduler="sync")), expected)


@settings(max_examples=40)
@given(st.data(), st.sampled_from(["int8", "uint32", "float4_e2m1fn"]), st.booleans())
def test_chunks_give_the_same_bits_as_the_whole(data, name, keep_dims):
    shape = data.draw(st.lists(st.sampled_from([0, 1, 1, 2, 5, 9]), max_size=3))
    x = random_array(np.random.default_rng(0), name, shape)
    y = random_array(np.random.default_rng(1), name, shape[1:])
    lazy, axes = data.draw(chunked(x)), data.draw(axes_of(x.ndim))
    offsets, size, _ = data.draw(windows(shape))
    block = data.draw(st.tuples(st.integers(1, 4), st.integers(1, 4)))
    for function in [
        nd.neg,
        nd.abs,
        lambda x: nd.maximum(1, x),
        lambda x: nd.maximum(x, y),
        lambda x: nd.minimum(y, x),
        lambda x: nd.add(x, y),
        lambda x: nd.cast(x, "float16"),
        lambda x: nd.fuse(lambda a: (-a, nd.absmax(a + y, axes)))(x)[1],
        lambda x: nd.slice(x, offsets, size),
        lambda x: nd.reduce_max(x, axes, keep_dims),
        lambda x: nd.reduce_max(x, axes, keep_dims, False),
        lambda x: nd.absmax(x, axes, keep_dims),
        lambda x: nd.absmax(x, block=block if x.ndim >= 2 else None),
        nd.fuse(lambda x: nd.reduce_max(nd.maximum(-x, y), axes)),
    ]:
        check(function(lazy), function(x))
    check(nd.maximum(lazy, data.draw(chunked(y))), nd.maximum(x, y))


@settings(max_examples=25)
@given(st.data(), st.sampled_from(["int8", "float4_e2m1fn"]), st.booleans())
def test_truth_values_tuples_and_copies(data, name, keepdims):
    shape = data.draw(st.lists(st.sampled_from([0, 1, 2, 5, 9]), max_size=3))
    x = random_array(np.random.default_rng(0), name, shape)
    lazy, axes = data.draw(chunked(x)), data.draw(axes_of(x.ndim))
    index = tuple(data.draw(slices()) for _ in shape)
    order = data.draw(st.permutations(range(x.ndim)))
    for function in [
        lambda x: nd.clip(x, max=1),
        lambda x: nd.minmax(x, axes, keepdims)[0],
        lambda x: nd.minmax(x, axes, keepdims)[1],
        nd.fuse(lambda x: nd.where((x > 1) | (x == 0), nd.clip(x, 2), 1)),
        nd.fuse(lambda x: nd.transpose(x[index], order)),
    ]:
        check(function(lazy), function(x))


@settings(max_examples=80)
@given(st.data(), st.sampled_from(["argmax", "argmin"]), st.sampled_from(["float32", "bfloat16"]))
def test_the_first_of_equal_elements_wins_across_chunks(data, function, name):
    shape = data.draw(st.lists(st.sampled_from([1, 2, 5, 9]), max_size=3))
    values = data.draw(st.sampled_from([[0.0, -0.0], [0, 1, -1], [0] * 9 + [1, -1, np.nan]]))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    x = np.asarray(rng.choice(values, shape))
    axis = data.draw(st.none() | st.sampled_from([None, *range(-x.ndim, x.ndim)]))
    options = {"axis": axis, "keepdims": data.draw(st.booleans())}
    lazy = getattr(nd, function)(data.draw(chunked(x.astype(dtype_of(name)))), **options)
    check(lazy, np.asarray(getattr(np, function)(x, **options)))


def test_a_search_through_a_deep_tree_and_an_empty_one():
    x = np.zeros((7, 9), "int8")
    x[0, 8] = x[1, 0] = 1
    check(nd.argmax(da.from_array(x, (2, 1))), np.array(8))
    check(nd.argmax(da.from_array(x[:0], 2), 1), np.empty(0, "int64"))


@pytest.mark.parametrize(
    "function", [nd.minmax, nd.fuse(lambda x: nd.minmax(x)), lambda x: [nd.argmax(x)]]
)
def test_each_chunk_is_read_once(function):
    reads = []

    def count(frame, event, called):
        if event == "return" and frame.f_code.co_name == "_reduce_chunk":
            reads.append(called)

    lazy = function(da.arange(6, chunks=2))
    sys.setprofile(count)
    try:
        da.compute(*lazy, scheduler="sync")
    finally:
        sys.setprofile(None)
    assert len(reads) == 3


def test_dasks_own_reduction_takes_ours():
    x = np.arange(-6, 6, dtype="float32").reshape(3, 4)
    lazy = da.from_array(x, 2)
    check(da.reduction(lazy, nd.reduce_min, nd.reduce_min, 1, dtype=x.dtype), x.min(1))
    check(da.reduction(lazy, nd.absmax, nd.reduce_max, dtype=x.dtype), np.array(6, "float32"))


def test_empty_chunks_beside_one_element():
    x = da.from_array(np.int8([5]), ((0, 1, 0),))
    check(nd.maximum(x, 0), np.int8([5]))
    check(nd.maximum(x, da.from_array(np.int8([1, 7, 3]), 1)), np.int8([5, 7, 5]))


def test_a_number_passed_to_a_fused_function_takes_the_dtype():
    fused = nd.fuse(lambda floor, x: nd.maximum(-floor, x))
    check(fused(2, da.from_array(np.int8([-5, 1, -1]), 2)), np.int8([-2, 1, -1]))


def test_calls_are_checked_at_once_and_compute_nothing():
    x = da.ones((4, 4), chunks=2).map_blocks(lambda chunk: 1 / 0, meta=np.ones((0, 0)))
    assert nd.absmax(nd.neg(x), 0).shape == (4,)
    with pytest.raises(np.exceptions.AxisError):
        nd.reduce_max(x, 2)
    with pytest.raises(ValueError, match="slice"):
        nd.slice(x, (3, 0), (2, 2))
    with pytest.raises(TypeError, match="hifloat8"):
        nd.cast(x, "hifloat8")
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        nd.neg(x[x > 0])
    with pytest.raises(TypeError, match="mask"):
        nd.neg(da.ma.masked_less(x, 0))
    with pytest.raises(TypeError, match="out"):
        nd.neg(np.ones((4, 4)), out=x)


def test_a_cluster_that_loses_a_worker(tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 60)).astype("float16")
    marker = tmp_path / "killed"

    def die_once(chunk, block_id=None):
        if block_id == (2, 1) and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    lazy = da.from_array(x, ((7, 50, 1, 42), (13, 40, 7))).map_blocks(die_once, meta=x[:0, :0])
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": str(tmp_path),
    }
    with (
        # A worker that was fetching from the dead one keeps trying for this long.
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, timeout=60) as client,
    ):
        assert_bits(nd.absmax(nd.neg(lazy), 0).compute(), abs(x).max(0))
        assert marker.exists()
        assert nd.argmax(nd.cast(lazy, "bfloat16")).compute() == nd.argmax(nd.cast(x, "bfloat16"))
        sent = client.submit(nd.fuse(lambda a: nd.absmax(a)), nd.cast(x, "hifloat8"))
        assert sent.result().item() == nd.cast(abs(x).max(), "hifloat8").item()
