"""Setting cells aside before a fit, against iterating on them all."""

import numpy as np
import pytest

from engine.lattice.sets import singles
from engine.loglinear import presolve
from engine.loglinear.directed import DirectedFitter
from engine.loglinear.neutral import NeutralFitter
from tests.engine.loglinear.test_fits import in_bits, prepared
from tests.engine.models import random_model
from tests.samples import random_table, table_file


@pytest.mark.parametrize("dv", [None, 0])
@pytest.mark.parametrize("seed", range(40))
def test_fixed_cells_are_where_the_iteration_would_end(seed, dv, monkeypatch):
    rng = np.random.default_rng(seed)
    table = random_table(rng, tuple(rng.choice([2, 3], 5)), rng.choice([15, 60, 200]))
    margins, accuracy = prepared(table_file(table * rng.choice([1, 0.37]), dv))
    model = random_model(rng, margins.system, 7, largest=4)

    def entropy():
        if dv is None:
            return NeutralFitter(margins, accuracy).entropies([model])[0].bits
        return DirectedFitter(margins, dv, accuracy).fit(model).entropy

    presolved = entropy()
    monkeypatch.setattr(presolve, "free_cells", lambda tree, counts: counts >= 0)
    assert presolved == pytest.approx(entropy(), abs=in_bits(1e-6, table))


def test_a_model_next_to_the_top_of_a_sparse_table_needs_no_iteration():
    table = random_table(np.random.default_rng(0), (2, 3, 3, 3, 3, 3), 200)
    margins, accuracy = prepared(table_file(table, dv=0))
    ivs = margins.system.free
    fitter = DirectedFitter(margins, 0, accuracy._replace(steps=0))
    fit = fitter.fit(tuple(ivs ^ one for one in singles(ivs)))
    assert fit.converged
    assert (fit.probabilities == fit.counts / fit.counts.sum(axis=1, keepdims=True)).all()
