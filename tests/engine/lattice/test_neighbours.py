import math
from collections import Counter

import numpy as np
import pytest

from engine.lattice.families import VariableBased
from engine.search.candidates import Candidates
from tests import naive
from tests.engine.models import from_naive, random_model, system_of, to_naive

KINDS = ["all", "loopless", "disjoint"]


def neighbourhood_of(system, kind, up):
    return VariableBased(system).lattice(kind).going[up]


def walk(system, kind, up):
    """Every level of the whole lattice, as a search of unlimited width meets them."""
    neighbourhood = neighbourhood_of(system, kind, up)
    level = [system.bottom if up else system.top]
    while level:
        yield level
        candidates = Candidates(neighbourhood, level, 1)
        for number in range(len(candidates)):
            candidates.keep(number)
        level = [candidates.model(number) for number in range(len(candidates))]


@pytest.mark.parametrize("up", [True, False])
@pytest.mark.parametrize(
    ("count", "dv", "sizes"),
    [
        (3, None, (9, 8, 5)),
        (4, None, (114, 61, 15)),
        (5, None, (6894, 822, 52)),
        (4, 3, (19, 8, 15)),
        (5, 0, (167, 16, 52)),
    ],
)
def test_each_model_of_the_lattice_is_met_once(count, dv, sizes, up):
    for kind, size in zip(KINDS, sizes, strict=True):
        met = Counter(m for level in walk(system_of([2] * count, dv), kind, up) for m in level)
        assert (len(met), max(met.values())) == (size, 1)


@pytest.mark.parametrize("up", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("shape", "dv"), [((2, 3, 4, 5), None), ((2, 3, 1, 4, 5), 1), ((2, 3), 0)])
def test_neighbours_are_the_nearest_members_of_the_class(shape, dv, kind, up):
    system = system_of(shape, dv)
    neighbourhood = neighbourhood_of(system, kind, up)
    for twin in naive.lattice(len(shape), dv, "all"):
        model = from_naive(system, twin)
        assert neighbourhood.admits(model) == (twin in naive.lattice(len(shape), dv, kind))
        if not neighbourhood.admits(model):
            continue
        moves = neighbourhood.moves(model)
        reached = [neighbourhood.apply(model, move) for move in moves]
        expected = naive.neighbours(twin, len(shape), dv, kind, up)
        assert sorted(reached) == sorted(from_naive(system, each) for each in expected)
        assert neighbourhood.count(model) in (None, len(moves))
        assert neighbourhood.df_changes(model, moves) == [
            naive.df(to_naive(system, each), shape) - naive.df(twin, shape) for each in reached
        ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("up", [True, False])
@pytest.mark.parametrize("dv", [None, 2])
def test_a_new_model_knows_all_its_parents(kind, up, dv):
    system = system_of([2] * 5, dv)
    rng = np.random.default_rng(0)
    for level in walk(system, kind, up):
        parents = [level[at] for at in rng.permutation(len(level))[:12]]
        neighbourhood = neighbourhood_of(system, kind, up)
        reach = [{neighbourhood.apply(p, move) for move in neighbourhood.moves(p)} for p in parents]
        candidates = Candidates(neighbourhood, parents, 1)
        assert len(candidates) == len(set().union(*reach))
        for number in range(len(candidates)):
            expected = [at for at, each in enumerate(reach) if candidates.model(number) in each]
            assert candidates.keep(number) == expected


@pytest.mark.parametrize(("shape", "dv"), [((2, 3, 4, 2, 3), None), ((3, 2, 4, 5, 2), 0)])
def test_chains(shape, dv):
    system = system_of(shape, dv)
    neighbourhood = neighbourhood_of(system, "chain", up=False)
    chains = neighbourhood.moves(system.top)
    assert (
        len(chains)
        == neighbourhood.count(system.top)
        == math.factorial(len(shape) - (dv is not None)) // 2
    )
    assert {to_naive(system, chain) for chain in chains} == naive.lattice(len(shape), dv, "chain")
    assert neighbourhood.df_changes(system.top, chains) == [
        naive.df(to_naive(system, chain), shape) - (math.prod(shape) - 1) for chain in chains
    ]


@pytest.mark.parametrize("seed", range(40))
def test_df_is_the_sum_over_terms(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 6, 8).tolist()
    system = system_of(shape, [None, 0, 5][seed % 3])
    model = random_model(rng, system, rng.integers(1, 9), largest=6)
    assert VariableBased(system).df(model) == naive.df(to_naive(system, model), shape)


def test_df_is_exact_where_terms_cannot_be_listed():
    system = system_of([3] * 120)
    below_top = neighbourhood_of(system, "all", up=False).apply(system.top, system.free)
    assert VariableBased(system).df(below_top) == 3**120 - 1 - 2**120
