"""Times ndops and PyTorch alone and in turns in one process, where their threads could fight."""

from functools import partial
from statistics import median

import torch
from measure import in_turns

import ndops as nd

print(f"{'bytes':>10}  {'ndops alone':>12} {'in turns':>9}  {'torch alone':>12} {'in turns':>9}")
for columns in (67, 151, 311, 2111, 25013):
    x = torch.randn(1009, columns)
    ours, theirs = partial(nd.reduce_max, x, 1), partial(torch.amax, x, 1)
    alone = map(median, in_turns(ours) + in_turns(theirs))
    cells = [
        f"{before * 1e6:9.1f} µs {after / before - 1:+9.0%}"
        for before, after in zip(alone, map(median, in_turns(ours, theirs)), strict=True)
    ]
    print(f"{x.nbytes:>10}", *cells, sep="  ")
