"""Each library's fastest ways to run a case, as statements for `timeit`."""

import ctypes
import operator
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np
from cases import Case, Input
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Entry:
    """Expressions over `names` that give the case's result. The fastest one counts."""

    names: dict[str, Any]
    allocating: list[str]
    into_out: list[str] = field(default_factory=list)  # These write to `out`, an earlier result.


def numpy_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(getattr(ml_dtypes, name, name))


def view_of(base: Any, x: Input) -> Any:
    """For NumPy and JAX."""
    stepped = base[x.index] if x.steps else base
    return stepped.transpose(x.order) if x.order else stepped


def _window(case: Case) -> tuple[slice, ...]:
    pairs = zip(case.options.get("offsets", ()), case.options.get("size", ()), strict=True)
    return tuple(slice(offset, offset + size) for offset, size in pairs)


def _grouping(case: Case) -> tuple[tuple[int, ...] | None, tuple[int, ...] | None]:
    """The shape to reduce, if blocks need a new one, and the axes."""
    if "block" not in case.options:
        return None, case.options.get("axes")
    (rows, columns), (height, width) = case.inputs[0].shape, case.options["block"]
    if height == 1:
        return (rows, columns // width, width), (2,)
    return (rows // height, height, columns // width, width), (1, 3)


def _names(case: Case, arrays: list[Any]) -> dict[str, Any]:
    """What every library's expressions may use."""
    shape, axes = _grouping(case)
    names = dict(zip("xy", arrays, strict=False)) | case.options
    grouped = arrays[0].reshape(shape) if shape else arrays[0]
    axis = axes[0] if axes and len(axes) == 1 else axes
    return names | {"window": _window(case), "grouped": grouped, "axis": axis}


class Contestant:
    def enter(self, case: Case, bases: list[Array]) -> Entry:
        """Any exception, here or from an expression, means that the library cannot run it."""
        raise NotImplementedError

    def arrays(self, case: Case, bases: list[Array]) -> list[Any]:
        return [view_of(base, x) for base, x in zip(bases, case.inputs, strict=True)]

    def to_numpy(self, result: Any) -> Array:
        return np.asarray(result)


class NumPy(Contestant):
    def enter(self, case: Case, bases: list[Array]) -> Entry:
        names = _names(case, self.arrays(case, bases))
        names |= {name: getattr(np, name) for name in ("negative", "absolute", "maximum", "copyto")}
        names |= {"amax": np.maximum.reduce, "amin": np.minimum.reduce}
        if case.op == "slice":
            return Entry(names, ["x[window].copy('K')"], ["copyto(out, x[window])"])
        if case.op == "cast":
            names["dtype"] = numpy_dtype(case.options["dtype"])
            return Entry(names, ["x.astype(dtype)"], ["copyto(out, x, 'unsafe')"])
        calls = {
            "neg": ["negative(x)"],
            "abs": ["absolute(x)"],
            "maximum": ["maximum(x, y)"],
            "reduce_max": ["amax(x, axis)"],
            "absmax": [
                "amax(absolute(grouped), axis)",
                "maximum(amax(grouped, axis), -amin(grouped, axis))",
            ],
            "chain": ["amax(maximum(negative(x), absolute(y)), axis)"],
        }[case.op]
        return Entry(names, calls, _with_out(calls) if case.group == "operators" else [])


def _with_out(calls: list[str]) -> list[str]:
    return [call[:-1] + ", out=out)" for call in calls]


class Torch(Contestant):
    def __init__(self) -> None:
        import torch

        self.torch = torch

    def arrays(self, case: Case, bases: list[Array]) -> list[Any]:
        tensors = []
        for base, x in zip(bases, case.inputs, strict=True):
            # PyTorch has no negative strides, so it gets the same values laid out forwards.
            forwards = np.flip(base, tuple(i for i, step in enumerate(x.steps) if step < 0))
            data = self.torch.from_numpy(np.ascontiguousarray(forwards).view(f"i{base.itemsize}"))
            tensor = data.view(getattr(self.torch, case.dtype))
            tensor = tensor[tuple(slice(None, None, abs(step)) for step in x.steps)]
            tensors.append(tensor.permute(x.order) if x.order else tensor)
        return tensors

    def to_numpy(self, result: Any) -> Array:
        dtype = numpy_dtype(str(result.dtype).removeprefix("torch."))
        bits = result.view(getattr(self.torch, f"int{8 * result.itemsize}"))
        return np.asarray(bits).view(dtype)

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        torch = self.torch
        names = _names(case, self.arrays(case, bases))
        names |= {name: getattr(torch, name) for name in ("neg", "abs", "maximum", "amax")}
        names |= {"norm": torch.linalg.vector_norm, "inf": float("inf"), "torch": torch}
        names["dim"] = () if names["axis"] is None else names["axis"]
        if case.op == "slice":
            return Entry(names, ["x[window].clone()"], ["out.copy_(x[window])"])
        if case.op == "cast":
            names["dtype"] = getattr(torch, case.options["dtype"])
            return Entry(names, ["x.to(dtype)"], ["out.copy_(x)"])
        calls = {
            "neg": ["neg(x)"],
            "abs": ["abs(x)"],
            "maximum": ["maximum(x, y)"],
            "reduce_max": ["amax(x, dim)"],
            "absmax": [
                "amax(abs(grouped), dim)",
                "maximum((ends := torch.aminmax(grouped, dim=axis)).max, -ends.min)",
                "norm(grouped, inf, axis)",
            ],
            "chain": ["amax(maximum(neg(x), abs(y)), dim)"],
        }[case.op]
        if case.group == "fused" and case.dtype.startswith("float8"):
            # It has no float8 arithmetic, so its users widen first.
            widened = re.sub(r"\((x|y|grouped)\)", r"(\1.to(wide))", calls[0])
            calls = [f"{widened.replace('wide', wide)}.to(narrow)" for wide in ("single", "half")]
            names |= {"single": torch.float32, "half": torch.bfloat16, "narrow": names["x"].dtype}
        return Entry(names, calls, _with_out(calls) if case.group == "operators" else [])


class TorchCompile(Torch):
    def enter(self, case: Case, bases: list[Array]) -> Entry:
        eager = super().enter(case, bases)
        arrays = "x, y" if case.op == "chain" else "grouped"
        self.torch.compiler.reset()
        function = eval(f"lambda {arrays}: {eager.allocating[0]}", eager.names)
        compiled = self.torch.compile(function, dynamic=False, fullgraph=True)
        return Entry(eager.names | {"compiled": compiled}, [f"compiled({arrays})"])


class Jax(Contestant):
    """JAX has no views, so the jitted function takes them from the row-major arrays."""

    def __init__(self) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax = jax

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        jnp = self.jax.numpy
        shape, axes = _grouping(case)
        operation = {
            "neg": jnp.negative,
            "abs": jnp.abs,
            "maximum": jnp.maximum,
            "reduce_max": partial(jnp.max, axis=axes),
            "slice": operator.itemgetter(_window(case)),
            "absmax": lambda x: jnp.abs(x.reshape(shape or x.shape)).max(axes),
            "chain": lambda x, y: jnp.maximum(-x, jnp.abs(y)).max(axes),
        }[case.op]
        names = dict(zip("xy", map(self.jax.device_put, bases), strict=False))
        jitted = self.jax.jit(lambda *arrays: operation(*map(view_of, arrays, case.inputs)))
        return Entry(
            names | {"jitted": jitted}, [f"jitted({', '.join(names)}).block_until_ready()"]
        )


class OnnxRuntime(Contestant):
    """As for JAX, views are nodes of the graph."""

    def __init__(self) -> None:
        import onnx
        import onnxruntime

        onnxruntime.set_default_logger_severity(4)
        self.onnx, self.runtime = onnx, onnxruntime

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        element = self.onnx.helper.np_dtype_to_tensor_dtype(bases[0].dtype)
        session = self.runtime.InferenceSession(self._model(case, element).SerializeToString())
        feed = dict(zip("xy", bases, strict=False))
        if bases[0].dtype.isbuiltin == 1:
            return Entry({"run": session.run, "feed": feed}, ["run(['result'], feed)[0]"])
        value_of = self.runtime.OrtValue.ortvalue_from_numpy_with_onnx_type
        values = {name: value_of(x.view(f"u{x.itemsize}"), element) for name, x in feed.items()}
        return Entry(
            {"run": session.run_with_ort_values, "feed": values}, ["run(['result'], feed)[0]"]
        )

    def to_numpy(self, result: Any) -> Array:
        if isinstance(result, np.ndarray):
            return result
        dtype = self.onnx.helper.tensor_dtype_to_np_dtype(result.element_type())
        data = ctypes.string_at(result.data_ptr(), result.tensor_size_in_bytes())
        return np.frombuffer(data, dtype).reshape(result.shape())

    def _model(self, case: Case, element: int) -> Any:
        helper = self.onnx.helper
        nodes: list[Any] = []

        def node(op: str, *inputs: Any, **attributes: Any) -> str:
            names = [x if isinstance(x, str) else node("Constant", value_ints=x) for x in inputs]
            nodes.append(helper.make_node(op, names, [f"v{len(nodes)}"], **attributes))
            return f"v{len(nodes) - 1}"

        def view(name: str, x: Input) -> str:
            if x.steps:
                name = node("Slice", name, [0] * len(x.base), x.base, range(len(x.base)), x.steps)
            return node("Transpose", name, perm=x.order) if x.order else name

        def reduce(x: str) -> str:
            return node("ReduceMax", x, *([axes] if axes else []), keepdims=0)

        shape, axes = _grouping(case)
        starts, stops = [s.start for s in _window(case)], [s.stop for s in _window(case)]
        operation: Any = {
            "neg": partial(node, "Neg"),
            "abs": partial(node, "Abs"),
            "maximum": partial(node, "Max"),
            "reduce_max": reduce,
            "slice": lambda x: node("Slice", x, starts, stops),
            "absmax": lambda x: reduce(node("Abs", node("Reshape", x, shape) if shape else x)),
            "chain": lambda x, y: reduce(node("Max", node("Neg", x), node("Abs", y))),
        }[case.op]
        operation(*map(view, "xy", case.inputs))
        nodes[-1].output[0] = "result"
        info = helper.make_tensor_value_info
        inputs = [info(name, element, x.base) for name, x in zip("xy", case.inputs, strict=False)]
        graph = helper.make_graph(nodes, "case", inputs, [info("result", element, None)])
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


class Ndops(Contestant):
    def enter(self, case: Case, bases: list[Array]) -> Entry:
        import ndops as nd

        names = _names(case, self.arrays(case, bases)) | vars(nd)
        if case.op == "chain":
            axis = names["axis"]
            names["chain"] = nd.fuse(lambda a, b: nd.reduce_max(nd.maximum(-a, abs(b)), axis))
        call = {
            "neg": "neg(x)",
            "abs": "abs(x)",
            "maximum": "maximum(x, y)",
            "reduce_max": "reduce_max(x, axis)",
            "slice": "slice(x, offsets, size)",
            "absmax": "absmax(x, block=block)" if "block" in case.options else "absmax(x, axis)",
            "chain": "chain(x, y)",
            "cast": "cast(x, dtype)",
        }[case.op]
        return Entry(
            names, [call], _with_out([call]) if case.group in ("operators", "casts") else []
        )


class NdopsOnTorch(Ndops, Torch):
    pass


OURS = ("ndops", "ndops+torch")
EVERY_GROUP = ("operators", "fused", "casts", "random")
# Each contestant's class, the package whose version is reported, and the groups that it enters.
CONTESTANTS: dict[str, tuple[type[Contestant], str, tuple[str, ...]]] = {
    "numpy": (NumPy, "numpy", EVERY_GROUP),
    "torch": (Torch, "torch", EVERY_GROUP),
    "onnxruntime": (OnnxRuntime, "onnxruntime", ("operators", "fused")),
    "jax": (Jax, "jax", ("operators", "fused")),
    "torch.compile": (TorchCompile, "torch", ("fused",)),
    "ndops": (Ndops, "ndops", EVERY_GROUP),
    "ndops+torch": (NdopsOnTorch, "ndops", ("operators", "fused")),
}
