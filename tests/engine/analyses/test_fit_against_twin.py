"""Fit's measures and tables against the dense twin, on random models with and without pins."""

import math

import numpy as np
import pytest
from scipy.stats import chi2

import occam
from tests import naive
from tests.naive_states import ABSENT, WHOLE, Space, scope
from tests.samples import abbreviation, random_table, read, table_file
from tests.seeds import seeds

SEEDS = seeds(60)


def drawn(seed, dv):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(2, 4, rng.integers(3, 6)).tolist())
    space = Space(shape, int(rng.integers(len(shape))) if dv else None)
    table = random_table(rng, shape, int(rng.choice([20, 100, 5000])))
    test = np.column_stack([rng.integers(k, size=40) for k in shape])
    model = space.random_model(rng, rng.integers(1, 6))
    data = read(table_file(table, space.dv, test=test))
    if seed % 2:
        model |= space.bottom if rng.random() < 0.7 else frozenset()
        result = occam.sb_fit(data, space.name(model), full_table=True)
    else:
        model = space.bottom | {tuple(e if e == ABSENT else WHOLE for e in each) for each in model}
        result = occam.fit(data, space.name(model), full_table=True)
    return space, table, test, model, space.fit(table, model), result


def cells_of(frame, variables):
    return tuple(frame[abbreviation(place).upper()].astype(int) for place in variables)


def pearson(counts, expected):
    return ((counts - expected)[expected > 0] ** 2 / expected[expected > 0]).sum()


@pytest.mark.parametrize("dv", [False, True], ids=["neutral", "directed"])
@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_measures(seed, dv):
    space, table, _, model, q, result = drawn(seed, dv)
    bottom, fit = space.fit(table, space.bottom), result.model
    assert fit.df == space.df(model)
    assert fit.h == pytest.approx(naive.entropy(q), abs=1e-9)
    captured = naive.entropy(bottom) - naive.entropy(q)
    assert fit.information == pytest.approx(
        100 * captured / (captured + fit.transmission), abs=1e-6
    )
    assert (fit.bottom is None) == (space.df(model | space.bottom) > fit.df)
    for test, upper, lower, ddf in (
        (fit.top, table, q, table.size - 1 - fit.df),
        (fit.bottom, q, bottom, fit.df - space.df(space.bottom)),
    ):
        if test:
            lr = 2 * table.sum() * math.log(2) * (naive.entropy(lower) - naive.entropy(upper))
            assert (test.ddf, test.lr, test.x2) == pytest.approx(
                (ddf, lr, pearson(upper, lower)), abs=1e-5
            )
            assert test.x2_alpha == pytest.approx(chi2.sf(test.x2, ddf) if ddf else 1, abs=1e-3)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_a_neutral_models_cells(seed):
    space, table, test, _, q, result = drawn(seed, dv=False)
    independent = space.fit(table, space.bottom)
    held_out = np.zeros(table.shape)
    np.add.at(held_out, tuple(test.T), 1)
    for key, counts in (("cells", table), ("cells_test", held_out)):
        frame = result.table(key)
        cells = cells_of(frame, range(table.ndim))
        assert np.array_equal(np.transpose(cells), np.argwhere(counts))
        assert np.allclose(frame.observed_freq, counts[cells])
        assert np.allclose(frame.calculated, q[cells] / table.sum(), rtol=1e-6, atol=0)
        assert np.allclose(frame.lift, q[cells] / independent[cells], rtol=1e-6, atol=0)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_a_directed_models_rows(seed):
    space, table, test, model, q, result = drawn(seed, dv=True)
    named = frozenset(place for each in model for place in scope(each))
    ivs, frame = sorted(named - {space.dv}), result.table("conditional")
    fitted = np.moveaxis(naive.margin(q, named), space.dv, -1)
    fitted = fitted.reshape([table.shape[place] for place in ivs] + [-1])[cells_of(frame, ivs)]
    sizes = fitted.sum(axis=-1, keepdims=True)
    percents = np.divide(100 * fitted, sizes, out=np.zeros(fitted.shape), where=sizes > 0)
    assert np.allclose(frame.filter(like="fitted:"), percents, rtol=1e-6, atol=0)
    held_out = np.zeros(table.shape)
    np.add.at(held_out, tuple(test.T), 1)
    if space.df(model | space.bottom) == space.df(model):  # the twin breaks ties by q's margin
        for ours, judged in (
            (result.model.pct_correct, table),
            (result.model.pct_correct_test, held_out),
        ):
            assert ours == pytest.approx(
                naive.percent_correct(table, q, [named], space.dv, judged)[0]
            )


@pytest.mark.parametrize("seed", range(SEEDS // 5))
def test_models_of_many_small_components(seed):
    """These are fitted on the whole Hessian."""
    rng = np.random.default_rng(seed)
    space = Space((3, 2, 3, int(rng.integers(2, 4))), [None, 3][seed % 2])
    table = random_table(rng, space.shape, int(rng.choice([30, 200, 10**6])))
    model = space.bottom | set(map(tuple, rng.permutation(space.elementary())[:26].tolist()))
    result = occam.sb_fit(read(table_file(table, space.dv)), space.name(model))
    q = space.fit(table, model)
    assert result.model.h == pytest.approx(naive.entropy(q), abs=1e-10)
    assert result.model.top.x2 == pytest.approx(pearson(table, q), abs=1e-5)
    assert not result.notices
