"""The models in the window, and how probable each variable, relation and constraint is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from typing import Any, Self

import numpy as np

from engine.analyses.average.scored_models import Entry, ScoredModels
from engine.analyses.posterior.options import WindowOptions
from engine.analyses.posterior.window import occams_window
from engine.lattice.families import ModelFamily
from engine.lattice.sets import singles, union, within_any
from engine.lattice.states.model import Component, free_components
from engine.lattice.states.span import Spans
from engine.runtime.arrays import Floats, Ints

LARGEST_SPELT_OUT = 8  # variables; of a larger component, only pairs and the whole are listed
CONSTRAINTS_LISTED = 300


@dataclass(frozen=True, eq=False)
class WindowModels:
    """The models in Occam's window, best first, with their posterior probabilities.

    `share` is theirs, of the probability of all the models scored. A *relation* is a set of
    variables, less any DV. Probabilities of inclusion are in percent.
    """

    family: ModelFamily[Any]
    entries: Sequence[Entry]
    probabilities: Floats
    share: float

    @classmethod
    def of(cls, scored: ScoredModels, family: ModelFamily[Any], options: WindowOptions) -> Self:
        entries = scored.entries

        def contains(at: int, other: int) -> bool:
            outer, nested = entries[at], entries[other]
            scopes = [each.variables for each in family.components(outer.model)]
            inner = (each.variables for each in free_components(family.components(nested.model)))
            possible = outer.df > nested.df and all(within_any(each, scopes) for each in inner)
            return possible and family.contains(outer.model, nested.model)

        places, probabilities, mass = occams_window(
            scored.scores(),
            options,
            lambda at: (entries[at].df, family.name(entries[at].model)),
            contains,
        )
        share = min(1.0, mass / scored.mass)
        return cls(family, [entries[at] for at in places], probabilities, share)

    @property
    def models(self) -> list[Any]:
        return [entry.model for entry in self.entries]

    @cached_property
    def components(self) -> list[list[Component]]:
        return [free_components(self.family.components(model)) for model in self.models]

    @cached_property
    def holders(self) -> dict[int, Ints]:
        """For each variable and relation, the places of the models that have it in a component."""
        free, having = self.family.system.free, dict[int, list[int]]()
        system = self.family.system
        given = () if system.directed else system.adjustment  # which says nothing of a variable
        for place, components in enumerate(self.components):
            for component in (each for each in components if each.variables not in given):
                having.setdefault(component.variables & free, []).append(place)
        large = [part for part in having if part.bit_count() > LARGEST_SPELT_OUT]
        within: dict[int, list[int]] = {}
        for part in having:
            for relation in _subsets(part):
                within.setdefault(relation, []).append(part)
        for relation in within:
            if relation.bit_count() > 2:
                within[relation] += [part for part in large if not relation & ~part]
        return {
            relation: np.unique(np.concatenate([having[part] for part in parts]))
            for relation, parts in within.items()
        }

    @cached_property
    def inclusion(self) -> dict[int, float]:
        """The inclusion probability of every variable, and of each relation that a model has."""
        percents = {relation: self._percent(places) for relation, places in self.holders.items()}
        return dict.fromkeys(singles(self.family.system.free), 0.0) | percents

    @cached_property
    def constraints(self) -> dict[Component, float]:
        """The inclusion probability of the commonest components, over all models implying them."""
        named: Counter[Component] = Counter()
        for components, weight in zip(self.components, self.probabilities, strict=True):
            named.update(dict.fromkeys(components, weight))
        spans, bottom = Spans(self.family.system), self.family.bottom
        distinct: dict[Any, Component] = {}
        for component, _ in named.most_common(CONSTRAINTS_LISTED):
            distinct.setdefault(spans.of(bottom | {component}), component)
        implying: dict[Component, list[int]] = {each: [] for each in distinct.values()}
        for place, model in enumerate(self.models):
            scopes, df = [each.variables for each in model], spans.df(model)
            for component, places in implying.items():
                if component in model or (
                    within_any(component.variables, scopes) and spans.df(model | {component}) == df
                ):
                    places.append(place)
        return {each: self._percent(np.array(places)) for each, places in implying.items()}

    def _percent(self, places: Ints) -> float:
        every = len(places) == len(self.entries)
        return 100.0 if every else min(100.0, 100 * float(self.probabilities[places].sum()))


def _subsets(part: int) -> Iterator[int]:
    variables = singles(part)
    count = len(variables)
    sizes = range(1, count + 1) if count <= LARGEST_SPELT_OUT else (1, 2, count)
    return map(union, chain.from_iterable(combinations(variables, size) for size in sizes))
