"""The cache of machine code. Each `fresh` kernel knows only the files, as a new process would."""

import ast
import inspect
import os
import resource
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock, Timeout
from numba.core import types
from numba.core.caching import IndexDataCacheFile

from engine.analyses import warm_up
from engine.runtime import compiled


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OCCAM_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiled, "KERNELS", [])
    compiled.cache_folder.cache_clear()
    yield compiled.cache_folder()
    compiled.cache_folder.cache_clear()


def half(numbers):
    return numbers[0] / 2


def fresh():
    return compiled.kernel(half)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("size", [0, 100])
def test_a_file_that_was_cut_short_is_made_again(folder, suffix, size):
    fresh()(np.ones(1))
    (file,) = folder.rglob(f"*.{suffix}")
    os.truncate(file, size)
    first, second = fresh(), fresh()
    assert first(np.ones(1)) == second(np.ones(1)) == 0.5
    assert (len(first.stats.cache_hits), len(second.stats.cache_hits)) == (0, 1)


def test_a_kernel_runs_though_it_cannot_be_saved(folder):
    kernel, limits = fresh(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        outcome = kernel(np.ones(1))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (outcome, list(folder.rglob("*.nb*"))) == (0.5, [])


def test_bounds_checking_compiles_afresh_and_catches_an_index_out_of_range(folder):
    # The array is an empty view of a longer one, so even the unchecked read is of our own memory.
    script = f"from {__name__} import fresh, np; print(fresh()(np.ones(1)[:0]))"

    def run(checking):
        environment = os.environ | {"NUMBA_BOUNDSCHECK": checking}
        command, root = [sys.executable, "-c", script], Path(__file__).parents[2]
        return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)

    assert run("0").stdout == "0.5\n"
    assert "IndexError: index is out of bounds" in run("1").stderr
    assert len({file.parent for file in folder.parent.rglob("*.nbc")}) == 2


def test_nobody_else_can_save_while_a_kernel_is_saved(folder, monkeypatch):
    save = IndexDataCacheFile.save

    def contested(*arguments):
        with pytest.raises(Timeout), FileLock(folder / "saving.lock", timeout=0):
            pass
        save(*arguments)

    monkeypatch.setattr(IndexDataCacheFile, "save", contested)
    fresh()(np.ones(1))
    assert list(folder.rglob("*.nbc"))


def test_of_those_that_warm_up_together_one_compiles(folder, monkeypatch):
    start, loading, found = threading.Barrier(4), threading.Barrier(3, timeout=30), []

    def call_every_kernel():
        if warm := compiled.is_compiled():
            loading.wait()
        found.append(warm)

    monkeypatch.setattr(warm_up, "_call_every_kernel", call_every_kernel)
    threads = [threading.Thread(target=lambda: (start.wait(), warm_up.warm_up())) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [False, True, True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_folder_that_cannot_be_written_is_not_used(folder):
    folder.rmdir()
    folder.symlink_to("/proc")  # not even by root
    compiled.cache_folder.cache_clear()
    assert fresh()(np.ones(1)) == 0.5
    assert list(compiled.cache_folder().rglob("*.nbc"))


def test_only_caches_that_are_long_unused_are_erased(folder):
    ages = {folder.name: 40, "kernels-" + "a" * 16: 40, "kernels-" + "b" * 16: 20, "kernels-x": 40}
    for name, days in ages.items():
        (folder.parent / name).mkdir(exist_ok=True)
        os.utime(folder.parent / name, (time.time() - days * 86_400,) * 2)
    compiled.cache_folder.cache_clear()
    compiled.erase_unused_caches()
    assert set(ages) - {each.name for each in folder.parent.iterdir()} == {"kernels-" + "a" * 16}


def test_kernels_use_nothing_from_files_that_the_digest_leaves_out():
    uncovered = set()
    for module in {inspect.getmodule(kernel.py_func) for kernel in compiled.KERNELS}:
        statements = ast.parse(inspect.getsource(module)).body
        own = {k.__name__ for k in compiled.KERNELS if k.py_func.__module__ == module.__name__}
        kernels = [s for s in statements if isinstance(s, ast.FunctionDef) and s.name in own]
        used = names_in(*(line for kernel in kernels for line in kernel.body))
        for statement in reversed(statements):  # a constant is made from what is above it
            match statement:
                case ast.Assign() | ast.AnnAssign() if used & names_in(statement, role=ast.Store):
                    used |= names_in(statement.value)
                case ast.ImportFrom(module=source, names=names) if source.startswith("engine"):
                    if "@kernel" not in Path(sys.modules[source].__file__).read_text():
                        imported = {each.asname or each.name for each in names}
                        uncovered |= {f"{source}.{name}" for name in used & imported}
    annotations = {name for name in uncovered if name.startswith("engine.runtime.arrays.")}
    assert uncovered == annotations
    assert all("@kernel" in Path(inspect.getfile(k.py_func)).read_text() for k in compiled.KERNELS)


def names_in(*trees, role=ast.Load):
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is role}


INTERRUPTED = """
import signal
import numpy as np
from engine.analyses.logistic.kernels.newton import Observations, fit

def fitted(rows):
    columns = np.random.default_rng(0).normal(size=(61, rows))
    columns[0] = 1
    cases = Observations(columns, np.arange(1, 62), np.sign(columns[1:].sum(0)), np.ones(rows))
    signal.setitimer(signal.ITIMER_REAL, 0.05 if rows > 100 else 0)
    while fit(cases, 2**60 - 1, np.zeros(1, np.int64), np.zeros(1)) and rows > 100:
        pass

signal.signal(signal.SIGALRM, signal.default_int_handler)
fitted(100)
try:
    fitted(20_000)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_an_interrupt_during_a_kernel_is_raised_and_crashes_nothing():
    assert subprocess.check_output([sys.executable, "-c", INTERRUPTED]) == b"interrupted\n"


def test_no_kernel_returns_a_named_tuple_within_a_tuple():
    warm_up.warm_up()
    returned = {x.return_type for kernel in compiled.KERNELS for x in kernel.nopython_signatures}
    members = [x for each in returned if isinstance(each, types.BaseTuple) for x in each]
    assert members
    assert [x for x in members if isinstance(x, types.BaseNamedTuple)] == []


def test_kernels_free_every_array_that_they_make():
    """One that counts no references would leak an array that another kernel returned to it."""
    script = (
        "import gc; from numba.core.runtime import rtsys; from engine.analyses import warm_up\n"
        "for _ in range(2):\n"
        "    warm_up._call_every_kernel(); gc.collect(); counts = rtsys.get_allocation_stats()\n"
        "    print(counts.mi_alloc, counts.mi_alloc - counts.mi_free)"
    )
    counting = {**os.environ, "NUMBA_NRT_STATS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=counting, text=True)
    made, held, made_later, held_later = map(int, printed.split())
    assert made_later > made > 0
    assert held_later == held
