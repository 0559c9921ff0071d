"""Scoring a move by what it changes, against fitting the whole model afresh."""

import numpy as np
import pytest

from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.search.scorers import scorer_for
from tests.engine.models import random_model
from tests.samples import read, wide_file


@pytest.mark.parametrize("direction", ["up", "down"])
@pytest.mark.parametrize("models", ["all", "loopless", "disjoint"])
@pytest.mark.parametrize("dv", [None, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk(seed, dv, models, direction):
    rng = np.random.default_rng(seed)
    data = read(wide_file(8, 300, dv, states=2, seed=seed))
    plan = make_plan(data, SearchOptions(models=models, direction=direction))
    system, df, neighbourhood = plan.system, plan.family.df, plan.lattice().going[plan.up]
    scorer, afresh = scorer_for(data, plan), scorer_for(data, plan)
    bounded, finite_bounds = models == "all" or (models == "disjoint" and dv is not None), 0
    start = random_model(rng, system, 8) if models == "all" else plan.start
    (parent,) = scorer.fit([start])
    for _ in range(8 if models == "all" else 28):
        if not (moves := neighbourhood.moves(parent.model)):
            break
        reached = [neighbourhood.apply(parent.model, move) for move in moves]
        scores = np.concatenate(list(scorer.score(neighbourhood, [(parent, moves)])))
        bounds = scorer.entropy_bounds(neighbourhood, parent, moves)
        assert (bounds is not None) == bounded
        if bounded:
            assert (bounds <= scores).all()
            finite_bounds += np.isfinite(bounds).sum()
        assert scores == pytest.approx([fit.entropy for fit in afresh.fit(reached)], abs=1e-10)
        before = df(parent.model)
        assert neighbourhood.df_changes(parent.model, moves) == [
            df(model) - before for model in reached
        ]
        chosen = rng.integers(len(moves))
        neighbourhood.keep(reached[chosen], moves[chosen], moves)
        (parent,) = scorer.keep([reached[chosen]], [scores[chosen]])
    assert finite_bounds or not bounded
