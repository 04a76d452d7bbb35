import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

import ndops as nd
from drawing import FLOATS, SIGNED, arrays, axes_of, shapes, windows

pytestmark = pytest.mark.filterwarnings("ignore")


@st.composite
def tensors(draw, name, shape):
    x = draw(arrays(name, shape, steps=(1, 1, 2)))
    return torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, name))


def assert_equal(got, expected):
    assert type(got) is torch.Tensor
    torch.testing.assert_close(got, expected, rtol=0, atol=0, equal_nan=True)


@given(st.data(), st.sampled_from([*FLOATS, *SIGNED, "uint8"]), shapes())
def test_operators_equal_pytorch(data, name, shape):
    x, y = data.draw(tensors(name, shape)), data.draw(tensors(name, shape[1:]))
    assert_equal(nd.neg(x), -x)
    assert_equal(nd.abs(x), x.abs())
    assert_equal(nd.maximum(x, y), torch.maximum(x, y))
    offsets, size, index = data.draw(windows(shape))
    assert_equal(nd.slice(x, torch.tensor(offsets), size), x[index])
    axes = data.draw(axes_of(len(shape)))
    assume(axes != () and 0 not in shape)
    assert_equal(nd.reduce_max(x, axes), x.amax(axes or ()))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "uint16", "bool"])
def test_cast_equals_pytorch(name):
    x, dtype = torch.linspace(0, 400, 1001), getattr(torch, name)
    assert nd.cast(x, dtype).dtype == dtype
    assert_equal(nd.cast(nd.cast(x, dtype), torch.float32), x.to(dtype).float())


def test_results_follow_the_memory_order_of_the_input():
    x = torch.ones(2, 3, 4, 5).to(memory_format=torch.channels_last)
    assert nd.neg(x).stride() == (-x).stride()


def test_the_first_array_decides_the_library():
    x = torch.tensor([1.0, 3.0])
    assert_equal(nd.maximum(x, np.full(2, 2, "float32")), torch.tensor([2.0, 3.0]))
    assert_equal(nd.maximum(np.float32(2), x), torch.tensor([2.0, 3.0]))
    assert type(nd.maximum(np.full(2, 2, "float32"), x)) is np.ndarray


@pytest.mark.skipif(not hasattr(torch, "float4_e2m1fn_x2"), reason="needs PyTorch 2.8")
def test_float4_is_in_pairs():
    x = torch.tensor([[0x21, 0xF3], [0x09, 0x54]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    values = torch.tensor([[0.5, 1, 1.5, -6], [-0.5, 0, 2, 3]])
    assert_equal(nd.cast(x, "float32"), values)
    packed = nd.cast(values.T.contiguous().T, x.dtype)
    assert packed.dtype == x.dtype
    assert_equal(packed.view(torch.uint8), x.view(torch.uint8))
    assert_equal(nd.cast(nd.absmax(x, 1), "float32"), torch.tensor([6.0, 3.0]))
    held = nd.frombuffer(bytearray([0x21, 0xF3, 0x09, 0x54]), x.dtype, (2, 4))
    assert_equal(torch.from_dlpack(held).view(torch.uint8), x.view(torch.uint8))
    odd = nd.slice(x, (0, 1), (-1, 3))
    assert isinstance(odd, nd.Tensor) and odd.tolist() == values[:, 1:].tolist()
    with pytest.raises(ValueError, match="stride 1"):
        nd.neg(x.T)


def test_lazy_negation_and_conjugation():
    z = torch.tensor([1 + 2j]).conj()
    assert_equal(nd.reduce_max(z.imag), torch.tensor(-2.0))
    assert_equal(nd.neg(z), torch.tensor([-1 + 2j]))
    assert_equal(nd.neg(torch.tensor([3 + 4j]), out=z).resolve_conj(), torch.tensor([-3 - 4j]))
    nd.neg(torch.tensor([5.0]), out=z.imag)
    assert z.item() == -3 - 5j


def test_gradients_are_never_dropped():
    weight = torch.nn.Parameter(torch.ones(2))
    with pytest.raises(ValueError, match=r"^neg: x: .*detach.*no_grad"):
        nd.neg(weight)
    with pytest.raises(ValueError, match=r"^neg: out: "):
        nd.neg(torch.ones(2), out=weight)
    with torch.no_grad():
        assert_equal(nd.neg(weight), -torch.ones(2))
    with torch.inference_mode():
        assert_equal(nd.neg(weight, out=torch.empty(2)), -torch.ones(2))
    forward = torch.autograd.forward_ad
    with forward.dual_level():
        assert_equal(nd.neg(torch.ones(2)), -torch.ones(2))
        with pytest.raises(ValueError, match="tangent"):
            nd.neg(forward.make_dual(torch.ones(2), torch.ones(2)))


def test_autograd_notices_a_write_to_out():
    saved = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    nd.neg(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.eye(2).to_sparse(), "to_dense"),
        (lambda: torch.eye(2).to_sparse_csr(), "to_dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "nested"),
        (lambda: torch.masked.masked_tensor(torch.ones(1), torch.tensor([True])), "MaskedTensor"),
        (lambda: torch.ones(2, device="meta"), "meta"),
        (lambda: torch.ones(2).to(torch.float8_e4m3fnuz), "no dtype"),
    ],
)
def test_tensors_that_would_lose_their_meaning_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nd.neg(make())


def test_transforms_that_would_miss_the_call_are_refused():
    with pytest.raises(TypeError, match="outside"):
        torch.vmap(nd.neg)(torch.ones(2, 2))
    if hasattr(torch.jit, "trace"):
        with pytest.raises(TypeError, match="outside"):
            torch.jit.trace(lambda x: nd.neg(x) + x, torch.ones(2))


def test_a_dtype_that_ndops_lacks_is_named():
    with pytest.raises(TypeError, match="float8_e4m3fnuz"):
        nd.neg(torch.zeros(2, dtype=torch.float8_e4m3fnuz))


class Scaled(torch.nn.Module):
    def forward(self, a):
        return a / nd.absmax(a)


@pytest.mark.parametrize(
    "trace",
    [
        lambda x: make_fx(Scaled())(x),
        lambda x: make_fx(Scaled(), pre_dispatch=True)(x),
        lambda x: make_fx(Scaled(), tracing_mode="symbolic")(x),
        lambda x: make_fx(lambda a: a / nd.fuse(lambda b: nd.absmax(-b))(a))(x),
        lambda x: make_fx(lambda a: nd.neg(np.ones(2, "f4"), out=a[0]))(x),
        lambda x: torch.export.export(Scaled(), (x,), strict=False),
        lambda x: torch.func.functionalize(lambda a: nd.neg(a[1]))(x),
        lambda x: torch.func.functionalize(nd.neg)(x),
        lambda x: torch.vmap(lambda a: nd.neg(a[1:]))(x),
        lambda x: nd.neg(torch._to_functional_tensor(x[1])),
    ],
)
def test_no_tracer_keeps_a_result_as_a_constant(trace):
    with pytest.raises(TypeError, match=r"outside them|plain torch\.Tensor"):
        trace(torch.ones(2, 2))


def test_modes_that_only_watch_are_no_obstacle():
    with FlopCounterMode(display=False):
        assert_equal(nd.neg(torch.ones(2)), -torch.ones(2))
    assert_equal(torch.compile(Scaled(), backend="eager")(torch.ones(2) * 4), torch.ones(2))


def test_a_view_of_freed_storage_is_refused():
    x = torch.ones(3, 3)
    row = x[1]
    x.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="no memory"):
        nd.neg(row)


def test_a_lazily_conjugated_out_may_not_overlap_itself():
    memory = torch.zeros(3, dtype=torch.complex64)
    with pytest.raises(ValueError, match="overlaps itself"):
        nd.neg(torch.ones(2, 2, dtype=memory.dtype), out=memory.as_strided((2, 2), (1, 1)).conj())
    assert not memory.any()


def test_truth_values_indices_and_tuples():
    x = torch.tensor([[1, 5, 5], [7, 0, 2]], dtype=torch.bfloat16).T
    for got, expected in [
        (nd.less(1, x), x > 1),
        (nd.where(x > 1, x, 0), torch.where(x > 1, x, 0)),
        (nd.argmax(x), x.argmax()),
        (nd.argmin(x, 0, True), x.argmin(0, True)),
        (nd.fuse(lambda a: x[0] < a[1:])(x), x[0] < x[1:]),
        (nd.transpose(x), x.T),
        *zip(nd.minmax(x, 0), x.aminmax(dim=0), strict=True),
    ]:
        torch.testing.assert_close(got, expected, rtol=0, atol=0)
    assert nd.transpose(x.contiguous()).is_contiguous()
