"""What only a real GPU shows: huge tensors, concurrent streams, graphs and a full memory."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import ndops as nd

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

DTYPES = ["float32", "float16", "bfloat16", "int8", "uint8", "int32", "int64"]


def distinct(shape, dtype="float32"):
    """Mostly small values, so that each maximum has one source."""
    values = torch.randn(shape, device="cuda") ** 3
    return values.clamp(0 if dtype == "uint8" else -127, 127).to(getattr(torch, dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(3, 2999, 1201), (701, 5003, 3), (100_003, 7, 12)])
def test_tensors_that_fill_the_gpu(dtype, shape):
    x, y = distinct(shape, dtype), distinct((*shape[:2], 1), dtype)
    for axes in [(0, 1, 2), (0,), (1,), (2,), (0, 1), (1, 2), (0, 2)]:
        assert torch.equal(nd.reduce_max(x, axes), x.amax(axes)), axes
    assert torch.equal(nd.maximum(x, y), torch.maximum(x, y))
    assert torch.equal(nd.slice(x, (1, 1, 1), (-1, -1, -1)), x[1:, 1:, 1:])
    turned = x.permute(2, 0, 1)
    assert torch.equal(nd.neg(turned, out=x.new_empty(turned.shape)), -turned)


def test_more_than_2_to_the_32_elements():
    if torch.cuda.mem_get_info()[0] < 20 << 30:
        pytest.skip("needs 20 GiB")
    x = torch.randint(-50, 50, (65_537, 65_541), dtype=torch.int8, device="cuda")
    x[-1, -2], x[40_000, 7] = 99, -128
    assert nd.reduce_max(x).item() == 99
    assert nd.absmax(x).item() == 128
    for axis in 0, 1:
        assert torch.equal(nd.reduce_max(x, axis), x.amax(axis))
    assert torch.equal(nd.slice(x, (3, 65_000), (-1, -1)), x[3:, 65_000:])
    assert torch.equal(nd.neg(x), -x)
    assert torch.equal(nd.cast(x, "uint8"), x.view(torch.uint8))


def test_threads_reduce_at_once_on_more_streams_than_keep_scratch_memory():
    def reduce_on_own_stream(peak):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.zeros(1 << 22, device="cuda")
            results = []
            for step in range(20):
                x[peak * 1000] = peak + 20 - step
                results.append(nd.absmax(x))
            return torch.stack(results).tolist()

    with ThreadPoolExecutor(24) as threads:
        results = list(threads.map(reduce_on_own_stream, range(24)))
    assert results == [list(range(peak + 20, peak, -1)) for peak in range(24)]


def test_a_graph_of_reductions_that_span_blocks_replays_on_any_stream():
    x = distinct((3001, 1024))
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        whole, columns, rows = nd.absmax(x), nd.reduce_max(x, 0), nd.reduce_max(x, 1)
        nd.neg(x[1:], out=x[:-1])  # The overlap takes a temporary.
    for stream in torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream():
        with torch.cuda.stream(stream):
            before = x.mul_(0.5).clone()
            graph.replay()
            assert torch.equal(whole, before.abs().max())
            assert torch.equal(columns, before.amax(0))
            assert torch.equal(rows, before.amax(1))
            assert torch.equal(x[:-1], -before[1:])


@pytest.mark.parametrize("library", ["torch", "cupy", "jax"])
def test_an_input_may_be_dropped_while_the_call_is_queued(library):
    module = pytest.importorskip({"jax": "jax.numpy"}.get(library, library))
    options = {"device": "cuda"} if library == "torch" else {}
    results = [nd.absmax(module.full((1 << 26,), float(i), **options)) for i in range(8)]
    assert [float(result) for result in results] == list(range(8))


def test_running_out_of_memory_is_an_error_that_passes():
    one = torch.ones((), device="cuda")
    with pytest.raises(torch.OutOfMemoryError):
        nd.neg(one.expand(1 << 40))
    assert nd.neg(one).item() == -1
