"""The views that an average is taken over: deflated for clusters, and imputed several times."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset, Rows
from engine.data.study import Study
from engine.inference.design import Design

IMPUTATIONS = 10
_FEWEST_COMPLETE = 20  # cases, for a comparison with them alone


def design_effect(study: Study) -> float:
    """By how much any clusters multiply the variance of the outcome's shares, and at least 1.

    With no outcome it is the mean for all variables. Dividing N by it keeps BIC from counting a
    subject's visits as so many subjects (Lumley and Scott 2015, J. Surv. Stat. Methodol. 3).
    """
    if study.groups_are != "clusters" or not (design := Design.of(study)):
        return 1.0
    data, effects = study.view, []
    rows, total = np.arange(len(data.training.weights)), data.training.total
    for codes in data.training.codes if data.dv is None else [data.training.codes[data.dv]]:
        shares = np.bincount(codes, data.training.weights) / total
        if np.count_nonzero(shares) > 1:
            commonest = np.argsort(-shares, kind="stable")[:10]
            scores = (np.arange(len(shares))[:, None] == commonest) - shares[commonest]
            totals = design.totals(rows, codes.astype(np.int64), data.training.weights, len(shares))
            binomial = total * shares[commonest] @ (1 - shares[commonest])
            effects.append(float(totals.covariance(scores).trace() / binomial))
    return max(1.0, float(np.mean(effects or [1])))


def deflated(data: Dataset, effect: float) -> Dataset:
    if effect == 1:
        return data
    return replace(data, training=Rows(data.training.codes, data.training.weights / effect))


class Imputations:
    """The view filled several times, by a model that contains the components.

    They are drawn in turn, so it is quickest to ask for them in that order.
    """

    def __init__(self, study: Study, components: list[int], effect: float) -> None:
        self._study, self._components, self._effect = study, components, effect
        self._views: Iterator[tuple[int, Dataset]] = iter(())
        self._latest: tuple[int, Dataset] | None = None

    def __reduce__(self) -> tuple[type, tuple[Study, list[int], float]]:
        return type(self), (self._study, self._components, self._effect)

    def view(self, number: int) -> Dataset:
        assert self._study.imputation, "only then is there anything to fill"
        if not self._latest or self._latest[0] > number:
            self._views = enumerate(self._study.imputation.views(self._components, IMPUTATIONS))
            self._latest = next(self._views)
        while self._latest[0] < number:
            self._latest = next(self._views)
        return deflated(self._latest[1], self._effect)


def complete_cases(study: Study, effect: float) -> Dataset | None:
    """The rows of the view that had no gaps, if others had and these are not too few."""
    if not study.imputation:
        return None
    data, used = study.view, study.imputation.complete(study.imputation.lacking)
    rows = Rows(data.training.codes.compress(used, axis=1), data.training.weights[used] / effect)
    numbers = {name: values[used] for name, values in data.numbers.items()}
    outcomes = 2 if data.dv is None else len(np.unique(rows.codes[data.dv]))
    if rows.total < _FEWEST_COMPLETE or outcomes < 2:
        return None
    return replace(data, training=rows, test=None, numbers=numbers)
