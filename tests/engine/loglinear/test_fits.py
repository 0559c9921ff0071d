import math

import numpy as np
import pytest

from engine.lattice.sets import maximal, union
from engine.lattice.system import System
from engine.loglinear import dense, junction
from engine.loglinear.directed import DirectedFitter
from engine.loglinear.logistic import logistic_tree
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy, solve
from tests import naive
from tests.engine.models import random_model, to_naive
from tests.samples import random_table, read, table_file, wide_file

CASES = [15, 40, 150, 20_000]  # the first three put most fits on the boundary


def prepared(text):
    data = read(text)
    margins = Margins(data, System.of(data))
    return margins, Accuracy.wanted(data.settings, margins.total)


def in_bits(statistic, table):
    return statistic / (2 * table.sum() * math.log(2))


@pytest.mark.parametrize("one_table", [0, 10**6], ids=["junction tree", "one table"])
@pytest.mark.parametrize("seed", range(60))
def test_neutral_entropy_is_that_of_the_dense_fit(seed, one_table, monkeypatch):
    monkeypatch.setattr(junction, "_ONE_TABLE", one_table)
    rng = np.random.default_rng(seed)
    table = random_table(rng, tuple(rng.choice([2, 2, 3], 6)), CASES[seed % 4])
    margins, accuracy = prepared(table_file(table))
    model = random_model(rng, margins.system, rng.integers(3, 10))
    (found,) = NeutralFitter(margins, accuracy).entropies([model])
    expected = naive.entropy(naive.fit(table, to_naive(margins.system, model)))
    assert found.converged
    assert found.bits == pytest.approx(expected, abs=in_bits(1e-7, table))


@pytest.mark.parametrize("seed", range(80))
def test_directed_fit_is_the_dense_fit_from_either_start(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, tuple(rng.choice([2, 3, 4], 5, p=[0.5, 0.4, 0.1])), CASES[seed % 4])
    dv = int(rng.integers(5))
    margins, accuracy = prepared(table_file(table, dv))
    system, fitter = margins.system, DirectedFitter(margins, dv, accuracy)
    below = random_model(rng, system, 2, largest=2)
    model = maximal(below + random_model(rng, system, 2))
    q = naive.fit(table, to_naive(system, model))
    expected = naive.entropy(q) - naive.entropy(table.sum(dv))
    grouping, added = margins.grouping(union(below)), union(model) ^ union(below)
    for fit in (fitter.fit(model), fitter.fit_within(model, grouping, added, fitter.fit(below))):
        assert fit.converged
        assert fit.entropy == pytest.approx(expected, abs=in_bits(1e-7, table))
        for row, shares in zip(fit.examples, fit.probabilities, strict=True):
            cell = [
                slice(None) if v == dv else s for v, s in enumerate(margins.sample.codes[:, row])
            ]
            assert shares == pytest.approx(q[tuple(cell)] / q[tuple(cell)].sum(), abs=2e-8)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
@pytest.mark.parametrize("seed", range(8))
def test_the_unit_of_the_weights_changes_no_entropy(seed, scale):
    rng = np.random.default_rng(seed)
    table = random_table(rng, (2, 3, 2, 3, 2), CASES[seed % 4])
    margins, accuracy = prepared(table_file(table * scale))
    model = random_model(rng, margins.system, 7)
    (found,) = NeutralFitter(margins, accuracy).entropies([model])
    expected = naive.entropy(naive.fit(table, to_naive(margins.system, model)))
    assert found.converged
    assert found.bits == pytest.approx(expected, abs=1e-10)


def test_zeros_that_no_margin_forces():
    """Haberman's table: with opposite corners empty, AB:AC:BC can only reproduce the data."""
    table = np.array([0, 5, 7, 3, 4, 9, 2, 0.0]).reshape(2, 2, 2)
    margins, accuracy = prepared(table_file(table))
    (found,) = NeutralFitter(margins, accuracy).entropies([(0b110, 0b101, 0b011)])
    assert found == (pytest.approx(naive.entropy(table), abs=in_bits(1e-7, table)), True)


def test_a_loop_through_a_hundred_variables():
    """So long a loop fits almost as its chain would, less the information of the closing pair."""
    margins, accuracy = prepared(wide_file(100, 2000))
    chain, ends = [0b11 << place for place in range(99)], 1 | 1 << 99
    open_, closed = NeutralFitter(margins, accuracy).entropies(
        [maximal(chain), maximal([*chain, ends])]
    )
    information = margins.entropy(1) + margins.entropy(1 << 99) - margins.entropy(ends)
    assert closed.converged
    assert open_.bits - closed.bits == pytest.approx(information, abs=1e-10)


@pytest.mark.parametrize("outcomes", [2, 3])
@pytest.mark.parametrize("pinned", [False, True])
def test_a_tall_table_gets_the_same_fit_from_its_warm_start(outcomes, pinned):
    rng, rows = np.random.default_rng(outcomes), 6000
    cells = rng.integers(-pinned, 4, (6, rows)).astype(np.int32)
    odds = np.exp(sum(rng.normal(size=(5, outcomes))[own] for own in cells))
    counts = rng.multinomial(2, odds / odds.sum(axis=1, keepdims=True)).astype(float)
    tree = logistic_tree(cells, np.array([-1, -1, -1, -1, pinned - 1, 2 * pinned - 1]), counts)
    warm, plain = np.full((2, counts.size), 1 / outcomes)
    no_more_steps = Accuracy(1e-8, 0)
    assert dense.solve_with_warm_start(tree, warm, len(cells), no_more_steps)
    assert solve(tree, plain, len(cells), Accuracy(1e-8, 300))[1]
    assert warm == pytest.approx(plain, abs=1e-10)


@pytest.mark.parametrize("fitting", [dense.solve_with_warm_start, lambda *given: solve(*given)[1]])
def test_many_like_fractions_converge_though_their_sums_disagree(fitting):
    rng, rows = np.random.default_rng(1), 60_000
    cells, counts = rng.integers(0, 3, (12, rows)).astype(np.int32), np.zeros((rows, 2))
    counts[np.arange(rows), (rng.random(rows) < 0.2 + 0.1 * cells[0]).astype(int)] = 1
    fits = np.full((2, counts.size), 0.5)
    for fit, unit in zip(fits, (1, 0.1), strict=True):
        tree = logistic_tree(cells, np.full(12, -1), unit * counts)
        assert fitting(tree, fit, len(cells), Accuracy(1e-12, 20))
    assert fits[1] == pytest.approx(fits[0], abs=1e-9)
