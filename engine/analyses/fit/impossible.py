"""Examining a neutral model of a table with structural zeros: cells that can have no cases."""

import math
from typing import Any

import numpy as np
from scipy.special import xlogy

from engine.analyses.fit.indicators import design_of, references_of
from engine.analyses.fit.log_linear import (
    counted,
    every_cell,
    log_linear,
    possible_cells,
    terms_of,
)
from engine.analyses.fit.measures import ModelFit, reference_test, without_noise
from engine.analyses.fit.neighbours import neighbours_by
from engine.analyses.fit.neutral import NeutralDetail
from engine.analyses.fit.plan import FitPlan
from engine.analyses.fit.result import Examined
from engine.analyses.fit.terms import TestedTerms
from engine.data.study import Study
from engine.errors import OptionError, TooLargeError
from engine.inference.claims import ALPHA, Claims
from engine.inference.nested import TermTest
from engine.inference.regression import Regression
from engine.inference.samples import Samples
from engine.inference.term_tests import without_term
from engine.lattice.states.model import StateModel, free_components
from engine.lattice.states.names import in_order
from engine.loglinear.chi_square import likelihood_ratio, log_tail
from engine.loglinear.margins import Margins
from engine.runtime.arrays import Floats
from engine.search.measures import share

_MOST_FOR_NEIGHBOURS = 6  # variables


class IncompleteExaminer:
    """Fits models to the possible cells alone, which are all that their DF count."""

    def __init__(self, study: Study, plan: FitPlan, margins: Margins, condition: str) -> None:
        self._family, self._system = plan.family, plan.family.system
        self._possible = possible_cells(study, self._system, condition)
        self._cells = every_cell(self._system, self._system.free).chosen(self._possible)
        self._references = references_of(margins, plan.baselines)
        self._samples = Samples(study, margins, self._family.components(self._family.top))
        (sample,) = self._samples.completed(self._system.free)
        self._counts = counted(self._samples, sample, self._cells)[0]
        self._size, self._lost = float(self._counts.sum()), margins.total - self._counts.sum()
        if not self._size:
            raise OptionError("Every case is in such a cell.", option="impossible")

    def fit(self, model: StateModel) -> tuple[Floats, float, int]:
        """The cells' probabilities, their entropy in bits, and the model's degrees of freedom."""
        terms = terms_of(self._system, model, self._system.free, self._references)
        if not terms:
            raise TooLargeError("The model has too many terms for this.", option="impossible")
        design = design_of(self._cells, terms)
        shares = Regression.solved(design[None], self._counts[None]).fitted[0]
        return shares, self._entropy(shares), int(np.linalg.matrix_rank(design)) - 1

    def examine(self, model: Any) -> Examined:
        family, size, observed = self._family, self._size, self._counts / self._size
        components, top = family.components(model), self._entropy(observed)
        shares, entropy, df = self.fit(components)
        plainest, bottom, bottom_df = self.fit(family.components(family.bottom))
        missed, captured = without_noise(entropy - top), without_noise(bottom - entropy)
        measures = ModelFit(
            name=family.name(model),
            df=df,
            loops=family.has_loops(model),
            h=entropy,
            information=100 * min(1.0, share(captured, bottom - top)),
            transmission=missed,
            top=reference_test(
                len(shares) - 1 - df, missed, _pearson(observed, shares), size, True
            ),
            bottom=reference_test(df - bottom_df, captured, _pearson(shares, plainest), size, True),
        )
        tests = []
        for term in in_order(self._system, free_components(components)):
            _, without, fewer = self.fit(without_term(self._system, components, term))
            statistic = likelihood_ratio(without_noise(without - entropy), size)
            tests.append(TermTest(term, statistic, df - fewer, log_tail(statistic, df - fewer)))
        passed = [test.term for test in tests if test.log_p <= math.log(ALPHA)]
        claims = Claims(passed, [test.term for test in tests if test.term not in passed])
        lost = f", with their {self._lost:,.10g} cases" if self._lost > 1e-9 * size else ""
        notice = (
            f"Cells that are left out as impossible: {np.count_nonzero(~self._possible):,}{lost}."
        )
        table = log_linear(self._samples, components, self._references, self._possible)
        detail = NeutralDetail((), (), (), None, None)
        near = []
        if not family.state_based and len(self._system.variables) <= _MOST_FOR_NEIGHBOURS:
            near = neighbours_by(lambda x: self.fit(family.components(x))[1:], family, model, size)
        return Examined(
            measures,
            detail,
            (notice,),
            TestedTerms(tests, claims, ()),
            log_linear=table,
            neighbours=near,
        )

    def _entropy(self, shares: Floats) -> float:
        return -float(xlogy(self._counts / self._size, shares).sum()) / math.log(2)


def _pearson(shares: Floats, expected: Floats) -> float:
    """X² for one case."""
    return float(((shares - expected)[expected > 0] ** 2 / expected[expected > 0]).sum())
