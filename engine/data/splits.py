"""Drawing a share of the cases as a test set."""

import math

import numpy as np

from engine.data.cases import Cases, together
from engine.data.recipe import DEFAULT_TEST_SHARE, TestMethod
from engine.data.study import Study
from engine.errors import OptionError, TooLargeError, shorten
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ids

_TIE = 1e-9


def drawing_method(study: Study) -> TestMethod:
    recipe = study.recipe
    if recipe.test_method or recipe.time:
        return recipe.test_method or "last"
    return "group" if recipe.group else "stratified" if recipe.dv else "random"


def split_groups_notice(group: str) -> str:
    return f"This test set splits the groups of {shorten(group)}, which flatters the model."


def draw_test_set(study: Study) -> Cases:
    cases, method = study.training, drawing_method(study)
    rng = np.random.default_rng([study.recipe.seed, 0])

    def share_of(number: int) -> int:
        return math.floor((study.recipe.test_share or DEFAULT_TEST_SHARE) * number + 0.5 + _TIE)

    strata = cases.by(study.outcomes(cases)) if method.endswith("stratified") else [cases]
    if method == "group":
        groups = study.groups().codes[cases.rows]
        present = np.unique(groups)
        test = cases.where(np.isin(groups, rng.permutation(present)[: share_of(len(present))]))
    elif method == "last":
        times = study.times()[cases.rows]
        order = np.argsort(-times, kind="stable")
        first = order[np.searchsorted(cases.counts[order].cumsum(), share_of(cases.number))]
        test = cases.where(times >= times[first])
    elif method.startswith("kennard-stone"):
        test = together([_least_spread(study, each, share_of(each.number)) for each in strata])
    else:
        test = together([each.deal([share_of(each.number)], rng)[0] for each in strata])
    if not 0 < test.number < cases.number:
        raise OptionError("This leaves no cases for testing, or for training.", option="test_share")
    return test


def _least_spread(study: Study, cases: Cases, size: int) -> Cases:
    """The `size` cases that are left when Kennard–Stone has chosen the others for training."""
    if cases.number > limits.CASES_TO_SPREAD:
        raise TooLargeError(
            f"Kennard–Stone compares all pairs of cases, and takes at most "
            f"{limits.CASES_TO_SPREAD:,}. Draw the test set at random.",
            option="test_method",
        )
    places = np.repeat(np.arange(len(cases.rows)), cases.counts)
    scaled, coded = [], []
    for name in (each for each in study.recipe.iv or () if each in study.table.columns):
        column = study.table.columns[name]
        if name in study.recipe.bins:
            known = (values := column.numbers.values[study.training.rows])[~np.isnan(values)]
            extent = np.ptp(known) if len(known) else 0
            scaled.append(column.numbers.values[cases.rows[places]] / (extent or 1))
        else:
            merges, words = study.recipe.merge.get(name, {}), column.words
            merged = words.renamed([merges.get(x, x) for x in words.labels])
            coded.append(merged.codes[cases.rows[places]])
    chosen = kennard_stone(scaled, coded, len(places), len(places) - size)
    left = np.bincount(np.delete(places, chosen), minlength=len(cases.rows))
    return Cases(cases.rows, left * cases.weights / cases.counts, cases.counted).where(left > 0)


def kennard_stone(scaled: list[Floats], coded: list[Ids], cases: int, size: int) -> list[int]:
    """The two most distant cases, then always the one farthest from all that are chosen.

    Kennard and Stone (1969), Technometrics 11. Ties go to the lowest row.
    """
    gaps = [np.isnan(column) if np.isnan(column).any() else None for column in scaled]

    def distances(case: int, start: int = 0) -> Floats:
        total = np.zeros(cases - start)
        for codes in coded:
            total += codes[start:] != codes[case]
        for values, missing in zip(scaled, gaps, strict=True):
            apart = np.abs(values[start:] - values[case])
            total += apart if missing is None else np.fmax(apart, missing[start:] != missing[case])
        return total

    def first_largest(values: Floats) -> int:
        return int(np.argmax(values >= values.max() - _TIE))

    chosen = [first_largest(np.array([distances(case, case).max() for case in range(cases)]))]
    nearest = np.full(cases, np.inf)
    while len(chosen) < size:
        nearest = np.minimum(nearest, distances(chosen[-1]))
        nearest[chosen[-1]] = -1
        chosen.append(first_largest(nearest))
    return chosen[:size]
