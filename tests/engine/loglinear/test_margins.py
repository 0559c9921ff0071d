from collections import Counter

import numpy as np
import pytest

from engine.lattice.sets import members
from engine.lattice.system import System
from engine.loglinear.margins import Margins, places
from engine.loglinear.strata import extension_entropies
from tests import naive
from tests.samples import file_of, read


def sample(seed, variables, weighted, most_states=5):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, most_states + 1, variables)
    rows = rng.integers(shape, size=(rng.choice([2, 63, 64, 65, 700]), variables))
    weights = rng.choice([0, 0.3, 2.5], len(rows)) if weighted else np.ones(len(rows))
    weights[:2] = 1
    data = read(file_of(rows, shape, weights=weights))
    return Margins(data, System.of(data)), rows, weights


def counted_entropy(rows, weights, variables):
    counts = Counter()
    for row, weight in zip(rows[:, members(variables)].tolist(), weights, strict=True):
        counts[tuple(row)] += weight
    return naive.entropy(np.array(list(counts.values())))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_entropies_of_all_margins(seed, weighted):
    margins, rows, weights = sample(seed, 6, weighted, most_states=[5, 30][seed % 2])
    margins.prepare(range(64))
    for variables in range(64):
        expected = counted_entropy(rows, weights, variables)
        assert margins.known[variables] == pytest.approx(expected, abs=1e-12)


def test_margins_with_more_states_than_one_key_holds():
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=(40, 150))[rng.integers(40, size=90)]
    rows[::7, -1] = 0
    data = read(file_of(rows, [3] * 150))
    expected = counted_entropy(rows, np.ones(90), 2**150 - 1)
    assert Margins(data, System.of(data)).entropy(2**150 - 1) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_one_more_variable_by_refinement(seed, weighted):
    margins, rows, weights = sample(seed, 10, weighted, most_states=[3, 9][seed % 2])
    dv, others = 9, 0b111110000
    for known in (0, 0b1, 0b11, 0b1111):
        strata = margins.strata(known, dv)
        found = extension_entropies(margins.sample, margins.bitsets, strata, places(others))
        expected = [
            counted_entropy(rows, weights, known | 1 << iv | 1 << dv)
            - counted_entropy(rows, weights, known | 1 << iv)
            for iv in members(others)
        ]
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("cases", [30, 600])  # few enough to be sorted, and enough to be merged
@pytest.mark.parametrize("dv", [0, 2, 4])
def test_the_widest_margins(dv, cases):
    rows = np.random.default_rng(dv).integers([2, 3, 3, 2, 4], size=(cases, 5))
    data = read(file_of(rows, [2, 3, 3, 2, 4], dv))
    margins = Margins(data, System.of(data))
    for variables in (31, 31 ^ 1 << dv):
        expected = counted_entropy(rows, np.ones(cases), variables)
        assert margins.known[variables] == pytest.approx(expected, abs=1e-12)
