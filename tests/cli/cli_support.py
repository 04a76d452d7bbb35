"""Runs the command, and builds the files that users would not get from a library."""

import json
import os
import struct
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NDOPS = Path(os.environ.get("NDOPS_BIN", ROOT / "build/cli/ndops")).resolve()


def ndops(line, *words, status=0, **options):
    """Runs `ndops`, with the words of `line` and then `words`, and checks its exit status."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    result = subprocess.run([NDOPS, *line.split(), *words], timeout=120, **options)
    assert result.returncode == status, result.stderr
    return result


def refusal(line, *words, status=1, **options):
    """The message of a command that must fail and leave every file as it was."""
    before = snapshot()
    result = ndops(line, *words, status=status, **options)
    assert snapshot() == before
    assert not result.stdout
    assert result.stderr.startswith("ndops: ")
    return result.stderr


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def npy_bytes(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def safetensors_bytes(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype, shape, begin, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}
