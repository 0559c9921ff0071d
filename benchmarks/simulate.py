"""Seeded data for the benchmarks, in which good models have loops."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

STATES = 3
_ABBREVIATIONS = ["".join(pair) for pair in product("abcdefghjklmnopqrstu", repeat=2)]


@dataclass(frozen=True)
class Shape:
    """`variables` doesn't count the two-state DV of a directed system."""

    name: str
    rows: int
    variables: int
    directed: bool

    def file(self, folder: Path) -> Path:
        path = folder / f"{self.name}.txt"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(self._text())
        return path

    def _text(self) -> str:
        rng = np.random.default_rng(self.rows + self.variables)
        columns: list[NDArray[np.int64]] = []
        for _ in range(self.variables):
            columns.append(_dependent_on(columns[-3:], self.rows, rng))
        declared = [f"v{i},{STATES},1,{_ABBREVIATIONS[i]}" for i in range(self.variables)]
        if self.directed:
            columns.append(_outcome(columns, rng))
            declared.append("outcome,2,2,z")
        rows = (" ".join(row) for row in np.array(columns).T.astype(str).tolist())
        return "\n".join([":nominal", *declared, ":no-frequency", ":data", *rows, ""])


def _dependent_on(
    recent: list[NDArray[np.int64]], rows: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """A variable whose log-odds depend on up to two of the recent ones."""
    odds = np.exp(rng.normal(0, 0.3, STATES)) * np.ones((rows, 1))
    for parent in rng.permutation(len(recent))[:2]:
        odds *= np.exp(rng.normal(0, 0.7, (STATES, STATES)))[recent[parent]]
    cumulative = odds.cumsum(axis=1)
    states: NDArray[np.int64] = (cumulative < rng.random((rows, 1)) * cumulative[:, -1:]).sum(
        axis=1
    )
    return states


def _outcome(columns: list[NDArray[np.int64]], rng: np.random.Generator) -> NDArray[np.int64]:
    """Up to eight main effects, and two interactions among them."""
    causes = [columns[at] for at in rng.permutation(len(columns))[:8]]
    effects = [rng.normal(0, 0.6, STATES)[cause] for cause in causes]
    effects += [rng.normal(0, 0.6, (STATES, STATES))[causes[at], causes[at + 1]] for at in (0, 2)]
    log_odds = np.sum(effects, axis=0)
    return np.where(rng.logistic(size=len(log_odds)) < log_odds - log_odds.mean(), 1, 0)
