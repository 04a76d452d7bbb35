"""Builds small manifests, and runs the command on them."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("NDOPS_BIN", ROOT / "build/cli/ndops")).resolve()


def tensor(name, dtype="float16", **keys):
    usual = {"format": "ND", "paramType": "required", "shape": [-2]}
    return {"name": name, "dtype": dtype, **usual, **keys}


def attr(name, dtype, value=None):
    return {"name": name, "dtype": dtype, "value": value}


def indexed(slot, index):
    if isinstance(slot, list):
        return [indexed(item, index) for item in slot]
    return slot and {"index": index, **slot}


def entry(inputs, outputs, **keys):
    return {
        "inputs": [indexed(slot, i) for i, slot in enumerate(inputs)],
        "outputs": [indexed(slot, i) for i, slot in enumerate(outputs)],
        **keys,
    }


def unary(dtype="float16", **keys):
    """An entry from x to y. `keys` go into x."""
    return entry([tensor("x", dtype, **keys)], [tensor("y", dtype)])


def manifest(*entries, op="Foo", **keys):
    """Entry number i is named OP_i, unless it has a name."""
    named = [{"bin_filename": f"{op}_{i}", **item} for i, item in enumerate(entries)]
    return {"op_type": op, "op_list": named, **keys}


def save(path, content):
    if isinstance(content, dict):
        content = json.dumps(content, indent=2)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def ndops(*arguments, status=0, manifests="", **options):
    result = subprocess.run(
        [BINARY, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
        env={**os.environ, "NDOPS_MANIFESTS": str(manifests)},
        **options,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def findings(*arguments, status):
    return json.loads(ndops("lint", "--json", *arguments, status=status).stdout)
