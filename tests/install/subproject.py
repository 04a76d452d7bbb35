"""ndops as a subproject. It compiles the library anew, so only `make test-installs` runs it."""

import os

from test_install import CONSUMER_PRINTS, ROOT, configure, run


def test_add_subdirectory_links_and_runs(tmp_path):
    build = configure(ROOT / "tests/install/consumer", tmp_path, f"-DNDOPS_SOURCE={ROOT}")
    run("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    assert run(build / "consumer") == CONSUMER_PRINTS
