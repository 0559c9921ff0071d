"""Compiling kernels with Numba, and keeping the machine code between runs."""

import atexit
import hashlib
import logging
import os
import pickle
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []

_logger = logging.getLogger(__name__)
_TEMPORARY = "occamweb-"
_DIGITS = 16
_SECONDS_KEPT_UNUSED = 30 * 86_400

# Numba calls this as a kernel returns arrays, and crashes if a waiting Ctrl+C raises in it. A
# cached call runs no Python. For the same reason no kernel returns a named tuple within a tuple.
serialize._numba_unpickle = cache(serialize._numba_unpickle)


@cache
def cache_folder() -> Path:
    """A writable folder named after the kernels' source.

    Numba notices a change to a kernel's own file only, and would run stale copies of callees
    from other files. So a kernel may use constants only from files that hold kernels.
    """
    # Numba's own key ignores NUMBA_BOUNDSCHECK, so it would load code that has no checks.
    checked = bool(numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(f"{numba.__version__} {checked} {Path(__file__)}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        if b"@kernel" in source:
            digest.update(source)
    root = Path(os.environ.get("OCCAM_CACHE_DIR") or user_cache_path("occamweb"))
    folder = root / f"kernels-{digest.hexdigest()[:_DIGITS]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Given a folder that it can't write, Numba would quietly use one that the digest doesn't
        # name. Writing also makes the folder's date that of its last use.
        tempfile.NamedTemporaryFile(dir=folder).close()
    except OSError:  # a service account may have no home
        _logger.warning("Can't write in %s, so each start compiles. Set OCCAM_CACHE_DIR.", root)
        folder = Path(tempfile.mkdtemp(prefix=_TEMPORARY))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def is_compiled() -> bool:
    return (cache_folder() / "complete").exists()


def is_cache_shared() -> bool:
    return not cache_folder().name.startswith(_TEMPORARY)


def erase_unused_caches() -> None:
    """Delete the caches that upgrades left. Recent ones may be another installation's."""
    for folder in cache_folder().parent.glob("kernels-" + "[0-9a-f]" * _DIGITS):
        with suppress(OSError):  # it is another user's, or another process deleted it first
            if time.time() - folder.stat().st_mtime > _SECONDS_KEPT_UNUSED:
                shutil.rmtree(folder)


def cache_lock(name: str) -> AbstractContextManager[object]:
    """A lock among all processes that share the cache, released if its holder dies."""
    from filelock import FileLock  # slow to import, and a run that compiles nothing needs no lock

    return FileLock(cache_folder() / f"{name}.lock")


def kernel(function: Function) -> Function:
    """Compile on first use, releasing the GIL so that threads run side by side.

    No fastmath: reordered sums could reorder tied models.
    """
    return _compiled(function)


def kernel_summing_freely(function: Function) -> Function:
    """Like `kernel`, but sums may be vectorised, so their last digits depend on the processor."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def kernel_borrowing(function: Function) -> Function:
    """Like `kernel`, for one that makes and returns no array, and so needs no reference counts.

    Counting them for each array of a named tuple can take most of a small kernel's time.
    """
    return _compiled(function, counts_references=False)


def _compiled(
    function: Function, fastmath: bool | set[str] = False, counts_references: bool = True
) -> Function:
    options = {"fastmath": fastmath, "_nrt": counts_references}
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Numba reads the folder when it makes a cache. Putting it back spares the caller's own kernels.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        compiled._cache = _SharedCache(function)  # where cache=True would put a FunctionCache
    finally:
        numba.config.CACHE_DIR = previous
    KERNELS.append(compiled)
    return cast(Function, compiled)


class _SharedCache(FunctionCache):  # type: ignore[misc]  # Numba has no types
    """Numba's cache, made safe for several processes, a power cut and a full disk."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):
            # Numba renames its files into place unsynced, and would trip over this one for ever.
            shutil.rmtree(self.cache_path, ignore_errors=True)
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        # Numba gives the code the first number that its index lacks. Two processes could take the
        # same one, and leave the index naming code for other types, or for another processor.
        with suppress(OSError), cache_lock("saving"):
            super().save_overload(signature, code)
