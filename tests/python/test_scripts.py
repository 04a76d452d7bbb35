"""The example and the race, run as users run them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import safetensors.torch as files
import torch

ROOT = Path(__file__).parents[2]


def run(script, *arguments):
    done = subprocess.run(
        [sys.executable, ROOT / script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_block_scales(tmp_path):
    weight = torch.zeros(130, 256, dtype=torch.bfloat16)
    weight[0, 0], weight[129, 255] = -896, 112
    files.save_file({"w": weight, "bias": torch.ones(3)}, tmp_path / "model")
    assert "4 scales for 1" in run("examples/block_scales.py", tmp_path / "model", tmp_path / "out")
    scales = files.load_file(tmp_path / "out")["w_scale"]
    assert scales.diagonal().tolist() == [2, 0.25] and 0 < scales[0, 1] < 1e-12


def test_the_race_and_its_page(tmp_path):
    results, page = tmp_path / "run.json", Path(shutil.copy(ROOT / "docs/performance.md", tmp_path))
    quick = [
        "--size=512B",
        "--draws=1",
        "--without=torch,onnxruntime,jax,torch.compile,ndops+torch",
    ]
    assert "Geometric mean" in run("bench/race.py", *quick, "--json", results)
    rows = json.loads(results.read_text())["cases"]
    assert len(rows) == 20 and all(row["seconds"].keys() == {"numpy", "ndops"} for row in rows)

    run("bench/report.py", results, "--page", page)
    (row,) = [row for row in rows if row["form"] == "neg"]
    assert f"| neg | {row['seconds']['numpy'] / row['seconds']['ndops']:.2f}x |" in page.read_text()
    assert len(ElementTree.parse(tmp_path / "performance.svg").findall("{*}circle")) == 20


def test_a_wrong_answer_gets_no_time(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import cases
    import measure
    import race

    case = next(cases.race(seed=1))
    (x,) = measure.make_data(case)
    changed = x.copy()
    changed.flat[-1] = x.flat[0]
    times = {
        name: {str(case): {"digest": measure.digest(case, result), "seconds": 1}}
        for name, result in {"numpy": x, "jax": x.copy("F"), "ndops": changed}.items()
    }
    row = race.judge(case, times)
    assert (row["wrong"], list(row["seconds"])) == (["ndops"], ["numpy", "jax"])
