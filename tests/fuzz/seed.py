"""Writes valid first inputs for each harness: `seed.py CORPUS_FOLDER`."""

import json
import random
import struct
import sys
from pathlib import Path


def npy(descr, shape, size, order=False, version=1, asked=255):
    header = repr({"descr": descr, "fortran_order": order, "shape": shape}).encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return bytes([asked]) + b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(size)


def manifest():
    x = {"name": "x", "index": 0, "dtype": "float32", "format": "ND", "shape": [-2]}
    loose = {**x, "dtype_match_mode": "DtypeByte", "format_match_mode": "FormatAgnostic"}
    attrs = [{"name": "a", "dtype": "list_int", "value": [1]}]
    entries = [
        {"bin_filename": "Neg_a", "inputs": [x], "outputs": [{**x, "paramType": "required"}]},
        {"bin_filename": "Neg_b", "inputs": [[loose], None], "outputs": [x], "attrs": attrs},
    ]
    return json.dumps({"op_type": "Neg", "op_list": entries}).encode()


HEADER = {
    "__metadata__": {"format": "pt"},
    "a": {"dtype": "BF16", "shape": [2, 1], "data_offsets": [0, 4]},
    "b": {"dtype": "F4", "shape": [2], "data_offsets": [4, 5]},
}
SEEDS = {
    "npy": [
        npy("<f4", (2, 3), 24),
        npy(">c8", (1, 2), 16, order=True, version=2),
        npy("<i8", (0, 7), 0, version=3),
        *(npy("|V1", (3,), 3, asked=dtype) for dtype in range(22)),
    ],
    "safetensors": [
        json.dumps(HEADER).encode() + bytes(5),
        json.dumps({"metadata": {}, "weight_map": {"a": "b/1.safetensors"}}).encode(),
    ],
    "manifest": [manifest()],
    "arguments": [
        b"ReduceMax\nx=a.npy:bfloat16\naxes=[0, -1]\nkeep_dims=true",
        b"Slice\nx=w.bin:float4_e2m1:64x128\noffsets=o.npy\nsize=8,-1",
        b"AbsMax\nx=a.npy\nblock=1x32",
        b"Cast\nx=a.npy\ndtype=torch.half\nsaturate=0",
        b"(1, -2)",
        b"cuda:1",
    ],
    "planner": [random.Random(seed).randbytes(96) for seed in range(500)],
}

for harness, seeds in SEEDS.items():
    folder = Path(sys.argv[1], harness)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)
