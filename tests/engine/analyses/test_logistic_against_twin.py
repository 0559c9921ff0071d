"""Logistic averaging against fitting every subset."""

import math

import numpy as np
import pandas
import pytest
import statsmodels.api as sm

import occam
from engine.analyses.logistic import run, subsets
from engine.analyses.logistic.collinearity import checked_design
from engine.analyses.logistic.options import LogisticOptions
from tests import naive_logistic as twin
from tests.seeds import seeds

SEEDS = seeds(40)


def random_frame(rng, predictors, rows):
    """Correlated numbers, some with long tails, and rare states. Strong effects separate."""
    common, strength = rng.normal(size=rows), rng.choice([0.15, 0.6, 3])
    columns, risk = {}, rng.normal()
    for at in range(predictors):
        values = rng.normal(size=rows) + rng.choice([0, 1, 4]) * common
        kind = rng.choice(["number", "skewed", "flag", "states"], p=[0.4, 0.15, 0.15, 0.3])
        ranks = values.argsort().argsort() / rows
        columns[f"x{at}"] = {
            "number": values * 10.0 ** rng.integers(-2, 3) + rng.choice([0, 50]),
            "skewed": np.exp(2 * values / values.std()),
            "flag": (ranks > rng.choice([0.5, 0.9])) * 1,
            "states": np.array(list("abc"))[np.digitize(ranks, [rng.choice([0.06, 0.3]), 0.7])],
        }[kind]
        risk += values / values.std() * strength * rng.normal() * (rng.random() < 0.5)
    y = rng.logistic(size=rows) < risk
    y[:2] = False, True
    weights = rng.choice([1, 2, 30], rows) if rng.random() < 0.3 else 1
    frame = pandas.DataFrame(columns).assign(y=y * 1, n=weights)
    design = twin.design(frame, list(columns))[1]  # among few rows, two flags may be equal
    full_rank = np.linalg.matrix_rank(design) == design.shape[1]
    return frame if full_rank else random_frame(rng, predictors, rows)


def averaged(frame, **options):
    names = [name for name in frame if name.startswith("x")]
    return occam.logistic(occam.read(frame, dv="y", iv=names, weight="n"), **options)


def random_options(rng, names):
    chances = [0, 0.05, 0.5, 0.5, 0.5, 0.5, 0.9, 0.999, 1]
    priors = {name: float(rng.choice(chances)) if rng.random() < 0.4 else 0.5 for name in names}
    return {
        "priors": priors,
        "odds": float(rng.choice([3, 20, 1000])),
        "strict": rng.random() < 0.3,
    }


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_window_and_its_estimates_are_the_twin_s(seed, monkeypatch):
    monkeypatch.setattr(run, "is_quick_to_enumerate", lambda design: False)
    rng = np.random.default_rng(seed)
    frame = random_frame(rng, 4, rng.choice([25, 60, 200]))
    options = random_options(rng, list(frame)[:-2])
    result = averaged(frame, stepwise="none", **options)
    expected, estimates = twin.window(frame, **options), result.table("estimates")
    models = result.to_frame()
    assert set(map(tuple, models.predictors)) == set(expected)
    for model in models.itertuples():
        fit, probability = expected[tuple(model.predictors)]
        assert (model.deviance, model.postprob) == pytest.approx(
            (fit.deviance, probability), abs=1e-6
        )
        assert model.separation == fit.separation
        own = estimates[estimates["rank"] == model.rank]
        assert list(own.term) == list(fit.estimates)
        for row in own.itertuples():
            found, wanted = (row.coefficient, row.se), fit.estimates[row.term]
            if wanted is None:
                assert found == ("not estimable",) * 2
            else:
                assert found == pytest.approx(wanted, rel=1e-5, abs=1e-6 * wanted[1])
    for row in result.table("coefficients").itertuples():
        own = [(fit.estimates.get(row.term, (0, 0)), w) for fit, w in expected.values()]
        if any(each is None for each, _ in own):
            assert row.ev == row.sd == "not estimable"
        else:
            mean = sum(w * b for (b, _), w in own)
            spread = math.sqrt(sum(w * (se**2 + b**2) for (b, se), w in own) - mean**2)
            assert (row.ev, row.sd) == pytest.approx((mean, spread), rel=1e-5, abs=1e-6 * spread)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_branch_and_bound_keeps_what_enumeration_keeps(seed, monkeypatch):
    rng = np.random.default_rng([1, seed])
    frame = random_frame(rng, 11, rng.choice([40, 120, 400]))
    options = random_options(rng, list(frame)[:-2]) | {"stepwise": "none"}
    monkeypatch.setattr(subsets, "_STEPS_AT_ONCE", int(rng.choice([7, 5000])))
    found = []
    for enumerating in (True, False):
        monkeypatch.setattr(run, "is_quick_to_enumerate", lambda _, answer=enumerating: answer)
        found.append(averaged(frame, **options).to_frame())
    assert list(found[0].model) == list(found[1].model)
    assert list(found[0].postprob) == pytest.approx(list(found[1].postprob), rel=1e-6)


@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
@pytest.mark.parametrize("seed", range(4))
def test_stepwise_takes_the_best_move_each_time(seed, direction):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(300, 7)) + rng.normal(size=(300, 1))
    frame = pandas.DataFrame(x, columns=[f"x{at}" for at in range(7)])
    frame = frame.assign(x6=rng.choice(list("abc"), 300), n=1)
    frame["y"] = (rng.logistic(size=300) < x[:, :4] @ [0.5, -0.4, 0.2, 0.1]) * 1
    names = list(frame)[:7]

    def aic(own):
        found = twin.fit(frame, sorted(own), may_separate=False)
        return found.deviance + 2 * found.size

    own, path = set(names) if direction == "backward" else {"x5"}, []
    while True:
        movable = {"backward": own, "forward": set(names) - own, "both": set(names)}[direction]
        moves = [own, *(own ^ {name} for name in sorted(movable - {"x5"}))]
        path += sorted(map(aic, moves))
        if (best := min(moves, key=aic)) is own:
            break
        own = best
    result = averaged(frame, stepwise=direction, force="x5")
    assert result.stepwise == sorted(own)
    assert list(result.table("steps").aic) == pytest.approx(path)
    theirs, final = (
        sm.Logit(frame.y, twin.design(frame, sorted(own))[1]).fit(disp=0),
        result.table("stepwise"),
    )
    for ours, expected in (
        (final.coefficient, theirs.params),
        (final.z, theirs.tvalues),
        (final.p, theirs.pvalues),
    ):
        assert list(ours) == pytest.approx(list(expected), rel=1e-6)


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_fits_that_start_from_separated_ones_reach_their_limits(seed):
    """With few cases for each predictor, most large models are separated."""
    rng = np.random.default_rng([2, seed])
    frame = random_frame(rng, 22, 50)
    data = occam.read(frame, dv="y", iv=list(frame)[:-2], weight="n")
    design = checked_design(data._study, LogisticOptions())
    subset, solution = design.allowed, None
    for predictor in rng.integers(22, size=300):
        solution, subset = design.fit(subset, solution), subset ^ 1 << int(predictor)
        afresh = design.fit(subset ^ 1 << int(predictor))
        assert solution.converged
        assert solution.deviance == pytest.approx(afresh.deviance, abs=1e-6)
    assert np.isfinite(averaged(frame, budget=20_000)._result.found.scores).all()
