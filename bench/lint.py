"""Times `ndops lint` on generated manifests: python bench/lint.py build/cli/ndops [FILES]."""

import argparse
import itertools
import json
import subprocess
import tempfile
import timeit
from pathlib import Path

DTYPES = ["float16", "bfloat16", "float32", "int8", "uint8", "int16", "int32", "int64"]


def tensors(names: list[str], dtypes: tuple[str, ...]) -> list[dict[str, object]]:
    usual = {"format": "ND", "paramType": "required", "shape": [-2]}
    return [
        {"name": name, "index": i, "dtype": dtype, **usual, "format_match_mode": "FormatAgnostic"}
        for i, (name, dtype) in enumerate(zip(names, dtypes, strict=True))
    ]


def manifest(size: int) -> str:
    entries = [
        {
            "bin_filename": f"Op_{i}",
            "inputs": tensors(["x1", "x2", "x3"], dtypes),
            "outputs": tensors(["y"], dtypes[:1]),
            "attrs": [{"name": "axis", "dtype": "int", "value": None}],
        }
        for i, dtypes in enumerate(itertools.islice(itertools.product(DTYPES, repeat=3), size))
    ]
    return json.dumps({"op_type": "Op", "op_list": entries}, indent=2)


def generate(folder: Path, count: int) -> int:
    """Lays out files as CANN does, one in 500 with 500 entries, and returns their bytes."""
    texts = {size: manifest(size) for size in [*range(1, 18), 500]}
    total = 0
    for i in range(count):
        path = folder / f"op{i}/op_host/config/ascend950/op_binary.json"
        path.parent.mkdir(parents=True)
        total += path.write_text(texts[500 if i % 500 == 0 else 1 + i % 17])
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ndops")
    parser.add_argument("files", type=int, nargs="?", default=2000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        size = generate(Path(folder), arguments.files)
        command = [arguments.ndops, "lint", "--strict", folder]
        times = timeit.repeat(lambda: subprocess.run(command, check=True), repeat=3, number=1)
    print(f"{arguments.files} files, {size / 1e6:.0f} MB: {min(times):.2f} s, best of 3")


if __name__ == "__main__":
    main()
