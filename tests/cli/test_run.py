"""`ndops run` on files as NumPy writes them, against NumPy and ml_dtypes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from cli_support import NDOPS, ROOT, ndops, npy_bytes, refusal
from numpy.testing import assert_array_equal

X = np.random.default_rng(0).integers(-99, 99, (4, 5, 6)).astype(np.float32)
NUMPY_TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
COPY = "offsets=0,0,0 size=-1,-1,-1"


@pytest.fixture(autouse=True)
def x_file(scratch_folder):
    np.save("x.npy", X)


def run(line):
    ndops(f"run {line} -o y.npy")
    return np.load("y.npy")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Neg x=x.npy", -X),
        ("abs x=x.npy --threads 7", np.abs(X)),
        ("Maximum x2=row.npy x1=x.npy", np.maximum(X, X[0, 0])),
        ("ReduceMax x=x.npy", X.max()),
        ("ReduceMax x=x.npy axes=-1,0 keep_dims=True", X.max((0, 2), keepdims=True)),
        ("reduce_max x=x.npy axes=[1]", X.max(1)),
        ("ReduceMax x=x.npy axes=", X),
        ("ReduceMax x=x.npy axes= noop_with_empty_axes=false", X.max()),
        ("ReduceMax x=x.npy axes=one.npy", X.max(1)),
        ("ReduceMax x=x.npy axes=none.npy", X),
        ("Slice x=x.npy offsets=offsets.npy size=2,-1,3", X[1:3, 2:, 3:6]),
        ("Slice x=x.npy offsets=offsets.bin:int64:3 size=0,1,1", X[1:1, 2:3, 3:4]),
        ("AbsMax x=x.npy axes=2", np.abs(X).max(2)),
        ("AbsMax x=x.npy block=1x3", np.abs(X).reshape(4, 5, 2, 3).max(3)),
        ("Cast x=x.npy dtype=int8", X.astype(np.int8)),
        ("Div x1=x.npy x2=0.5", X * 2),
        ("subtract x1=-1e1 x2=x.npy", -10 - X),
        ("clip x=x.npy max=6", X.clip(max=6)),
        ("ClipByValueV2 x=x.npy clip_value_min=row.npy max=inf", X.clip(X[0, 0])),
        ("Less x1=x.npy x2=0", X < 0),
        ("argmin x=x.npy axis=1 keepdims=true", X.argmin(1, keepdims=True)),
        ("strided_slice x=x.npy begin=-1 end=0 axes=2 strides=-2", X[..., -1:0:-2]),
        ("Transpose x=x.npy", X.T),
    ],
)
def test_operators(line, expected):
    np.save("row.npy", X[0, 0])
    np.save("one.npy", np.int32(1))
    np.save("none.npy", [])
    np.save("offsets.npy", np.array([1, 2, 3], ">i4"))
    np.array([1, 2, 3]).tofile("offsets.bin")
    assert_array_equal(run(line), expected, strict=True)


def test_two_results():
    ndops("run minmax x=x.npy axis=0 -o low.npy -o high.npy")
    assert_array_equal([np.load("low.npy"), np.load("high.npy")], [X.min(0), X.max(0)])


def test_two_results_cannot_share_a_file():
    assert "twice" in refusal("run minmax x=x.npy -o y.npy -o ./y.npy", status=2)


def test_it_reports_the_result():
    result = ndops("run ReduceMax x=x.npy axes=1 -o y.npy")
    assert result.stdout == "ReduceMax: float32 (4, 6) -> y.npy\n"


@pytest.mark.parametrize("code", NUMPY_TYPES)
@pytest.mark.parametrize(
    ("byte_order", "order", "version"), [("<", "F", (1, 0)), (">", "C", (2, 0)), (">", "F", (3, 0))]
)
def test_every_npy_layout_reads_alike(code, byte_order, order, version):
    x = (np.abs(X) + (1j * X if "c" in code else 0)).astype(code)
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, x.astype(byte_order + code, order=order), version)
    assert_array_equal(run(f"Slice x=x.npy {COPY}"), x, strict=True)


def test_a_header_from_another_writer():
    header = '{"shape":(2L,),"fortran_order":False,"descr":"=i2"}'
    Path("x.npy").write_bytes(npy_bytes(header, b"\1\0\2\0"))
    assert run("Neg x=x.npy").tolist() == [-1, -2]


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,) * 32])
def test_scalars_and_empty_tensors(shape):
    x = np.ones(shape, np.float16)
    np.save("x.npy", x)
    assert_array_equal(run("Neg x=x.npy"), -x, strict=True)
    x.tofile("x.bin")
    ndops(f"run Neg x=x.bin:half:{'x'.join(map(str, shape))} -o y.bin")
    assert Path("y.bin").read_bytes() == (-x).tobytes()


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"])
@pytest.mark.parametrize("order", "CF")
def test_types_that_numpy_lacks(name, order):
    x = X[:3, :, :3].astype(getattr(ml_dtypes, name), order=order)
    np.save("x.npy", x)
    y = run(f"Neg x=x.npy:{name}").view(x.dtype)
    assert_array_equal(y.astype(np.float32), -x.astype(np.float32), strict=True)
    assert_array_equal(run(f"Cast x=y.npy:{name} dtype=float32"), -x.astype(np.float32))


def test_integers_may_stand_for_a_type_that_numpy_lacks():
    np.save("x.npy", X.astype(ml_dtypes.bfloat16).view(np.uint16))
    assert_array_equal(run("Cast x=x.npy:bfloat16 dtype=float32"), X)


def test_raw_float4_is_packed():
    Path("x.bin").write_bytes(bytes([0x21, 0x43, 0x65]))
    ndops("run Slice x=x.bin:float4_e1m2:2x3 offsets=1,0 size=1,-1 -o y.bin")
    assert Path("y.bin").read_bytes() == bytes([0x54, 0x06])


@pytest.mark.parametrize("name", ["a b=c.npy", "10:30:00.NPY", "é.npy", "n" * 251 + ".npy"])
def test_unusual_names(name):
    os.rename("x.npy", name)
    ndops("run Neg", f"x={name}", "-o", name)
    assert_array_equal(np.load(name), -X)


def test_manifests_choose_the_kernel():
    def slot(index, dtype):
        return {"name": "x", "index": index, "dtype": dtype, "format": "ND", "shape": [-2]}

    kernel = {
        "bin_filename": "ReduceMax_\x1b7",
        "inputs": [slot(0, "float32"), slot(1, "int32")],
        "outputs": [slot(0, "float32")],
    }
    Path("m_binary.json").write_text(json.dumps({"op_type": "ReduceMax", "op_list": [kernel]}))
    np.save("axes.npy", np.int32([0]))
    line = "run --manifests . ReduceMax x=x.npy -o y.npy"
    assert ndops(line, "axes=axes.npy").stdout.startswith("ReduceMax_\\x1b7: float32 (5, 6)")
    assert "int64" in refusal(line, "axes=0")
    environment = {**os.environ, "NDOPS_MANIFESTS": "m_binary.json"}
    assert "Neg" in refusal("run Neg x=x.npy -o y.npy", env=environment)


def test_the_gpu_agrees_or_says_why_not():
    line = "run Maximum x1=x.npy x2=x.npy --device cuda -o y.npy"
    result = subprocess.run([NDOPS, *line.split()], capture_output=True, text=True)
    if result.returncode == 0:
        assert_array_equal(np.load("y.npy"), X)
    else:
        assert "cannot use cuda:0: " in refusal(line)


def test_version_follows_the_affinity():
    one_cpu = {min(os.sched_getaffinity(0))}
    environment = {k: v for k, v in os.environ.items() if k != "NDOPS_NUM_THREADS"}
    result = ndops(
        "--version", env=environment, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)
    )
    assert re.fullmatch(r"ndops [\d.]+\nSIMD: +\S+\nthreads: 1\nCUDA: +.+\n", result.stdout)


def test_help():
    assert "absmax" in ndops("--help").stdout
    assert "FILE:DTYPE:SHAPE" in ndops("run --help").stdout
    assert "absmax" in ndops("", status=2).stderr


def test_the_demo_needs_only_plain_python():
    demo = [sys.executable, "-S", ROOT / "cli/demo.py", NDOPS, "--rows", "64"]
    assert "GB/s" in subprocess.run(demo, capture_output=True, text=True, check=True).stdout
