"""Scoring a move by what it changes, against fitting the whole model afresh."""

import numpy as np
import pytest

from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.lattice.degrees_of_freedom import degrees_of_freedom
from engine.lattice.neighbourhoods import neighbourhood_of
from engine.loglinear.margins import Margins
from engine.search.walker import scorer_for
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
    system, steps = plan.system, neighbourhood_of(plan.system, models, plan.up)
    scorer, afresh = (scorer_for(data, plan, steps, Margins(data, system)) for _ in range(2))
    start = random_model(rng, system, 8) if models == "all" else plan.start
    (parent,) = scorer.fit([start])
    for _ in range(8 if models == "all" else 28):
        if not (moves := steps.moves(parent.model)):
            break
        reached = [steps.apply(parent.model, move) for move in moves]
        scores = np.concatenate(list(scorer.score([(parent, moves)])))
        floors = scorer.floors(parent, moves)
        assert floors is None or (floors <= scores).all()
        assert scores == pytest.approx([fit.entropy for fit in afresh.fit(reached)], abs=1e-10)
        before = degrees_of_freedom(system, parent.model)
        assert steps.df_changes(parent.model, moves) == [
            degrees_of_freedom(system, model) - before for model in reached
        ]
        chosen = rng.integers(len(moves))
        steps.keep(reached[chosen], moves[chosen], moves)
        (parent,) = scorer.keep([reached[chosen]], [scores[chosen]])
