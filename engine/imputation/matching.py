"""Imputing numbers by predictive mean matching (Little 1988, J. Bus. Econ. Stat. 6)."""

from collections.abc import Mapping

import numpy as np

from engine.runtime.arrays import Flags, Floats

_SWEEPS = 3
_DONORS = 5
_RIDGE = 1.0  # in cases; it keeps collinear columns solvable


def matched(
    numbers: Mapping[int, Floats],
    gaps: Flags,
    indicators: Floats,
    weights: Floats,
    rng: np.random.Generator,
) -> dict[int, Floats]:
    """The columns of numbers, whose `gaps` hold first guesses, with those drawn anew.

    Each is regressed on the others and on the `indicators`, which have a row for each state. A gap
    takes the value of one of the cases whose prediction is nearest to its own.
    """
    values = {place: column.copy() for place, column in numbers.items()}
    scaled = [_standardised(column, weights) for column in values.values()]
    table = np.vstack([*scaled, np.ones(len(weights)), indicators])
    products = table * weights @ table.T
    for _ in range(_SWEEPS):
        for at, (place, column) in enumerate(values.items()):
            takers, donors = np.flatnonzero(gaps[place]), np.flatnonzero(~gaps[place])
            if not len(takers):
                continue
            known = products - table[:, takers] * weights[takers] @ table[:, takers].T
            fitted, drawn = _coefficients(known, at, weights[donors].sum(), rng)
            predicted = (fitted @ table)[donors]
            order = np.lexsort((column[donors], predicted))
            passed = np.append(0, np.cumsum(weights[donors[order]]))
            ranks = passed[np.searchsorted(predicted[order], drawn @ table[:, takers])]
            # Cases whose predictions tie, as with no other numbers, are all equally near.
            ties = passed[np.searchsorted(predicted[order], predicted[order], "right")]
            starts = passed[np.searchsorted(predicted[order], predicted[order])]
            ranks += _DONORS * (rng.random(len(takers)) - 0.5)
            near = np.clip(np.searchsorted(passed, ranks, "right") - 1, 0, len(order) - 1)
            ranks = starts[near] + (ties - starts)[near] * rng.random(len(takers))
            chosen = donors[order[np.searchsorted(passed[1:-1], ranks, "right")]]
            column[takers], table[at, takers] = column[chosen], table[at, chosen]
            products[at] = products[:, at] = table @ (table[at] * weights)
    return values


def _coefficients(
    products: Floats, target: int, cases: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """One column's regression on the others, and a draw from its posterior. Its own entry is 0."""
    others = np.delete(np.arange(len(products)), target)
    inner = products[np.ix_(others, others)] + _RIDGE * np.eye(len(others))
    fitted = np.linalg.solve(inner, products[others, target])
    squares = max(products[target, target] - fitted @ products[others, target], 0.0)
    variance = squares / rng.chisquare(max(cases - len(others), 1))
    noise = np.linalg.solve(np.linalg.cholesky(inner).T, rng.normal(size=len(others)))
    return np.insert(fitted, target, 0), np.insert(fitted + np.sqrt(variance) * noise, target, 0)


def _standardised(column: Floats, weights: Floats) -> Floats:
    scaled = np.nan_to_num(column / (np.abs(column).max() or 1))  # so that no square overflows
    scaled -= np.average(scaled, weights=weights)
    found: Floats = scaled / (np.sqrt(np.average(scaled**2, weights=weights)) or 1)
    return found
