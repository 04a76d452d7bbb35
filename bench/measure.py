"""Runs one case in one library: makes its data, takes a digest of the answer, and times it."""

import math
import time
import timeit
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

import chains
import numpy as np
from cases import Case
from contestants import CONTESTANTS, OURS, Array, Contestant, numpy_dtype
from neighbours import CLASSIFIERS, COMPARISONS

PERIOD = 262_147  # Elements before the data repeats: a prime, and too long for a branch predictor.
BATCH_SECONDS = 0.001
BUDGET_SECONDS = 0.02
SLOW_SECONDS = 0.03


@cache
def _values(name: str, peaks: bool) -> Array:
    """Peaks are above all other values. No float is zero or NaN, as peers disagree on those."""
    rng, dtype = np.random.default_rng(int(peaks)), numpy_dtype(name)
    if dtype.kind == "b":
        return rng.random(PERIOD) < 0.5
    if dtype.kind in "iu":
        top = np.iinfo(dtype).max
        low, high = (top // 2, top) if peaks else (-top // 2 if dtype.kind == "i" else 0, top // 2)
        return rng.integers(low, high, PERIOD, dtype)
    sizes = rng.uniform(4, 100, PERIOD) if peaks else np.abs(rng.normal(size=PERIOD)) + 0.3
    if name.startswith("complex"):
        return np.asarray(sizes * np.exp(2j * np.pi * rng.random(PERIOD))).astype(dtype)
    signs = 1 if name == "float8_e8m0fnu" else rng.choice([-1, 1], PERIOD)
    return np.asarray(sizes * signs).astype(dtype)


def _values_for(case: Case, name: str, peaks: bool) -> Array:
    """The usual values, changed where they would not suit the operator or test its answer."""
    values = _values(name, peaks)
    if case.group == "chains":
        low, high = chains.INPUT_BOUNDS
        ends = (high / 2, high) if peaks else (low, high / 2)
        return np.random.default_rng(0).uniform(*ends, PERIOD).astype(values.dtype)
    if case.op in COMPARISONS and not peaks:  # So few that many pairs are equal.
        return np.random.default_rng(0).integers(1, 6, PERIOD).astype(values.dtype)
    if case.op in CLASSIFIERS and peaks:
        return np.array([np.nan, np.inf, -np.inf], values.dtype)
    if case.op in ("reduce_min", "argmin") and values.dtype.kind in "iu":
        return ~values  # The peaks are then below all other values.
    return np.abs(values) if case.op == "sqrt" else values


def make_data(case: Case) -> list[Array]:
    """The row-major base of each input: the same in every process."""
    rng = np.random.default_rng(zlib.crc32(str(case).encode()))
    bases = []
    for x in case.inputs:
        dtype = x.dtype or case.dtype
        base = np.empty(math.prod(x.base), numpy_dtype(dtype))
        period = np.roll(_values_for(case, dtype, False), rng.integers(PERIOD))
        for start in range(0, base.size, PERIOD):
            base[start : start + PERIOD] = period[: base.size - start]
        # With these, a reduction that skips part of its input gets another answer.
        places = rng.integers(base.size, size=math.isqrt(base.size))
        base[places] = rng.choice(_values_for(case, dtype, True), places.size)
        bases.append(base.reshape(x.base))
    return bases


def samples(result: Array) -> list[float]:
    return [float(x) for x in result.flat[np.linspace(0, result.size - 1, 64).astype(int)]]


def digest(case: Case, result: Array) -> list[float]:
    """The shape and a checksum. A complex modulus may be 1 ulp off, so it gives samples."""
    if case.op == "abs" and case.dtype.startswith("complex"):
        return [*result.shape, *samples(result)]
    return [*result.shape, *zlib.crc32(np.ravel(result).view(np.uint8).data).to_bytes(4, "big")]


def agree(a: list[float], b: list[float]) -> bool:
    """Samples are floats; a float16 has 11 bits."""
    return len(a) == len(b) and all(
        math.isclose(x, y, rel_tol=2**-9 if isinstance(x, float) else 0)
        for x, y in zip(a, b, strict=True)
    )


def nearly_agree(a: dict[str, Any], b: dict[str, Any]) -> bool:
    """For outcomes of arithmetic. Compilers keep steps in float32, fuse multiplies with adds, and
    multiply by reciprocals. A `floor` makes a few such differences large, so most samples count."""
    if "samples" not in a or a["layout"] != b["layout"]:
        return False
    pairs = zip(a["samples"], b["samples"], strict=True)
    return sum(math.isclose(x, y, rel_tol=2**-5) for x, y in pairs) >= 0.75 * len(a["samples"])


def best_time(statement: str, names: dict[str, Any], rival: float = math.inf) -> float:
    """Seconds a call, in the fastest batch. One run is enough to lose clearly to `rival`."""
    timer = timeit.Timer(statement, globals=names)
    best, calls = timer.timeit(1), 1
    if best > SLOW_SECONDS:
        return best if best > 2 * rival else min(best, timer.timeit(1))
    deadline = time.perf_counter() + BUDGET_SECONDS
    batches = 0
    while batches < 4 or time.perf_counter() < deadline:
        best = min(best, timer.timeit(calls) / calls)
        calls = math.ceil(BATCH_SECONDS / best)
        batches += 1
    return best


def in_turns(*calls: Callable[[], object], seconds: float = 0.3) -> list[list[float]]:
    """The times of each call, as they take turns."""
    times: list[list[float]] = [[] for _ in calls]
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return times


@cache
def _contestant(name: str) -> Contestant:
    return CONTESTANTS[name][0]()


def measure(name: str, case: Case) -> dict[str, Any]:
    """`digest`, `seconds` and perhaps `seconds_with_out`; or why the library `cannot` run it."""
    contestant = _contestant(name)
    try:
        entry = contestant.enter(case, make_data(case))
    except Exception as error:
        if name == "ndops":
            raise
        return {"cannot": str(error)[:200]}
    outcome: dict[str, Any] = {}
    for statement in entry.allocating:
        try:
            result = eval(statement, entry.names)
        except Exception as error:
            if name in OURS:
                raise
            reason = str(error)[:200]
            continue
        several = isinstance(result, tuple | list)
        parts = result if several else [result]
        arrays = [contestant.to_numpy(part) for part in parts]
        array = np.stack(arrays) if several else arrays[0]
        answer = digest(case, array)
        if not agree(outcome.setdefault("digest", answer), answer):
            continue
        if case.group == "chains" or case.op in ("divide", "sqrt"):
            outcome |= {"samples": samples(array), "layout": f"{array.dtype} {array.shape}"}
        outs = tuple(np.array(part) if isinstance(part, np.generic) else part for part in parts)
        entry.names["out"] = outs if several else outs[0]
        fastest = outcome.get("seconds", math.inf)
        outcome["seconds"] = min(fastest, best_time(statement, entry.names, fastest))
    if not outcome:
        return {"cannot": reason}
    for statement in entry.into_out:
        with suppress(*(() if name in OURS else (Exception,))):  # Not every function has `out`.
            seconds = best_time(statement, entry.names, outcome["seconds"] / 4)
            outcome["seconds_with_out"] = min(seconds, outcome.get("seconds_with_out", math.inf))
    return outcome


def version(name: str) -> str:
    return str(import_module(CONTESTANTS[name][1]).__version__)
