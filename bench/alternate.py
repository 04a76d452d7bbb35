"""Times ndops and PyTorch alone and in turns in one process, where their threads could fight."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import torch

import ndops as nd


def in_turns(*calls: Callable[[], object], seconds: float = 0.3) -> list[float]:
    """The median time of each call."""
    times: list[list[float]] = [[] for _ in calls]
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return list(map(median, times))


print(f"{'bytes':>10}  {'ndops alone':>12} {'in turns':>9}  {'torch alone':>12} {'in turns':>9}")
for columns in (67, 151, 311, 2111, 25013):
    x = torch.randn(1009, columns)
    ours, theirs = partial(nd.reduce_max, x, 1), partial(torch.amax, x, 1)
    alone = in_turns(ours) + in_turns(theirs)
    cells = [
        f"{before * 1e6:9.1f} µs {after / before - 1:+9.0%}"
        for before, after in zip(alone, in_turns(ours, theirs), strict=True)
    ]
    print(f"{x.nbytes:>10}", *cells, sep="  ")
