import jax
import numpy as np
import pytest

import ndops as nd
from drawing import assert_bits, dtype_of

jnp = jax.numpy


@pytest.mark.parametrize(
    "name", ["float32", "bfloat16", "int8", "uint32", "float8_e4m3fn", "float4_e2m1fn"]
)
def test_results_are_jax_arrays(name):
    values = np.array([[1, 2, 3], [6, 0, 4]]).astype(dtype_of(name))
    x = jnp.asarray(values)
    for got, expected in [
        (nd.reduce_max(x, jnp.array([1])), values.max(1)),
        (nd.reduce_max(x), np.asarray(values.max())),
        (nd.slice(x, (0, 1), (2, 2)), values[:, 1:]),
        (nd.slice(x, (0, 1), (0, 2)), values[:0, 1:]),
    ]:
        assert isinstance(got, jax.Array) and got.device == x.device
        assert_bits(np.asarray(got), expected)


def test_a_pending_computation_is_waited_for():
    x = jnp.ones((700, 700))
    assert nd.reduce_max(x @ x @ x) == 700 * 700
    assert (nd.neg(x) + x).sum() == 0


def test_a_dtype_that_jax_lacks_gives_a_tensor():
    x = jnp.ones(2)
    assert nd.cast(x, jnp.bfloat16).dtype == jnp.bfloat16
    assert isinstance(nd.cast(x, "hifloat8"), nd.Tensor)
    assert isinstance(nd.cast(x, "float64"), nd.Tensor)
    jax.config.update("jax_enable_x64", True)
    try:
        assert nd.cast(x, "float64").dtype == np.float64
    finally:
        jax.config.update("jax_enable_x64", False)


def test_truth_values_indices_and_tuples():
    x = jnp.array([[1, 5, 5], [7, 0, 2]], "bfloat16")
    mask, indices = nd.fuse(lambda a: (a > 1, nd.argmin(-a, 1)))(x)
    for got, expected in [
        (nd.less(1, x), x > 1),
        (mask, x > 1),
        (nd.where(mask, x, 0), jnp.where(mask, x, 0)),
        (nd.argmax(x), x.argmax()),
        (nd.argmax(x[:0], 1), x[:0].argmax(1)),
        (indices, x.argmax(1)),
        *zip(nd.minmax(x, 0), (x.min(0), x.max(0)), strict=True),
    ]:
        assert isinstance(got, jax.Array)
        assert_bits(np.asarray(got), np.asarray(expected))
    jax.config.update("jax_enable_x64", True)
    try:
        assert nd.argmax(x).dtype == np.int64
    finally:
        jax.config.update("jax_enable_x64", False)


def test_an_index_that_int32_lacks_stays_a_tensor():
    from ndops._jax import ADAPTER

    far = nd.frombuffer(np.int64([2**31]), "int64", ())
    assert ADAPTER.wrap_indices(far, jnp.ones(1)) is far


def test_jax_arrays_stay_immutable():
    with pytest.raises(ValueError, match="read-only"):
        nd.neg(jnp.ones(2), out=jnp.ones(2))


def test_tracers_are_refused_and_the_remedy_works():
    with pytest.raises(TypeError, match="pure_callback"):
        jax.jit(lambda x: nd.neg(x))(jnp.ones(2))
    like = jax.ShapeDtypeStruct((2,), "float32")
    assert jax.jit(lambda x: jax.pure_callback(nd.neg, like, x))(jnp.ones(2)).tolist() == [-1, -1]


def test_a_deleted_array_is_an_error():
    x = jnp.ones(2)
    x.delete()
    with pytest.raises((RuntimeError, ValueError), match="deleted"):
        nd.neg(x)
