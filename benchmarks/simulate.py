"""Seeded data for the benchmarks, in which good models have loops."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

STATES = 3
_ABBREVIATIONS = ["".join(letters) for letters in product("abcdefghjklmnopqrstu", repeat=3)]

Column = NDArray[np.uint8]


@dataclass(frozen=True)
class Shape:
    """`variables` doesn't count the two-state DV of a directed system."""

    name: str
    rows: int
    variables: int
    directed: bool = True

    def file(self, folder: Path) -> Path:
        """A file of this name that is already in the folder is used as it is."""
        path = folder / f"{self.name}.txt"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._text())
        return path

    def _text(self) -> bytes:
        rng = np.random.default_rng(self.rows + self.variables)
        columns: list[Column] = []
        for _ in range(self.variables):
            columns.append(_dependent_on(columns[-3:], self.rows, rng))
        declared = [f"v{i},{STATES},1,{_ABBREVIATIONS[i]}" for i in range(self.variables)]
        if self.directed:
            columns.append(_outcome(columns, rng))
            declared.append("outcome,2,2,z")
        rows = np.full((self.rows, 2 * len(columns)), ord(" "), np.uint8)
        rows[:, ::2] = np.array(columns).T + ord("0")
        rows[:, -1] = ord("\n")
        header = "\n".join([":nominal", *declared, ":no-frequency", ":data", ""])
        return header.encode() + rows.tobytes()


def _dependent_on(recent: list[Column], rows: int, rng: np.random.Generator) -> Column:
    """A variable whose log-odds depend on up to two of the recent ones."""
    odds = np.exp(rng.normal(0, 0.3, STATES)) * np.ones((rows, 1))
    for parent in rng.permutation(len(recent))[:2]:
        odds *= np.exp(rng.normal(0, 0.7, (STATES, STATES)))[recent[parent]]
    cumulative = odds.cumsum(axis=1)
    below = cumulative < rng.random((rows, 1)) * cumulative[:, -1:]
    states: Column = below.sum(axis=1, dtype=np.uint8)
    return states


def _outcome(columns: list[Column], rng: np.random.Generator) -> Column:
    """Up to eight main effects, and two interactions among them."""
    causes = [columns[at] for at in rng.permutation(len(columns))[:8]]
    effects = [rng.normal(0, 0.6, STATES)[cause] for cause in causes]
    effects += [rng.normal(0, 0.6, (STATES, STATES))[causes[at], causes[at + 1]] for at in (0, 2)]
    log_odds = np.sum(effects, axis=0)
    above = rng.logistic(size=len(log_odds)) < log_odds - log_odds.mean()
    return np.asarray(above, np.uint8)
