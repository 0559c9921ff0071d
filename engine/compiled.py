"""Compiling kernels with Numba, and keeping the machine code between runs."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []


@cache
def cache_folder() -> Path:
    """A writable folder named after the kernels' source.

    Numba notices a change to a kernel's own file only, and would run stale copies of callees
    from other files. So a kernel may use constants only from files that hold kernels.
    """
    digest = hashlib.sha256(f"{numba.__version__} {Path(__file__)}".encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"@kernel" in source:
            digest.update(source)
    root = Path(os.environ.get("OCCAM_CACHE_DIR") or user_cache_path("occamweb"))
    folder = root / f"kernels-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:  # a service account may have no home
        return Path(tempfile.mkdtemp(prefix="occamweb-"))
    return folder


def kernel(function: Function) -> Function:
    """Compile on first use, releasing the GIL so that threads run side by side.

    No fastmath: reordered sums could reorder tied models.
    """
    return _compiled(function, False)


def kernel_summing_freely(function: Function) -> Function:
    """Lets long sums use vector instructions. Their last digits then depend on the processor."""
    return _compiled(function, {"reassoc", "contract"})


def _compiled(function: Function, fastmath: bool | set[str]) -> Function:
    # Numba reads the folder when it decorates. Putting it back spares the caller's own kernels.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        compile_ = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath=fastmath)
        compiled = compile_(function)
    finally:
        numba.config.CACHE_DIR = theirs
    KERNELS.append(compiled)
    return cast(Function, compiled)
