"""Each way to install the package, used outside the checkout. Run by `make test-installs`.

It installs what is committed, and compiles the library twice.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
JOB = """
import numpy as np, ndops as nd, importlib.metadata as metadata, pathlib
x = np.array([[1, -7], [2, 3]], "float16")
np.save("x.npy", x)
assert nd.fuse(lambda a: nd.reduce_max(abs(a), 1))(x).tolist() == [7, 3]
assert repr(nd.cast(x[0], "hifloat8")) == "Tensor([1.0, -7.0], dtype=hifloat8)"
assert metadata.version("ndops") == nd.__version__
assert {"py.typed", "_core.pyi"} <= {f.name for f in pathlib.Path(nd.__file__).parent.iterdir()}
"""


def run(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    subprocess.run(command, cwd=cwd, env=environment, check=True)


def from_wheel(clone, pip):
    """`build` makes the sdist and then the wheel from that, so this tries both."""
    run(sys.executable, "-m", "build", cwd=clone)
    run(*pip, *clone.glob("dist/*.whl"), cwd=clone)


def from_git(clone, pip):
    run(*pip, f"git+{clone.as_uri()}", cwd=clone.parent)


@pytest.mark.parametrize("install", [from_wheel, from_git])
def test_install(install, tmp_path):
    clone, scripts = tmp_path / "clone", tmp_path / "venv/bin"
    run("git", "clone", "--quiet", ROOT, clone, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    install(clone, [scripts / "pip", "install", "--quiet"])
    shutil.rmtree(clone)

    run(scripts / "python", "-c", JOB, cwd=tmp_path)
    run(scripts / "ndops", "run", "ReduceMax", "x=x.npy", "axes=1", "-o", "y.npy", cwd=tmp_path)
    run(
        scripts / "python",
        "-c",
        "import numpy; assert numpy.load('y.npy').tolist() == [1, 3]",
        cwd=tmp_path,
    )
    assert not (scripts / "ndops").read_bytes().startswith(b"#!")
