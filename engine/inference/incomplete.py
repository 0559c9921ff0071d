"""Testing the terms of a neutral model whose table has structural zeros."""

from typing import NamedTuple

import numpy as np

from engine.data.dataset import MISSING
from engine.inference.nested import MOST_INFLATION, TermTest, are_thin
from engine.inference.samples import Samples
from engine.inference.term_tests import without_term
from engine.lattice.sets import members
from engine.lattice.states.model import Component, StateModel
from engine.loglinear.chi_square import likelihood_ratio, log_tail
from engine.loglinear.incomplete import IncompleteFitter


class Compared(NamedTuple):
    found: TermTest

    def test(self) -> TermTest:
        return self.found

    def passes(self, log_critical: float) -> bool:
        return self.found.log_p <= log_critical


class IncompleteTester:
    """Tests by the likelihood ratio, less the most that any thin cells can add to it."""

    def __init__(self, samples: Samples, fitter: IncompleteFitter) -> None:
        self.samples, self.system, self._fitter = samples, fitter.possible.system, fitter

    def compare(self, model: StateModel, term: Component, known: int = 0) -> Compared:
        """The model with the term and without, in the cases that have any `known` variables."""
        fitter = self._having(known) if known else self._fitter
        if not (size := float(fitter.counts.sum())):
            return Compared(TermTest(term, 0.0, 0, 0.0))
        possible, reduced = fitter.possible, without_term(self.system, model, term)
        null, entropy = fitter.fit(reduced)
        statistic = likelihood_ratio(max(0.0, entropy.bits - fitter.entropy(model).bits), size)
        df = possible.df(model) - possible.df(reduced)
        thin = bool(df) and are_thin(
            np.bincount(possible.slots(term), null * size).astype(float), df
        )
        log_p = log_tail(statistic / MOST_INFLATION if thin else statistic, df)
        return Compared(TermTest(term, statistic, df, log_p, thin))

    def _having(self, known: int) -> IncompleteFitter:
        states, variables = self._fitter.possible.cells.states, self.system.variables
        gaps = [states[at] == variables[at].labels.index(MISSING) for at in members(known)]
        return self._fitter.without(np.any(gaps, axis=0))
