"""Association rules, from a file to the ranked best, beside pyfim and mlxtend."""

import multiprocessing
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas

import occam
from benchmarks.measure import in_turns, peak_megabytes
from engine.analyses.warm_up import warm_up

PEERS = ("pyfim==6.28", "mlxtend==0.25.0")


class Run(NamedTuple):
    """`best` is the highest leverage, in cases."""

    seconds: float
    megabytes: float
    best: float


def dense(path: Path) -> None:
    """8,000 rows of 22 variables with 2 to 9 states, from six hidden kinds of case."""
    rng = np.random.default_rng(8000)
    kinds, columns = rng.integers(6, size=8000), {}
    for at in range(22):
        shares = rng.dirichlet(np.full(rng.integers(2, 10), 0.3), 6).cumsum(axis=1)
        codes = (rng.random((len(kinds), 1)) > shares[kinds, :-1]).sum(axis=1)
        columns[f"v{at + 1}"] = np.array(list("abcdefghi"))[codes]
    pandas.DataFrame(columns).to_csv(path, index=False)


def sparse(path: Path) -> None:
    """100,000 baskets of about ten of 1,000 items: some of 300 bundles, and some by popularity."""
    rng = np.random.default_rng(100_000)
    popularity = 1 / np.arange(10, 1010)
    bundles = [rng.choice(1000, rng.integers(2, 6), replace=False) for _ in range(300)]
    chosen = rng.choice(300, (100_000, 2), p=popularity[:300] / popularity[:300].sum())
    singles = rng.choice(1000, (100_000, 12), p=popularity / popularity.sum())
    with path.open("w") as file:
        for own, others in zip(chosen, singles, strict=True):
            bundled = np.concatenate([bundles[at] for at in own])
            items = [*bundled[rng.random(len(bundled)) < 0.75], *others[: rng.integers(1, 10)]]
            file.write(",".join(f"item{item}" for item in dict.fromkeys(items)) + "\n")


FILES: dict[str, Callable[[Path], None]] = {"dense.csv": dense, "sparse.itl": sparse}


def runs(name: str, folder: Path, python: Path) -> Iterator[tuple[str, Run]]:
    """Ours, and then each peer's, which is told the lowest support among our results."""
    if not (file := folder / name).exists():
        folder.mkdir(parents=True, exist_ok=True)
        FILES[name](file)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        ours, support = child.submit(_ours, file).result()
    yield "occamweb", ours
    for peer in (each.partition("==")[0] for each in PEERS):
        command = [
            str(x) for x in (python, Path(__file__).with_name("rules_peer.py"), peer, file, support)
        ]
        printed = subprocess.check_output(command, text=True)
        seconds, best = map(float, printed.splitlines()[-1].split())
        if abs(best - ours.best) > 1e-6:
            raise RuntimeError(f"The best leverage is {ours.best}, but {peer}'s is {best}.")
        yield peer, Run(seconds, peak_megabytes(printed), best)


def _ours(file: Path) -> tuple[Run, int]:
    warm_up()
    mine = partial(occam.rules, file, filter="insignificant")  # so there are 100, as for the peers
    (seconds,) = in_turns(lambda: mine().to_csv())
    megabytes, found = (
        peak_megabytes(Path("/proc/self/status").read_text()),
        mine().to_frame(),
    )
    return Run(seconds, megabytes, found.leverage_count[0]), int(found.support_count.min())
