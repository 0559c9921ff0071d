"""Standardised risks and trends: as tables, as heat maps, and as the answer's first findings."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from engine.analyses.fit.effects import JointRisks, Standardised
from engine.analyses.fit.intervals import Logistic
from engine.analyses.fit.report.odds_ratios import NOT_ESTIMABLE, add_ratios
from engine.errors import shorten
from engine.inference.rubin import Pooled
from engine.lattice.sets import members
from engine.lattice.system import System
from engine.report.blocks import Column, HeatMap, Panel, TableBlock
from engine.report.prose import in_state
from engine.report.tables import Columns
from engine.runtime.arrays import Floats

_STRONGEST = 3


def _shown(regression: Logistic) -> list[int]:
    """The outcomes whose risks are given: the positive of two, or all."""
    outcomes = list(regression.outcomes)
    return outcomes if len(outcomes) == 1 else sorted([*outcomes, regression.baseline])


def standardised_table(system: System, regression: Logistic) -> TableBlock:
    dv, shown, every = system.variables[system.dv or 0], _shown(regression), regression.standardised
    columns, number = Columns(), partial(Column, kind="number", number_format="#.4g")
    rows = [
        (x, state, outcome) for x in every for outcome in shown for state in range(len(x.risks))
    ]
    columns.add(
        Column("predictor", "Predictor"), [system.variables[x.place].name for x, _, _ in rows]
    )
    columns.add(
        Column("state", "State", "state"),
        [system.variables[x.place].states[at] for x, at, _ in rows],
    )
    if len(shown) > 1:
        columns.add(Column("outcome", dv.name, "state"), [dv.states[at] for _, _, at in rows])

    def listed(name: str) -> Pooled:
        cells = [[own[state, outcome] for own in getattr(x, name)] for x, state, outcome in rows]
        return Pooled(*np.array(cells).reshape(-1, 3).T)

    def add(key: str, label: str, values: Floats, ends: Floats, absent: str = "") -> None:
        columns.add(number(key, label, group=label.removesuffix(" %"), absent=absent), values)
        columns.add(number(f"{key}_lower", "95% from"), ends[0])
        columns.add(number(f"{key}_upper", "95% to"), ends[1])

    compared = np.array([1 if state != x.reference else np.nan for x, state, _ in rows])
    risks, ratios = (
        np.array([x.risks[at, outcome] for x, at, outcome in rows]),
        listed("log_ratios"),
    )
    differences = listed("differences")
    add("risk", "Risk %", 100 * risks, 100 * expit(listed("log_odds").ends), NOT_ESTIMABLE)
    with np.errstate(over="ignore"):
        add("ratio", "Risk ratio", compared * np.exp(ratios.values), compared * np.exp(ratios.ends))
    add(
        "difference",
        "Difference %",
        100 * compared * differences.values,
        100 * compared * differences.ends,
    )
    outcome = in_state(dv.name, dv.states[shown[0]]) if len(shown) == 1 else f"each {dv.name}"
    caption = (
        "The mean risk that the model gives if every case is put in that state, and is otherwise "
        "as it was. Ratios and differences are against the state that has none. In a case-control "
        "study these describe only the sample."
    )
    title = f"Standardised risks of {outcome}"
    return columns.table(
        "standardised", title, caption=caption, sortable=False, headings="distinct"
    )


def trend_table(system: System, regression: Logistic) -> TableBlock:
    dv, outcomes, columns = system.variables[system.dv or 0], regression.outcomes, Columns()
    names = [system.variables[each.place].name for each in regression.trends for _ in outcomes]
    columns.add(Column("predictor", "Predictor"), names)
    if len(outcomes) > 1:
        columns.add(
            Column("outcome", dv.name, "state"),
            [dv.states[x] for x in outcomes] * len(regression.trends),
        )
    add_ratios(
        columns, Pooled(*np.hstack([np.zeros((3, 0)), *(x.slopes for x in regression.trends)]))
    )
    caption = "The odds ratio for each step up: a bin, a step of a scale, or one unit of a number."
    return columns.table(
        "trends", "Tests for trend", caption=caption, sortable=False, headings="distinct"
    )


def risk_maps(system: System, regression: Logistic) -> list[HeatMap]:
    return [
        _risk_map(f"interaction{at}", system, x, _shown(regression))
        for at, x in enumerate(regression.joint_risks, 1)
    ]


def _risk_map(key: str, system: System, joint: JointRisks, shown: Sequence[int]) -> HeatMap:
    """A pair has a panel for each outcome shown, and a triple for each state of its narrowest."""
    dv, places = system.variables[system.dv or 0], members(joint.variables)
    order = sorted(range(len(places)), key=lambda at: system.cardinalities[places[at]])
    *rest, across, down = (system.variables[places[at]] for at in order)
    risks = np.moveaxis(100 * joint.risks.transpose(*order, len(order)), -1, 0).swapaxes(-1, -2)
    cells = np.where(np.isnan(risks), np.array(None), risks.astype(object)).tolist()
    named = {state: in_state(shorten(dv.name), shorten(dv.states[state])) for state in shown}
    if rest:
        outcome = shown[-1]
        slices = zip(rest[0].states, cells[outcome], strict=True)
        panels = [Panel(in_state(shorten(rest[0].name), state), grid) for state, grid in slices]
    else:
        panels = [Panel(named[x] if shown[1:] else "", cells[x]) for x in shown[:6]]
    scale = f"Risk of {named[shown[-1]]}, %" if rest or not shown[1:] else "Risk, %"
    title = " × ".join(shorten(system.variables[place].name) for place in places)
    caption = f"{title}: the standardised risk in each combination."
    return HeatMap(
        key,
        title,
        caption,
        across.name,
        down.name,
        scale,
        across.states,
        down.states,
        panels,
        percent=True,
    )


def strongest(system: System, regression: Logistic, supported: int) -> Iterator[str]:
    """Name the supported predictors that move a risk most, and say which way."""
    dv, shown = system.variables[system.dv or 0], _shown(regression)

    def reach(each: Standardised) -> Floats:
        risks = each.risks[:, shown]
        spans: Floats = np.nan_to_num(np.fmax.reduce(risks) - np.fmin.reduce(risks))
        return spans

    found = [x for x in regression.standardised if supported >> x.place & 1 and reach(x).any()]
    clauses, last = [], None
    for each in sorted(found, key=lambda x: -reach(x).max())[:_STRONGEST]:
        outcome, variable = shown[int(reach(each).argmax())], system.variables[each.place]
        risks = each.risks[:, outcome]
        names = [in_state(shorten(variable.name), shorten(state)) for state in variable.states]
        ends = (int(np.nanargmax(risks)), int(np.nanargmin(risks)))
        high, low = (f"{_percent(risks[at])} with {names[at]}" for at in ends)
        subject = f"the risk of {in_state(shorten(dv.name), shorten(dv.states[outcome]))} is "
        clauses.append(f"{'' if outcome == last else subject}{high}, against {low}")
        last = outcome
    if clauses:
        held = "Other things equal, " if len(regression.standardised) > 1 else ""
        sentence = held + "; ".join(clauses)
        yield f"{sentence[0].upper()}{sentence[1:]}."


def _percent(risk: float) -> str:
    return f"{100 * risk:.{0 if 0.095 < risk < 0.99 else 1 if risk > 0.001 else 3}f}%"
