"""Writes valid first inputs for each harness, and a dictionary: `seed.py CORPUS_FOLDER`."""

import json
import random
import re
import struct
import sys
from pathlib import Path


def npy(descr, shape, size, order=False, version=1, asked=255):
    header = repr({"descr": descr, "fortran_order": order, "shape": shape}).encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return bytes([asked]) + b"\x93NUMPY" + bytes([version, 0]) + length + header + bytes(size)


def tensor(name, dtype="float32", index=0, **more):
    return {"name": name, "index": index, "dtype": dtype, "format": "ND", "shape": [-2], **more}


def manifest(call, op, *entries):
    keys = ["inputs", "outputs", "attrs", "simplified_key"]
    listed = [
        {"bin_filename": f"{op}_{i}", **dict(zip(keys, entry, strict=False))}
        for i, entry in enumerate(entries)
    ]
    return f"{call}\n{json.dumps({'op_type': op, 'op_list': listed}, separators=',:')}".encode()


X, Y, AXES = tensor("x"), tensor("y"), tensor("axes", "int64", 1)
LOOSE = tensor("x", dtype_match_mode="DtypeByte", format_match_mode="FormatDefault")
ALIASED = tensor("x", dtypeForBinQuery=["int8"], formatForBinQuery=["NCHW"], shape=[-1, -1])
OPTIONAL = tensor("b", index=1, paramType="optional")
KEEP = {"name": "keep_dims", "dtype": "bool", "value": True}
LIST = {"name": "a", "dtype": "list_int", "value": [[1], 2]}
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
    "manifest": [
        manifest("x=float16 y=float16", "Neg", ([X], [Y]), ([tensor("x", "int32")], [Y])),
        manifest("x=int32:NCHW", "Neg", ([LOOSE], [Y]), ([X], [Y])),
        manifest("x=int8:NCHW:2x3", "Abs", ([ALIASED], [Y], [], "diy,0")),
        manifest("x=float32 axes=int32 keep_dims=0", "ReduceMax", ([X, AXES], [Y], [KEEP])),
        manifest(
            "x=bf16:4 x=int8 b=null a=[1]", "Op", ([[X], None], [X]), ([X, OPTIONAL], [X], [LIST])
        ),
        manifest(
            "x=int8 dtype=int8", "Cast", ([X], [Y], [{**KEEP, "name": "dtype", "dtype": "int"}])
        ),
    ],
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

# The words that the parsers know are the string literals in their sources.
ROOT = Path(__file__).resolve().parents[2]
sources = [*ROOT.glob("src/io/*"), *ROOT.glob("src/manifest/*"), ROOT / "src/core/dtype.cc"]
words = {word for path in sources for word in re.findall(r'"\w+"', path.read_text())}
words |= {f'"{number}"' for number in (2**31, 2**55, 2**63 - 1, 2**63, 2**64)}
Path(sys.argv[1], "words.dict").write_text("\n".join(sorted(words)))
