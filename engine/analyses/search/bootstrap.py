"""Repeating a search on resampled cases, to see how often each term is chosen.

The method is Sauerbrei and Schumacher's (1992, Stat. Med. 11). The bins and any filling of gaps are
the whole sample's.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.data.dataset import Dataset, Rows
from engine.data.study import Study
from engine.errors import OptionError
from engine.inference.design import Design
from engine.inference.term_tests import is_implied
from engine.lattice.families import ModelFamily
from engine.lattice.states.model import Component, free_components
from engine.runtime import limits
from engine.runtime.arrays import Floats

_STREAM = 7  # of the seed's random numbers


class Chosen(NamedTuple):
    """The resamples whose best model had a term: as a `component` of its own, and `at_all`."""

    term: Component
    component: int
    at_all: int


def resampled(study: Study, number: int) -> Dataset:
    """The view, with each row's weight multiplied by how often it was drawn."""
    data, rng = study.view, np.random.default_rng([study.recipe.seed, _STREAM, number])
    weights, design = data.training.weights, Design.of(study)
    if data.function_values or weights.sum() > limits.CASES_TO_SPLIT:
        raise OptionError("This needs cases to draw, and under a billion.", option="bootstrap")
    if design:
        weights = weights * _times_drawn(design, rng)[design.units]
    elif study.training.counted:
        weights = rng.multinomial(round(weights.sum()), weights / weights.sum()).astype(np.float64)
    else:
        weights = weights * np.bincount(
            rng.integers(len(weights), size=len(weights)), minlength=len(weights)
        )
    used = weights > 0
    return replace(
        data, training=Rows(data.training.codes.compress(used, axis=1), weights[used]), test=None
    )


def _times_drawn(design: Design, rng: np.random.Generator) -> Floats:
    """Draw as many units as each stratum has, with replacement."""
    times, present = np.zeros(len(design.strata)), np.unique(design.units)
    for stratum in np.unique(design.strata[present]):
        copies = design.copies[own := present[design.strata[present] == stratum]]
        times[own] = rng.multinomial(round(copies.sum()), copies / copies.sum()) / copies
    return times


def chosen_terms(family: ModelFamily[Any], models: Sequence[Any], best: Any) -> list[Chosen]:
    """The terms of these models and of the best, from the most often chosen down."""
    counts = Counter(map(family.components, models))
    every = {x for model in (*counts, family.components(best)) for x in free_components(model)}
    least = family.components(family.least)
    found = [
        Chosen(
            term,
            sum(count for model, count in counts.items() if term in model),
            sum(count for model, count in counts.items() if is_implied(term, model)),
        )
        for term in sorted(every - least)
    ]
    return sorted(found, key=lambda each: (-each.at_all, -each.component))
