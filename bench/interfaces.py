"""Times the same calls through C++, Python, aclnn and the command; see docs/performance.md."""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from timeit import Timer
from typing import Any

import numpy as np
from cases import ORDERED, Case, Input, at_random
from contestants import Array, view_of
from measure import BATCH_SECONDS, make_data
from report import duration, markdown

import ndops as nd

native = import_module("native_loops")

Loop = Callable[[int], object]  # Makes that many calls.
ROUNDS = 7
COLUMNS = ["Python", "Python with `out=`", "aclnn", "`ndops run`"]
MAXIMUM_OF_THREE = nd.fuse(lambda a, b, c: nd.maximum(nd.maximum(a, b), c))
TINY: dict[str, tuple[str, int, dict[str, Any]]] = {
    "Neg": ("neg", 1, {}),
    "Abs": ("abs", 1, {}),
    "Maximum": ("maximum", 2, {}),
    "Slice": ("slice", 1, {"offsets": (0, 0), "size": (4, 4)}),
    "ReduceMax": ("reduce_max", 1, {"axes": (1,)}),
    "Maximum of three": ("maximum", 3, {}),
}


def on_device(array: Array) -> Array:
    """A copy of a dense array, with the same strides, in memory that aclnn accepts."""
    copy = np.ndarray(array.shape, array.dtype, native.device_bytes(array.nbytes), 0, array.strides)
    copy[...] = array
    return copy


def operand(view: Array, base: Array) -> Any:
    address, item = base.ctypes.data, base.itemsize
    strides, first = [s // item for s in view.strides], (view.ctypes.data - address) // item
    return native.Operand(address, base.size, view.dtype.name, view.shape, strides, first)


def in_memory(case: Case, bases: list[Array]) -> tuple[dict[str, Loop], Array]:
    """Loops that share their inputs and their `out`, and the result that all of them give."""
    views, lists = list(map(view_of, bases, case.inputs)), list(case.options.values())
    function = MAXIMUM_OF_THREE if len(views) == 3 else getattr(nd, case.op)
    result = np.asarray(function(*views, *lists))
    out = on_device(result)
    names = dict(zip("abc", [*views, *lists], strict=False))
    python = partial(Timer, globals=names | {"f": function, "out": out})
    call = case.op, list(map(operand, views, bases)), operand(out, out), lists
    loops = {
        "C++": native.through_cpp(*call),
        "aclnn": native.through_aclnn(*call),
        "Python with `out=`": python(f"f({', '.join(names)}, out=out)").timeit,
    }
    for name, loop in loops.items():
        out.ravel("K").view(np.uint8).fill(0xFF)
        loop(1)
        check(case, name, out, result)
    return loops | {"Python": python(f"f({', '.join(names)})").timeit}, result


def on_files(
    case: Case, inputs: list[Array], result: Array, ndops: str, folder: Path
) -> dict[str, Loop]:
    """The command, and a plain read of its inputs with a plain write of its output."""
    output, command = folder / "y.npy", [ndops, "run", case.op]
    paths = [folder / f"{name}.npy" for name in (["x1", "x2"] if len(inputs) == 2 else ["x"])]
    for path, x in zip(paths, inputs, strict=True):
        np.save(path, x if x.dtype.isbuiltin == 1 else x.view(f"u{x.itemsize}"))
        command.append(f"{path.stem}={path}:{case.dtype}")
    command += [f"{name}={','.join(map(str, values))}" for name, values in case.options.items()]
    buffer = np.empty(max(x.nbytes for x in inputs) + 4096, np.uint8)

    def run() -> None:
        output.unlink(missing_ok=True)
        subprocess.run([*command, "-o", output], check=True, stdout=subprocess.DEVNULL)

    def read_and_write() -> None:
        output.unlink()
        for path in paths:
            with path.open("rb", buffering=0) as file:
                file.readinto(buffer.data)
        output.write_bytes(buffer[: result.nbytes].data)

    run()
    check(case, "the command", np.load(output), result)
    return {"`ndops run`": Timer(run).timeit, "files": Timer(read_and_write).timeit}


def check(case: Case, name: str, got: Array, expected: Array) -> None:
    bits = f"u{expected.itemsize}"
    if not np.array_equal(got.view(bits), expected.view(bits)):
        sys.exit(f"{case}: {name} and Python give different results")


def in_turns(loops: dict[str, Loop]) -> dict[str, float]:
    """Seconds a call, in each loop's fastest batch. They take turns, so all meet the same noise."""
    best = dict.fromkeys(loops, math.inf)
    for _ in range(ROUNDS):
        for name, loop in loops.items():
            calls = max(1, round(BATCH_SECONDS / best[name]))
            loop(calls)  # Wakes its threads, and brings its memory into cache.
            start = time.perf_counter()
            loop(calls)
            best[name] = min(best[name], (time.perf_counter() - start) / calls)
    return best


def measure(case: Case, ndops: str) -> dict[str, float]:
    bases = list(map(on_device, make_data(case)))
    loops, result = in_memory(case, bases)
    times = in_turns(loops)
    inputs = list(map(view_of, bases, case.inputs))
    if len(inputs) <= 2 and all(x.flags.forc for x in inputs):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            times |= in_turns(on_files(case, inputs, result, ndops, Path(folder)))
    return times


def cell(rows: list[dict[str, float]], name: str) -> str:
    """The median of what `name` adds to the C++ call and any files, and of its ratio to them."""
    beside = ["C++", "files"] if name == "`ndops run`" else ["C++"]
    pairs = [(row[name], sum(row[key] for key in beside)) for row in rows if name in row]
    if not pairs:
        return ""
    added = median(ours - plain for ours, plain in pairs)
    return f"{'-+'[added >= 0]}{duration(abs(added))} ({median(a / b for a, b in pairs):.2f}x)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ndops", help="the command's path")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--random", type=int, default=250, metavar="N", help="cases to draw")
    parser.add_argument("--each", action="store_true", help="a row for each case")
    arguments = parser.parse_args()
    tiny = [
        Case("random", op, f"{label}, 4x8", op, "float32", (Input((4, 8)),) * count, options)
        for label, (op, count, options) in TINY.items()
    ]
    drawn = [
        case
        for case in at_random(arguments.seed, arguments.random)
        if case.op != "slice" or case.dtype in (*ORDERED, "bool")  # All that aclnn slices.
    ]
    # Largest first: locks cost their full price only once threads have started.
    groups = defaultdict(list)
    for case in reversed(tiny + sorted(drawn, key=lambda case: case.nbytes)):
        groups[str(case) if arguments.each else case.size].append(measure(case, arguments.ndops))

    table = [["Cases", "Count", "C++", *COLUMNS]]
    for label, rows in reversed(groups.items()):
        cpp = duration(median(row["C++"] for row in rows))
        table.append([label, str(len(rows)), cpp, *(cell(rows, name) for name in COLUMNS)])
    print(markdown(table))


if __name__ == "__main__":
    main()
