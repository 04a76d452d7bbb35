"""Imports, threads, fork and memory. Most run in a process of their own."""

import ctypes
import gc
import os
import subprocess
import sys
import textwrap
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ndops as nd


def run(code, prologue="import os, sys, numpy as np, ndops as nd\n", **variables):
    command = [sys.executable, "-c", prologue + textwrap.dedent(code)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | variables
    )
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


def test_calls_on_tensors_share_pytorchs_threads_but_not_after_fork():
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
            assert np.array_equal(nd.neg(x), expected)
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
    assert run("""
        import signal, warnings, torch
        warnings.simplefilter("ignore")
        torch.set_num_threads(2)
        nd.set_num_threads(2)
        x = np.arange(3_000_000)
        nd.neg(torch.from_numpy(x))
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


def test_memory_stays_flat_over_a_million_calls():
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


THREAD_NAMES = """
def tasks():
    folder = "/proc/self/task"
    return {t: open(f"{folder}/{t}/comm").read().strip() for t in os.listdir(folder)}
"""


def test_calls_on_other_arrays_never_start_an_openmp_team():
    assert run(
        THREAD_NAMES
        + textwrap.dedent("""
        import time, torch
        torch.set_num_threads(2), nd.set_num_threads(2)
        before, x = tasks(), np.ones(3_000_000)
        nd.reduce_max(x), nd.neg(nd.frombuffer(x, "float64", x.size))
        print(*(name for task, name in tasks().items() if task not in before))
    """)
    ) == ["ndops"]


@pytest.mark.parametrize("order", ["torch, ndops as nd", "ndops as nd, torch"])
@pytest.mark.parametrize("setting", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_openmp_binding_the_main_thread_costs_no_cores(order, setting):
    count, reached = run(
        """
        count = nd.get_num_threads()
        nd.set_num_threads(2)
        nd.neg(np.ones(3_000_000))
        masks = [os.sched_getaffinity(int(t)) for t in os.listdir("/proc/self/task")]
        ours = [m for m, name in zip(masks, tasks().values()) if name == "ndops"]
        print(count, len(os.sched_getaffinity(0).union(*ours)))
        """,
        prologue=f"import os, numpy as np, {order}\n{THREAD_NAMES}",
        **setting,
    )
    assert [count] == run("print(nd.get_num_threads())")
    assert int(reached) == len(os.sched_getaffinity(0))


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_NUM_THREADS": "1,4"}, 1),
        ({"OMP_NUM_THREADS": "1", "NDOPS_NUM_THREADS": "3"}, 3),
    ],
)
def test_omp_num_threads_is_honoured(variables, expected):
    assert run("print(nd.get_num_threads())", **variables) == [str(expected)]


def test_workers_leave_signals_to_the_program():
    assert run(
        """
        import signal
        nd.set_num_threads(2)
        nd.neg(np.ones(3_000_000))
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        print(signal.sigwait([signal.SIGTERM]).name)
        """,
        OPENBLAS_NUM_THREADS="1",
    ) == ["SIGTERM"]


@pytest.mark.parametrize(
    "call",
    [
        "nd.neg(x)",
        "nd.neg(x, out=x)",
        "nd.neg(x.view('>f8'))",
        "nd.neg(Slow())",
        "nd.reduce_max(x, Slow())",
        "nd.frombuffer(b'', 'int8', Slow())",
        "fused(x)",
    ],
)
def test_python_may_exit_during_a_daemon_threads_call(call):
    assert run(f"""
        import threading, time
        x, fused = np.ones(200_000), nd.fuse(lambda a: nd.absmax(-a))
        class Slow:
            def __dlpack_device__(self):
                time.sleep(0.001)
                return 1, 0
            def __dlpack__(self, **options):
                return np.zeros(1, int).__dlpack__(**options)
        def loop():
            while True:
                {call}
        for _ in range(3):
            threading.Thread(target=loop, daemon=True).start()
        time.sleep(0.05)
        print("done")
    """) == ["done"]


def test_calls_work_on_a_stack_of_64_kib():
    assert (
        run("""
        import functools, threading
        x = np.ones((300, 300), "float32")
        def work():
            step = lambda a: lambda v, _: nd.maximum(-v, a)
            deep = nd.fuse(lambda a: functools.reduce(step(a), range(500), a))
            print(nd.reduce_max(x), nd.absmax(x.T, block=(7, 7)).max(), nd.reduce_max(deep(x)))
        threading.stack_size(64 << 10)
        threading.Thread(target=work).start()
    """)
        == ["1.0"] * 3
    )


@pytest.mark.parametrize("term", ["nd.cast(x, 'float32')", "nd.absmax(x, block=(1, 2))"])
def test_a_long_fused_chain_takes_no_more_memory_than_its_steps(term):
    code = f"""
        xs = [np.broadcast_to(np.float16(i), (2048, 4096)) for i in range(64)]
        def largest(*xs):
            peak = 0
            for x in xs:
                peak = nd.maximum({term}, peak)
            return peak
        print(wrap(largest)(*xs)[-1, -1], open("/proc/self/status").read().split("VmHWM:")[1])
    """
    fused, unfused = (run(code.replace("wrap", wrap)) for wrap in ("nd.fuse", ""))
    # In KiB. Unlike the last of the steps, the result of 8 MiB cannot reuse a temporary's memory.
    assert fused[0] == "63.0" and int(fused[1]) <= int(unfused[1]) + 10240


@pytest.mark.parametrize("size", [2 << 20, (2 << 20) + 4096, 5 << 20])
def test_kept_results_take_little_more_than_their_size(size):
    (ratio,) = run(f"""
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
        x = np.ones({size}, "int8")
        first, before = nd.neg(x), resident()
        kept = [nd.neg(x) for _ in range(40)]
        print((resident() - before) / (40 * x.nbytes))
    """)
    assert 0.9 < float(ratio) < 1.1


def test_a_result_can_be_resized_across_the_allocators_sizes():
    y = nd.neg(np.ones(8, "int8"))
    for size in 5000, 1 << 20, (1 << 20) - 1, 3 << 20, 9:
        y.resize(size, refcheck=False)
        assert y[:9].tolist() == [-1] * 8 + [0]


def test_cycles_and_classes_are_collected():
    class Buffer(bytearray):
        pass

    buffer, subclass = Buffer(4), type("Mine", (np.ndarray,), {})
    buffer.tensor = nd.frombuffer(buffer, "int8", 4)
    nd.neg(np.ones(2).view(subclass))
    exported = np.from_dlpack(buffer.tensor)
    references = weakref.ref(buffer), weakref.ref(subclass)
    del buffer, subclass
    gc.collect()
    assert references[0]().tensor.shape == (4,) and references[1]() is None
    del exported
    gc.collect()
    assert references[0]() is None


@pytest.mark.parametrize(("copy", "flags"), [(True, 2), (None, 0)])
def test_dlpack_says_whether_it_copied(copy, flags):
    capsule = nd.frombuffer(bytearray(4), "int8", 4).__dlpack__(max_version=(1, 0), copy=copy)
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    managed = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    assert ctypes.c_uint64.from_address(managed + 24).value == flags


def test_jax_results_are_committed_only_if_an_input_is():
    assert run(
        """
        import jax, jax.numpy as jnp
        x, second = jnp.array([1.0, -4.0]), jax.devices()[1]
        there = jax.device_put(x, second)
        print((there / nd.absmax(x)).tolist() == [0.25, -1], nd.neg(x).committed)
        print(nd.maximum(x, there).committed, nd.maximum(x, there).device == second)
        """,
        XLA_FLAGS="--xla_force_host_platform_device_count=2",
        JAX_PLATFORMS="cpu",
    ) == ["True", "False", "True", "True"]


def test_a_pytorch_without_the_exchange_api():
    assert run("""
        import torch
        torch.Tensor.__dlpack_c_exchange_api__ = torch.Tensor.__dlpack__ = None
        x = torch.tensor([[1.0, -2.0], [3.0, 4.0]]).T
        y = nd.neg(x.to(torch.float8_e5m2))
        print(y.dtype, y.stride() == x.stride(), torch.equal(y.float(), -x))
        print(nd.abs(x, out=x).sum().item(), x._version)
    """) == ["torch.float8_e5m2", "True", "True", "10.0", "1"]
