"""The tables of an average over the lattice."""

import numpy as np

from engine.analyses.average.cells import Averaged, averaged_fit
from engine.analyses.average.kept import CONSTRAINTS_LISTED, LARGEST_SPELT_OUT
from engine.analyses.average.result import Average
from engine.analyses.posterior import blocks as shared
from engine.errors import shorten
from engine.lattice.sets import members
from engine.lattice.states.model import Component
from engine.lattice.states.names import component_name
from engine.loglinear.classification import commonest_first, likeliest
from engine.report.blocks import Column, TableBlock
from engine.report.prose import in_prose, in_state, in_words, phrases

_INCLUSION = Column(
    "inclusion",
    "Inclusion %",
    "number",
    ".2f",
    "The summed probability of the models that have it.",
)
_MOST_STATES_SHOWN = 20


def relation_name(result: Average, relation: int) -> str:
    return " × ".join(phrases(result.plan.system, Component(relation)))


def model_name(result: Average, place: int) -> str:
    return result.plan.family.name(result.kept.models[place], result.options.inverse_notation)


def ranked(result: Average, single: bool) -> dict[int, float]:
    """The variables, or else the relations of several, from the likeliest down."""
    percents = result.kept.inclusion
    own = (each for each in percents if (each.bit_count() == 1) == single)
    order = sorted(
        own, key=lambda each: (-round(percents[each], 9), each.bit_count(), members(each))
    )
    return {each: percents[each] for each in order}


def variables(result: Average) -> TableBlock:
    meaning = "predicts the DV" if result.plan.system.directed else "is joined to another"
    return TableBlock(
        "inclusion",
        "Each variable's inclusion",
        (Column("variable", "Variable", "state"), _INCLUSION, shared.SUPPORT),
        [
            (relation_name(result, v), p, shared.support(p, result.complete))
            for v, p in ranked(result, True).items()
        ],
        headings="both",
        caption=f"A variable is included where it {meaning}. {shared.CAVEAT}",
    )


def relations(result: Average) -> TableBlock:
    system, found = result.plan.system, ranked(result, False)
    rows = [
        (
            component_name(system, Component(relation | system.outcome)),
            percent,
            shared.support(percent, result.complete),
            relation_name(result, relation),
        )
        for relation, percent in found.items()
    ]
    columns = (
        Column("relation", "Relation", "name"),
        _INCLUSION,
        shared.SUPPORT,
        Column("variables", "Variables"),
    )
    caption = (
        "A component also counts for each relation within it. Those in no kept model are left out."
    )
    if any(each.bit_count() > LARGEST_SPELT_OUT for each in found):
        caption += f" Within one of over {LARGEST_SPELT_OUT} variables, only pairs are listed."
    title = "Interactions" if system.directed else "Relations"
    return TableBlock("relations", title, columns, rows, headings="both", caption=caption)


def constraints(result: Average) -> TableBlock:
    system = result.plan.system
    percents = result.kept.constraints if result.plan.family.state_based else {}
    rows = [
        (
            component_name(system, each),
            percents[each],
            shared.support(percents[each], result.complete),
            in_prose(system, each),
        )
        for each in sorted(percents, key=lambda each: -round(percents[each], 9))
    ]
    columns = (
        Column("constraint", "Constraint", "name"),
        _INCLUSION,
        shared.SUPPORT,
        Column("states", "States"),
    )
    caption = "Each counts every model that implies it, under whatever name."
    if len({each for own in result.kept.components for each in own}) > CONSTRAINTS_LISTED:
        caption += f" Only the {CONSTRAINTS_LISTED} most often named are listed."
    return TableBlock(
        "constraints", "State constraints", columns, rows, headings="both", caption=caption
    )


def models(result: Average) -> TableBlock:
    kept, scale, family = result.kept, result.scale, result.plan.family
    columns = (
        shared.RANK,
        Column("name", "Model", "model"),
        Column("ddf", "dDF", "integer", help="Degrees of freedom above the bottom model."),
        Column(
            "dlr", "dLR", "number", ".4f", "The likelihood-ratio chi-square against the bottom."
        ),
        Column("bic", "dBIC", "number", ".4f", "dLR − dDF × ln N. More is better."),
        shared.POSTPROB,
        shared.CUMULATIVE,
        Column("converged", "Converged", "state", hidden=not result.unconverged),
        Column("meaning", "In words"),
    )
    shares, so_far = kept.probabilities.tolist(), np.cumsum(kept.probabilities).tolist()
    rows = [
        (
            at + 1,
            model_name(result, at),
            entry.df - scale.bottom_df,
            max(0.0, scale.gain(entry.entropy)),
            float(scale.criterion("bic", entry.entropy, entry.df)),
            shares[at],
            so_far[at],
            "no" if at in result.unconverged else "yes",
            in_words(family.system, family.components(entry.model)),
        )
        for at, entry in enumerate(kept.entries)
    ]
    return TableBlock("models", "Models kept", columns, rows, headings="both")


def predictions(result: Average) -> TableBlock:
    data = result.data
    fit = averaged_fit(data, result.kept)
    own = [data.variables[place] for place in members(fit.cells.variables)]
    columns = [Column(f"state_{at + 1}", v.name, "state") for at, v in enumerate(own)]
    columns.append(Column("cases", "Cases", "number", ".8g"))
    cells = [
        [v.states[s] for s in row] for v, row in zip(own, fit.cells.states.tolist(), strict=True)
    ]
    cells.append(fit.cases.tolist())
    for column, values in (_expected if data.dv is None else _predicted)(result, fit):
        columns.append(column)
        cells.append(values)
    caption = "The lowest and the highest are among the models kept."
    if fit.seen > len(fit.cases):
        caption += f" These are the commonest {len(fit.cases):,} of {fit.seen:,} combinations."
    title = "Averaged fit" if data.dv is None else "Averaged prediction"
    rows = list(zip(*cells, strict=True))
    return TableBlock("predictions", title, columns, rows, headings="both", caption=caption)


def _expected(result: Average, fit: Averaged) -> list[tuple[Column, list[object]]]:
    total = result.data.training.total
    ends = {
        "Expected": total * fit.mean,
        "Lowest": total * fit.lowest,
        "Highest": total * fit.highest,
    }
    return [
        (Column(label.lower(), label, "number", ".6g", page_format=".4g"), own[:, 0].tolist())
        for label, own in (ends | {"Probability": fit.mean}).items()
    ]


def _predicted(result: Average, fit: Averaged) -> list[tuple[Column, list[object]]]:
    training, place = result.data.training, result.data.dv or 0
    dv = result.data.variables[place]
    shares = np.bincount(training.codes[place], training.weights) / training.total
    favourites = commonest_first(shares, range(len(shares)))
    chosen = likeliest(fit.mean, favourites).tolist()
    found: list[tuple[Column, list[object]]] = [
        (Column("prediction", "Prediction", "state"), [dv.states[each] for each in chosen])
    ]
    for state in sorted(favourites[:_MOST_STATES_SHOWN].tolist()):
        group = in_state(shorten(dv.name), shorten(dv.states[state]))
        for key, own in (("p", fit.mean), ("lowest", fit.lowest), ("highest", fit.highest)):
            label = f"p({shorten(dv.states[state], 20)})" if key == "p" else key.capitalize()
            column = Column(
                f"{key}_{state + 1}", label, "number", ".4f", group=group * (key == "p")
            )
            found.append((column, own[:, state].tolist()))
    return found
