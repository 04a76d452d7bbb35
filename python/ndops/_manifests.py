"""Restricting calls to the kernels that a chip has."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ._core import ManifestScope

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


@contextmanager
def manifests(path: Path, *more: Path) -> Iterator[None]:
    """Within the block, this thread's calls run only if they match an entry of these manifests.

    Each path is a manifest, or a folder to search for `*_binary.json`. A call that matches no entry
    raises `NoKernelError`, which lists the nearest ones.

        with ndops.manifests("kernel/config/ascend950"):
            ndops.neg(x)
    """
    with closing(ManifestScope(path, *more)):
        yield
