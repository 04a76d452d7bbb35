import functools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ndops as nd
from drawing import FLOATS, SIGNED, TINY, arrays, assert_bits, assert_values, shapes, wide

A = np.array([[1, -7, 2], [-4, 3, 0]], "float32")
B = np.array([2, -5, 1], "float32")

trees = st.recursive(
    st.sampled_from("ab"),
    lambda tree: (
        st.tuples(st.sampled_from(["neg({})", "abs({})", "maximum({}, 1)"]), tree)
        | st.tuples(st.just("reduce_max({}, -1, True)"), tree)
        | st.tuples(st.just("maximum({}, {})"), tree, tree)
    ).map(lambda node: node[0].format(*node[1:])),
    max_leaves=6,
)


@given(
    st.data(),
    trees,
    st.sampled_from(["{}", "reduce_max({})", "absmax({}, 0)", "cast({}, 'float16')"]),
    st.sampled_from(FLOATS + SIGNED + TINY),
    shapes(1),
)
def test_random_trees_equal_their_steps(data, tree, end, name, shape):
    steps = eval(f"lambda a, b: {end.format(tree)}", dict(vars(nd)))
    a, b = data.draw(arrays(name, shape)), data.draw(arrays(name, shape[-1:]))
    expected = steps(a, b)
    assert_values(nd.fuse(steps)(a, b), wide(expected), expected.dtype)


def test_one_trace_serves_every_call():
    traces = []

    @nd.fuse
    def peak(x, floor, axis=1):
        """The peak."""
        traces.append(x)
        return nd.reduce_max(nd.maximum(abs(nd.slice(-x, (0, 1), (-1, -1))), floor), axis)

    assert peak(A, 4).tolist() == [7, 4]
    assert peak(floor=B[1:].astype("int8"), x=A.astype("int8")).tolist() == [7, 3]
    out = np.empty(2, "float32")
    assert peak(A, 0.5, out=out) is out and out.tolist() == [7, 3]
    assert len(traces) == 1
    assert (repr(peak), peak.__doc__) == ("<fused function peak(x, floor)>", "The peak.")
    with pytest.raises(TypeError, match="lacks the argument 'floor'"):
        peak(A)
    with pytest.raises(TypeError, match="after its function had returned"):
        nd.neg(traces[0])


def test_an_extra_array_is_not_taken_for_out():
    floor = np.ones_like(A)
    with pytest.raises(TypeError, match=r"fused\(x, \*, out=None\) takes at most 1 positional"):
        nd.fuse(lambda x, floor=0: nd.maximum(x, floor))(A, floor)
    assert (floor == 1).all()


def test_arrays_from_outside_and_fused_functions_inside():
    inner = nd.fuse(lambda x: nd.maximum(x, B))
    assert_bits(nd.fuse(lambda x: -inner(abs(x)))(A), -np.maximum(abs(A), B))
    closure = nd.fuse(lambda x, y: nd.fuse(lambda z: nd.maximum(-z, y))(x))
    assert_bits(closure(A, B), np.maximum(-A, B))


def test_any_number_of_inputs():
    largest = nd.fuse(lambda *xs: functools.reduce(nd.maximum, xs))
    assert_bits(largest(A, B, -A, 1, 2, 3), np.maximum(abs(A), 3))
    assert_bits(largest(A), A)
    with pytest.raises(ValueError, match="limit of 64"):
        largest(*[A] * 65)


def test_a_value_used_twice_is_computed_once():
    def doubling(x):
        for _ in range(60):
            x = nd.maximum(x, nd.neg(x))
        return x

    assert_bits(nd.fuse(doubling)(A), abs(A))


def test_lambdas_can_be_pickled():
    fused = nd.fuse(lambda a: nd.absmax(nd.cast(nd.maximum(nd.maximum(a, B), 1.5), "int8"), [0]))
    assert_bits(pickle.loads(pickle.dumps(fused))(A), np.array([2, 3, 2], "uint8"))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if nd.reduce_max(x) > 0 else -x, "control flow"),
        (lambda x: x or -x, "control flow"),
        (lambda x: x if x == 0 else -x, "control flow"),
        (lambda x: nd.reduce_max(x, x.ndim - 1), "no shape"),
        (lambda x: x[1:], "ndops.slice"),
        (lambda x: np.abs(x), "only ndops' operators"),
        (lambda x: nd.neg(x, out=x), "no out"),
        (lambda x, axes: nd.reduce_max(x, axes), "no values"),
        (lambda x: (x, -x), "must return one array"),
        (lambda: A, "at least one array"),
    ],
)
def test_what_cannot_be_traced_is_refused(function, message):
    with pytest.raises(TypeError, match=message):
        nd.fuse(function)
