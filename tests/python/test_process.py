"""Imports, threads, fork and memory. Most run in a process of their own."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ndops as nd


def run(code, prologue="import os, sys, numpy as np, ndops as nd\n"):
    command = [sys.executable, "-c", prologue + textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_no_other_library_is_imported():
    modules = run("nd.cast(nd.maximum(np.ones(3), 0), 'int8'); print(*sys.modules)")
    assert not {"torch", "jax", "dask", "ml_dtypes", "cupy"} & set(modules)


def test_without_ml_dtypes_its_types_give_tensors():
    assert run("""
        sys.modules["ml_dtypes"] = None
        y = nd.cast(np.ones(1), "bfloat16")
        print(type(y).__name__, y.item())
    """) == ["Tensor", "1.0"]


def test_calls_work_after_fork():
    assert run("""
        import warnings
        warnings.simplefilter("ignore")
        nd.set_num_threads(3)
        x = np.arange(3_000_000)
        nd.neg(x)
        if os.fork() == 0:
            os._exit(0 if nd.reduce_max(nd.neg(x)[1:]) == -1 else 1)
        print(os.wait()[1], nd.reduce_max(x), nd.get_num_threads())
    """) == ["0", "2999999", "3"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_pytorch_threads_are_shared_but_not_after_fork():
    pytest.importorskip("torch")
    assert run(
        """
        import signal, warnings, torch
        warnings.simplefilter("ignore")
        torch.set_num_threads(2)
        x = torch.arange(3_000_000)
        expected = (-x).numpy()
        def report():
            signal.alarm(60)
            import ndops as nd
            nd.set_num_threads(2)
            assert np.array_equal(nd.neg(x), expected) and nd.reduce_max(expected) == 0
            print("own" if len(os.listdir("/proc/self/task")) > threads else "shared", flush=True)
        for forked in (True, False, True):
            if not forked or os.fork() == 0:
                threads = len(os.listdir("/proc/self/task"))
                report()
                if forked:
                    os._exit(0)
            else:
                os.wait()
        """,
        prologue="import os, numpy as np\n",
    ) == ["own", "shared", "own"]


def test_pytorch_works_in_a_child_of_fork_after_we_started_its_threads():
    pytest.importorskip("torch")
    assert run("""
        import signal, warnings, torch
        warnings.simplefilter("ignore")
        torch.set_num_threads(2)
        nd.set_num_threads(2)
        x = np.arange(3_000_000)
        nd.neg(x)
        if os.fork() == 0:
            signal.alarm(10)
            os._exit(0 if (-torch.from_numpy(x)).min() == -2_999_999 else 1)
        print(os.wait()[1], nd.reduce_max(x))
    """) == ["0", "2999999"]


def test_many_threads_at_once():
    fused = nd.fuse(lambda x: nd.reduce_max(-x, 0))

    def work(seed):
        x = np.random.default_rng(seed).integers(-99, 99, (1 + 97 * seed, 301), "int16")
        return all(
            np.array_equal(nd.abs(x), abs(x)) and np.array_equal(fused(x), -x.min(0))
            for _ in range(10)
        )

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(32)))


def test_large_calls_release_the_gil():
    # Under this interval the other thread runs only if the GIL is given up.
    assert run("""
        import threading
        sys.setswitchinterval(1000)
        x, gate, ran = np.ones(1_000_000), threading.Lock(), []
        gate.acquire()
        threading.Thread(target=lambda: ran.append(gate.acquire())).start()
        gate.release()
        print(any(nd.reduce_max(x) and ran for _ in range(20_000)))
    """) == ["True"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_over_a_million_calls():
    pytest.importorskip("torch")
    (growth,) = run("""
        import torch
        x, big, t = np.ones((4, 4), "float32"), np.ones(999, "int16"), torch.ones(4, 4)
        fused = nd.fuse(lambda a, b, c: nd.maximum(nd.maximum(a, b), c))
        def resident_after(rounds):
            for _ in range(rounds):
                nd.neg(big), nd.reduce_max(x, [1], keep_dims=True), nd.maximum(x, np.float32(1))
                nd.abs(t), nd.slice(t, (0, 0), (4, 4), out=t), fused(x, 0, c=1)
                nd.cast(x, "hifloat8"), np.from_dlpack(nd.frombuffer(bytes(4), "int8", 4))
                nd.neg(big.view(">i2"))
                try:
                    nd.neg(x, out=big)
                except (TypeError, ValueError):
                    pass
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
        before = resident_after(1000)
        print(resident_after(100_000) - before)
    """)
    assert int(growth) < 1 << 20


def test_the_result_cache_has_a_cap_and_can_be_emptied():
    x = np.broadcast_to(np.int8(1), 50 << 20)
    results = [nd.neg(x) for _ in range(7)]
    del results
    assert 50 << 20 <= nd.cached_bytes() <= 256 << 20
    nd.empty_cache()
    assert nd.cached_bytes() == 0


def test_calls_go_on_after_memory_has_run_out():
    assert run("""
        import resource
        nd.set_num_threads(2)  # Their stacks count too.
        x = np.broadcast_to(np.int8(1), 1 << 30)
        in_use = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
        resource.setrlimit(resource.RLIMIT_AS, (in_use + (256 << 20), resource.RLIM_INFINITY))
        for dtype in "int16", "hifloat8", "float4_e1m2":
            try:
                nd.cast(x, dtype)
            except MemoryError:
                print("refused")
        print(nd.reduce_max(nd.neg(x[: 1 << 20])))
    """) == ["refused"] * 3 + ["-1"]
