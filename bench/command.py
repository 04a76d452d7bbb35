"""Times the command against `cp`, and against safetensors with PyTorch. Caches are warm."""

import argparse
import json
import shlex
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

CALLS = [
    "Neg x=x.npy",
    "Slice x=x.npy offsets=0,1 size=-1,-1",
    "Cast x=x.npy dtype=bfloat16",
    "ReduceMax x=x.npy axes=1",
    "Neg x=fortran.npy",
    "Neg x=big_endian.npy",
]


def best_time(
    work: Callable[[], object], repeats: int, before: Callable[[], object] = lambda: None
) -> float:
    return min(timeit.repeat(work, before, repeat=repeats, number=1))


def shell(command: str, folder: Path | None = None) -> bytes:
    return subprocess.check_output(shlex.split(command), cwd=folder)


def time_files(ndops: str, folder: Path, repeats: int) -> None:
    x = np.tile(np.random.default_rng(0).standard_normal((64, 16384), np.float32), (256, 1))
    for name, array in {"x": x, "fortran": x.T, "big_endian": x.view(">f4")}.items():
        np.save(folder / name, array)
        shell(f"sync {name}.npy", folder)
    remove = partial((folder / "y.npy").unlink, missing_ok=True)
    modes: dict[str, Callable[[], object]] = {"to a new file": remove, "over a file": lambda: None}
    for label, before in modes.items():
        copy = best_time(partial(shell, "cp x.npy y.npy", folder), repeats, before)
        print(f"1 GiB {label}: cp takes {copy * 1e3:.0f} ms")
        for call in CALLS if before is remove else CALLS[:1]:
            run = partial(shell, f"{ndops} run {call} -o y.npy", folder)
            seconds = best_time(run, repeats, before)
            print(f"  {call:40} {seconds * 1e3:6.0f} ms  {seconds / copy:.2f} of cp")


def time_checkpoint(ndops: str, path: Path, repeats: int) -> None:
    import torch
    from safetensors.torch import load_file

    def absmax() -> dict[str, float]:
        return {name: x.abs().max().item() for name, x in load_file(path).items()}

    def aminmax() -> dict[str, float]:
        ranges = {name: torch.aminmax(x) for name, x in load_file(path).items()}
        return {name: max(-low.item(), high.item()) for name, (low, high) in ranges.items()}

    run = partial(shell, f"{ndops} absmax {shlex.quote(str(path))} --json")
    ours = {line["name"]: line["absmax"] for line in json.loads(run())["tensors"]}
    if not ours == absmax() == aminmax():
        raise SystemExit(f"{path}: the results differ")
    seconds = best_time(run, repeats)
    print(f"{path}: {path.stat().st_size / 1e6:.0f} MB, ndops absmax takes {seconds * 1e3:.1f} ms")
    for label, peer in [("abs().max()", absmax), ("aminmax()", aminmax)]:
        theirs = best_time(peer, repeats)
        print(f"  safetensors, {label:12} {theirs * 1e3:6.1f} ms  {theirs / seconds:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", nargs="*", type=Path, help="without any, time `ndops run`")
    parser.add_argument("--ndops", type=Path, default=Path("build/cli/ndops"))
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    ndops = shlex.quote(str(options.ndops.resolve()))
    for path in options.checkpoints:
        time_checkpoint(ndops, path, options.repeats)
    if not options.checkpoints:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            time_files(ndops, Path(folder), options.repeats)


if __name__ == "__main__":
    main()
