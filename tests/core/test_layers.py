"""No two folders of src/ use each other, directly or through others."""

import os
import re
import subprocess
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NDOPS_BUILD", ROOT / "build"))


def symbols(path, which):
    command = ["nm", "--format=posix", "--extern-only", which, path]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {name for name, kind, *_ in map(str.split, lines) if kind in "TDBRU"}


def test_the_folders_form_layers():
    uses, home, needs = defaultdict(set), {}, []
    for source in ROOT.glob("src/*/*"):
        folder = source.parent.name
        uses[folder].update(re.findall(r'#include "(\w+)/', source.read_text()))
        for built in BUILD.glob(f"src/CMakeFiles/*.dir/{folder}/{source.name}.o"):
            home |= dict.fromkeys(symbols(built, "--defined-only"), folder)
            needs += [(folder, name) for name in symbols(built, "--undefined-only")]
    for folder, name in needs:
        uses[folder].add(home.get(name))
    assert "cpu" in home.values() and "ops" in uses["fuse"]
    TopologicalSorter({folder: used - {folder} for folder, used in uses.items()}).prepare()
