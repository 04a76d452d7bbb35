"""Times ndops against NumPy while other processes keep every core busy, whatever is imported.

The exit status is 1 if ndops takes more than twice as long as NumPy on any case.
"""

import importlib
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import mean

import numpy as np
from measure import in_turns

import ndops as nd

IMPORTS = [(), ("torch",), ("jax", "dask.array", "torch")]


def spin() -> None:
    while True:
        pass


def ratios(modules: tuple[str, ...]) -> dict[str, float]:
    """Of the mean times, as a median would hide the calls that wait for a thread."""
    for module in modules:
        importlib.import_module(module)
    found = {}
    for mib in 0.4, 1.5, 12:
        x = np.ones(int(mib * 2**18), np.float32)
        for ours, theirs in (nd.reduce_max, np.max), (nd.neg, np.negative):
            times = in_turns(partial(ours, x), partial(theirs, x), seconds=1.5)
            found[f"{ours.__name__} {mib} MiB"] = mean(times[0]) / mean(times[1])
    return found


def main() -> int:
    context = multiprocessing.get_context("spawn")
    for _ in range(2 * len(os.sched_getaffinity(0))):
        context.Process(target=spin, daemon=True).start()
    worst = 0.0
    for modules in IMPORTS:
        with ProcessPoolExecutor(1, context) as pool:
            found = pool.submit(ratios, modules).result()
        print(f"importing {', '.join(modules) or 'nothing else'}; time relative to NumPy's:")
        print(*(f"  {case:<22}{ratio:5.2f}" for case, ratio in found.items()), sep="\n")
        worst = max(worst, *found.values())
    return worst > 2


if __name__ == "__main__":
    sys.exit(main())
