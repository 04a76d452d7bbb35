"""NDOPS_MANIFESTS and NDOPS_DEVICE, each in a process of its own."""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from aclnn import LIBRARY, Failure, Session, call, check, lib

HERE = Path(__file__).parent
HAS_GPU = Path("/dev/nvidiactl").exists()


def pytest_with(*arguments, **variables):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def init_with(**variables):
    program = f"""if True:
        import ctypes
        lib = ctypes.CDLL({str(LIBRARY)!r})
        lib.aclGetRecentErrMsg.restype = ctypes.c_char_p
        print(lib.aclInit(None), lib.aclGetRecentErrMsg())"""
    return subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | variables, text=True
    )


def test_init_reports_a_bad_environment(tmp_path):
    assert init_with(NDOPS_DEVICE="cpu") == "0 None\n"
    assert init_with(NDOPS_DEVICE="npu").startswith("200002 b\"aclInit: NDOPS_DEVICE is 'npu'")
    no_gpu = init_with(NDOPS_DEVICE="cuda", CUDA_VISIBLE_DEVICES="")
    assert no_gpu.startswith("200002") and "there is no GPU" in no_gpu
    missing = init_with(NDOPS_MANIFESTS=str(tmp_path / "absent"))
    assert missing.startswith("500000") and "absent" in missing


def test_manifests(tmp_path):
    def slot(name):
        return {"name": name, "dtype": "float32", "format": "ND", "shape": [-2]}

    entry = {
        "bin_filename": "Maximum_f32",
        "inputs": [slot("x1"), slot("x2")],
        "outputs": [slot("y")],
    }
    manifest = {"op_type": "Maximum", "op_list": [entry]}
    (tmp_path / "maximum_binary.json").write_text(json.dumps(manifest))
    inner = "-o", "python_functions=with_float32_maximum_only"
    pytest_with(__file__, *inner, NDOPS_MANIFESTS=str(tmp_path))


def with_float32_maximum_only():
    f32, u8 = torch.tensor([1.5, -2]), torch.tensor([0, 7], dtype=torch.uint8)
    f16 = f32.half()
    assert call("Maximum", f32, -f32, f32.clone()).tolist() == [1.5, 2]
    assert call("MaxN", [f32, f32, -f32], f32.clone()).tolist() == [1.5, 2]
    # The kernel is that of the promoted dtype; casts, copies and empty calls need none.
    assert call("Maximum", f32, u8, f16.clone()).tolist() == [1.5, 7]
    assert call("Abs", u8, u8 * 0).tolist() == [0, 7]
    assert call("MaxN", [f16], f16 * 0).tolist() == [1.5, -2]
    assert call("MaxV2", f16, [], False, True, f16 * 0).tolist() == [1.5, -2]
    call("Neg", f16[:0], f16[:0])
    assert lib.aclFloatToFloat16(ctypes.c_float(1)) & 0xFFFF == 0x3C00

    with pytest.raises(Failure, match=r"(?s)^561000 aclnnMaximumGetWorkspaceSize: .*Maximum_f32"):
        call("Maximum", f16, u8, f32)
    for name, *arguments in [("MaxN", [f16] * 3, f16), ("Neg", f32, f32), ("Max", f32, f32[0])]:
        with pytest.raises(Failure, match=r"^561000"):
            call(name, *arguments)
    with pytest.raises(Failure, match=r"^161002"):
        call("Neg", f32, f32[:1])


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_on_the_gpu():
    inner = "-o", "python_functions=test on_the_gpu", f"{__file__}::on_the_gpu"
    pytest_with(HERE / "test_values.py", *inner, NDOPS_DEVICE="cuda")


def on_the_gpu():
    """The driver agrees that the memory is the GPU's, and it can be filled and copied."""
    check(lib.aclInit(None))
    check(lib.aclrtSetDevice(0))
    size = ctypes.c_uint64(1001)
    with Session() as session:
        first, second, kind = session.malloc(1001), session.malloc(1001), ctypes.c_uint()
        memory_type, device_memory = 2, 2
        driver = ctypes.CDLL("libcuda.so.1")
        assert driver.cuPointerGetAttribute(ctypes.byref(kind), memory_type, first) == 0
        assert kind.value == device_memory
        host = ctypes.create_string_buffer(1001)
        check(lib.aclrtMemset(first, size, 7, size))
        check(lib.aclrtMemcpy(second, size, first, size, 3))
        check(lib.aclrtMemcpy(host, size, second, size, 2))
        assert host.raw == b"\7" * 1001
