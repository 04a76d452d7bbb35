"""The rules of matching, as `ndops explain` shows them."""

import pytest
from manifest_kit import attr, entry, manifest, ndops, save, tensor, unary

Y = tensor("y")


@pytest.fixture
def explain(tmp_path):
    def run(entries, call, status=0):
        path = save(tmp_path / "m.json", manifest(*entries))
        result = ndops("explain", path, *call.split(), status=status)
        return result.stdout + result.stderr

    return run


@pytest.fixture
def chosen(explain):
    return lambda entries, call: int(explain(entries, call).split()[0].removeprefix("Foo_"))


def test_dtypes_match_in_any_spelling_and_outputs_count_if_given(explain, chosen):
    entries = [unary("float"), entry([tensor("x", "float32")], [Y]), unary("double")]
    assert chosen(entries, "x=float32") == 0
    assert chosen(entries, "y=float16 x=float") == 1
    assert chosen(entries, "x=float64") == 2
    assert "y is int8, but with this x the entries take float32 or float16" in explain(
        entries, "x=float32 y=int8", 1
    )


def test_an_exact_dtype_beats_an_earlier_match_by_width(explain, chosen):
    entries = [unary("int32", dtype_match_mode="DtypeByte"), unary("float32")]
    assert chosen(entries, "x=float32") == chosen(entries, "x=float32:2") == 1
    assert "by its width" in explain(entries, "x=complex32 y=int32")
    assert "any dtype of 32 bits" in explain(entries, "x=int16", 1)


@pytest.mark.parametrize(
    ("mode", "served"),
    [
        ({}, ["ND"]),
        ({"format_match_mode": "FormatFixed"}, ["ND"]),
        ({"format_match_mode": "FormatDefault"}, ["ND", "NCHW", "DHWCN"]),
        ({"format_match_mode": "FormatAgnostic"}, ["ND", "NCHW", "DHWCN", "NC1HWC0"]),
    ],
)
def test_format_modes(explain, mode, served):
    for name in ("ND", "NCHW", "DHWCN", "NC1HWC0"):
        text = explain([unary(**mode)], f"x=float16:{name}", int(name not in served))
        assert (f"x is in format {name}" in text) == (name not in served)


def test_an_exact_format_or_rank_beats_an_open_one(explain, chosen):
    entries = [
        unary(format_match_mode="FormatAgnostic"),
        unary(format="NCHW"),
        unary(shape=[-1] * 4),
    ]
    assert chosen(entries, "x=float16") == 0
    assert chosen(entries, "x=float16:NCHW") == 1
    assert chosen(entries, "x=float16:4") == chosen(entries, "x=float16:2x3x4x5") == 2
    assert chosen(entries, "x=float16:ND:3") == 0
    assert "x is of rank 3, but the entries take rank 4" in explain(entries[1:], "x=float16:3", 1)


def test_alias_lists_go_in_step(explain, chosen):
    x = tensor("x", dtypeForBinQuery=["int8", "int16"], formatForBinQuery=["ND", "NHWC"])
    entries = [entry([x], [tensor("y", dtypeForBinQuery=["uint8", "uint16"])]), unary("int8")]
    assert chosen(entries, "x=float16 y=float16") == 0
    assert chosen(entries, "x=int16:NHWC y=uint16") == 0
    assert chosen(entries, "x=int8") == 1
    assert "no manifest entry" in explain(entries, "x=int8 y=uint16", 1)
    assert "no manifest entry" in explain(entries, "x=int16:ND", 1)
    overridden = [unary(dtypeForBinQuery=["int8"], dtype_match_mode="DtypeByte")]
    assert "no manifest entry" in explain(overridden, "x=int8", 1)


@pytest.mark.parametrize(
    ("dtype", "values", "typed", "other"),
    [
        ("bool", [False, True], "True", None),
        ("int32", [0, -1], "-1", "5"),
        ("float", [0.5, 1e-05], "0.00001", "2"),
        ("str", ["sum", "mean"], "mean", "none"),
        ("listInt", [[1], [1, 2]], "[3,4]", "1,2,3"),
    ],
)
def test_attributes_break_ties(explain, chosen, dtype, values, typed, other):
    entries = [{**unary(), "attrs": [attr("a", dtype, v)]} for v in [values[0], None, values[1]]]
    assert chosen(entries, "x=float16") == 0
    assert chosen(entries, f"x=float16 a={typed}") == 2
    assert chosen(entries[:2], f"x=float16 a={typed}") == 1
    assert "a differs" in explain(entries[:1], f"x=float16 a={other or typed}")


def test_optional_tensors_break_ties(explain, chosen):
    def bias(dtype):
        return entry([tensor("x"), dtype and tensor("b", dtype, paramType="optional")], [Y])

    entries = [bias("int8"), bias(None), bias("int32")]
    assert chosen(entries, "x=float16") == chosen(entries, "x=float16 b=null") == 1
    assert chosen(entries, "x=float16 b=int32") == 2
    assert "b differs" in explain(entries, "x=float16 b=bool")


def test_an_output_may_have_the_name_of_an_input(chosen):
    xs = [tensor("x", paramType="dynamic")]
    entries = [entry([xs], [tensor("x", dtype)]) for dtype in ("float16", "int8")]
    assert chosen(entries, "x=float16") == 0
    assert chosen(entries, "x=float16 x=int8") == 1


@pytest.mark.parametrize(
    ("given", "cast"),
    [
        ("int16", "int32"),
        ("uint8", "int32"),
        ("uint32", "int64"),
        ("bfloat16", "float32"),
        ("float8_e5m2", "float16"),
        ("float8_e8m0", "float32"),
        ("uint64", None),
        ("double", None),
        ("complex64", None),
    ],
)
def test_a_miss_offers_the_narrowest_lossless_cast(explain, given, cast):
    entries = [unary(dtype) for dtype in ("int64", "float32", "float16", "int32", "int8")]
    lines = explain(entries, f"x={given}", 1).splitlines()
    assert f"x is {given}, but the entries take int64, float32, float16, int32 or int8" in lines[0]
    assert len(lines) == (6 if cast else 5)
    if cast:
        assert lines[2].startswith(f"  x={cast} -> y={cast}")
        assert lines[5].startswith(f"a lossless cast of x to {cast} ")


def test_no_cast_is_offered_where_it_would_not_help(explain):
    assert "lossless" not in explain([unary("int32")], "x=int8:NCHW", 1)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("x=flaot16", '"float16"?'),
        ("x=float16:NCWH", '"NCHW"?'),
        ("x=float16:99999999999", "too large"),
        ("x=float16 keepdims=true", '"keep_dims"?'),
        ("x=float16 keep_dims=maybe", "bool"),
        ("x=float16 x=int8", "twice"),
        ("float16", "NAME=DTYPE"),
    ],
)
def test_wrong_usage(explain, call, words):
    assert words in explain([{**unary(), "attrs": [attr("keep_dims", "bool")]}], call, 2)
