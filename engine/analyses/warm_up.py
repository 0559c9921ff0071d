"""Compiling or loading every kernel ahead of real work, by running tiny analyses."""

from itertools import product
from typing import Any

from engine.analyses.registry import ANALYSES
from engine.compiled import cache_folder, cache_lock, erase_unused_caches
from engine.data.formats import File, read_file
from engine.data.occam_file import read_occam
from engine.data.pairs import Pairs
from engine.data.recipe import Reading, Recipe
from engine.progress import unwatched


def is_compiled() -> bool:
    return (cache_folder() / "complete").exists()


def warm_up() -> None:
    """Of processes that start together, one compiles. The others wait, and load what it saved."""
    if not is_compiled():
        with cache_lock("warm-up"):
            if not is_compiled():
                erase_unused_caches()
                _call_every_kernel()
                (cache_folder() / "complete").touch()
                return
    _call_every_kernel()


def _call_every_kernel() -> None:
    rows = "".join(f"{a} {b} {c} {a * b % 2}\n" for a, b, c in product(range(3), repeat=3))
    for last_type in (1, 2):
        text = f":nominal\na,3,1,a\nb,3,1,b\nc,3,1,c\nz,2,{last_type},z\n:data\n{rows}:test\n{rows}"
        data = read_occam(text.encode(), "warm-up")
        for models in ("loopless", "all"):
            ANALYSES["search"].run(data, {"models": models, "levels": 12}, unwatched).report()
        ANALYSES["sb-search"].run(data, {"models": "all", "levels": 2}, unwatched)
        ANALYSES["sb-fit"].run(data, {"models": ["A1B1Z:AZ:Z"]}, unwatched).report()
        ANALYSES["compare"].run(Pairs.of(data, data), {}, unwatched).report()
    ANALYSES["validate"].run(data, {"folds": 2, "options": {"models": "all"}}, unwatched).report()
    ANALYSES["logistic"].run(data, {}, unwatched).report()
    baskets = File("warm-up.itl", b'a,b,c\n"a",b\nc\n' * 9)
    options: dict[str, Any] = {
        "holdout": True,
        "filter": "none",
        "min_coverage": 2,
        "tests": ["coverage", "positive"],
    }
    analysis = ANALYSES["rules"]
    analysis.run(analysis.input([baskets], Recipe()), options, unwatched).report()
    for options in ({"ordered": ["a"]}, {"ordered": ["a"], "monte_carlo": True, "shuffles": 100}):
        ANALYSES["oda"].run(data, options, unwatched).report()
    ANALYSES["cta"].run(data, {"alpha": 0.5}, unwatched).report()
    read_file(b"a,b\n1,x\n", "warm-up.csv", Reading())
