"""The kit through ctypes, with PyTorch tensors as the host's copy of device memory."""

import ctypes
import os
from ctypes import byref, c_bool, c_char_p, c_int64, c_uint64, c_void_p
from pathlib import Path

import torch

BUILD = Path(os.environ.get("NDOPS_BUILD", Path(__file__).resolve().parents[2] / "build"))
LIBRARY = BUILD / "acl/libascendcl.so"
CODES = {
    torch.float32: 0, torch.float16: 1, torch.int8: 2, torch.int32: 3, torch.uint8: 4,
    torch.int16: 6, torch.int64: 9, torch.float64: 11, torch.bool: 12, torch.complex64: 16,
    torch.complex128: 17, torch.bfloat16: 27, torch.complex32: 33,
}  # fmt: skip

lib = ctypes.CDLL(str(LIBRARY))
lib.aclGetRecentErrMsg.restype = c_char_p


class Failure(Exception):
    pass


def check(status):
    if status:
        raise Failure(f"{status} {lib.aclGetRecentErrMsg().decode()}")


def longs(values):
    return (c_int64 * len(values))(*values)


def memcpy(to, source, count):
    check(lib.aclrtMemcpy(to, c_uint64(count), source, c_uint64(count), 4))


class Session:
    """Makes the objects of a call, and destroys them on leaving."""

    def __enter__(self):
        self.undo = []
        self.copies = {}
        return self

    def __exit__(self, *exception):
        for function, handle in self.undo:
            check(function(handle))

    def create(self, kind, *arguments, owned=True):
        function = getattr(lib, f"aclCreate{kind}")
        function.restype = c_void_p
        handle = c_void_p(function(*arguments))
        if owned:
            self.undo.append((getattr(lib, f"aclDestroy{kind}"), handle))
        return handle

    def malloc(self, size):
        memory = c_void_p()
        if size:
            check(lib.aclrtMalloc(byref(memory), c_uint64(size), 0))
            self.undo.append((lib.aclrtFree, memory))
        return memory

    def tensor(self, view, owned=True):
        storage = view.untyped_storage()
        host, size = storage.data_ptr(), storage.nbytes()
        if host not in self.copies:
            self.copies[host] = self.malloc(size), size
            memcpy(self.copies[host][0], c_void_p(host), size)
        layout = longs(view.shape), c_uint64(view.ndim), CODES[view.dtype], longs(view.stride())
        whole = longs([size // view.element_size()]), c_uint64(1), self.copies[host][0]
        return self.create(
            "Tensor", *layout, c_int64(view.storage_offset()), 2, *whole, owned=owned
        )

    def argument(self, value):
        match value:
            case torch.Tensor():
                return self.tensor(value)
            case bool():
                return c_bool(value)
            case int():
                return c_int64(value)
            case [torch.Tensor(), *_]:
                handles = (c_void_p * len(value))(*(self.tensor(t, owned=False) for t in value))
                return self.create("TensorList", handles, c_uint64(len(value)))
        return self.create("IntArray", longs(value), c_uint64(len(value)))


def call(name, *arguments):
    """Both phases of aclnn<name>. Every storage goes to the device and comes back whole."""
    with Session() as session:
        size, executor = c_uint64(), c_void_p()
        phase1 = getattr(lib, f"aclnn{name}GetWorkspaceSize")
        check(phase1(*map(session.argument, arguments), byref(size), byref(executor)))
        check(getattr(lib, f"aclnn{name}")(session.malloc(size.value), size, executor, None))
        check(lib.aclrtSynchronizeStream(None))
        for host, (device, count) in session.copies.items():
            memcpy(c_void_p(host), device, count)
    return arguments[-1]
