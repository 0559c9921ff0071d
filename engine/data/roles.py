"""Settling a recipe for a table: each column's exact name and role, and which are binned."""

import re
from collections.abc import Mapping
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import TypeVar

import numpy as np

from engine.data import type_inference
from engine.data.abbreviations import abbreviate
from engine.data.columns import Numeric
from engine.data.default_roles import Roles
from engine.data.doubts import about_words
from engine.data.formulas import check_new_name, dependency_order
from engine.data.notices import DefaultBinsNotice
from engine.data.recipe import DEFAULT_BINS, SINGLE_ROLES, Recipe, StackedModel
from engine.data.recipe_syntax import EVERY_NUMERIC, Bins
from engine.data.table import Table
from engine.errors import OccamError, OptionError, Question, QuestionError, listing, shorten
from engine.runtime import limits

Setting = TypeVar("Setting")


def bases_in_order(predicted: Mapping[str, StackedModel]) -> list[str]:
    """Each prediction after those that its model uses."""
    uses = {name: sorted(predicted.keys() & (x.recipe.iv or ())) for name, x in predicted.items()}
    return dependency_order(TopologicalSorter(uses), "prediction", "predicted")


def settle(table: Table, recipe: Recipe, notices: list[str], questions: list[Question]) -> Recipe:
    """The recipe with nothing left to defaults or guesses. The table has its formulas already.

    It can't be used if this adds to the `questions`.
    """
    if len(recipe.predicted) > limits.ADDED_VARIABLES:
        raise OptionError(f"The limit is {limits.ADDED_VARIABLES} predictions.", option="predicted")
    bases = {name: _settled_base(table, recipe, name, questions) for name in recipe.predicted}
    bases_in_order(bases)
    return _settled(table, replace(recipe, predicted=bases), notices, questions)


def _settled(table: Table, recipe: Recipe, notices: list[str], questions: list[Question]) -> Recipe:
    unknown = Numeric(np.empty(0))
    names = table.with_columns(dict.fromkeys(recipe.predicted, unknown))

    def one(option: str) -> str | None:
        return table.find(typed, option) if (typed := getattr(recipe, option)) else None

    def several(option: str) -> list[str]:
        return [names.find(typed, option) for typed in getattr(recipe, option) or ()]

    def keyed(option: str, given: Mapping[str, Setting]) -> dict[str, Setting]:
        return {names.find(typed, option): value for typed, value in given.items()}

    single = {option: one(option) for option in SINGLE_ROLES.values()}
    ignored, adjust = several("ignore"), list(dict.fromkeys(several("adjust")))
    listed = [*several("iv"), *adjust]
    outcomes = list(dict.fromkeys(names.find(typed, "dv") for typed in recipe.outcomes))
    if not recipe.every_outcome and table.outcome not in (*ignored, *listed):
        single["dv"] = table.outcome
    _check_one_role_each(single, outcomes, ignored, adjust, listed)
    if adjust and not (single["dv"] or outcomes):
        raise OptionError("Adjusting needs an outcome.", option="adjust")
    bins = keyed("bins", {k: v for k, v in recipe.bins.items() if k != EVERY_NUMERIC})
    merge, pool = keyed("merge", recipe.merge), keyed("pool", recipe.pool)
    grouped = dict.fromkeys(several("range_groups"), "none")
    bins = grouped | bins
    kept = several("keep")
    screened_out = set(filter(None, map(names.lookup, recipe.screened_out)))
    spoken_for = {*kept, *bins, *merge, *pool, *recipe.derive}
    chosen = {*spoken_for, *listed, *screened_out, *recipe.predicted}
    taken = {*single.values(), *outcomes, *ignored}
    ivs = [name for name in names.columns if name not in taken]
    guessing = not table.declared and (recipe.iv is None or recipe.open_roles)
    free = [name for name in ivs if name not in chosen] if guessing else []
    if recipe.iv is not None:
        wanted = set(listed)
        ivs = [name for name in ivs if name in wanted]
    roles = Roles(table, ivs, single, notices, questions)
    roles.find_weight(free, {*kept, *listed}, ignored, recipe.derive)
    roles.leave_out_sources(recipe.derive, {*kept, *listed})
    roles.leave_out_identifiers(free)
    ivs = roles.predictors
    used = [*ivs, *filter(None, [single["dv"]]), *outcomes]
    named = [*used, *filter(None, [single["group"]])]  # a model may adjust for the group
    if not ivs and questions:
        raise QuestionError.of(*questions)
    if not ivs:
        raise OptionError("No column is left to analyse, besides any outcome.", option="ignore")
    settled = replace(
        recipe,
        range_groups=[name for name in used if name in grouped],
        dv=single["dv"],
        outcomes=outcomes,
        weight=single["weight"],
        sampling_weight=single["sampling_weight"],
        group=single["group"],
        strata=single["strata"],
        time=single["time"],
        adjust=adjust,
        gaps=recipe.gaps or ("state" if table.declared else "impute"),
        iv=ivs,
        ignore=(),
        open_roles=False,
        keep=(),
        screened_out=sorted(screened_out - set(used)),
        bins=_bins(table, recipe, used, bins, notices),
        merge={name: merge[name] for name in used if name in merge},
        pool={name: pool[name] for name in used if name in pool},
        drop_missing=[name for name in several("drop_missing") if name in table.columns],
        abbreviations=_abbreviations(
            table, recipe, [single["dv"]] if single["dv"] else outcomes, named
        ),
    )
    unasked = [name for name in used if name not in spoken_for and not recipe.is_text(name)]
    if Bins.parse(_usual_bins(table, recipe)).method == "none":
        unasked = []
    questions += about_words(table, [name for name in used if name in settled.bins], unasked)
    _check_supervised(settled, notices)
    if (
        followed := [x for x in ivs if type_inference.is_follow_up_time(x, names.columns[x])]
        if settled.dv
        else []
    ):
        notices.append(
            f"{listing(followed)} may be a follow-up time. If the outcome ends it, it gives the "
            "outcome away, and should be left out."
        )
    if settled.screened_out:
        notices.append(
            "The predictors were picked by a search of these data, so the p-values in tables "
            "are optimistic. Claims allow for all the candidates."
        )
    return settled


def _check_supervised(recipe: Recipe, notices: list[str]) -> None:
    """Check the columns that are cut or merged by the outcome, and warn of their optimism."""
    cut = [name for name, text in recipe.bins.items() if Bins.parse(text).method == "oda"]
    for option, names in (("bins", cut), ("range_groups", recipe.range_groups)):
        if names and recipe.dv in (None, *names):
            raise OptionError(
                "This is learned from the outcome, so it needs one, and is not for the "
                "outcome itself.",
                option=option,
            )
    for name in recipe.range_groups:
        if name in recipe.bins or name in recipe.merge or name in recipe.pool:
            raise OptionError(
                f"{shorten(name)} is binned, merged or pooled already.", option="range_groups"
            )
    if learned := [*cut, *recipe.range_groups]:
        notices.append(
            "Coded to fit the outcome, which flatters their p-values and BIC: "
            f"{listing(learned, 20)}. Cross-validation allows for that."
        )


def _settled_base(
    table: Table, recipe: Recipe, name: str, questions: list[Question]
) -> StackedModel:
    check_new_name(table, name, "predicted")
    base = recipe.predicted[name]
    others = {} if base.recipe.iv is None else recipe.predicted
    try:
        asked = replace(base.recipe, derive=recipe.derive, predicted=others, text=recipe.text)
        settled = _settled(table, replace(asked, gaps=asked.gaps or recipe.gaps), [], questions)
        if not settled.dv:
            raise OptionError("It has no outcome.")
    except OccamError as error:
        raise in_base(name, error) from None
    return replace(base, recipe=replace(settled, derive={}, predicted={}, text=()))


def in_base(name: str, error: OccamError) -> OccamError:
    """The error, reworded as one in the model behind a predicted variable."""
    cause = f"In the model behind {shorten(name)}: {error.cause}"
    return replace(error, cause=cause, option="predicted")


def _check_one_role_each(
    single: dict[str, str | None],
    outcomes: list[str],
    ignored: list[str],
    adjust: list[str],
    listed: list[str],
) -> None:
    roles = [
        *single.items(),
        *(("dv", n) for n in outcomes),
        *(("ignore", n) for n in ignored),
        *(("adjust" if n in adjust else "iv", n) for n in listed),
    ]
    first_role: dict[str, str] = {}
    for option, name in roles:
        if name and first_role.setdefault(name, option) != option:
            cause = f"{shorten(name)} has another role already: {first_role[name]}."
            raise OptionError(cause.replace("sampling_weight", "sampling weight"), option=option)


def _usual_bins(table: Table, recipe: Recipe) -> str:
    return recipe.bins.get(EVERY_NUMERIC, "none" if table.declared else str(DEFAULT_BINS))


def _bins(
    table: Table, recipe: Recipe, used: list[str], given: dict[str, str], notices: list[str]
) -> dict[str, str]:
    usual = _usual_bins(table, recipe)
    # So that settling this again, for another sample or as a base, bins nothing more.
    bins, unasked = {} if EVERY_NUMERIC in used else {EVERY_NUMERIC: "none"}, []
    for name in used:
        if base := recipe.predicted.get(name):
            of_probability = recipe.bins.get(EVERY_NUMERIC, str(DEFAULT_BINS))
            default = of_probability if base.is_probability else "none"
            text = "none" if base.state is None else given.get(name, default)
        elif name in given:
            text = given[name]
        elif type_inference.is_measurement(table.columns[name]):
            text = usual
            unasked.append(name)
        else:
            text = "none"
        if Bins.parse(text).method != "none":
            bins[name] = text
    if unasked and EVERY_NUMERIC not in recipe.bins and not table.declared:
        how = f"Cut into {DEFAULT_BINS} bins of equal frequency, by default"
        notices.append(DefaultBinsNotice(f"{how}: {listing(unasked, 20)}."))
    return bins


def _abbreviations(
    table: Table, recipe: Recipe, outcomes: list[str], used: list[str]
) -> dict[str, str]:
    added = [*recipe.derive, *recipe.predicted]
    read = [name for name in table.columns if name not in recipe.derive]
    known = dict(table.declared.abbreviations) if table.declared else {}
    known |= {table.lookup(name) or name: short for name, short in recipe.abbreviations.items()}
    given = list(recipe.abbreviations.values())
    if not all(re.fullmatch(r"[^\W\d_][^\W_]*'*", x) and x == x.capitalize() for x in given):
        raise OptionError("Each must be a capital, and then small letters.", option="abbreviations")
    short_names = abbreviate(read, added, known)
    for dv, letter in zip(reversed(outcomes), "ZYXWVU", strict=False):
        if dv not in known and letter not in {
            *known.values(),
            *(short_names[x] for x in used if x != dv),
        }:
            short_names[dv] = letter
    if len({short_names[name] for name in used}) < len(used):
        raise OptionError("Two variables have the same one.", option="abbreviations")
    return {name: short_names[name] for name in used}
