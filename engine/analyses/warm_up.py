"""Compiling or loading every kernel ahead of real work, by running tiny analyses."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numpy as np

from engine.analyses.analysis import Request
from engine.analyses.compare.inputs import SamplePairs
from engine.analyses.logistic.kernels.quadratic import approximate_deviances
from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.inference.indicators import Indicators
from engine.io.sources import FileSource
from engine.io.tables.scanning import padded_columns
from engine.loglinear.counting import tally
from engine.loglinear.dense import hessian_of_links
from engine.loglinear.logistic import logistic_tree
from engine.loglinear.solver import has_stalled
from engine.runtime.compiled import (
    cache_folder,
    cache_lock,
    erase_unused_caches,
    is_cache_shared,
    is_compiled,
)
from engine.runtime.progress import unwatched
from engine.runtime.threads import thread_count


def warm_up() -> None:
    """Load every kernel. Of processes that start together one compiles, and the others wait."""
    if not is_compiled():
        with cache_lock("warm-up"):
            if not is_compiled():
                erase_unused_caches()
                _call_every_kernel()
                (cache_folder() / "complete").touch()
                return
    _call_every_kernel()


def _call_every_kernel() -> None:
    if not is_compiled() and is_cache_shared() and thread_count() > 1:
        with ThreadPoolExecutor(thread_count()) as pool:
            pool.map(_compile_elsewhere, _PARTS)
    for part in _PARTS.values():
        part()


def _compile_elsewhere(part: str) -> None:
    """Compile in another process, as Numba uses one core. What fails is retried here."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", __name__, part]
    subprocess.run(command, env=environment, stderr=subprocess.DEVNULL)


def _input(analysis: str, name: str, content: bytes) -> Any:
    return ANALYSES[analysis].input(Request([FileSource(name, stored=content)], Recipe()))


def _sample(directed: bool = True) -> Any:
    rows = "".join(f"{a} {b} {c} {a * b % 2}\n" for a, b, c in product(range(3), repeat=3))
    variables = f"a,3,1,a\nb,3,1,b\nc,3,1,c\nz,2,{1 + directed},z\n"
    return _input("search", "warm-up", f":nominal\n{variables}:data\n{rows}:test\n{rows}".encode())


def _run(name: str, given: Any, **options: Any) -> None:
    analysis = ANALYSES[name]
    analysis.report(analysis.run(given, options, unwatched))


def _lattice() -> None:
    for data in map(_sample, (False, True)):
        for models in ("loopless", "all"):
            _run("search", data, models=models, levels=12)
        _run("sb-search", data, models="all", levels=2)
        _run("sb-fit", data, models=["A1B1Z:AZ:Z"])
        _run("compare", SamplePairs.of(data, data))
    _run("search", _sample(directed=False), width=1)
    _run("validate", data, folds=2, options={"models": "all"})
    tree = logistic_tree(np.zeros((1, 1), np.int32), np.full(1, -1), np.ones((1, 2)))
    hessian_of_links(tree, 2).at(np.ones(2))  # which only tall tables need
    has_stalled(tree, 0.0, 0.0)
    Indicators([np.zeros(1, np.int32)]).times(np.ones(1))  # and this only a design
    tally(np.zeros(1, np.int32), 1, np.ones(1))  # predictions with gaps give it writeable weights


def _rules() -> None:
    baskets = _input("rules", "warm-up.itl", b'a,b,c\n"a",b\nc\n' * 9)
    tests = ["coverage", "positive"]
    _run("rules", baskets, holdout=True, filter="none", min_coverage=2, tests=tests)


def _optimal() -> None:
    data = _sample()
    _run("oda", data, ordered=["a"])
    _run("oda", data, ordered=["a"], monte_carlo=True, shuffles=100)
    _run("cta", data, alpha=0.5)


def _scans() -> None:
    _run("interactions", _sample(), order=3)
    rows = b"a,b,z,n\n1,1,0,2\n1,2,1,3\n2,1,1,1\n2,2,0,4\n"
    source, recipe = FileSource("warm-up.csv", stored=rows), Recipe(dv="z", weight="n")
    _run("interactions", ANALYSES["interactions"].input(Request([source], recipe)))


def _smoothing() -> None:
    _run("smooth", _sample(), cross_validate=False)


def _regression_and_tables() -> None:
    _run("logistic", _sample())
    approximate_deviances(np.eye(1), np.ones(1), np.ones(1, np.int64), np.zeros(1, np.int64))
    _run("search", _input("search", "warm-up.csv", b"a,b\n1,x\n2,y\n,x\n1,\n"))
    padded_columns(np.frombuffer(b"a\n1\n", np.uint8), ord(","), 1)  # which only long files need


# The slowest to compile come first.
_PARTS = {
    part.__name__: part
    for part in (_lattice, _rules, _smoothing, _scans, _optimal, _regression_and_tables)
}

if __name__ == "__main__":
    _PARTS[sys.argv[1]]()
