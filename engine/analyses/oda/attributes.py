"""The class and the attributes of some data, as UniODA and trees take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.analyses.numbers import has_numbers, is_numeric, with_numbers
from engine.analyses.oda.kernels.best_rule import tabulate
from engine.analyses.oda.options import AttributeOptions
from engine.analyses.oda.supervised import counts_of, ranked
from engine.analyses.oda.unioda import Testing, UniOda
from engine.data.columns import number_label
from engine.data.dataset import MISSING, Dataset, bin_ends, outcome_of
from engine.data.lookup import predictors_named
from engine.data.preparation import recoded, unadjusted
from engine.data.study import Study
from engine.data.type_inference import distinct
from engine.errors import DataError, OptionError, listing, shorten
from engine.prediction.outcomes import event_state
from engine.report.prose import listed
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ids, Ints


class Attribute(NamedTuple):
    """A predictor. `codes` index `values` (−1 if missing), and a value indexes any `states`.

    The states of one that is `binned` are ranges, such as (5,10].
    """

    name: str
    ordered: bool
    states: tuple[str, ...]
    values: Floats
    codes: Ids
    binned: bool = False

    def label(self, value: float) -> str:
        return self.states[int(value)] if self.states else number_label(value)

    def within(self, low: float | None, high: float | None) -> str:
        """The condition of lying above one cut, and up to another."""
        return self._between(self._cut(low), self._cut(high))

    def among(self, values: Sequence[float]) -> str:
        """The condition of having one of these sorted values. Adjacent bins become one range."""
        labels = list(map(self.label, values))
        if not self.binned:
            return f"{self.name} = {listed(labels, ' or ', most=None)}"
        ranges: list[tuple[str, str]] = []
        for low, high in map(_ends, labels):
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == low else low, high))
        return " or ".join(self._between(*ends) for ends in ranges)

    def _cut(self, value: float | None) -> str:
        """A cut as text. Between ordered states it is the lower state, or that bin's upper end."""
        if value is None:
            return ""
        return _ends(self.label(value))[1] if self.binned else self.label(value)

    def _between(self, low: str, high: str) -> str:
        if low and high:
            return f"{low} < {self.name} ≤ {high}"
        if low or high:
            return f"{self.name} > {low}" if low else f"{self.name} ≤ {high}"
        return f"any {self.name}"


def _ends(label: str) -> tuple[str, str]:
    ends = bin_ends(label)
    assert ends, "a binned attribute has no other values"
    return ends


@dataclass(frozen=True, eq=False)
class Sample:
    """The training cases' classes and attributes. `event` is the class whose shares are shown."""

    study: Study
    data: Dataset
    outcome: str
    classes: tuple[str, ...]
    event: int
    attributes: list[Attribute]
    truth: Ids
    weights: Ints

    def table(self, attribute: Attribute, rows: Ints) -> tuple[Floats, Ints]:
        """The values that occur in these rows, and their cases in each class."""
        size, width = len(attribute.values), len(self.classes)
        codes, table = tabulate(attribute.codes, self.truth, self.weights, rows, size, width)
        return attribute.values[codes], table

    def fits(self, rows: Ints) -> list[tuple[Attribute, UniOda]]:
        """UniODA on these rows, for each attribute that gives a rule."""
        tried = ((x, UniOda.of(*self.table(x, rows), x.ordered)) for x in self.attributes)
        return [(attribute, fit) for attribute, fit in tried if fit]

    @property
    def rows(self) -> Ints:
        return np.arange(len(self.truth))

    def testing(self, options: AttributeOptions) -> Testing:
        return Testing(self.data.seed, int(options.shuffles))

    def rule_in_words(self, attribute: Attribute, fit: UniOda) -> str:
        if attribute.ordered:
            classes = fit.order
            conditions = [attribute.within(*ends) for ends in pairwise([None, *fit.cuts, None])]
        else:
            classes = sorted(fit.order)
            conditions = [attribute.among(fit.values[fit.rule == at].tolist()) for at in classes]
        sides = zip(conditions, classes, strict=True)
        return "; ".join(f"{condition} → {self.classes[at]}" for condition, at in sides)


def suited(study: Study, options: AttributeOptions) -> Study:
    """The Study whose view has the ordered attributes that are numbers as numbers."""
    outcome_of(study.observed)
    if study.numbers is not None:
        return study
    study = unadjusted(recoded(study)).unfilled()
    if study.recipe.sampling_weight:
        raise OptionError(
            "Optimal data analysis counts cases, so it can't use these.", option="sampling_weight"
        )
    categorical = predictors_named(study, options.categorical, "categorical")
    ordered = predictors_named(study, options.ordered, "ordered")
    if both := sorted({*categorical} & {*ordered}):
        raise OptionError(f"{shorten(both[0])} is listed as categorical too.", option="ordered")

    numbers = [
        name
        for name in study.recipe.iv or ()
        if name not in categorical
        and (has_numbers(study, name) if name in ordered else is_numeric(study, name))
    ]
    used = predictors_named(study, options.attributes, "attributes") or study.recipe.iv or ()
    heeded = [name for name in used if name not in ordered]
    notices = _few_values(study, [name for name in numbers if name in heeded])
    return with_numbers(replace(study, notices=(*study.notices, *notices)), numbers, heeded)


def _few_values(study: Study, numbers: list[str]) -> Iterator[str]:
    most = limits.MOST_STATES_UNBINNED
    if few := [name for name in numbers if 2 < distinct(study.table.columns[name], most) <= most]:
        yield (
            f"Used as numbers, though they have few values: {listing(few, 20)}. List any that are "
            "codes as categorical."
        )


def sample_of(study: Study, options: AttributeOptions) -> Sample:
    study = suited(study, options)
    data = study.view
    dv = outcome_of(data)
    outcome = data.variables[dv]
    if outcome.cardinality < 2:
        raise DataError(f"The class, {shorten(outcome.name)}, has only one state.")
    event = event_state(data, dv, options.event)
    attributes = list(_attributes(study, options))
    truth, weights = data.training.codes[dv].astype(np.int32), counts_of(data.training.weights)
    return Sample(study, data, outcome.name, outcome.states, event, attributes, truth, weights)


def _attributes(study: Study, options: AttributeOptions) -> Iterator[Attribute]:
    data = study.view
    named = predictors_named(study, options.attributes, "attributes")
    ordered = predictors_named(study, options.ordered, "ordered")
    for place, variable in enumerate(data.variables):
        name, states = variable.name, variable.states
        if place == data.dv or (named and name not in named):
            continue
        if name in data.numbers:
            yield Attribute(name, True, (), *ranked(data.numbers[name]))
        else:
            codes = data.training.codes[place].astype(np.int32)
            codes[codes == (states.index(MISSING) if MISSING in states else -1)] = -1
            values = np.arange(len(states), dtype=np.float64)
            binned = bool(study.coders[name].cuts)
            yield Attribute(name, name in ordered, states, values, codes, binned)
