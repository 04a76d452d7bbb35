"""What the reader accepts, where it says a fault is, and what it refuses."""

import json
import os

import pytest
from manifest_kit import attr, entry, findings, manifest, ndops, save, tensor, unary

EVERY_FORM = manifest(
    entry(
        [
            [tensor("xs", "float", paramType="dynamic", dtype_match_mode="DtypeByte")],
            None,
            tensor("bias", "bf16", paramType="optional", format="ALL"),
            tensor("w", "int4", format="FRACTAL_NZ", shape=[-1] * 4, ori_format="NCHW"),
            tensor("v", "uint1", dtypeForBinQuery=["int2"], formatForBinQuery=["NHWC"]),
            tensor("u", "float6_e2m3", ori_shape=[-1], range=[[1, -1]]),
        ],
        [tensor("xs", "double", format_match_mode="FormatDefault")],
        attrs=[
            attr("a", "int", -3),
            attr("b", "bool", True),
            attr("c", "float", 1e-05),
            attr("d", "string", "mean"),
            attr("e", "str", "ALL"),
            attr("f", "list_int", [1, 2]),
            attr("g", "list_float", []),
            attr("h", "list_list_int", [[1, 2], [3]]),
            {"name": "i", "dtype": "int", "value_range": [0, 4], "range_mode": "closed"},
        ],
        simplified_key="diy,7",
    ),
    optional_input_mode="gen_placeholder",
    optional_output_mode="gen_placeholder",
)
SAVED = {
    "plain": json.dumps(EVERY_FORM, indent=2),
    "one line": json.dumps(EVERY_FORM, separators=(",", ":")),
    "sorted keys": json.dumps(EVERY_FORM, indent="\t", sort_keys=True),
    "BOM and CRLF": "\ufeff" + json.dumps(EVERY_FORM, indent=2).replace("\n", "\r\n"),
    "escapes": json.dumps(EVERY_FORM).replace("name", "n\\u0061me"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_form_is_read_however_it_is_saved(tmp_path, text):
    path = save(tmp_path / "m.json", text)
    assert findings(path, status=0) == []
    assert (
        "xs=float32*... null [bias=bfloat16] w=int4:FRACTAL_NZ:4 v=uint1 u=float6_e2m3 "
        "a=-3 b=true c=1e-05 d=mean f=1,2 h=[1,2],[3] -> xs=double "
    ) in ndops("list", "--manifests", path).stdout


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_finding_points_at_its_value(tmp_path, text):
    text = text.replace("mean", "m\u00e9an").replace("double", "duoble")
    (found,) = findings(save(tmp_path / "m.json", text), status=1)
    line = text.removeprefix("\ufeff").split("\n")[found["line"] - 1]
    assert line[found["column"] - 1 :].startswith('"duoble"')


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("", "1:1", "end of input"),
        ('{\n  "a": 1\n  "b": 2\n}', "3:3", "expected '}'"),
        ('{"a": [1,\n ]}', "2:2", "no comma before ']'"),
        ('{"a": [1,,2]}', "1:10", "unexpected ','"),
        ('{\n // why\n "a": 1}', "2:2", "no comments"),
        ('{"a": NaN}', "1:7", "NaN"),
        ("{'a': 1}", "1:2", "'a'"),
        ('{"a": 1e999}', "1:7", "overflow"),
        ('{"a": "b\n"}', "1:9", "control character"),
        (b'{"a": "\xff"}', "1:8", "UTF-8"),
        ('{"a": tru}', "1:7", "unexpected tru; expected a value"),
        ('{"a" 1}', "1:6", "unexpected 1; expected ':'"),
        ('{"a": [1 2]}', "1:10", "expected ']' or ','"),
        ('{"a": "C:\\x"}', "1:11", "bad escape"),
        ('{"a": "b\\"', "1:7", "end of input in a string"),
        ('{"a": 1\n\n', "3:1", "end of input; expected '}'"),
        ("{} {}", "1:4", "expected end of input"),
        ("{}\0{}", "1:3", "zero byte"),
        ("{}".encode("utf-16"), "1:4", "UTF-16"),
    ],
)
def test_syntax_errors_give_line_and_column(tmp_path, text, place, words):
    path = save(tmp_path / "m.json", text)
    (line,) = ndops("lint", path, status=1).stdout.splitlines()
    assert line.startswith(f"{path}:{place}: error: ")
    assert line.endswith(" [syntax]")
    assert words in line
    assert f"{path}:{place}: " in ndops("list", "--manifests", path, status=1).stderr


def test_limits(tmp_path):
    def nested(depth):
        return json.dumps(manifest(unary(), deep=0)).replace(
            '"deep": 0', '"deep": ' + "[" * (depth - 1) + "]" * (depth - 1)
        )

    path = tmp_path / "m.json"
    assert [f["rule"] for f in findings(save(path, nested(64)), status=0)] == ["unknown-key"]
    for depth in (65, 1_000_000):
        assert [f["rule"] for f in findings(save(path, nested(depth)), status=1)] == ["limit"]
    os.truncate(path, (64 << 20) + 1)
    assert "larger than 64 MiB" in ndops("lint", path, status=1).stdout


def test_a_flood_of_one_fault_is_cut_short(tmp_path):
    path = save(tmp_path / "m.json", {"op_type": "Foo", "op_list": [0] * 5000})
    found = findings(path, status=1)
    assert len(found) == 1000
    assert "not listed" in found[-1]["message"]


def test_broken_files_and_entries_do_not_stop_the_rest(tmp_path):
    save(tmp_path / "a_binary.json", "{")
    (tmp_path / "b_binary.json").symlink_to("nowhere")
    os.mkfifo(tmp_path / "c_binary.json")
    (tmp_path / "loop").symlink_to(tmp_path)
    last = save(tmp_path / "z/z_binary.json", manifest(unary(shape=None), unary(), unary()))
    found = findings(tmp_path / "absent", tmp_path, last, status=1)
    assert [(os.path.basename(f["file"]), f["rule"]) for f in found] == [
        ("absent", "unreadable"),
        ("a_binary.json", "syntax"),
        ("b_binary.json", "unreadable"),
        ("c_binary.json", "unreadable"),
        ("z_binary.json", "wrong-type"),
        ("z_binary.json", "duplicate-entry"),
    ]


def test_a_manifest_may_come_through_a_pipe():
    text = json.dumps(manifest(unary(index=3)))
    assert "[index-position]" in ndops("lint", "/dev/stdin", input=text, status=1).stdout


def test_control_characters_never_reach_the_terminal(tmp_path):
    evil = "\x1b[2J\n\r\x07\x9b\u202e"
    item = entry([tensor(evil, evil), tensor("x")], [], attrs=[attr(evil, evil, evil)], **{evil: 1})
    path = save(tmp_path / f"{evil}_binary.json", manifest(item, item, op=evil))
    for result in (
        ndops("lint", tmp_path, status=1),
        ndops("list", "--manifests", path),
        ndops("explain", path, "x=float16"),
        ndops("explain", path, "x=int8", status=1),
        ndops("explain", path, "nothing=int8", status=2),
    ):
        text = result.stdout + result.stderr
        assert "\\x1b[2J\\n" in text
        assert all(line.isprintable() for line in text.split("\n"))
    assert findings(tmp_path, status=1)[0]["file"] == str(path)
    assert json.loads(ndops("list", "--json", "--manifests", path).stdout)[0]["op_type"] == evil


def test_usage(tmp_path):
    path = save(tmp_path / "m.json", manifest(unary(index="0", note="")))
    assert findings("--strict", "--disable", "index-type,unknown-key", path, status=0) == []
    assert '"index-type"?' in ndops("lint", "--disable", "index_typ", path, status=2).stderr
    assert "PATH" in ndops("lint", status=2).stderr
