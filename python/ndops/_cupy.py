"""CuPy."""

from typing import Any

import cupy

from ._adapters import Adapter


class CuPy(Adapter):
    def stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)

    def allocate(self, nbytes: int, device: int) -> tuple[Any, int]:
        with cupy.cuda.Device(device):
            block = cupy.cuda.alloc(nbytes)
        return block, block.ptr

    def export(self, x: Any) -> Any:
        # The work goes on the array's own current stream, so there is nothing to wait for.
        return x.__dlpack__(stream=-1, max_version=(1, 0))

    def wrap(self, result: Any, like: Any, *others: Any) -> Any:
        with like.device:
            try:
                return cupy.from_dlpack(result)
            except (BufferError, TypeError, NotImplementedError):  # CuPy lacks the dtype.
                return result

    def retain(self, owner: object, device: int, stream: int) -> None:
        """CuPy's pool reuses memory in stream order."""


ADAPTER = CuPy()
