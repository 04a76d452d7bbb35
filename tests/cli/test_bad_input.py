"""Each mistake gets its cause and its status, and changes no file."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from cli_support import ndops, npy_bytes, refusal


@pytest.fixture(autouse=True)
def files(scratch_folder):
    np.save("x.npy", np.ones((2, 3), np.float32))
    np.save("i4.npy", np.int32([0, 0]))
    np.save("i8.npy", np.int64([1, 1]))
    np.save("u1.npy", np.uint8([1]))
    np.save("v1.npy", np.ones(2, ml_dtypes.float8_e4m3fn))
    np.save("v2.npy", np.ones(2, ml_dtypes.bfloat16))
    Path("x.bin").write_bytes(bytes(24))
    Path("broken.json").write_text('{"op_type": ')
    Path("y.npy").write_text("an earlier result")
    os.mkfifo("pipe.npy")
    os.mkdir("folder.npy")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Nag x=x.npy", "unknown operator 'Nag'; expected one of Neg,"),
        ("Neg", "no value for 'x'; it takes x=TENSOR"),
        ("Neg x.npy", "no NAME= before 'x.npy'"),
        ("Neg x=x.npy x=x.npy", "two values for 'x'"),
        ("ReduceMax x=x.npy dim=1", "unknown name 'dim'; it takes x=TENSOR [axes|axis=INDICES]"),
        ("ReduceMax x=x.npy axis=1 axes=1", "two values for 'axes'"),
        ("Neg =x.npy", "unknown name ''"),
        ("ReduceMax x=x.npy axes=1.5", "axes: expected 64-bit integers"),
        ("ReduceMax x=x.npy axes=0,,1", "'0,,1'"),
        ("ReduceMax x=x.npy axes=0x1", "'0x1'"),
        ("ReduceMax x=x.npy axes=9223372036854775808", "64-bit"),
        ("ReduceMax x=x.npy keep_dims=maybe", "keep_dims: expected true or false"),
        ("Cast x=x.npy dtype=float7", "float7"),
        ("Neg x=x.bin", "FILE:DTYPE:SHAPE"),
        ("Neg x=x.bin:float32", "FILE:DTYPE:SHAPE"),
        ("Neg x=x.npy:float32:2x3", "FILE.npy:DTYPE"),
        ("Neg x=x.bin:float32:2x", "expected extents"),
        ("Neg x=x.bin:float32:-1x3", "expected extents"),
        ("Neg x=x.bin:float32:6" + "x1" * 32, "the limit is 32"),
        ("Neg x=x.npy --device npu", "expected cpu, cuda"),
        ("Neg x=x.npy --threads 0", "--threads"),
        ("Neg x=x.npy --fast", "--fast"),
    ],
)
def test_wrong_usage(line, cause):
    assert cause in refusal(f"run {line} -o y.npy", status=2)


def test_an_unknown_command():
    assert "unknown command 'rnu'" in refusal("rnu Neg", status=2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Neg x=absent.npy", "cannot read absent.npy: No such file"),
        ("Neg x=folder.npy", "Is a directory"),
        ("Neg x=pipe.npy", "pipe"),
        ("Neg x=x.bin:float32:7", "cut short: float32 (7,) takes 28 bytes, but it holds 24"),
        ("Neg x=x.bin:float32:5", "x.bin is too long"),
        ("Neg x=x.bin:int8:4294967296x4294967296", "(4294967296, 4294967296)"),
        ("Neg x=v2.npy", "as in v2.npy:bfloat16"),
        ("Neg x=v2.npy:hifloat8", "cannot be hifloat8"),
        ("Neg x=v1.npy:float4_e2m1", "bytes above 15"),
        ("Neg x=u1.npy:float4_e2m1", "packed float4 as a raw file"),
        ("Neg x=x.npy:int32", "holds float32, not int32; Cast"),
        ("ReduceMax x=x.npy axes=2", "axis 2"),
        ("ReduceMax x=x.npy axes=x.npy", "holds float32 (2, 3); expected a list"),
        ("Slice x=x.npy offsets=1,0 size=2,9223372036854775807", "size"),
        ("Slice x=x.npy offsets=i4.npy size=i8.npy", "they must agree"),
        ("Maximum x1=x.npy x2=i4.npy", "cast"),
        ("Add x1=u1.npy x2=256", "256 does not fit uint8"),
        ("Neg x=1", "a number needs a tensor"),
        ("Neg x=x.npy --manifests broken.json", "broken.json:1:"),
    ],
)
def test_bad_files_and_values(line, cause):
    assert cause in refusal(f"run {line} -o y.npy")


def header(descr="'<f4'", shape="(1,)", rest=""):
    return npy_bytes(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}{rest}}}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"1,2,3\n", 'not a .npy file: it starts with "1,2,3\\n"'),
        (b"PK\3\4", ".npz"),
        (b"\x93NUMPY\4\0\0\0", "version 4.0"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "ends in its header"),
        (header() + bytes(5), "too long"),
        ((header() + bytes(4)) * 2, "several arrays"),
        (header("'<l'") + bytes(8), "depends on the system"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (header("'|O'"), 'type "|O"'),
        (header("'<U3'"), 'type "<U3"'),
        (header("[('a', '<f4')]"), "records"),
        (header(shape="(-1,)"), "expected an extent"),
        (header(shape=f"({2**64},)"), "expected an extent"),
        (header(shape=f"({2**62}, 4)"), f"({2**62}, 4)"),
        (header(shape=str((1,) * 33)), "more than 32 axes"),
        (header(rest=", 'x': 1"), 'unknown key "x"'),
        (npy_bytes("{'descr': '<f4', 'shape': ()}"), "'fortran_order' is missing"),
        (npy_bytes("{'descr"), "expected a string"),
    ],
)
def test_broken_npy(content, cause):
    Path("bad.npy").write_bytes(content)
    message = refusal("run Neg x=bad.npy -o y.npy")
    assert "bad.npy" in message and cause in message


@pytest.mark.parametrize(
    "descr", ["float32", "float", "bool", "<f", ">d", "?", "B", "=h", "e", "F"]
)
def test_other_spellings_of_a_type_are_read_as_numpy_reads_them(descr):
    Path("a.npy").write_bytes(header(repr(descr), "(2,)") + np.array([0, 1], descr).tobytes())
    ndops("run Slice x=a.npy offsets=0 size=2 -o y.npy")
    assert np.load("y.npy").dtype.name == np.load("a.npy").dtype.name
    assert np.load("y.npy").tolist() == [0, 1]


@pytest.mark.parametrize("name", ["y.safetensors", "y.npz", "y.PT", "y.npy.gz", "y.csv"])
def test_raw_bytes_get_no_other_formats_name(name):
    assert "end the name in .npy" in refusal("run Neg x=x.npy -o", name)


@pytest.mark.parametrize("length", [1, 7, 9, 40, 127, 128, 151])
def test_a_cut_npy(length):
    os.truncate("x.npy", length)
    assert "x.npy is cut short" in refusal("run Neg x=x.npy -o y.npy")


def test_a_name_stays_text():
    message = refusal("run Neg -o y.npy", b"x=\x1b[2J\xc2\x9b\xff\r.npy")
    assert r"\x1b[2J\x9b\xff\r.npy" in message
