"""`ndops absmax` against safetensors and NumPy."""

import json
import os
import pty
import struct
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from cli_support import NDOPS, entry, ndops, refusal, safetensors_bytes
from numpy.testing import assert_array_equal
from safetensors.numpy import load_file, save_file

RANDOM = np.random.default_rng(0)


def report(line, *words, status=0):
    tensors = json.loads(ndops(f"absmax --json {line}", *words, status=status).stdout)["tensors"]
    return {tensor["name"]: tensor for tensor in tensors}


def block_max(x, rows, columns):
    for axis, step in [(-1, columns), (-2, rows)]:
        x = np.maximum.reduceat(x, range(0, x.shape[axis], step), axis)
    return x


def write_one(dtype, shape, data):
    header = {"w": entry(dtype, list(shape), 0, len(data))}
    Path("m").write_bytes(safetensors_bytes(header, data))


def test_every_dtype_at_odd_addresses():
    types = {
        "BOOL": bool,
        **{f"{k.upper()}{8 * n}": f"{k}{n}" for k in "iu" for n in (1, 2, 4, 8)},
        **{f"F{8 * n}": f"f{n}" for n in (2, 4, 8)},
        "BF16": ml_dtypes.bfloat16,
        "F8_E4M3": ml_dtypes.float8_e4m3fn,
        "F8_E5M2": ml_dtypes.float8_e5m2,
        "F8_E8M0": ml_dtypes.float8_e8m0fnu,
        "C64": "c8",
    }
    header, data, expected = {}, b"", {}
    for name, dtype in types.items():
        signed = name[0] != "U" and name != "F8_E8M0"
        x = RANDOM.uniform(-99 if signed else 1, 70, (7, 33)).astype(dtype)
        header[name] = entry(name, [7, 33], len(data), len(data) + x.nbytes)
        data += x.tobytes()
        expected[name] = np.abs(x.real.astype(np.float64)).max()
    Path("m").write_bytes(safetensors_bytes(header, data))
    assert {name: line["absmax"] for name, line in report("m").items()} == expected


def test_integers_are_exact():
    save_file({"i": np.int64([-(2**63)]), "u": np.uint64([2**64 - 1]), "b": np.int8([-128])}, "m")
    expected = {"i": 2**63, "u": 2**64 - 1, "b": 128}
    assert {name: line["absmax"] for name, line in report("m -o s").items()} == expected
    assert {name: int(value) for name, value in load_file("s").items()} == expected


@pytest.mark.parametrize(
    ("values", "flag", "words", "status"),
    [
        ([1, -np.nan, np.inf], "nan", "nan NaN", 1),
        ([1, -np.inf], "inf", "inf inf", 1),
        ([0, -0.0], "zero", "0 all zero", 0),
        ([], "empty", "0 empty", 0),
        ([0.25, -0.5], None, "0.5", 0),
    ],
)
def test_flags(values, flag, words, status):
    save_file({"w": np.float16(values)}, "m")
    assert report("m -o s", status=status)["w"]["flag"] == flag
    assert_array_equal(load_file("s")["w"], np.abs(np.float16(values)).max(initial=0), strict=True)
    row = ndops("absmax m", status=status).stdout.splitlines()[1]
    assert " ".join(row.split()) == f"w float16 ({len(values)},) {words}"


@pytest.mark.parametrize(
    ("option", "least_rank", "reduce"),
    [
        ("--axes -1", 1, lambda x: x.max(-1)),
        ("--axes 0,2", 3, lambda x: x.max((0, 2))),
        ("--axes -1,0", 2, lambda x: x.max((0, -1))),
        ("--block 1x32", 2, lambda x: block_max(x, 1, 32)),
        ("--block 16x5", 2, lambda x: block_max(x, 16, 5)),
    ],
)
def test_axes_and_blocks(option, least_rank, reduce):
    shapes = {"f2": (), "f8": (9,), "i1": (33, 70), "f4": (3, 17, 41)}
    tensors = {code: RANDOM.uniform(-99, 99, shape).astype(code) for code, shape in shapes.items()}
    save_file(tensors, "m")
    lines, saved = report(f"m {option} -o s"), load_file("s")
    for name, x in tensors.items():
        too_low = x.ndim < least_rank
        expected = np.abs(x).max() if too_low else reduce(np.abs(x))
        assert_array_equal(saved[name], expected.astype(name.replace("i", "u")), strict=True)
        assert lines[name]["rank_too_low"] == too_low
        assert lines[name]["result_shape"] == list(expected.shape)
        assert lines[name]["absmax"] == np.abs(x).max()
    assert "rank too low" in ndops(f"absmax m {option}").stdout


# A piece of these has 2^21 and 2^22 elements; those of F4 start in the middle of a byte.
@pytest.mark.parametrize(
    ("dtype", "shape"),
    [("F64", (2, 1101, 2001)), ("F64", (1, 2, 2**21 + 9)), ("F4", (2, 2051, 2051))],
)
def test_tensors_of_many_pieces(dtype, shape):
    if dtype == "F4":
        codes = RANDOM.integers(0, 256, np.prod(shape), np.uint8)
        codes = np.where(RANDOM.random(codes.size, np.float32) < 0.001, codes & 15, codes & 9)
        write_one(dtype, shape, (codes[::2] | codes[1::2] << 4).tobytes())
        x = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes & 7].reshape(shape)
    else:
        x = RANDOM.random(shape)
        write_one(dtype, shape, (-x).tobytes())
    for option, expected in [
        ("", x.max()),
        ("--axes 0", x.max(0)),
        ("--axes 1", x.max(1)),
        ("--axes 0,2", x.max((0, 2))),
        ("--block 3x100", block_max(x, 3, 100)),
        ("--block 2050x7", block_max(x, 2050, 7)),
    ]:
        assert report(f"m {option} -o s")["w"]["absmax"] == x.max()
        assert_array_equal(load_file("s")["w"], expected, strict=True)


def peak_bytes(*words):
    # A child's peak starts from its parent's, so a small process stands between.
    measure = "import os, sys; print(os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    return (
        int(subprocess.check_output([sys.executable, "-c", measure, NDOPS, *words]).split()[-1])
        << 10
    )


def test_a_header_of_newlines_is_refused_in_little_memory():
    Path("m").write_bytes(safetensors_bytes(b"{" + b"\n" * 99_000_000 + b"x}"))
    assert "line 99000001, column 1: unexpected x" in ndops("absmax m", status=1).stderr
    assert peak_bytes("absmax", "m") < 200 << 20


def test_memory_does_not_grow_with_the_tensor():
    header = safetensors_bytes({"w": entry("F16", [2**14, 2**14], 0, 2**29)})
    with open("m", "wb") as file:
        file.write(header)
        file.seek(2**29 - 2, os.SEEK_CUR)
        file.write(struct.pack("<e", -3))
    assert peak_bytes("absmax", "m", "--block=1x32", "-os") < 256 << 20
    assert load_file("s")["w"][-1, -2:].tolist() == [0, 3]


def test_filters():
    save_file({name: np.ones(1) for name in ["a.mlp.w", "a.mlp.b", "a.attn.w", "x[0]"]}, "m")
    assert set(report("m --filter mlp")) == {"a.mlp.w", "a.mlp.b"}
    assert set(report("--filter *.w --filter x[0] m --exclude attn")) == {"a.mlp.w", "x[0]"}
    assert "none of the 4 tensors" in refusal("absmax m --filter conv")


def test_names_stay_text():
    name = 'a"\\\n\x1b[2J\0é'
    save_file({name: np.ones(1)}, "m")
    assert list(report("m -o s")) == list(load_file("s")) == [name]
    assert 'a"\\\\n\\x1b[2J\\x00é ' in ndops("absmax m").stdout


def test_progress_shows_only_on_a_terminal():
    save_file({"w": np.ones(9)}, "m")
    assert ndops("absmax m").stderr == ""
    ours, theirs = pty.openpty()
    ndops("absmax m", stderr=theirs)
    assert b"100%" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)


def test_manifests_do_not_restrict_it(monkeypatch):
    save_file({"w": np.ones(1)}, "m")
    Path("none_binary.json").write_text('{"op_type": "Neg", "op_list": []}')
    monkeypatch.setenv("NDOPS_MANIFESTS", "none_binary.json")
    assert report("m")["w"]["absmax"] == 1


def write_shards(weight_map):
    os.makedirs("model", exist_ok=True)
    save_file({"a": np.float32([1]), "b": np.float32([9])}, "model/1.safetensors")
    save_file({"b": np.float32([2]), "c": np.float32([3])}, "model/2.safetensors")
    index = {"metadata": {"total_size": 12}, "weight_map": weight_map}
    Path("model/model.safetensors.index.json").write_text(json.dumps(index), "utf-8-sig")


@pytest.mark.parametrize("path", ["model", "model/model.safetensors.index.json"])
def test_shards(path):
    write_shards({"b": "2.safetensors", "a": "./1.safetensors"})
    lines = report(path)
    assert [(name, lines[name]["absmax"]) for name in lines] == [("a", 1), ("b", 2), ("c", 3)]


def test_a_folder_without_an_index():
    assert "has no *.safetensors" in refusal("absmax .")
    save_file({"w": np.ones(1)}, "1.safetensors")
    Path("._1.safetensors").write_text("from macOS")
    assert list(report(".")) == ["w"]
    save_file({"v": np.ones(1)}, "2.safetensors")
    assert "no index; name one" in refusal("absmax .")


@pytest.mark.parametrize("variant", ["", ".fp16"])
def test_an_index_beside_a_single_file(variant):
    write_shards({"a": "1.safetensors", "b": "2.safetensors"})
    index = f"model.safetensors.index{variant}.json"
    os.rename("model/model.safetensors.index.json", f"model/{index}")
    assert list(report("model")) == ["a", "b", "c"]
    os.remove("model/2.safetensors")
    assert "2.safetensors: No such file" in refusal("absmax model")
    save_file({"whole": np.ones(1)}, f"model/model{variant}.safetensors")
    assert f'"model{variant}.safetensors" and the shards of "{index}"' in refusal("absmax model")
    os.remove("model/1.safetensors")
    assert list(report("model")) == ["whole"]


def test_one_shard_of_several_is_not_a_checkpoint():
    save_file({"w": np.ones(1)}, "model-00001-of-00002.safetensors")
    assert "no index and no other shard" in refusal("absmax .")


def test_results_are_not_saved_under_another_formats_name():
    save_file({"w": np.ones(1)}, "m")
    assert "end the name in .safetensors" in refusal("absmax m -o scales.npy")


@pytest.mark.parametrize(
    ("weight_map", "cause"),
    [
        ({"a": "3.safetensors"}, "model/3.safetensors: No such file"),
        ({"z": "1.safetensors"}, 'model/1.safetensors lacks tensor "z"'),
        ({"a": "1.safetensors", "c": "2.safetensors"}, 'two tensors named "b"'),
        ({"a": "../model/1.safetensors"}, "needs a file in the index's folder"),
        ({"a": 1}, "needs a file"),
        ([], "no weight_map"),
    ],
)
def test_a_bad_index(weight_map, cause):
    write_shards(weight_map)
    assert cause in refusal("absmax model -o s")


W = entry("F32", [2], 0, 8)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"abc", "only 3 bytes"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"PK\3\4\0\0\x08\x08 a pickle", "is a zip archive"),
        (b"\x80\2\x8a\nl\xfc\x9cF\xf9", "Python pickle"),
        (b"GGUF\3\0\0\0\1\0", "GGUF"),
        (b"some other thing", "not a safetensors file"),
        (safetensors_bytes({"w" * 70_000: W}), "the limit is 65536"),
        (safetensors_bytes({"w": W})[:20], "its header takes"),
        (safetensors_bytes({"w": W}, bytes(7)), 'cut short: tensor "w"'),
        (safetensors_bytes({"w": W}, bytes(9)), "too long"),
        (safetensors_bytes(b'{"w": '), "broken JSON"),
        (safetensors_bytes([]), "not a JSON object"),
        (safetensors_bytes(b'{"__metadata__":' + b"[" * 999), "deeper than 64"),
        (safetensors_bytes({"w": 1}), '"w" is not a JSON object'),
        (safetensors_bytes({"w": {"dtype": "F32"}}), "has no shape"),
        (safetensors_bytes({"w": entry("F32", [-2], 0, 8)}), "integers from 0"),
        (safetensors_bytes({"w": entry("F32", [[2]], 0, 8)}), "integers from 0"),
        (safetensors_bytes({"w": entry("F32", [1] * 33, 0, 4)}), "more than 32"),
        (safetensors_bytes({"w": entry("F32", [2**62, 4], 0, 0)}), f"({2**62}, 4)"),
        (safetensors_bytes({"w": entry("F32", [3], 0, 8)}, bytes(8)), "takes 12 bytes"),
        (safetensors_bytes({"w": entry("F32", [2], 8, 0)}, bytes(8)), "data_offsets"),
        (safetensors_bytes({"w": entry("F4", [3], 0, 2)}, bytes(2)), "odd number"),
        (safetensors_bytes({"w": W, "x": W}, bytes(8)), '"x" overlaps'),
        (safetensors_bytes({"w": entry("U8", [1], 1, 2)}, bytes(2)), "follows a gap"),
        (safetensors_bytes({"w": entry("F6_E2M3", [4], 0, 3)}, bytes(3)), '"F6_E2M3", a type'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file(content, cause):
    Path("bad.safetensors").write_bytes(content)
    message = refusal("absmax bad.safetensors -o s")
    assert "bad.safetensors" in message and cause in message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--axes 0 --block 1x2", "not both"),
        ("--axes 1,1", "1"),
        ("--axes 40", "40"),
        ("--block 32", "block"),
        ("--block 0x32", "block"),
        ("-o ./m", "would be lost"),
    ],
)
def test_wrong_usage(options, cause):
    save_file({"w": np.ones(1)}, "m")
    assert cause in refusal(f"absmax m {options}", status=2)


def test_an_empty_output_name_is_not_taken_for_none():
    save_file({"w": np.ones(1)}, "m")
    assert "--output: no value" in refusal("absmax m -o", "", status=2)
