import base64
import functools
import gc
import pickle
import types
import weakref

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
        | st.tuples(
            st.sampled_from(["maximum({}, {})", "minimum({}, {})", "add({}, {})"]), tree, tree
        )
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
        (lambda x: x[1], "write 1:2,"),
        (lambda x: x[:, -1], "write -1:,"),
        (lambda x: x[None], "keepdims"),
        (lambda x: x[x > 0], "ndops.where"),
        (lambda x: x[np.array([0, 1])], "outside the function"),
        (lambda x, n: x[:n], "no values"),
        (lambda x: 0 < x < 1, "control flow"),
        (lambda x: np.abs(x), "only ndops' operators"),
        (lambda x: nd.neg(x, out=x), "no out"),
        (lambda x, axes: nd.reduce_max(x, axes), "no values"),
        (lambda x: [x, -x], "or a tuple of them, not list"),
        (lambda x: (x, 1), "not int"),
        (lambda x: (), "not tuple"),
        (lambda: A, "at least one array"),
    ],
)
def test_what_cannot_be_traced_is_refused(function, message):
    with pytest.raises(TypeError, match=message):
        nd.fuse(function)


# fuse(lambda a: absmax(cast(maximum(maximum(-a, B), 1.5), "int8"), [0])), pickled by ndops 0.1.0.
PICKLED = (
    "gASV4AEAAAAAAACMCWZ1bmN0b29sc5SMB3BhcnRpYWyUk5SMC25kb3BzLl9mdXNllIwFRnVzZWSUk5QojAVmdXNlZJRd"
    "lCiMAWGUjBw8Y2FwdHVyZWQgYXQgMHg3ZjNiODAxYTAzMzA+lGVdlCiMC25kb3BzLl9jb3JllIwDbmVnlJOUfZSMAXiU"
    "SwBzfZSHlGgLjAdtYXhpbXVtlJOUfZQojAJ4MZRLAowCeDKUSwF1fZSHlEc/+AAAAAAAAGgTfZQoaBVLA2gWSwR1fZSH"
    "lGgLjARjYXN0lJOUfZRoD0sFc32UKIwFZHR5cGWUjARpbnQ4lIwIc2F0dXJhdGWUiXWHlGgLjAZhYnNtYXiUk5R9lGgP"
    "SwZzfZQojARheGVzlEsAhZSMCWtlZXBfZGltc5SJjAVibG9ja5ROdYeUZUsHdJRSlIWUUpQoaC4pfZRoCYwWbnVtcHku"
    "X2NvcmUubXVsdGlhcnJheZSMDF9yZWNvbnN0cnVjdJSTlIwFbnVtcHmUjAduZGFycmF5lJOUSwCFlEMBYpSHlFKUKEsB"
    "SwOFlGg1jAVkdHlwZZSTlIwCZjSUiYiHlFKUKEsDjAE8lE5OTkr/////Sv////9LAHSUYolDDAAAAEAAAKDAAACAP5R0"
    "lGJzTnSUYi4="
)


def test_a_function_that_was_pickled_by_the_first_release():
    assert_bits(pickle.loads(base64.b64decode(PICKLED))(A), np.uint8([4, 7, 1]))


def test_a_tuple_of_results():
    fused = nd.fuse(lambda x: (nd.absmax(x, 0), x + 1, nd.cast(x, "float4_e2m1"), x))
    for function in fused, pickle.loads(pickle.dumps(fused)):
        peaks, shifted, codes, same = function(A)
        assert_bits(peaks, abs(A).max(0))
        assert_bits(shifted, A + 1)
        assert codes.astype("float32").tolist() == [[1, -6, 2], [-4, 3, 0]]
        assert_bits(same, A)
        assert not np.shares_memory(same, A)
    assert type(nd.fuse(lambda x: (-x,))(A)) is tuple
    assert_bits(nd.fuse(lambda x: nd.add(*fused(x)[:2]))(A), abs(A).max(0) + A + 1)


def test_a_tuple_as_out():
    fused = nd.fuse(lambda a, b: (b, a))
    a, b = A.copy(), -A
    out = a, b
    assert fused(a, b, out=out) is out
    assert_bits(a, -A)
    assert_bits(b, A)
    for bad, error in [
        (a, TypeError),
        ((a,), TypeError),
        ((a, a), ValueError),
        ((a, B), ValueError),
    ]:
        with pytest.raises(error):
            fused(A, A, out=bad)
        assert_bits(a, -A)


def test_a_number_takes_the_dtype_that_it_meets():
    w = np.zeros(2, "float16")
    for function in [
        lambda w, eps: nd.maximum(nd.cast(w, "float32"), eps),
        lambda w, eps: nd.add(nd.cast(w, "float32"), abs(-eps + 0)),
        lambda w, eps: nd.maximum(w, nd.cast(eps, "float32")),
        lambda w, eps: nd.fuse(lambda a, b: -nd.minimum(nd.cast(a, "float32"), -b))(w, eps),
        lambda w, eps: nd.fuse(lambda a, b: -nd.minimum(nd.cast(a, "float32"), -b))(w, 1e-12),
    ]:
        assert_bits(nd.fuse(function)(w, 1e-12), np.full(2, 1e-12, "float32"))
    both = nd.fuse(lambda x, s: (nd.maximum(x, s), nd.maximum(nd.cast(x, "float64"), s)))
    assert [y[0] for y in both(w, 0.1)] == [np.float16(0.1), 0.1]


WEIGHTS, FLOOR = B.copy(), 1


def with_weights(a):
    return nd.maximum(a, abs(WEIGHTS))


def test_what_a_function_reads_from_outside_is_never_stale(monkeypatch):
    w, floor, axes = B.copy(), 1, [0]
    options, holder = {"floor": 1}, types.SimpleNamespace(w=B.copy())
    module = types.ModuleType("settings")
    module.floor = 1
    inner = nd.fuse(lambda a: nd.maximum(a, floor))
    functions = [
        lambda a: nd.maximum(a, abs(w)),
        lambda a: nd.maximum(a, float(w.max())),
        lambda a: nd.maximum(a, w[0]),
        lambda a, default=w: nd.maximum(a, -default),
        lambda a: nd.maximum(a, holder.w),
        lambda a: nd.maximum(a, floor),
        lambda a: nd.maximum(a, FLOOR),
        lambda a: nd.maximum(a, options.get("floor")),
        lambda a: nd.maximum(a, module.floor),
        lambda a: nd.reduce_max(a, axes),
        lambda a: -with_weights(a),
        lambda a: -inner(a),
        lambda *xs: nd.maximum(xs[0], floor),
        functools.partial(lambda v, a: nd.maximum(a, -v), w),
    ]
    fused = list(map(nd.fuse, functions))

    def check():
        for f, function in zip(fused, functions, strict=True):
            assert_bits(f(A), function(A))

    check()
    w[:], holder.w[:], axes[0], options["floor"], module.floor = -9, 7, 1, 2, 0.0
    check()
    w, floor, holder.w, module.floor = B * 3, 2.5, B * 2, -0.0
    monkeypatch.setitem(globals(), "WEIGHTS", B * 4)
    monkeypatch.setitem(globals(), "FLOOR", 3)
    check()


def test_a_function_of_constants_is_not_traced_again():
    calls, floor = 0, 0.5

    @nd.fuse
    def f(x):
        nonlocal calls
        calls += 1
        return nd.cast(functools.reduce(nd.maximum, [x, floor, np.float32(FLOOR)]), np.float16)

    assert f(A).min() == f(A).min() == 1 and calls == 1


def test_an_object_that_holds_its_own_fused_function_is_collected():
    class Layer:
        def __init__(self):
            self.floor = 0
            self.forward = nd.fuse(lambda x: nd.maximum(x, self.floor))

    layer = weakref.ref(Layer())
    gc.collect()
    assert layer() is None
