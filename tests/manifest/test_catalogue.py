"""`ndops export` and `ndops list`, and the manifests of Ascend 950."""

import json
import os
from pathlib import Path

import pytest
from manifest_kit import ROOT, entry, findings, manifest, ndops, save, tensor, unary

COMMON = ["float16", "bfloat16", "float32", "int8", "int32", "int64"]
SLICED = [
    *COMMON,
    *["bool", "uint8", "int16", "uint16", "uint32", "uint64", "hifloat8"],
    *["float8_e4m3fn", "float8_e5m2", "float8_e8m0", "float4_e2m1", "float4_e1m2"],
]
INDICES = ["int32", "int64"]
ASCEND_950 = {
    *(f"Neg x={t} y={t}" for t in COMMON),
    *(f"Abs x={t} y={t}" for t in [*COMMON, "int16"]),
    "Abs x=complex32 y=float16",
    "Abs x=complex64 y=float32",
    *(f"Maximum x1={t} x2={t} y={t}" for t in [*COMMON, "uint8"]),
    *(f"ReduceMax x={t} axes={i} y={t}" for t in [*COMMON, "uint8"] for i in INDICES),
    *(f"Slice x={t} offsets={i} size={i} y={t}" for t in SLICED for i in INDICES),
}


def signatures(folder):
    files = [json.loads(path.read_text()) for path in folder.glob("*_binary.json")]
    return {
        " ".join([f["op_type"], *(f"{t['name']}={t['dtype']}" for t in e["inputs"] + e["outputs"])])
        for f in files
        for e in f["op_list"]
    }


def listed(*arguments, **options):
    files = json.loads(ndops("list", "--json", *arguments, **options).stdout)
    return {file["op_type"]: file["entries"] for file in files}


def test_exported_manifests_lint_clean_and_load_back(tmp_path):
    folder = tmp_path / "new/folder"
    ndops("export", folder)
    assert findings(folder, status=0) == []
    assert len(ASCEND_950) == 72
    assert signatures(folder) >= ASCEND_950
    loaded = listed("--manifests", folder)
    assert loaded == listed()
    assert all(item["runs"] for entries in loaded.values() for item in entries)


def test_explain_takes_the_dtype_of_a_cast_as_run_does(tmp_path):
    ndops("export", tmp_path)
    result = ndops("explain", tmp_path / "cast_binary.json", "x=float16", "dtype=int8")
    assert result.stdout.startswith("Cast_float16_to_int8 ")


def test_export_keeps_a_file_that_differs(tmp_path):
    mine = save(tmp_path / "slice_binary.json", "mine")
    assert "--force" in ndops("export", tmp_path, status=1).stderr
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "mine"
    assert "cannot make the folder" in ndops("export", mine, status=1).stderr
    ndops("export", tmp_path, "--force")
    assert json.loads(mine.read_text())["op_type"] == "Slice"
    ndops("export", tmp_path)


def test_list_says_what_ndops_cannot_run(tmp_path):
    entries = [
        unary("float16"),
        unary("int4"),
        unary("bool"),
        unary("int8", format="FRACTAL_NZ"),
        entry([tensor("x", "int8")], [tensor("y", "int32")]),
        entry([], []),
    ]
    save(tmp_path / "neg_binary.json", manifest(*entries, op="Neg"))
    save(tmp_path / "deep/foo_binary.json", manifest(unary()))
    assert [item["problem"] for item in listed("neg", manifests=tmp_path)["Neg"]] == [
        None,
        "ndops has no dtype int4",
        "ndops' neg does not take bool",
        "ndops has no format FRACTAL_NZ",
        "ndops' neg of int8 gives int8, not int32",
        "the inputs and outputs of Neg number 1 and 1, not 0 and 0",
    ]
    assert list(listed("Foo", "--manifests", tmp_path)) == ["Foo"]
    table = ndops("list", "--manifests", tmp_path).stdout
    assert "ndops runs 1 of 6 entries" in table
    assert "no: ndops has no operator Foo" in table
    assert "Abs" in ndops("list", "Abs", "--manifests", tmp_path, status=1).stderr


def test_list_of_one_operator():
    rows = [line.split() for line in ndops("list", "abs").stdout.splitlines()]
    assert ["Abs", "x=TENSOR"] in rows
    assert ["Abs", "abs", *["yes"] * 5, "real"] in rows
    assert "Foo" in ndops("list", "Foo", status=2).stderr


def test_the_support_table_is_fresh():
    lines = (ROOT / "docs/support.md").read_text().splitlines()
    table = [line for line in lines if line.startswith("|")]
    assert table == ndops("list", "--markdown").stdout.splitlines(), "run `make generated`"


def test_the_environment_restricts_calls_and_the_option_overrides_it(tmp_path):
    first = save(tmp_path / "a.json", manifest(unary("int8"), op="Neg"))
    second = save(tmp_path / "b.json", manifest(unary("int8"), op="Abs"))
    x, y = save(tmp_path / "x.bin", bytes([1, 2])), tmp_path / "y.bin"
    call = ("run", "Neg", f"x={x}:int8:2", "-o", y)
    assert "for Abs, not Neg" in ndops(*call, manifests=second, status=1).stderr
    assert "NDOPS_MANIFESTS" in ndops(*call, manifests=tmp_path / "absent", status=1).stderr
    assert not y.exists()
    assert "Neg_0" in ndops(*call, manifests=f"{second}:{first}").stdout
    assert "Neg_0" in ndops(*call, "--manifests", first, manifests=second).stdout
    assert y.read_bytes() == bytes([255, 254])


@pytest.mark.skipif(not os.environ.get("NDOPS_SHARED"), reason="needs CANN's own manifests")
def test_the_manifests_of_ascend_950():
    folder = Path(os.environ["NDOPS_SHARED"]) / "manifests"
    assert signatures(folder) == ASCEND_950
    assert findings(folder, status=0) == []
    assert sum(e["runs"] for entries in listed(manifests=folder).values() for e in entries) == 72
