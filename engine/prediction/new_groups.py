"""Predicting cases of a new group, by a model that adjusts for the groups."""

from collections.abc import Sequence

import numpy as np

from engine.prediction.predictor import Forecast, Inputs, Predictor
from engine.runtime.arrays import Floats


def standardised(
    predictor: Predictor, cases: Inputs, group: str, sizes: Sequence[float]
) -> Forecast:
    """Predict a case of no training group as if it were of each, weighed by the groups' sizes.

    Guessing its group from its predictors would bring back the confounding that was adjusted away.
    """
    codes = cases.codes[group]
    if not len(new := np.flatnonzero(codes >= len(sizes))):
        return predictor.predict(cases)
    known = np.flatnonzero(codes < len(sizes))
    rows = np.append(known, new.repeat(len(sizes)))
    spread = {name: each[rows] for name, each in cases.codes.items()}
    spread[group][len(known) :] = np.tile(np.arange(len(sizes)), len(new))
    columns = {name: column.take(rows) for name, column in cases.columns.items()}
    found = predictor.predict(cases._replace(rows=len(rows), codes=spread, columns=columns))
    shares = np.append(np.ones(len(known)), np.tile(np.divide(sizes, sum(sizes)), len(new)))

    def summed(values: Floats) -> Floats:
        sums = np.zeros((cases.rows, *values.shape[1:]))
        np.add.at(sums, rows, values)
        return sums

    def mean(probabilities: Floats) -> Floats:
        return summed(shares[:, None] * probabilities)

    return Forecast(
        mean(found.probabilities),
        summed(found.support),
        summed(shares * found.determined) > 0,
        summed(shares * found.partial) > 0,
        found.extremes and (mean(found.extremes[0]), mean(found.extremes[1])),
        shifted=found.shifted and (mean(found.shifted[0]), mean(found.shifted[1])),
        shares=found.shares and {name: summed(shares * x) for name, x in found.shares.items()},
    )
