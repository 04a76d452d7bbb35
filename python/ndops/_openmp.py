"""Whether the extension may share PyTorch's OpenMP threads."""

import os
import sys
from pathlib import Path

_FORKED_WITHOUT_EXEC = 0x40  # A flag of Linux's processes.


def torch_library() -> bytes | None:
    """The library to look for OpenMP in. None in a child of fork, which lacks its threads."""
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
    except OSError:
        return None
    path = getattr(sys.modules["torch._C"], "__file__", None)
    return os.fsencode(path) if path and not flags & _FORKED_WITHOUT_EXEC else None
