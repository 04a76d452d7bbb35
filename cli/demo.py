"""Runs ndops on an example file and shows results and speed. It needs only plain Python."""

import argparse
import array
import random
import struct
import subprocess
import tempfile
import time
from pathlib import Path

COLUMNS = 4096
SHOWN = 6


def write_example(path: Path, rows: int) -> None:
    """A float32 .npy file whose rows are random windows of one pool of normal values."""
    draw = random.Random(0)
    pool = array.array("f", (draw.gauss(0, 1) for _ in range(32 * COLUMNS)))
    header = str({"descr": "<f4", "fortran_order": False, "shape": (rows, COLUMNS)})
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\1\0\x76\0" + f"{header:117}\n".encode())
        for _ in range(rows):
            start = draw.randrange(len(pool) - COLUMNS)
            file.write(pool[start : start + COLUMNS])


def first_values(path: Path) -> str:
    with path.open("rb") as file:
        (header_length,) = struct.unpack("<8xH", file.read(10))
        file.seek(header_length, 1)
        return "".join(f"{value:9.4f}" for value in array.array("f", file.read(4 * SHOWN))) + " ..."


def show(ndops: Path, folder: Path, call: str, output: str) -> None:
    print(f"\n$ ndops run {call} -o {output}", flush=True)
    start = time.perf_counter()
    subprocess.run([ndops, "run", *call.split(), "-o", output], cwd=folder, check=True)
    seconds = time.perf_counter() - start
    names = [word.partition("=")[2].partition(":")[0] for word in call.split() if ".npy" in word]
    moved = sum((folder / name).stat().st_size for name in [*names, output])
    speed = f"{seconds * 1e3:.0f} ms, {moved / seconds / 1e9:.1f} GB/s"
    print(f"{first_values(folder / output) if 'float8' not in output else '':58}  {speed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ndops", type=Path, help="the built command")
    parser.add_argument("--rows", type=int, default=8192, help="rows of the example")
    options = parser.parse_args()
    ndops = options.ndops.resolve()
    subprocess.run([ndops, "--version"], check=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_example(folder / "x.npy", options.rows)
        print(f"\nx.npy: float32 ({options.rows}, {COLUMNS})\n{first_values(folder / 'x.npy')}")
        for call, output in [
            ("Neg x=x.npy", "neg.npy"),
            ("Maximum x1=x.npy x2=neg.npy", "max.npy"),
            ("ReduceMax x=x.npy axes=1", "rows.npy"),
            ("Slice x=x.npy offsets=0,2 size=-1,-1", "part.npy"),
            ("AbsMax x=x.npy block=1x32", "scales.npy"),
            ("Cast x=x.npy dtype=hifloat8", "hifloat8.npy"),
            ("Cast x=hifloat8.npy:hifloat8 dtype=float32", "rounded.npy"),
        ]:
            show(ndops, folder, call, output)
    print("\nGB/s counts the bytes of all files, over the whole command's time.")
    print(f"`{options.ndops} bench` times the kernels alone.")


if __name__ == "__main__":
    main()
