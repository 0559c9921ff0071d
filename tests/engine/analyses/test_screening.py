"""Searches that skip hopeless candidates, against those that fit them all."""

import numpy as np
import pytest

import occam
from engine.analyses.search.options import SearchOptions
from engine.analyses.search.plan import make_plan
from engine.lattice.sets import maximal
from engine.loglinear.directed import DirectedFitter
from engine.loglinear.neutral import NeutralFitter
from engine.search.plan import Plan
from engine.search.scorers import scorer_for
from tests.engine.models import random_model
from tests.samples import file_of, read, table_file, wide_file
from tests.seeds import seeds

SEEDS = seeds(48)


def linked_data(rng, variables, directed):
    """From a few rows to thousands, with or without weights, and from weak links to near copies."""
    shape = rng.choice([1, 2, 3, 4], variables, p=[0.05, 0.5, 0.35, 0.1])
    rows, strength = rng.choice([20, 150, 3000]), rng.choice([0.2, 0.6, 0.97])
    columns = rng.integers(shape, size=(rows, variables)).T
    for place in range(1, variables):
        source = columns[rng.integers(max(0, place - 3), place, rows), np.arange(rows)]
        columns[place] = (
            np.where(rng.random(rows) < strength, source, columns[place]) % shape[place]
        )
    weights = rng.choice([0.25, 1, 40], rows) if rng.random() < 0.3 else None
    dv = int(rng.integers(variables)) if directed else None
    return read(file_of(columns.T, shape, dv, weights))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_move_gains_more_than_its_bound(seed, directed):
    rng = np.random.default_rng(seed)
    data = linked_data(rng, 6 if directed else 10, directed)
    plan = make_plan(data, SearchOptions(models="all"))
    system, neighbourhood = plan.system, plan.lattice().going[True]
    scorer = scorer_for(data, plan)
    pairs = random_model(rng, system, rng.integers(1, 4 if directed else 14), largest=2)
    (parent,) = scorer.fit([maximal(pairs + random_model(rng, system, 1, largest=3))])
    moves = neighbourhood.moves(parent.model)
    scores = np.concatenate(list(scorer.score(neighbourhood, [(parent, moves)])))
    assert (scorer.entropy_bounds(neighbourhood, parent, moves) <= scores).all()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_screening_changes_nothing(seed, directed, monkeypatch):
    rng = np.random.default_rng(seed)
    up = seed % 4 > 0
    data = linked_data(rng, 8 if up else 5, directed)
    options = {
        "models": "disjoint" if seed % 5 == 0 else "all",
        "direction": "up" if up else "down",
        "sort_by": str(rng.choice(["bic", "aic", "information", "alpha"])),
        "reference": str(rng.choice(["top", "bottom", "start"])),
        "width": int(rng.integers(1, 5)),
        "levels": 6 if directed else 11,
    }
    screened = occam.search(data, **options)
    monkeypatch.setattr(Plan, "can_screen", False)
    assert screened.to_csv() == occam.search(data, **options).to_csv()


@pytest.mark.parametrize(
    ("dv", "fitter", "method"),
    [(0, DirectedFitter, "fit_within"), (None, NeutralFitter, "_loop_entropy")],
)
def test_screening_spares_most_fits(dv, fitter, method, monkeypatch):
    fits, fit = [], getattr(fitter, method)
    monkeypatch.setattr(fitter, method, lambda *given: fits.append(1) or fit(*given))
    data = read(wide_file(20, 5000, dv))
    options = {"models": "all", "levels": 19 if dv is None else 2, "sort_by": "information"}
    occam.search(data, **options)
    screened = len(fits)
    monkeypatch.setattr(Plan, "can_screen", False)
    occam.search(data, **options)
    assert screened < (len(fits) - screened) / 3


def test_exact_ties_with_the_start_as_reference():
    """Nothing is lost by any step, so all tie and the first name is kept."""
    data = read(table_file(np.full((3, 2, 2, 2, 2), 5.0)))
    options = {"direction": "down", "reference": "start", "sort_by": "alpha", "prefer": "larger"}
    result = occam.search(data, models="all", start="AB:BC:AC:D:E", width=1, levels=1, **options)
    assert result.models[1].name == "IVI:AB:AC"
