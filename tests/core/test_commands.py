"""`ndops verify` and `ndops bench`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

NDOPS = Path(os.environ.get("NDOPS_BIN", Path(__file__).parents[2] / "build/cli/ndops")).resolve()


def ndops(*words, status=0):
    result = subprocess.run([NDOPS, *words], capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def bench(line):
    return json.loads(ndops("bench", "--json", "--seconds=0.0001", *line.split()))["results"]


def neg_manifest(path, dtypes):
    def slots(name, dtype):
        return [{"name": name, "index": 0, "dtype": dtype, "format": "ND", "shape": [-2]}]

    entries = [
        {"bin_filename": f"Neg_{t}", "inputs": slots("x", t), "outputs": slots("y", t)}
        for t in dtypes
    ]
    path.write_text(json.dumps({"op_type": "Neg", "op_list": entries}))
    return path


def test_verify_covers_the_catalogue():
    lines = ndops("verify", "--cases=1").splitlines()
    assert ["Maximum", "19", "pass"] in [line.split() for line in lines]
    passed, _, total, *_ = lines[-1].split()
    assert passed == total


def test_verify_fails_an_entry_that_cannot_run(tmp_path):
    assert "1 of 1 entries pass" in ndops("verify", neg_manifest(tmp_path / "a.json", ["int8"]))
    report = ndops("verify", neg_manifest(tmp_path / "b.json", ["int8", "int4"]), status=1)
    rows = [line.split() for line in report.splitlines()[1:3]]
    assert [(row[1], row[-1]) for row in rows] == [("Neg_int8", "pass"), ("Neg_int4", "FAIL")]
    assert "1 of 2 entries pass" in report


def test_every_form_of_the_bench_runs_on_every_dtype():
    results = bench("--size=64K --dtype=all")
    assert len({r["dtype"] for r in results}) == 22
    table = ndops("list").split("\n\n")[0].splitlines()[1:]
    operators = {row.split()[0].rstrip(",") for row in table}
    assert {r["op"] for r in results} == operators | {"Fused"}
    assert all(r["share"] > 0 for r in results)


@pytest.mark.parametrize(
    ("line", "traffic"),
    [
        ("Neg --form=dense", 2 * 65536),
        ("Maximum --form=dense", 3 * 65536),
        ("ReduceMax --form=rows_8", 65536 + 8192),
        ("Slice --form=rows_3", 65536 + 24576),
        ("Slice --form=rows_3072", 2 * 49152),
    ],
)
def test_bench_counts_the_bytes_moved(line, traffic):
    (result,) = bench(f"{line} --dtype=float32 --size=64K")
    assert result["gb_per_s"] * result["seconds"] * 1e9 == pytest.approx(traffic, rel=0.002)


def test_bench_prints_a_small_call_in_nanoseconds():
    row = ndops("bench", "neg", "--size=call", "--dtype=half", "--seconds=0.001").splitlines()[-1]
    assert row.split()[:5] == ["Neg", "dense", "dense", "float16", "(64,)"]
    assert " ns " in row


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bench Softmax", "Softmax"),
        ("bench --size=1K", "1K"),
        ("bench --size=100", "100"),
        ("bench --form=none", "no case"),
        ("bench --dtype=float7", "float7"),
        ("bench --seconds=0", "--seconds"),
        ("verify --cases=0", "--cases"),
    ],
)
def test_wrong_usage(line, cause):
    assert cause in ndops(*line.split(), status=2)
