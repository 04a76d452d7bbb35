"""Every snippet of the README and docs runs; run_page.py has the rules."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NDOPS = Path(os.environ.get("NDOPS_BIN", ROOT / "build/cli/ndops")).resolve()
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def run_page(page, folder):
    for name in "examples", "bench":
        (folder / name).symlink_to(ROOT / name)
    path = os.pathsep.join(
        [str(NDOPS.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    return subprocess.run(
        [sys.executable, Path(__file__).with_name("run_page.py"), page],
        cwd=folder,
        env={**os.environ, "PATH": path, "NDOPS_BIN": str(NDOPS)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path):
    result = run_page(page, tmp_path)
    if result.returncode != 0:
        pytest.fail(result.stdout, pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("page", "passes"),
    [
        ("```python\nx = 1\n```\n```python\nassert x == 1\n```", True),
        ("```python\nassert False\n```", False),
        ("```console\n$ export A=b\n$ echo $A \\\n  c d\nb ... d\n```", True),
        ("```console\n$ cat > f <<'END'\n$ a\nEND\n$ wc -c < f\n4\n```", True),
        ("```text file=a/b\nc\n```\n```console\n$ cd a\n$ cat b\nc\n```", True),
        ("```console\n$ echo a; false\na\n```", True),
        ("```console\n$ false\n```", False),
        ("```console\n$ echo a; echo b\nb\na\n```", False),
        ("```console varies\n$ echo a\nb\n```", True),
        ("```console varies\n$ echo a; false\na\n```", False),
        ("```cpp\nint main() { return 1; }\n```", False),
        ("```cpp\n#include <stddef.h>\nsize_t a = b;\n```", False),
    ],
)
def test_the_runner_tells_good_pages_from_bad(page, passes, tmp_path):
    (tmp_path / "page.md").write_text(page)
    result = run_page(tmp_path / "page.md", tmp_path)
    assert (result.returncode == 0) == passes, result.stdout
