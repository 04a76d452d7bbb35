"""Runs one page's snippets, in order, in the current folder: `run_page.py PAGE`.

```python          runs, sharing its variables with the page's other Python blocks
```console         each `$ ` line runs in bash; `cd` and `export` last to the end of the page.
                   The lines shown under it must be printed, in order; `...` matches any text.
                   It must succeed, unless such lines show how it fails
```console varies  the same, but it must succeed and the lines shown are not compared
```cpp             with a `main`, is built against the library and run; any other that starts
                   with `#include` is compiled as a source of the library
```ANY file=NAME   is saved as NAME
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILER = [*shlex.split(os.environ.get("CXX", "c++")), "-xc++", "-"]
FENCE = re.compile(r"^ *```(\S*)([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash, and through a here-document.
COMMAND = re.compile(
    r"^\$ ((?:.*\\\n)*(?:.*<<-? *'?(\w+)'?.*\n(?:.*\n)*?\2|.*))\n((?:(?!\$ ).*\n)*)", re.MULTILINE
)


def is_printed(shown, output):
    printed = (" ".join(line.split()) for line in output.splitlines())
    for line in filter(str.strip, shown.splitlines()):
        if line.strip() == "...":
            continue
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        if not any(re.fullmatch(pattern, candidate) for candidate in printed):
            return False
    return True


def run_shell(command):
    with tempfile.NamedTemporaryFile() as state:
        script = f"trap 'env -0 > {state.name}' EXIT\nset -o pipefail\n{command}"
        result = subprocess.run(
            ["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        variables = os.fsdecode(state.read()).split("\0")[:-1]
    os.environ.clear()
    os.environ.update(variable.split("=", 1) for variable in variables)
    os.chdir(os.environ["PWD"])
    return result


def run_console(text, compare):
    commands = COMMAND.findall(text)
    assert commands, "a console block needs a `$ ` line"
    for command, _, shown in commands:
        result = run_shell(command)
        checked = compare and shown.strip(". \n")
        report = f"$ {command}\nexit status {result.returncode}; it printed:\n{result.stdout}"
        assert result.returncode == 0 or checked, report
        assert not checked or is_printed(shown, result.stdout), f"{report}\nnot:\n{shown}"


def run_cpp(text):
    library = Path(os.environ["NDOPS_BIN"]).parents[1] / "src"
    flags = ["-std=c++20", f"-I{ROOT}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lndops"]
    subprocess.run([*COMPILER, *flags, "-o", "snippet"], input=text, text=True, check=True)
    subprocess.run(["./snippet"], check=True)


def check_cpp(text):
    folders = [ROOT / "include", ROOT / "src", *ROOT.glob(".deps/*/include")]
    flags = ["-std=c++20", "-fsyntax-only", *(f"-I{folder}" for folder in folders)]
    subprocess.run([*COMPILER, *flags], input=text, text=True, check=True)


def main(page):
    source = page.read_text()
    variables = {"__name__": "__main__"}
    for block in FENCE.finditer(source):
        language, words, text = block[1], block[2].split(), textwrap.dedent(block[3])
        line = source.count("\n", 0, block.start()) + 1
        print(f"{page}:{line}: {language}", flush=True)
        if names := [word.removeprefix("file=") for word in words if word.startswith("file=")]:
            Path(names[0]).parent.mkdir(parents=True, exist_ok=True)
            Path(names[0]).write_text(text)
        elif language == "python":
            exec(compile("\n" * line + text, page, "exec"), variables)
        elif language == "console":
            run_console(text, compare="varies" not in words)
        elif language == "cpp" and re.search(r"\bmain\(", text):
            run_cpp(text)
        elif language == "cpp" and text.startswith("#include"):
            check_cpp(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
