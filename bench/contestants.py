"""Each library's fastest ways to run a case, as statements for `timeit`.

A contestant's `spellings` turn the functions of a case's formula into the library's own. In a
spelling, {0}, {1} and {2} are the operands, and other names come from `_names` or the library.
A function that is not listed keeps its name.
"""

import ast
import ctypes
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import ml_dtypes
import numpy as np
from cases import FLOAT8, FLOATS, INPUT_NAMES, Case, Input
from numpy.typing import NDArray

Spellings = dict[str, list[str]]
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
    names = dict(zip(INPUT_NAMES, arrays, strict=False)) | case.options
    grouped = arrays[0].reshape(shape) if shape else arrays[0]
    axis = axes[0] if axes and len(axes) == 1 else axes
    return names | {"window": case.window, "grouped": grouped, "axis": axis}


def _public(module: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


def spell(formula: str, spellings: Spellings) -> list[str]:
    """Each spelling of the outermost function, around the first spelling of the others."""
    node = ast.parse(formula, mode="eval").body
    if not isinstance(node, ast.Call):
        return [formula]
    function = ast.unparse(node.func)
    operands = [spell(ast.unparse(operand), spellings)[0] for operand in node.args]
    if function not in spellings:
        return [f"{function}({', '.join(operands)})"]
    return [spelling.format(*operands) for spelling in spellings[function]]


def _inputs_of(statement: str) -> str:
    """The arrays that it reads, as a list of parameters."""
    return ", ".join(sorted(set(re.findall(rf"\b([{INPUT_NAMES}]|grouped)\b", statement))))


class Contestant:
    spellings: ClassVar[Spellings] = {}
    # For the functions where it is not enough to add an `out` argument.
    spellings_into_out: ClassVar[Spellings] = {}

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        """Any exception, here or from an expression, means that the library cannot run it."""
        raise NotImplementedError

    def arrays(self, case: Case, bases: Sequence[Array]) -> list[Any]:
        return [view_of(base, x) for base, x in zip(bases, case.inputs, strict=True)]

    def to_numpy(self, result: Any) -> Array:
        return np.asarray(result)

    def into_out(self, case: Case, calls: list[str]) -> list[str]:
        if case.group not in ("operators", "casts", "neighbours"):
            return []
        if case.op in self.spellings_into_out:
            return spell(case.formula, self.spellings_into_out)
        return [call[:-1] + ", out=out)" for call in calls]


class NumPy(Contestant):
    spellings: ClassVar[Spellings] = {
        "neg": ["negative({0})"],
        "round": ["rint({0})"],
        "clip": ["minimum(maximum({0}, {1}), {2})", "{0}.clip({1}, {2})"],
        "cast": ["{0}.astype({1})"],
        "reduce_max": ["amax({0}, axis)"],
        "reduce_min": ["amin({0}, axis)"],
        "minmax": ["amin(x, axis), amax(x, axis)"],
        "argmax": ["x.argmax(axis)"],
        "argmin": ["x.argmin(axis)"],
        "absmax": [
            "amax(abs(grouped), axis)",
            "maximum(amax(grouped, axis), -amin(grouped, axis))",
        ],
        "slice": ["x[window].copy('K')"],
        "strided_slice": ["x[window].copy()"],
        "transpose": ["x.transpose(order).copy()"],
    }
    spellings_into_out: ClassVar[Spellings] = {
        "clip": ["minimum(maximum(x, {1}, out=out), {2}, out=out)", "x.clip({1}, {2}, out)"],
        "where": [],
        "cast": ["copyto(out, x, 'unsafe')"],
        "minmax": ["amin(x, axis, out=out[0]), amax(x, axis, out=out[1])"],
        "slice": ["copyto(out, x[window])"],
        "strided_slice": ["copyto(out, x[window])"],
        "transpose": ["copyto(out, x.transpose(order))"],
    }

    def library(self) -> dict[str, Any]:
        dtypes = {name: numpy_dtype(name) for name in (*FLOATS, *FLOAT8, "float4_e2m1fn")}
        return _public(np) | dtypes | {"amax": np.maximum.reduce, "amin": np.minimum.reduce}

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        calls = spell(case.formula, self.spellings)
        names = self.library() | _names(case, self.arrays(case, bases))
        return Entry(names, calls, self.into_out(case, calls))


class NumExpr(NumPy):
    """It computes in float32, widening inputs block by block. NumPy does a closing reduction, which
    numexpr would run on one thread."""

    spellings: ClassVar[Spellings] = {
        "neg": ["(-{0})"],
        "add": ["({0} + {1})"],
        "subtract": ["({0} - {1})"],
        "multiply": ["({0} * {1})"],
        "divide": ["({0} / {1})"],
        "maximum": ["where({0} > {1}, {0}, {1})"],  # Its own `maximum` widens to float64.
        "minimum": ["where({0} < {1}, {0}, {1})"],
        "cast": ["{0}"],
        "reduce_max": ["{0}"],
        "reduce_min": ["{0}"],
    }

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        import numexpr

        operands = dict(zip(INPUT_NAMES, self.arrays(case, bases), strict=False))

        def as_operand(number: re.Match[str]) -> str:
            """A literal would make numexpr compute in float64."""
            name = f"number{len(operands)}"
            operands[name] = np.array(number[0], np.float32)
            return name

        expression = re.sub(r"\d+\.\d+", as_operand, spell(case.formula, self.spellings)[0])
        program = numexpr.NumExpr(expression, [(name, float) for name in operands])
        run = partial(program, *operands.values(), casting="unsafe", ex_uses_vml=numexpr.use_vml)
        names = self.library() | _names(case, bases) | {"run": run}
        (dtype,) = re.findall(r"b?float\d+", case.formula)
        if reduction := re.match(r"reduce_(max|min)", case.formula):
            return Entry(names, [f"a{reduction[1]}(run(), axis).astype({dtype})"])
        return Entry(
            names, [f"run(out=empty(x.shape, {dtype}))", f"run().astype({dtype}, copy=False)"]
        )


class Torch(Contestant):
    spellings: ClassVar[Spellings] = {
        "minimum": ["clamp({0}, max={1})", "minimum({0}, {1})"],  # Only clamp takes a number.
        "equal": ["eq({0}, {1})"],
        "logical_and": ["logical_and(x, y)", "bitwise_and(x, y)"],
        "logical_or": ["logical_or(x, y)", "bitwise_or(x, y)"],
        "logical_not": ["logical_not(x)", "bitwise_not(x)"],
        "isnan": ["isnan(x)", "ne(x, x)"],
        "cast": ["{0}.to({1})"],
        "reduce_max": ["amax({0}, dim)"],
        "reduce_min": ["amin({0}, dim)"],
        "minmax": ["aminmax(x, dim=axis)", "amin(x, dim), amax(x, dim)"],
        "argmax": ["argmax(x, axis)", "max(x, axis).indices"],
        "argmin": ["argmin(x, axis)", "min(x, axis).indices"],
        "absmax": [
            "amax(abs(grouped), dim)",
            "maximum((ends := aminmax(grouped, dim=axis)).max, -ends.min)",
            "linalg.vector_norm(grouped, inf, axis)",
        ],
        "slice": ["x[window].clone()"],
        "strided_slice": ["x[window].clone()"],
        "transpose": ["x.permute(order).contiguous()"],
    }
    spellings_into_out: ClassVar[Spellings] = {
        "cast": ["out.copy_(x)"],
        "minmax": [
            "aminmax(x, dim=axis, out=out)",
            "amin(x, dim, out=out[0]), amax(x, dim, out=out[1])",
        ],
        "argmax": ["argmax(x, axis, out=out)"],
        "argmin": ["argmin(x, axis, out=out)"],
        "slice": ["out.copy_(x[window])"],
        "strided_slice": ["out.copy_(x[window])"],
        "transpose": ["out.copy_(x.permute(order))"],
    }

    def __init__(self) -> None:
        import torch

        self.torch = torch

    def arrays(self, case: Case, bases: Sequence[Array]) -> list[Any]:
        tensors = []
        for base, x in zip(bases, case.inputs, strict=True):
            # PyTorch has no negative strides, so it gets the same values laid out forwards.
            forwards = np.flip(base, tuple(i for i, step in enumerate(x.steps) if step < 0))
            data = self.torch.from_numpy(np.ascontiguousarray(forwards).view(f"i{base.itemsize}"))
            tensor = data.view(getattr(self.torch, x.dtype or case.dtype))
            tensor = tensor[tuple(slice(None, None, abs(step)) for step in x.steps)]
            tensors.append(tensor.permute(x.order) if x.order else tensor)
        return tensors

    def to_numpy(self, result: Any) -> Array:
        dtype = numpy_dtype(str(result.dtype).removeprefix("torch."))
        bits = result.view(getattr(self.torch, f"int{8 * result.itemsize}"))
        return np.asarray(bits).view(dtype)

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        names = _public(self.torch) | _names(case, self.arrays(case, bases))
        names["dim"] = () if names["axis"] is None else names["axis"]
        calls = spell(case.formula, self.spellings)
        if case.group == "fused" and case.dtype.startswith("float8"):
            # It has no float8 arithmetic, so its users widen first.
            widened = re.sub(r"\((x|y|grouped)\)", r"(\1.to({0}))", calls[0])
            calls = [f"{widened.format(wide)}.to({case.dtype})" for wide in ("float32", "bfloat16")]
        if backwards := [axis for axis, s in enumerate(case.window) if s.step == -1]:
            # It has no negative steps, so its users slice forwards and flip.
            names["window"] = tuple(
                slice(s.stop + 1, s.start + 1) if s.step == -1 else s for s in case.window
            )
            return Entry(names, [f"x[window].flip({backwards})"])
        return Entry(names, calls, self.into_out(case, calls))


class TorchCompile(Torch):
    def enter(self, case: Case, bases: list[Array]) -> Entry:
        eager = super().enter(case, bases)
        inputs = _inputs_of(eager.allocating[0])
        self.torch.compiler.reset()
        function = eval(f"lambda {inputs}: {eager.allocating[0]}", eager.names)
        compiled = self.torch.compile(function, dynamic=False, fullgraph=True)
        return Entry(eager.names | {"compiled": compiled}, [f"compiled({inputs})"])


class Jax(Contestant):
    """JAX has no views, so the jitted function takes them from the row-major arrays."""

    spellings: ClassVar[Spellings] = NumPy.spellings | {"slice": ["x[window]"]}

    def __init__(self) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax = jax

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        statement = spell(case.formula, self.spellings)[0]

        def function(*traced: Any) -> Any:
            return eval(
                statement, _public(self.jax.numpy) | _names(case, self.arrays(case, traced))
            )

        names = dict(zip(INPUT_NAMES, map(self.jax.device_put, bases), strict=False))
        call = f"jitted({', '.join(names)})"
        # Both results of minmax are ready at once.
        wait = (
            "(pair := {})[0].block_until_ready(), pair[1]"
            if case.op == "minmax"
            else "{}.block_until_ready()"
        )
        return Entry(names | {"jitted": self.jax.jit(function)}, [wait.format(call)])


class OnnxRuntime(Contestant):
    """As for JAX, views are nodes of the graph. A spelling is evaluated once, to add its nodes."""

    spellings: ClassVar[Spellings] = {
        "maximum": ["Max({0}, {1})"],
        "minimum": ["Min({0}, {1})"],
        "clip": ["Clip(x, {1}, {2}) if numbers else Min(Max(x, {1}), {2})"],
        "subtract": ["Sub({0}, {1})"],
        "multiply": ["Mul({0}, {1})"],
        "divide": ["Div({0}, {1})"],
        "trunc": ["Mul(Sign(x), Floor(Abs(x)))"],
        "not_equal": ["Not(Equal({0}, {1}))"],
        "less_equal": ["LessOrEqual({0}, {1})"],
        "greater_equal": ["GreaterOrEqual({0}, {1})"],
        "isnan": ["IsNaN(x)"],
        "isinf": ["IsInf(x)"],
        "isfinite": ["Not(Or(IsNaN(x), IsInf(x)))"],
        "logical_and": ["And(x, y)"],
        "logical_or": ["Or(x, y)"],
        "logical_not": ["Not(x)"],
        "reduce_max": ["ReduceMax({0}, axes, keepdims=0)"],
        "reduce_min": ["ReduceMin({0}, axes, keepdims=0)"],
        "minmax": ["ReduceMin(x, axes, keepdims=0), ReduceMax(x, axes, keepdims=0)"],
        "argmax": ["ArgMax(x if axes else Reshape(x, [-1]), axis=(axes or [0])[0], keepdims=0)"],
        "argmin": ["ArgMin(x if axes else Reshape(x, [-1]), axis=(axes or [0])[0], keepdims=0)"],
        "absmax": ["ReduceMax(Abs(Reshape(x, shape) if shape else x), axes, keepdims=0)"],
        "slice": ["Slice(x, offsets, [s.stop for s in window])"],
        "strided_slice": ["Slice(x, begin, end, [0, 1], strides)"],
        "transpose": ["Transpose(x, perm=order)"],
    }

    def __init__(self) -> None:
        import onnx
        import onnxruntime

        onnxruntime.set_default_logger_severity(4)
        self.onnx, self.runtime = onnx, onnxruntime

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        session = self.runtime.InferenceSession(self._model(case, bases).SerializeToString())
        feed, run = dict(zip(INPUT_NAMES, bases, strict=False)), session.run
        if numpy_dtype(case.dtype).isbuiltin != 1:
            value_of = self.runtime.OrtValue.ortvalue_from_numpy_with_onnx_type
            element_of = self.onnx.helper.np_dtype_to_tensor_dtype
            feed = {
                name: value_of(x.view(f"u{x.itemsize}"), element_of(x.dtype))
                for name, x in feed.items()
            }
            run = session.run_with_ort_values
        names = {"run": run, "feed": feed, "results": [y.name for y in session.get_outputs()]}
        return Entry(names, ["run(results, feed)" + ("" if case.op == "minmax" else "[0]")])

    def to_numpy(self, result: Any) -> Array:
        if isinstance(result, np.ndarray):
            return result
        dtype = self.onnx.helper.tensor_dtype_to_np_dtype(result.element_type())
        data = ctypes.string_at(result.data_ptr(), result.tensor_size_in_bytes())
        return np.frombuffer(data, dtype).reshape(result.shape())

    def _model(self, case: Case, bases: list[Array]) -> Any:
        helper = self.onnx.helper
        nodes: list[Any] = []

        def operand(x: Any) -> str:
            if isinstance(x, int):
                number = np.array(x, numpy_dtype(case.dtype))
                return node("Constant", value=self.onnx.numpy_helper.from_array(number))
            return x if isinstance(x, str) else node("Constant", value_ints=x)

        def node(op: str, *inputs: Any, **attributes: Any) -> str:
            operands = [operand(x) for x in inputs if x is not None]
            nodes.append(helper.make_node(op, operands, [f"v{len(nodes)}"], **attributes))
            return f"v{len(nodes) - 1}"

        def view(name: str, x: Input) -> str:
            if x.steps:
                name = node("Slice", name, [0] * len(x.base), x.base, range(len(x.base)), x.steps)
            return node("Transpose", name, perm=x.order) if x.order else name

        statement = spell(case.formula, self.spellings)[0]
        functions = re.findall(r"(\w+)\(", statement)
        names: dict[str, Any] = {f: partial(node, f[0].upper() + f[1:]) for f in functions}
        shape, axes = _grouping(case)
        names |= {"numbers": (), "shape": shape, "axes": axes, "window": case.window} | case.options
        names |= {name: view(name, x) for name, x in zip(INPUT_NAMES, case.inputs, strict=False)}
        results = eval(f"[{statement}]", names)
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in zip(INPUT_NAMES, bases, strict=False)
        ]
        outputs = list(map(helper.make_empty_tensor_value_info, results))
        graph = helper.make_graph(nodes, "case", inputs, outputs)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


class Ndops(Contestant):
    spellings: ClassVar[Spellings] = {
        **{
            op: [op + "({0}, axis)"]
            for op in ("reduce_max", "reduce_min", "minmax", "argmax", "argmin", "absmax")
        },
        "cast": ["cast({0}, '{1}')"],
        "slice": ["slice(x, offsets, size)"],
        "strided_slice": ["strided_slice(x, begin, end, None, strides)"],
        "transpose": ["transpose(x, order)"],
    }
    spellings_into_out: ClassVar[Spellings] = {}

    def enter(self, case: Case, bases: list[Array]) -> Entry:
        import ndops

        names = _public(ndops) | _names(case, self.arrays(case, bases))
        (call,) = spell(case.formula, self.spellings)
        if "block" in case.options:
            call = "absmax(x, block=block)"
        if case.op == "chain":
            names["chain"] = ndops.fuse(eval(f"lambda {_inputs_of(call)}: {call}", names))
            call = f"chain({_inputs_of(call)})"
        return Entry(names, [call], self.into_out(case, [call]))


class NdopsOnTorch(Ndops, Torch):
    pass


OURS = ("ndops", "ndops+torch")
EVERY_GROUP = ("operators", "fused", "casts", "random", "neighbours", "chains")
# Each contestant's class, the package whose version is reported, and the groups that it enters.
CONTESTANTS: dict[str, tuple[type[Contestant], str, tuple[str, ...]]] = {
    "numpy": (NumPy, "numpy", EVERY_GROUP),
    "torch": (Torch, "torch", EVERY_GROUP),
    "onnxruntime": (OnnxRuntime, "onnxruntime", ("operators", "fused", "neighbours")),
    "jax": (Jax, "jax", ("operators", "fused", "neighbours", "chains")),
    "torch.compile": (TorchCompile, "torch", ("fused", "neighbours", "chains")),
    "numexpr": (NumExpr, "numexpr", ("chains",)),
    "ndops": (Ndops, "ndops", EVERY_GROUP),
    "ndops+torch": (NdopsOnTorch, "ndops", ("operators", "fused", "neighbours")),
}


def enters(name: str, case: Case) -> bool:
    """A call of compiled PyTorch costs microseconds, so it could not win at 512 B."""
    return case.group in CONTESTANTS[name][2] and (name, case.size) != ("torch.compile", "512B")
