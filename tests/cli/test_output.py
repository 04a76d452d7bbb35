"""An output appears whole or not at all."""

import os
import resource
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cli_support import ndops, refusal, snapshot
from safetensors.numpy import load_file, save_file

X = np.arange(5000, dtype=np.int32)
NEG = "run Neg x=x.npy -o"


@pytest.fixture(autouse=True)
def files(scratch_folder):
    np.save("x.npy", X)
    Path("y.bin").write_text("an earlier result")


@pytest.fixture(scope="session")
def faults_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.fixture(params=[{}, {"NO_TMPFILE": "1"}], ids=["unnamed", "named"])
def faults(request, faults_library):
    preload = {"LD_PRELOAD": str(faults_library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    return lambda **chosen: {**os.environ, **preload, **request.param, **chosen}


def holds_result(path):
    return Path(path).read_bytes() == (-X).tobytes()


def test_the_output_may_be_the_input(faults):
    ndops("run Slice x=x.npy offsets=4000 size=-1 -o x.npy", env=faults())
    assert np.load("x.npy").tolist() == list(range(4000, 5000))
    assert sorted(os.listdir()) == ["x.npy", "y.bin"]


@pytest.mark.parametrize("fault", ["NO_SHARED_MAP", "NO_MAP"])
def test_a_file_system_that_refuses_mappings(faults, fault):
    environment = faults(**{fault: "1"})
    ndops(NEG, "y.bin", env=environment)
    assert holds_result("y.bin")
    assert ndops(NEG, "/dev/stdout", env=environment, text=False).stdout == (-X).tobytes()
    x = np.random.default_rng(0).random((3, 2**20))  # Two pieces, whose results are merged.
    save_file({"w": x}, "m")
    ndops("absmax m --axes 0 -o s", env=environment)
    assert np.array_equal(load_file("s")["w"], x.max(0))


@pytest.mark.parametrize("fault", ["FULL", "FULL_LATE"])
def test_a_full_disk(faults, fault):
    assert "y.bin: No space left" in refusal(NEG, "y.bin", env=faults(**{fault: "1"}))


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_file_size_limit():
    assert "y.bin: File too large" in refusal(NEG, "y.bin", preexec_fn=limit_file_size(4096))


def test_a_failed_allocation(tmp_path_factory):
    # A big-endian input is copied, and the mapping of this one leaves no room for that.
    sparse = tmp_path_factory.mktemp("input") / "x.npy"
    np.lib.format.open_memmap(sparse, "w+", ">i4", (1 << 28,))
    limit = (3 << 29, 3 << 29)
    message = refusal(
        "run ReduceMax -o y.bin",
        f"x={sparse}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
    )
    assert "out of memory: cannot allocate 1073741824 bytes" in message


def test_a_report_that_cannot_be_written_is_a_failure():
    with open("log", "w") as log:
        result = ndops("--help", status=1, stdout=log, preexec_fn=limit_file_size(8))
    assert "standard output" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt(faults, number):
    before = snapshot()
    ndops(
        NEG,
        "y.bin",
        status=-number,
        env=faults(SIGNAL=str(int(number))),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert snapshot() == before


def test_an_ignored_signal_stays_ignored(faults):
    environment = faults(SIGNAL=str(int(signal.SIGHUP)))
    ndops(NEG, "y.bin", env=environment, preexec_fn=lambda: signal.signal(1, signal.SIG_IGN))
    assert holds_result("y.bin")


def test_an_input_that_is_cut_during_the_run(faults):
    before = {**snapshot(), Path("x.npy"): b""}
    assert "cut short" in ndops(NEG, "y.bin", status=1, env=faults(CUT="x.npy")).stderr
    assert snapshot() == before


def test_permissions(faults):
    os.chmod("y.bin", 0o640)
    for name, mode in [("y.bin", 0o640), ("new.bin", 0o664)]:
        ndops(NEG, name, env=faults(), umask=0o002)
        assert stat.S_IMODE(os.stat(name).st_mode) == mode


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_file_is_kept():
    os.chmod("y.bin", 0o444)
    assert "Permission denied" in refusal(NEG, "y.bin")


@pytest.mark.parametrize("target", ["y.bin", "new.bin"])
def test_a_link_is_followed(target):
    os.mkdir("links")
    os.symlink(f"../{target}", "links/y")
    ndops(NEG, "links/y")
    assert os.path.islink("links/y") and holds_result(target)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no/y.bin", "No such file"), (".", "Is a directory"), ("loop", "symbolic links")],
)
def test_a_place_that_cannot_be_written(name, cause):
    os.symlink("loop", "loop")
    message = refusal(NEG, name)
    assert f"cannot write {name}: " in message and cause in message


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        ndops(NEG, "pipe")
        assert pipe.read() == (-X).tobytes()
    assert Path("pipe").is_fifo()


def test_the_standard_output_gets_only_the_result():
    os.symlink("/proc/self/fd/1", "stdout")
    with open("y.bin", "ab") as appended:
        assert "int32 (5000,)" in ndops(NEG, "stdout", stdout=appended).stderr
    assert Path("y.bin").read_bytes() == b"an earlier result" + (-X).tobytes()
