"""Races ndops against PyTorch, CuPy and CUB on a GPU; see docs/gpu.md."""

import argparse
import contextlib
import json
import math
import multiprocessing
import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import cases
import entrants
import report
import torch
from cases import KIB, MIB, Case
from contestants import Contestant

SIZES = {
    "4KiB": 4 * KIB,
    "256KiB": 256 * KIB,
    "8MiB": 8 * MIB,
    "96MiB": 96 * MIB,
    "1GiB": KIB * MIB,
}
LARGE = ("96MiB", "1GiB")
GAINS = ("reduce-*", "slice-*", "absmax-*", "chain")
BATCH_SECONDS = 0.002
COMPILERS = 12

Row = dict[str, Any]


def best_time(statement: str, names: dict[str, Any]) -> float:
    """Seconds a call in the fastest batch, from the first launch until the GPU is idle."""
    timer = timeit.Timer(statement, globals=names)
    best, calls = math.inf, 1
    for _ in range(6):
        torch.cuda.synchronize()
        start = time.perf_counter()
        timer.timeit(calls)
        torch.cuda.synchronize()
        best = min(best, (time.perf_counter() - start) / calls)
        if best > 10 * BATCH_SECONDS:
            break
        calls = math.ceil(BATCH_SECONDS / best)
    return best


def agree(case: Case, a: Any, b: Any) -> bool:
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    if case.dtype.startswith("complex"):  # A modulus may be an ulp off.
        return bool(torch.allclose(a, b, rtol=2**-9))
    bits = getattr(torch, f"int{8 * a.itemsize}")
    return bool(torch.equal(a.view(bits), b.view(bits)))


def measure(case: Case, field: dict[str, Contestant]) -> Row:
    """The first contestant that can run the case sets its answer. Another answer has no time."""
    bases = entrants.make_data(case)
    answer, seconds, wrong = None, dict[str, float](), []
    for name, contestant in field.items():
        if name == "torch.compile" and case.size not in LARGE:
            continue
        # An exception means that a peer cannot run the case, or not that way.
        tolerated = () if name == "ndops" else (Exception,)
        with contextlib.suppress(*tolerated):
            entry = contestant.enter(case, bases)
            for statement in entry.allocating:
                with contextlib.suppress(*tolerated):
                    result = eval(statement, entry.names)
                    result = result if torch.is_tensor(result) else torch.from_dlpack(result)
                    answer = result if answer is None else answer
                    if agree(case, result, answer):
                        own = best_time(statement, entry.names)
                        seconds[name] = min(own, seconds.get(name, math.inf))
                    else:
                        wrong.append(name)
    row = {key: getattr(case, key) for key in ("group", "form", "size", "dtype", "nbytes")}
    return row | {"case": str(case), "seconds": seconds, "wrong": wrong}


def fill_compile_cache(case: Case) -> None:
    with contextlib.suppress(Exception):  # `measure` meets it again.
        dtype = getattr(torch, case.dtype)
        bases = [torch.empty(x.base, dtype=dtype, device="cuda") for x in case.inputs]
        entry = entrants.TorchCompile().enter(case, bases)
        eval(entry.allocating[0], entry.names)
    torch.cuda.empty_cache()


def summary(rows: list[Row]) -> report.Table:
    gains = [row for row in rows if any(fnmatch(row["form"], form) for form in GAINS)]
    lines = {
        "Reductions, slices and fused chains, against eager PyTorch": (gains, "torch"),
        "All cases, against eager PyTorch": (rows, "torch"),
        "4 KiB, against eager PyTorch": ([r for r in rows if r["size"] == "4KiB"], "torch"),
    }
    for size in LARGE:
        lines[f"{size}, against the fastest peer"] = [r for r in rows if r["size"] == size], ""
    table = [["", "Cases", "Geometric mean", "Worst", "Under 0.95x"]]
    for name, (own, peer) in lines.items():
        if results := report.compare(own, only=[peer] if peer else []):
            ratios = [f"{ratio:.2f}x" for ratio in (report.mean(results), results[0].ratio)]
            slow = sum(result.ratio < 0.95 for result in results)
            table.append([name, str(len(results)), *ratios, str(slow)])
    return table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cub", type=Path, required=True, metavar="FILE", help="cub.cu, built")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--draws", type=int, default=3, help="cases of each form at each size")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save every time here")
    arguments = parser.parse_args()

    # No peer computes on float4.
    drawn = cases.race(arguments.seed, arguments.draws, SIZES)
    chosen = [case for case in drawn if "float4" not in str(case)]
    with ProcessPoolExecutor(COMPILERS, multiprocessing.get_context("spawn")) as processes:
        list(processes.map(fill_compile_cache, [case for case in chosen if case.size in LARGE]))
    field = {
        "torch": entrants.Torch(),
        "torch.compile": entrants.TorchCompile(),
        "cupy": entrants.CuPy(),
        "cub": entrants.Cub(arguments.cub),
        "ndops": entrants.Ndops(),
    }
    rows = [measure(case, field) for case in chosen]
    if arguments.json:
        arguments.json.write_text(json.dumps(rows, indent=1))

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, seed {arguments.seed}")
    for table in report.listing(report.compare(rows)[:10]), report.by_size(rows, "form"):
        print(f"\n{report.markdown(table)}")
    print(f"\n{report.markdown(summary(rows))}")
    for row in rows:
        if row["wrong"]:
            print(f"Another answer from {', '.join(row['wrong'])}: {row['case']}")
    return any("ndops" in row["wrong"] for row in rows)


if __name__ == "__main__":
    sys.exit(main())
