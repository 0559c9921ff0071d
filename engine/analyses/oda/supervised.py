"""Cuts and merges learned from the outcome: the UniODA cut, and the range test's groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.analyses.oda.kernels.best_rule import tabulate
from engine.analyses.oda.options import DEFAULT_ALPHA
from engine.analyses.oda.range_test import range_test
from engine.analyses.oda.unioda import Testing, UniOda
from engine.data.binning import cuts_of, cuts_text
from engine.data.recipe import Recipe
from engine.data.recipe_syntax import Bins
from engine.data.study import Study
from engine.errors import DataError, OptionError, TooLargeError, shorten
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ids, Ints


def counts_of(weights: Floats) -> Ints:
    if (weights != np.rint(weights)).any():
        raise DataError(
            "Optimal data analysis counts cases, so every weight must be a whole number."
        )
    if weights.sum() > limits.CASES_TO_SPLIT:
        raise TooLargeError(f"Optimal data analysis takes at most {limits.CASES_TO_SPLIT:,} cases.")
    return weights.astype(np.int64)


def learned_recipe(study: Study) -> Recipe:
    """The recipe with its supervised cuts and merges spelt out, from the training cases alone."""
    recipe, rows = study.recipe, study.training.rows
    cut = [name for name, text in recipe.bins.items() if Bins.parse(text).method == "oda"]
    if not cut and not recipe.range_groups:
        return recipe
    outcomes = study.outcomes(study.training).astype(np.int32)
    weights = counts_of(study.weights(study.training))
    classes, everyone = int(outcomes.max()) + 1, np.arange(len(rows))
    bins, merge = dict(recipe.bins), dict(recipe.merge)
    for name in cut:
        values, codes = ranked(numbers := study.table.columns[name].numbers.values[rows])
        _, table = tabulate(codes, outcomes, weights, everyone, len(values), classes)
        table = np.ascontiguousarray(table[:, table.any(axis=0)])
        fit = UniOda.of(values, table, ordered=True) if table.shape[1] > 1 else None
        # Where no cut tells the outcomes apart, the median keeps the column from being constant.
        cuts = fit and fit.cuts
        bins[name] = cuts_text(
            cuts or cuts_of(Bins("frequency", 2), numbers, weights.astype(float))
        )
    for name in recipe.range_groups:
        if classes > 2:
            outcome = shorten(str(recipe.dv))
            cause = f"The range test needs an outcome with two states, and {outcome} has more."
            raise OptionError(cause, option="range_groups")
        words = study.table.columns[name].words.take(rows)
        codes_seen, table = tabulate(words.codes, outcomes, weights, everyone, len(words.labels), 2)
        testing = Testing(recipe.seed)
        groups = range_test(table, 1, DEFAULT_ALPHA, True, testing).groups if len(table) else []
        labels = [
            words.in_order(words.labels[code] for code in codes_seen[group]) for group in groups
        ]
        merge[name] = _merges(labels, set(study.table.columns[name].words.labels))
    return replace(recipe, bins=bins, merge=merge)


def _merges(groups: Sequence[Sequence[str]], taken: set[str]) -> dict[str, str]:
    """Map each merged label to its group's name, which is bracketed if it is taken already."""
    merges = dict[str, str]()
    for labels in (group for group in groups if group[1:]):
        name = "+".join(labels)
        while name in taken:
            name = f"({name})"
        taken.add(name)
        merges |= dict.fromkeys(labels, name)
    return merges


def ranked(numbers: Floats) -> tuple[Floats, Ids]:
    """The different values, and each number's place among them, or −1 if it is missing."""
    known, codes = ~np.isnan(numbers), np.full(len(numbers), -1, np.int32)
    values, codes[known] = np.unique(numbers[known] + 0.0, return_inverse=True)
    return values, codes
