"""The installed tree, moved away from where it was installed and used outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NDOPS_BUILD", ROOT / "build")).resolve()
CC, CXX = os.environ.get("CC", "cc"), os.environ.get("CXX", "c++")
CONSUMER_PRINTS = "7 5\n7 5\nbad axis\n"
EXAMPLE_PRINTS = "row peaks: 7 5\n"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def exported(library):
    return run("nm", "-DC", "--defined-only", "--format=just-symbols", library).splitlines()


def configure(source, folder, *options):
    shutil.copytree(source, folder / "source")
    run("cmake", "-S", folder / "source", "-B", folder / "build", *options)
    return folder / "build"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def library(prefix):
    return next(prefix.glob("lib*/**/libndops.so"))


@pytest.fixture
def kit(prefix):
    return prefix / "ascend"


def test_no_file_needs_the_checkout_or_the_build_tree(prefix):
    binaries = 0
    for path in filter(Path.is_file, prefix.rglob("*")):
        assert path.resolve().is_relative_to(prefix)
        if path.read_bytes().startswith(b"\x7fELF"):
            binaries += 1
            text = run("readelf", "-d", path) + run("ldd", path)
            assert "not found" not in text
        else:
            text = path.read_text()
        for place in (str(ROOT), str(BUILD), ".deps"):
            assert place not in text, path
    assert binaries >= 3


def test_the_command_runs(prefix):
    assert "ReduceMax" in run(prefix / "bin/ndops", "list", cwd=prefix)


def test_find_package(prefix, tmp_path):
    build = configure(ROOT / "tests/install/consumer", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    assert run(build / "consumer") == CONSUMER_PRINTS


def test_pkg_config(library, tmp_path):
    env = dict(os.environ, PKG_CONFIG_PATH=library.parent / "pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", "ndops", env=env).split()
    source = shutil.copy(ROOT / "tests/install/consumer/main.cc", tmp_path)
    run(CXX, "-std=c++20", source, *flags, cwd=tmp_path)
    assert run(tmp_path / "a.out", env={"LD_LIBRARY_PATH": library.parent}) == CONSUMER_PRINTS


def test_add_subdirectory_gives_the_target_and_installs_nothing(tmp_path):
    options = f"-DNDOPS_SOURCE={ROOT}", "-DNDOPS_CUDA=OFF"
    build = configure(ROOT / "tests/install/consumer", tmp_path, *options)
    run("cmake", "--build", build, "--target", "consumer_object")
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_the_library_exports_only_what_its_headers_declare(prefix, library):
    headers = "".join(path.read_text() for path in prefix.glob("include/ndops/*.h"))
    words = set(re.findall(r"\w+", re.sub(r"//.*", "", headers)))
    symbols = exported(library)
    assert any(symbol.startswith("ndops::reduce_max(") for symbol in symbols)
    for symbol in symbols:
        name = re.search(r"ndops::[\w:]+", symbol)
        assert name, symbol
        assert set(re.findall(r"\w+", name[0])) <= words, symbol


def test_the_kit_exports_exactly_what_its_headers_declare(kit):
    headers = "".join(path.read_text() for path in kit.glob("include/**/*.h"))
    declared = set(re.findall(r"\b([aA]cl\w+)\(", headers))
    for name in ("ascendcl", "nnopbase", "opapi", "opapi_math"):
        assert set(exported(kit / f"lib64/lib{name}.so")) == declared


@pytest.mark.parametrize("compiler", [(CC, "-xc", "-std=c99"), (CXX, "-xc++", "-std=c++11")])
def test_each_header_of_the_kit_compiles_alone(kit, tmp_path, compiler):
    headers = sorted(kit.glob("include/**/*.h"))
    assert kit / "include/aclnnop/level2/aclnn_neg.h" in headers
    sources = [tmp_path / f"{i}.c" for i in range(len(headers))]
    for source, header in zip(sources, headers, strict=True):
        source.write_text(f'#include "{header}"\n#include "{header}"\nint some;\n')
    strict = "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"
    run(*compiler, *strict, f"-I{kit}/include", *sources)


def test_the_example_builds_with_its_cmake_file(kit, tmp_path):
    build = configure(ROOT / "examples/aclnn", tmp_path, f"-DASCEND_HOME_PATH={kit}")
    run("cmake", "--build", build)
    assert run(build / "row_peaks") == EXAMPLE_PRINTS


def run_sanitized(kit, folder, source, opapi):
    (folder / "main.cc").write_text(source)
    flags = f"-I{kit}/include", f"-I{kit}/include/aclnn", f"-L{kit}/lib64"
    libraries = f"-l{opapi}", "-lascendcl", "-lnnopbase"
    run(CXX, "-fsanitize=address", "main.cc", *flags, *libraries, cwd=folder)
    env = {"LD_LIBRARY_PATH": kit / "lib64"}
    return subprocess.run(folder / "a.out", env=env, capture_output=True, text=True, check=False)


def test_the_example_builds_with_plain_flags_and_is_clean_under_asan(kit, tmp_path):
    source = (ROOT / "examples/aclnn/row_peaks.cc").read_text()
    done = run_sanitized(kit, tmp_path, source, "opapi_math")
    assert (done.returncode, done.stdout, done.stderr) == (0, EXAMPLE_PRINTS, "")


def test_leak_sanitizer_sees_a_tensor_that_is_never_destroyed(kit, tmp_path):
    source = (ROOT / "examples/aclnn/row_peaks.cc").read_text()
    leaky = source.replace("check(aclDestroyTensor(tensor));", "")
    assert (
        "LeakSanitizer: detected memory leaks"
        in run_sanitized(kit, tmp_path, leaky, "opapi").stderr
    )
