"""Manifests in the forms that Ascend 950 has for comparisons, arithmetic, searches and copies."""

import json

import numpy as np
import pytest
from manifest_kit import attr, entry, findings, manifest, ndops, save, tensor

# For each op type: its attributes, and its entries, each with why ndops does not run it.
# `name:dtype?` is optional, and `name:dtype*` matches by width.
FILES = {
    "Add": ([], {
        "x1:float32 x2:float32 > y:float32": None,
        "x1:float16 x2:float32 > y:float32": None,
        "x1:bool x2:bool > y:bool": "add does not take bool",
        "x1:complex64 x2:complex64 > y:complex64": "add does not take complex64",
    }),
    "AddV2": ([], {"x1:int16 x2:int16 > y:int16": None}),
    "RealDiv": ([], {
        "x1:int32 x2:int32 > y:float32": "divide does not take int32",
        "x1:int32 x2:int32 > y:int32": "divide does not take int32",
    }),
    "Div": ([], {"x1:float32 x2:float32 > y:float32": None}),
    "ArgMaxV2": ([attr("dtype", "int", 3)], {
        "x:float32 dimension:int64 > y:int32": "argmax of float32 gives int64, not int32",
        "x:float32 dimension:int64 > y:int64": None,
    }),
    "Round": ([attr("decimals", "int", 0)], {
        "result:float32 > y:float32": None,
        "result:int32 > y:int32": None,
    }),
    "Trunc": ([], {"input_x:int8 > output_y:int8": None}),
    "Equal": ([], {"x1:double x2:double > y:bool": None}),
    "LogicalOr": ([], {"x1:float16 x2:float16 > y:bool": None}),
    "SelectV2": ([], {"condition:bool x1:float32 x2:float32 > y:float32": None}),
    "Select": ([], {"condition:bool x1:int8 x2:int8 > y:int8": "leading axes"}),
    "ClipByValueV2": ([], {
        "x:float32 clip_value_min:float32 clip_value_max:float32 > y:float32": None,
    }),
    "ClipByValue": ([], {
        "x:int32 clip_value_min:int32 clip_value_max:int32 > y:int32": "min > max",
    }),
    "StridedSliceV3": ([], {
        "x:float32* begin:int64 end:int64 axes:int64? strides:int64? > y:float32*": None,
        "x:int8* begin:int64 end:int64 null null > y:int8*": None,
    }),
    "Transpose": ([], {"x:float32* perm:int32 > y:float32*": None}),
}  # fmt: skip


def slot(text):
    if text == "null":
        return None
    keys = {"?": {"paramType": "optional"}, "*": {"dtype_match_mode": "DtypeByte"}}
    return tensor(*text.rstrip("?*").split(":"), **keys.get(text[-1], {}))


def write(folder, op, attrs, signatures):
    sides = [[list(map(slot, side.split())) for side in text.split(">")] for text in signatures]
    entries = [entry(inputs, outputs, attrs=attrs) for inputs, outputs in sides]
    return save(folder / f"{op.lower()}_binary.json", manifest(*entries, op=op))


def problems(path, *words):
    files = json.loads(ndops("list", "--json", *words, manifests=path).stdout)
    return {file["op_type"]: [item["problem"] for item in file["entries"]] for file in files}


@pytest.fixture(scope="module")
def chip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chip")
    for op, (attrs, signatures) in FILES.items():
        write(folder, op, attrs, signatures)
    for dtype in "bool", "int8", "int16", "int32", "float16", "float32":
        np.save(folder / f"{dtype}.npy", np.ones(2, dtype))
    return folder


def test_lint_finds_nothing(chip):
    assert findings(chip, status=0) == []


def test_list_says_which_entries_are_not_served(chip):
    found = problems(chip)
    for op, (_, signatures) in FILES.items():
        for problem, expected in zip(found[op], signatures.values(), strict=True):
            assert expected in problem if expected else problem is None
    assert set(problems(chip, "divide")) == {"RealDiv", "Div"}


def test_entries_that_differ_from_the_operator(tmp_path):
    hundredths = write(tmp_path, "Round", [attr("decimals", "int", 2)], ["x:float32 > y:float32"])
    assert "0 decimals" in problems(hundredths)["Round"][0]
    select = write(tmp_path, "SelectV2", [], ["condition:int8 x1:float32 x2:float32 > y:int8"])
    assert problems(select)["SelectV2"] == ["condition must be bool"]
    write(tmp_path, "ArgMin", [], ["x:float32 dimension:int32 > y:float32"])
    assert [f["message"] for f in findings(tmp_path, status=1)] == [
        "ArgMin of float32 gives int64, not float32",
        "SelectV2 of float32 gives float32, not int8",
    ]


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("Add x1=float16.npy x2=float32.npy", "Add_1"),
        ("Add x1=float32.npy x2=float16.npy", "Add_0"),
        ("Add x1=int8.npy x2=int16.npy", "AddV2_0"),
        ("AddV2 x1=float32.npy x2=0.5", "Add_0"),
        ("Add x1=int8.npy x2=int32.npy", "the promoted dtype, int32"),
        ("divide x1=1 x2=float32.npy", "Div_0"),
        ("round x=float32.npy", "Round_0"),
        ("argmax x=float32.npy axis=0", "ArgMaxV2_1"),
        ("where condition=bool.npy x1=float16.npy x2=float32.npy", "SelectV2_0"),
        ("where condition=1 x1=0 x2=float32.npy", "SelectV2_0"),
        ("where condition=bool.npy x1=int8.npy x2=int8.npy", "x1 is int8"),
        ("clip x=float32.npy max=6", "ClipByValueV2_0"),
        ("strided_slice x=int32.npy begin=0 end=1", "StridedSliceV3_0"),
        ("strided_slice x=bool.npy begin=0 end=1", "StridedSliceV3_1"),
        ("transpose x=float32.npy", "Transpose_0"),
    ],
)
def test_dispatch(chip, line, outcome):
    runs = outcome[-2] == "_"
    words = ["run", *line.split(), "-o", "y.bin"]
    result = ndops(*words, manifests=".", cwd=chip, status=0 if runs else 1)
    assert result.stdout.startswith(f"{outcome}:") if runs else outcome in result.stderr


def test_export_writes_conditions_and_optional_inputs(tmp_path):
    def inputs(function, key):
        file = json.loads((tmp_path / f"{function}_binary.json").read_text())
        return [item[key] for item in file["op_list"][-1]["inputs"]]

    ndops("export", tmp_path)
    assert inputs("where", "dtype") == ["bool", "complex128", "complex128"]
    assert inputs("strided_slice", "paramType") == ["required"] * 3 + ["optional"] * 2
    for function in "clip", "argmax", "transpose", "reduce_min":
        assert set(inputs(function, "paramType")) == {"required"}
