"""The tables of an average over the lattice."""

from collections.abc import Collection

import numpy as np

from engine.analyses.average.cells import Averaged, averaged_fit
from engine.analyses.average.kept import CONSTRAINTS_LISTED, LARGEST_SPELT_OUT
from engine.analyses.average.result import Average
from engine.analyses.posterior import blocks as shared
from engine.data.dataset import Dataset
from engine.errors import shorten
from engine.lattice.sets import members
from engine.lattice.states.model import Component
from engine.lattice.states.names import component_name
from engine.loglinear.classification import commonest_first, likeliest
from engine.report.blocks import Column, TableBlock
from engine.report.prose import in_prose, in_state, in_words, phrases
from engine.report.tables import Columns

_DDF = Column("ddf", "dDF", "integer", help="Degrees of freedom above the bottom model.")
_DLR = Column("dlr", "dLR", "number", ".4f", "The likelihood-ratio chi-square against the bottom.")
_DBIC = Column("bic", "dBIC", "number", ".4f", "dLR − dDF × ln N. More is better.")
_MOST_STATES_SHOWN = 20


def relation_name(result: Average, relation: int) -> str:
    return " × ".join(phrases(result.plan.system, Component(relation)))


def model_name(result: Average, place: int) -> str:
    return result.plan.family.name(result.kept.models[place], result.options.inverse_notation)


def ranked(result: Average, single: bool) -> dict[int, float]:
    """The variables, or else the relations of several, from the likeliest down."""
    percents = result.kept.inclusion
    given = (*result.plan.system.adjustment, result.plan.system.adjusted)
    wanted = (x for x in percents if (x.bit_count() == 1) == single and x not in given)
    order = sorted(
        wanted, key=lambda each: (-round(percents[each], 9), each.bit_count(), members(each))
    )
    return {each: percents[each] for each in order}


def _add_inclusion(columns: Columns, result: Average, percents: Collection[float]) -> None:
    meaning = "The summed probability of the models that have it."
    columns.add(Column("inclusion", "Inclusion %", "number", ".2f", meaning), percents)
    columns.add(shared.SUPPORT, [shared.support(each, result.complete) for each in percents])


def _add_complete(columns: Columns, result: Average, relations: Collection[int]) -> None:
    if (percents := result.in_complete) is not None:
        columns.add(shared.COMPLETE, [percents.get(each, 0.0) for each in relations])


def variables(result: Average) -> TableBlock:
    percents, columns = ranked(result, single=True), Columns()
    names = [relation_name(result, each) for each in percents]
    columns.add(Column("variable", "Variable", "state"), names)
    _add_inclusion(columns, result, percents.values())
    _add_complete(columns, result, percents)
    meaning = "predicts the DV" if result.plan.system.directed else "is joined to another"
    caption = f"A variable is included where it {meaning}. {shared.CAVEAT}"
    return columns.table("inclusion", "Each variable's inclusion", headings="both", caption=caption)


def relations(result: Average) -> TableBlock:
    system, percents, columns = result.plan.system, ranked(result, single=False), Columns()
    names = [component_name(system, Component(each | system.outcome)) for each in percents]
    columns.add(Column("relation", "Relation", "name"), names)
    _add_inclusion(columns, result, percents.values())
    _add_complete(columns, result, percents)
    columns.add(Column("variables", "Variables"), [relation_name(result, x) for x in percents])
    caption = (
        "A component also counts for each relation within it. Those in no kept model are left out."
    )
    if any(each.bit_count() > LARGEST_SPELT_OUT for each in percents):
        caption += f" Within one of over {LARGEST_SPELT_OUT} variables, only pairs are listed."
    title = "Interactions" if system.directed else "Relations"
    return columns.table("relations", title, headings="both", caption=caption)


def constraints(result: Average) -> TableBlock:
    system, columns = result.plan.system, Columns()
    percents = result.kept.constraints if result.plan.family.state_based else {}
    order = sorted(percents, key=lambda each: -round(percents[each], 9))
    names = [component_name(system, each) for each in order]
    columns.add(Column("constraint", "Constraint", "name"), names)
    _add_inclusion(columns, result, [percents[each] for each in order])
    columns.add(Column("states", "States"), [in_prose(system, each) for each in order])
    caption = "Each counts every model that implies it, under whatever name."
    if len(set().union(*result.kept.components)) > CONSTRAINTS_LISTED:
        caption += f" Only the {CONSTRAINTS_LISTED} most often named are listed."
    return columns.table("constraints", "State constraints", headings="both", caption=caption)


def models(result: Average) -> TableBlock:
    entries, scale, family = result.kept.entries, result.scale, result.plan.family
    places, columns = range(len(entries)), Columns()
    columns.add(shared.RANK, [at + 1 for at in places])
    columns.add(Column("name", "Model", "model"), [model_name(result, at) for at in places])
    columns.add(_DDF, [each.df - scale.bottom_df for each in entries])
    columns.add(_DLR, [max(0.0, scale.gain(each.entropy)) for each in entries])
    columns.add(_DBIC, [float(scale.criterion("bic", each.entropy, each.df)) for each in entries])
    shared.add_probabilities(columns, result.kept.probabilities)
    converged = Column("converged", "Converged", "state", hidden=not result.unconverged)
    columns.add(converged, ["no" if at in result.unconverged else "yes" for at in places])
    meanings = [in_words(family.system, family.components(each.model)) for each in entries]
    columns.add(Column("meaning", "In words"), meanings)
    return columns.table("models", "Models kept", headings="both")


def predictions(result: Average) -> TableBlock:
    data, fit, columns = result.data, averaged_fit(result.data, result.kept), Columns()
    for at, place in enumerate(members(fit.cells.variables)):
        variable = data.variables[place]
        states = [variable.states[code] for code in fit.cells.states[at].tolist()]
        columns.add(Column(f"state_{at + 1}", variable.name, "state"), states)
    columns.add(Column("cases", "Cases", "number", ".8g"), fit.cases)
    if data.dv is None:
        _add_expected_counts(columns, fit, data.training.total)
    else:
        _add_predictions(columns, fit, data, data.dv)
    caption = "The lowest and the highest are among the models kept."
    if fit.seen > len(fit.cases):
        caption += f" These are the commonest {len(fit.cases):,} of {fit.seen:,} combinations."
    title = "Averaged fit" if data.dv is None else "Averaged prediction"
    return columns.table("predictions", title, headings="both", caption=caption)


def _add_expected_counts(columns: Columns, fit: Averaged, total: float) -> None:
    for label, cells in (
        ("Expected", total * fit.mean),
        ("Lowest", total * fit.lowest),
        ("Highest", total * fit.highest),
        ("Probability", fit.mean),
    ):
        columns.add(Column(label.lower(), label, "number", ".6g", page_format=".4g"), cells[:, 0])


def _add_predictions(columns: Columns, fit: Averaged, data: Dataset, place: int) -> None:
    training, dv = data.training, data.variables[place]
    shares = np.bincount(training.codes[place], training.weights) / training.total
    favourites = commonest_first(shares, range(len(shares)))
    chosen = likeliest(fit.mean, favourites).tolist()
    columns.add(Column("prediction", "Prediction", "state"), [dv.states[each] for each in chosen])
    for state in sorted(favourites[:_MOST_STATES_SHOWN].tolist()):
        name = dv.states[state]
        for key, label, group, cells in (
            ("p", f"p({shorten(name, 20)})", in_state(shorten(dv.name), shorten(name)), fit.mean),
            ("lowest", "Lowest", "", fit.lowest),
            ("highest", "Highest", "", fit.highest),
        ):
            column = Column(f"{key}_{state + 1}", label, "number", ".4f", group=group)
            columns.add(column, cells[:, state])
