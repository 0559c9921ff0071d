"""From files and a recipe to the cases for discovery, and any that are held out."""

import io
import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.analyses.analysis import Request
from engine.analyses.inputs import tables
from engine.analyses.learning import prepared
from engine.analyses.rules.options import DEFAULT_HOLDOUT_SHARE, RulesOptions
from engine.data.baskets import Baskets, are_ticks
from engine.data.cases import Cases
from engine.data.count_columns import looks_like_counts
from engine.data.formulas import sources
from engine.data.notices import DefaultBinsNotice
from engine.data.preparation import make_study, unadjusted, verbatim_study
from engine.data.recipe import NO_RECIPE, Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.study import FittedSteps, Study
from engine.data.table import Table, joined
from engine.errors import DataError, OptionError, TooLargeError, naming
from engine.io.archive import unpack
from engine.io.formats import (
    OF_ITEM_LISTS,
    format_of,
    is_item_list,
    is_names_file,
    maybe_an_item_list,
)
from engine.io.items.item_list import read_item_list
from engine.io.items.named import read_named, read_names
from engine.io.items.orders import baskets_of_orders, check_not_orders
from engine.io.items.sheets import read_item_sheet
from engine.io.sources import Source
from engine.runtime import limits

_ONLY_YES = (
    "Every column is a yes or a no, so each is one item, which the cases with a yes have. "
    "An option makes a no an item too."
)
_TEST_OPTIONS = ("test_where", "test_rows", "test_share", "test_method")


class Given(NamedTuple):
    """The samples, of which a second is the holdout. The `intervals` have ranges as states."""

    samples: Sequence[Table | Baskets]
    recipe: Recipe
    intervals: Sequence[str] = ()


class HoldoutSplit(NamedTuple):
    """Discovery and holdout cases, with the same sorted items. `drawn` is any seed used."""

    discovery: Baskets
    holdout: Baskets | None
    study: Study | None
    drawn: int | None


def given(request: Request) -> Given:
    """Read the samples: tables, item lists, or the data of a names file that comes first."""
    (first, *others), recipe = request.sources, request.recipe
    if is_names_file(first.name):
        return _with_names(first, others, recipe)
    listing_items = request.item_list or is_item_list(first.name)
    if not listing_items and not any(x.baskets() or is_item_list(x.name) for x in request.sources):
        with maybe_an_item_list():
            return Given(tables(request), recipe)
    samples: list[Table | Baskets] = []
    for place, source in enumerate(request.sources):
        with naming(source.name, place) if others else nullcontext():
            samples.append(source.baskets() or _sample(source, recipe, listing_items))
    return Given(samples, recipe)


def _sample(source: Source, recipe: Recipe, listing_items: bool) -> Table | Baskets:
    """Read an item list if the source is one. A table of yes and no is read as a table."""
    if not source.is_file or not (listing_items or is_item_list(source.name)):
        return source.table(recipe)
    if format_of(io.BytesIO(content := source.content())) == "workbook":
        baskets = read_item_sheet(unpack(content), source.name, recipe)
    else:
        baskets = read_item_list(content, source.name, recipe.encoding)
    return source.table(recipe) if baskets.is_yes_no_table else baskets


def split(source: Given, options: RulesOptions) -> HoldoutSplit:
    """Turn the samples into baskets, and set aside any holdout cases."""
    samples, recipe = source.samples, source.recipe
    share = options.holdout_share or (DEFAULT_HOLDOUT_SHARE if options.holdout else None)
    lists = [each for each in samples if isinstance(each, Baskets)]
    study = None
    tabular = [each for each in samples if not isinstance(each, Baskets)]
    if not lists and options.basket:
        lists = [x for each in tabular for x in baskets_of_orders(each, recipe, options.basket)]
        if lists[2:]:
            raise OptionError("The data has a test set, and a holdout file too.", option="holdout")
    elif not lists:
        check_not_orders(tabular[0], recipe)
        study = _study(tabular, recipe, share)
        data, coders = study.view, study.coders.values()
        intervals = {*source.intervals, *(each.name for each in coders if each.cuts is not None)}
        blocks = filter(None, [data.training, data.test])
        ticks = _counts_only_yes(study, recipe, options)
        lists = [Baskets.of_rows(data, rows, intervals, ticks) for rows in blocks]
        if ticks:
            lists[0] = replace(lists[0], notices=(*data.notices, _ONLY_YES))
    elif len(lists) < len(samples):
        raise DataError("One of the two files is an item list, and the other is not.")
    elif (unused := sorted(recipe.as_dict().keys() - {*OF_ITEM_LISTS, "gaps"})) or options.basket:
        option = unused[0] if unused else "basket"
        raise OptionError("An item list has no columns, so this doesn't apply.", option=option)
    if max(each.cases for each in lists) > limits.CASES_TO_SPLIT:
        raise TooLargeError(f"Rules are found among at most {limits.CASES_TO_SPLIT:,} cases.")
    items = sorted({item for each in lists for item in each.items}, key=lambda item: item.label)
    discovery, *holdout = (each.with_items(items) for each in lists)
    settled = study.recipe if study else recipe
    if holdout:
        if options.holdout_share not in (None, settled.test_share):
            raise OptionError("The holdout cases are given already.", option="holdout_share")
        drawn = settled.draws_test_set and "kennard" not in (settled.test_method or "")
        return HoldoutSplit(discovery, holdout[0], study, settled.seed if drawn else None)
    if share:
        return HoldoutSplit(*_drawn(discovery, share, settled.seed), study, settled.seed)
    if options.tests:
        raise OptionError("These tests need holdout cases.", option="tests")
    return HoldoutSplit(discovery, None, study, None)


def _counts_only_yes(study: Study, recipe: Recipe, options: RulesOptions) -> bool:
    """Whether this is a table of baskets. An outcome, a contrast or a named state says it's not."""
    named = [*options.lhs, *options.rhs, *options.items]
    if options.no_is_item or options.contrast or recipe.dv or any("=" in name for name in named):
        return False
    return not study.table.declared and are_ticks(study.view.variables)


def _with_names(names: Source, files: Sequence[Source], recipe: Recipe) -> Given:
    if not files:
        raise DataError("This is a names file. Give its data file too.")
    with naming(names.name, 0):
        declarations = read_names(names.content(), recipe.encoding)
    named = []
    for place, file in enumerate(files, 1):
        with naming(file.name, place):
            named.append(read_named(file.content(), file.name, declarations, recipe))
    bins = {EVERY_NUMERIC: "none"} | {x.name: str(x.bins) for x in declarations if x.bins}
    recipe = replace(recipe, bins=bins | dict(recipe.bins), keep=list(named[0].columns))
    return Given(named, recipe, [x.name for x in declarations if x.cuts])


def _study(samples: Sequence[Table], recipe: Recipe, share: float | None) -> Study:
    """The Study of the samples. Any outcome becomes a plain variable, so cases lacking it stay."""
    table = samples[0]
    if table.coded and recipe.is_blank and not samples[1:]:
        return verbatim_study(table, recipe, FittedSteps())
    if recipe.sampling_weight:
        raise OptionError("Rules count cases, so they can't use these.", option="sampling_weight")
    if not recipe.dv and recipe.iv is not None and table.outcome not in recipe.ignore:
        recipe = replace(recipe, dv=table.outcome)
    declared = table.declared and replace(table.declared, coded=None)
    table = replace(table, declared=declared, outcome=None)
    if recipe.dv:
        listed = None if recipe.iv is None else [*recipe.iv, recipe.dv]
        recipe = replace(recipe, dv=None, iv=listed, keep=[*recipe.keep, recipe.dv])
    tested = any(getattr(recipe, name) != getattr(NO_RECIPE, name) for name in _TEST_OPTIONS)
    tested = tested or bool(table.declared and table.declared.in_test.any())
    if samples[1:]:
        if tested:
            raise OptionError("The data has a test set, and a holdout file too.", option="holdout")
        table, recipe = _with_holdout(table, samples[1], recipe)
    elif share and not tested:
        recipe = replace(recipe, test_share=share)
    return unadjusted(prepared(table, recipe)).unfilled()


def _with_holdout(first: Table, second: Table, recipe: Recipe) -> tuple[Table, Recipe]:
    """Append the holdout as test rows. The first table alone settles roles and bins."""
    settled = make_study(first, recipe)
    needed = sources([*settled.variables, *filter(None, [settled.recipe.weight])], recipe.derive)
    with naming(second.name, -1):
        for name in needed:
            if name in first.columns and not second.lookup(name):
                raise DataError(second.no_column(name))
        if _counts_otherwise(first, settled.recipe.weight, second):
            raise DataError("Its rows have frequencies that the first file lacks.")
    rows = f"{len(first) + 1}-{len(first) + len(second)}"
    binned = [each for each in settled.notices if isinstance(each, DefaultBinsNotice)]
    both = replace(joined(first, second), notices=(*first.notices, *second.notices, *binned))
    kept = {
        name: getattr(settled.recipe, name) for name in ("iv", "weight", "group", "strata", "bins")
    }
    return both, replace(recipe, **kept, open_roles=False, test_rows=rows)


def _counts_otherwise(first: Table, weight: str | None, second: Table) -> bool:
    """Whether the holdout has frequencies that would be lost under the first table's `weight`."""
    if second.weighted_by:
        return not weight or second.lookup(weight) != second.weighted_by
    if weight:
        return False
    if second.declared:
        return not first.declared and bool((second.declared.weights != 1).any())
    extra = (name for name in second.columns if not first.lookup(name))
    return any(looks_like_counts(name, second.columns[name]) for name in extra)


def _drawn(baskets: Baskets, share: float, seed: int) -> tuple[Baskets, Baskets]:
    rows = np.flatnonzero(baskets.weights)
    everyone = Cases(rows, baskets.weights[rows].astype(np.float64), counted=True)
    size = math.floor(share * everyone.number + 0.5)
    if not 0 < size < everyone.number:
        raise OptionError("This leaves no cases to test on, or none to search.", option="holdout")
    (held,) = everyone.deal([size], np.random.default_rng([seed, 0]))
    weights = np.bincount(held.rows, held.weights, len(baskets.weights)).astype(np.int64)
    return replace(baskets, weights=baskets.weights - weights), replace(baskets, weights=weights)
