"""Translating between the engine's models and the twins'."""

from engine.data.dataset import Variable
from engine.lattice.sets import maximal, members
from engine.lattice.system import System
from tests import naive
from tests.samples import abbreviation


def system_of(shape, dv=None, abbreviations=None):
    names = abbreviations or [abbreviation(place).capitalize() for place in range(len(shape))]
    variables = [
        Variable(n, n, tuple(map(str, range(k)))) for n, k in zip(names, shape, strict=True)
    ]
    return System(tuple(variables), dv)


def to_naive(system, model):
    components = [members(part | system.outcome) for part in model]
    return naive.reduced(components + ([members(system.free)] if system.directed else []))


def from_naive(system, model):
    masks = [sum(1 << v for v in c) for c in model if not system.directed or system.dv in c]
    return maximal(mask & system.free for mask in masks)


def random_model(rng, system, parts, largest=3):
    free = members(system.free)
    sizes = rng.integers(1 if system.directed else 2, min(largest, len(free)) + 1, parts)
    chosen = [sum(1 << int(v) for v in rng.choice(free, size, replace=False)) for size in sizes]
    return maximal([*chosen, *system.bottom])
