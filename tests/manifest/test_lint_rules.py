"""Each rule has files that trip it and it alone, and the same files put right."""

import json
import re

import pytest
from manifest_kit import ROOT, attr, entry, findings, manifest, ndops, save, tensor, unary

FILE = "foo_binary.json"
BYTE = {"dtype_match_mode": "DtypeByte"}
X, Y = tensor("x"), tensor("y")
CLEAN = manifest(unary())
TEXT = json.dumps(CLEAN)


def on(soc):
    return f"foo/op_host/config/{soc}/{FILE}"


def by_width(dtype):
    return entry([tensor("x", dtype, **BYTE)], [tensor("y", dtype, **BYTE)])


def with_attr(item, *attrs):
    return {**item, "attrs": list(attrs)}


def with_bias(dtype, bias):
    slot = bias and tensor("bias", bias, paramType="optional")
    return entry([tensor("x", dtype), slot], [Y])


def keyed(*keys):
    return manifest(*({**unary(), "simplified_key": key} for key in keys))


def after(**keys):
    """Two entries, of which the second has `keys` in x."""
    return manifest(unary(), unary("int8", **keys))


def abs_of(x, y, name="x"):
    return manifest(entry([tensor(name, x)], [tensor("y", y)]), op="Abs")


def reduce_max(name):
    item = entry([X, tensor("axes", "int32")], [Y], attrs=[attr(name, "bool")])
    return manifest(item, op="ReduceMax")


def one_attr(dtype):
    return manifest(with_attr(unary(), attr("n", dtype)))


def axis(dtype, value):
    return with_attr(unary(dtype), attr("axis", "int", value))


SUM = tensor("x", paramType="dynamic")

# The rule, words of its message, the files that trip it, and those that do not.
CASES = [
    ("unreadable", "no *_binary.json", {"foo.json": CLEAN}, CLEAN),
    ("limit", "deeper than 64", "[" * 65, CLEAN),
    ("limit", "limit is 256", manifest(entry([X] * 257, [Y])), manifest(entry([X] * 256, [Y]))),
    ("syntax", "end of input", TEXT[:-1], TEXT),
    ("missing-key", '"outputs"', manifest({"inputs": []}), manifest(entry([], []))),
    (
        "misspelt-key",
        'did you mean "paramType"?',
        TEXT.replace("paramType", "param_type", 1),
        TEXT.replace('"paramType": "required", ', "", 1),
    ),
    ("wrong-type", "must be an array, not an integer", manifest(unary(shape=-2)), CLEAN),
    ("wrong-type", "one tensor", manifest(entry([[SUM, SUM]], [Y])), manifest(entry([[SUM]], [Y]))),
    ("bad-value", 'did you mean "required"?', manifest(unary(paramType="requierd")), CLEAN),
    ("bad-value", "[-2,-1]", manifest(unary(shape=[-2, -1])), manifest(unary(shape=[-1, -1]))),
    ("unknown-dtype", '"float16"?', TEXT.replace("float16", "flaot16", 1), CLEAN),
    ("unknown-dtype", '"double"?', TEXT.replace("float16", "float64", 1), manifest(unary("bf16"))),
    ("unknown-dtype", '"bool"?', one_attr("bol"), one_attr("bool")),
    ("unknown-format", '"NCHW"?', manifest(unary(format="nchw")), manifest(unary(format="NCHW"))),
    ("index-position", "position 0", manifest(unary(index=1)), manifest(unary(index=0))),
    ("duplicate-entry", '"Foo_0"', manifest(unary("float"), unary("float32")), after()),
    (
        "duplicate-entry",
        '"Foo_0"',
        manifest(unary(shape=[-1]), unary(shape=[-1])),
        manifest(unary(shape=[-1]), unary(shape=[-1, -1])),
    ),
    ("duplicate-filename", "line 5", json.dumps(after(), indent=2).replace("o_1", "o_0"), after()),
    ("duplicate-simplified-key", '"Foo_0"', keyed("diy,1", "diy,1"), keyed("diy,1", "diy,2")),
    ("slot-count-varies", "2 and 1 here", manifest(unary(), with_bias("int8", "int8")), after()),
    (
        "catalogue-dtype",
        "gives float32, not complex64",
        abs_of("complex64", "complex64"),
        abs_of("complex64", "float32"),
    ),
    ("catalogue-names", '"x", not "in"', abs_of("int8", "int8", "in"), abs_of("int4", "int4")),
    ("catalogue-names", '"keep_dims"?', reduce_max("keepdims"), reduce_max("keep_dims")),
    (
        "covered-entry",
        '"Foo_0"',
        manifest(by_width("int32"), by_width("float32")),
        manifest(by_width("int32"), by_width("float16")),
    ),
    ("filename-prefix", '"FooV1"', TEXT.replace("Foo_0", "FooV1_0"), TEXT.replace("_0", "_a_b")),
    ("index-type", "write 0", manifest(unary(index="0")), CLEAN),
    ("attr-dtype-spelling", '"list_int"', one_attr("listInt"), one_attr("list_int")),
    ("unknown-key", '"value_depend"', after(value_depend="x"), after(ori_format="NCHW")),
    ("repeated-key", '"op_type"', '{"op_type": "Bar", ' + TEXT[1:], TEXT),
    ("empty-manifest", "no entries", manifest(), CLEAN),
    ("unwrapped-dynamic", '"x"', manifest(entry([SUM], [Y])), manifest(entry([[SUM]], [Y]))),
    (
        "relaxed-format",
        "NCHW",
        manifest(unary(format="NCHW", format_match_mode="FormatDefault")),
        manifest(unary(format="FRACTAL_NZ", format_match_mode="FormatDefault")),
    ),
    (
        "name-varies",
        "is z here, but x",
        manifest(unary(), entry([tensor("z", "int8")], [Y])),
        after(),
    ),
    ("param-type-varies", "optional here", after(paramType="optional"), after()),
    ("match-mode-varies", "DtypeByte here", after(**BYTE), after(format_match_mode="FormatFixed")),
    (
        "attrs-vary",
        "() here, but (axis: int)",
        manifest(axis("int8", None), unary()),
        manifest(with_attr(unary("int8")), unary()),
    ),
    ("misplaced-file", "config/SOC", {f"op_host/ascend950/{FILE}": CLEAN}, {on("kirinx90"): CLEAN}),
    (
        "misplaced-file",
        "_binary.json",
        {"op_host/config/ascend950/foo.json": CLEAN},
        {on("ascend950"): CLEAN, "foo/op_host/settings.json": "{}"},
    ),
    (
        "soc-interface",
        "(x; axis) -> (y) on ascend950",
        {on("ascend910b"): CLEAN, on("ascend950"): manifest(axis("float16", None))},
        {on("ascend910b"): CLEAN, "new/" + on("ascend950"): manifest(axis("float16", None))},
    ),
    (
        "soc-dtypes",
        "only ascend950 has int8",
        {on("ascend910b"): CLEAN, on("ascend950"): after()},
        {on("ascend910b"): after(), on("ascend950"): after()},
    ),
    (
        "attrs-only",
        '"Foo_0"',
        manifest(axis("int8", 0), axis("int8", 1)),
        manifest(axis("int8", 0), axis("int16", 1)),
    ),
    (
        "optional-only",
        '"Foo_0"',
        manifest(with_bias("int8", None), with_bias("int8", "int32")),
        manifest(with_bias("int8", None), with_bias("int16", "int32")),
    ),
]


def lay_out(folder, files):
    several = isinstance(files, dict) and "op_type" not in files
    for name, content in (files if several else {FILE: files}).items():
        save(folder / name, content)
    return folder


@pytest.fixture(scope="module")
def severities():
    return dict(line.split()[:2] for line in ndops("lint", "--rules").stdout.splitlines())


@pytest.mark.parametrize(("rule", "words", "bad", "good"), CASES, ids=[case[0] for case in CASES])
def test_rule(tmp_path, severities, rule, words, bad, good):
    bad, severity = lay_out(tmp_path / "bad", bad), severities[rule]
    (found,) = findings(bad, status=int(severity == "error"))
    assert (found["rule"], found["severity"]) == (rule, severity)
    assert words in found["message"]
    assert findings(bad, "--strict", status=int(severity != "note")) == [found]
    assert findings(bad, "--strict", "--disable", rule, status=0) == []
    assert findings(lay_out(tmp_path / "good", good), status=0) == []


def test_every_rule_has_a_case_and_is_documented(severities):
    assert {case[0] for case in CASES} == set(severities)
    page = (ROOT / "docs/manifests.md").read_text()
    rows = re.findall(r"^\| `([a-z-]+)` \| (error|warning|note) \|", page, re.MULTILINE)
    assert dict(rows) == severities


def test_differences_in_attributes_or_optional_tensors_are_only_notes(severities):
    assert severities["attrs-only"] == severities["optional-only"] == "note"


def test_only_an_earlier_and_wider_entry_covers(tmp_path):
    def rules(*entries):
        path = save(tmp_path / FILE, manifest(*entries))
        return [f["rule"] for f in findings(path, "--disable", "match-mode-varies", status=0)]

    assert rules(by_width("int32"), unary("float32")) == ["covered-entry"]
    assert rules(by_width("int32"), unary("int32")) == ["covered-entry"]
    assert rules(unary("int32"), by_width("int32")) == []
    assert rules(unary("int32", **BYTE), unary("float32")) == []


def test_the_odd_one_out_is_blamed_even_when_first(tmp_path):
    odd = entry([tensor("z", "int8")], [Y])
    path = save(tmp_path / FILE, manifest(odd, unary("int16"), unary("int32")))
    (found,) = findings(path, status=0)
    assert "is z here, but x" in found["message"]
