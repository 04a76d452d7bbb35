"""PyTorch, CuPy and JAX arrays on a GPU. Without one, all of this is skipped."""

import jax
import numpy as np
import pytest
import torch

import ndops as nd

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

VALUES = np.random.default_rng(0).normal(size=(67, 130)).astype("float32")
CALLS = [
    nd.neg,
    lambda x: nd.maximum(x, 0),
    lambda x: nd.abs(x.T),
    lambda x: nd.reduce_max(x),
    lambda x: nd.slice(x, (1, 3), (0, -1)),
    lambda x: nd.absmax(x, block=(1, 32)),
    lambda x: nd.cast(x, "float16"),
    nd.fuse(lambda x: nd.reduce_max(nd.maximum(-x, abs(x)), 0)),
]


@pytest.fixture
def x():
    return torch.from_numpy(VALUES).cuda()


def stall():
    torch.cuda._sleep(200_000_000)


@pytest.mark.parametrize("call", CALLS)
def test_pytorch(call, x):
    before = torch.cuda.memory_allocated()
    y = call(x)
    assert y.device == x.device
    assert torch.cuda.memory_allocated() - before >= y.nbytes
    np.testing.assert_array_equal(y.cpu().numpy(), call(VALUES), strict=True)


def test_work_is_queued_on_the_current_stream_without_waiting(x):
    expected = nd.absmax(nd.neg(x * 2), 1).cpu()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        nd.absmax(nd.neg(x * 3), 1)  # A first allocation on a stream may wait.
        stall()
        y = nd.absmax(nd.neg(x * 2), 1)
        assert not stream.query()
        assert torch.equal(y.cpu(), expected)


def test_graph_capture(x):
    nd.absmax(nd.neg(x))
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = nd.absmax(nd.neg(x))
    x[5, 5] = -99
    graph.replay()
    assert y.item() == 99


def test_out_and_lazy_flags(x):
    assert nd.neg(x, out=x) is x and x._version == 1
    assert nd.reduce_max(torch.tensor([1 + 2j], device="cuda").conj().imag).item() == -2


def test_a_tensor_on_the_gpu_follows_pytorch(x):
    with torch.cuda.stream(torch.cuda.Stream()):
        stall()
        t = nd.cast(x * 2, "hifloat8")
        assert t.device == "cuda:0"
        assert t.tobytes() == nd.cast(VALUES * 2, "hifloat8").tobytes()
        assert torch.from_dlpack(nd.cast(nd.absmax(t), "float32")).item() == nd.absmax(t).item()


def test_float4_pairs(x):
    packed = nd.cast(x, "float4_e2m1")
    assert packed.shape == (67, 65)
    assert torch.equal(
        packed.view(torch.uint8).cpu(), nd.cast(x.cpu(), packed.dtype).view(torch.uint8)
    )


def test_refusals(x):
    with pytest.raises(ValueError, match="cuda"):
        nd.maximum(x, x.cpu())
    with pytest.raises(ValueError, match="cuda"):
        nd.neg(x, out=x.cpu())
    with pytest.raises(ValueError, match="tolist"):
        nd.reduce_max(x, torch.tensor([0], device="cuda"))


@pytest.mark.parametrize("call", [*CALLS, lambda x: nd.neg(x[::-1, ::-2])])
def test_cupy(call):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        y = call(cupy.asarray(VALUES))
        assert isinstance(y, cupy.ndarray)
        np.testing.assert_array_equal(y.get(), call(VALUES), strict=True)


@pytest.mark.parametrize("call", CALLS)
def test_jax(call):
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU plugin")
    y = call(jax.numpy.asarray(VALUES) * 2)
    assert y.device.platform == "gpu"
    np.testing.assert_array_equal(np.asarray(y), call(VALUES * 2), strict=True)
