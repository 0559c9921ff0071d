"""Models, components and lists of names, in words."""

import re
from collections.abc import Sequence
from typing import Any

from engine.data.dataset import MISSING
from engine.lattice.families import ModelFamily
from engine.lattice.sets import members, union
from engine.lattice.states.model import Component, StateModel, free_components
from engine.lattice.states.names import in_order
from engine.lattice.system import System

_MOST_NAMES = 10
_MOST_RELATIONS = 7
_LONGEST_FORMULA = 300


def in_words(system: System, model: StateModel) -> str:
    """A model as a sentence, such as "APOE and Education each predict CaseControl." """
    free = in_order(system, free_components(model))
    if system.dv is not None:
        return _predictions_in_words(system, system.dv, free)
    if system.inputs:
        return outcomes_in_words(system, free)
    related = [each for each in free if each.variables.bit_count() > 1]
    if not related:
        return "All the variables are independent of each other."
    alone = phrases(system, Component(system.free & ~union(each.variables for each in related)))
    rest = f" The model takes {listed(alone)} as independent." if alone else ""
    return links_in_words(system, frozenset(related)) + rest


def outcomes_in_words(system: System, terms: Sequence[Component]) -> str:
    """What predicts each of several outcomes, and whether they stay associated."""
    outcomes, sentences = system.free & ~system.inputs, []
    for place in members(outcomes):
        if own := [
            x for x in terms if x.variables & outcomes == 1 << place and x.variables & system.inputs
        ]:
            sentences.append(_predictions_in_words(system, place, own))
    links = [x.variables for x in terms if (x.variables & outcomes).bit_count() > 1]
    for link in dict.fromkeys(each & outcomes for each in links):
        varying = union(each & system.inputs for each in links if each & outcomes == link)
        how = (
            f", to a degree that depends on {in_prose(system, Component(varying))}"
            if varying
            else ""
        )
        sentences.append(f"{in_prose(system, Component(link))} stay associated{how}.")
    if unpredicted := outcomes & ~union(x.variables for x in terms if x.variables & system.inputs):
        names = listed(phrases(system, Component(unpredicted)), " or ")
        sentences.append(f"Nothing is found to predict {names}.")
    return " ".join([*sentences, *["No association is found between the outcomes."] * (not links)])


def links_in_words(system: System, model: StateModel) -> str:
    """The relations of a neutral model as a sentence, with no word of what it leaves out."""
    if system.inputs:
        return outcomes_in_words(system, in_order(system, free_components(model)))
    links = [in_prose(system, each) for each in in_order(system, free_components(model))]
    return f"Associations link {_joined(links, '; ', '; and ', 'sets')}."


def best_in_words(family: ModelFamily[Any], model: Any) -> str:
    """A search's best model as a sentence. The bottom means only that nothing was found."""
    system = family.system
    if model != family.bottom or system.inputs:
        return in_words(system, family.components(model))
    if system.dv is None:
        return "The search found no association that is worth its complexity."
    dv = system.variables[system.dv].name
    return f"The search found no predictor of {dv} that is worth its complexity."


def as_formula(family: ModelFamily[Any], model: Any) -> str:
    """What follows a model's name in a sentence: its formula in brackets, if it has a short one."""
    formula = short_formula(family, model)
    return formula and f" ({formula})"


def short_formula(family: ModelFamily[Any], model: Any) -> str:
    """The model's formula, unless it is too long to read."""
    formula = family.formula(model)
    return formula if len(formula) <= _LONGEST_FORMULA else ""


def in_prose(system: System, component: Component) -> str:
    return listed(phrases(system, component))


def in_state(name: str, state: str) -> str:
    """A variable in a state, such as "smoker = yes", or "age > 60" for an outer bin."""
    if state == MISSING:
        return f"{name} missing"
    signed = re.fullmatch(r"([<>]=?) ?(-?[\d.].*)", state)
    return f"{name} {signed[1]} {signed[2]}" if signed else f"{name} = {state}"


def phrases(system: System, component: Component) -> list[str]:
    """Each variable's full name, with its state if it is pinned."""
    pins, variables = dict(component.pins), system.variables
    return [
        in_state(variables[place].name, variables[place].states[pins[place]])
        if place in pins
        else variables[place].name
        for place in members(component.variables)
    ]


def listed(names: list[str], last: str = " and ", most: int | None = _MOST_NAMES) -> str:
    """Names as "a, b and c", cut short with a count if there are more than `most`."""
    if most and len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1:,} more"
    return last.join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _predictions_in_words(system: System, dv: int, free: list[Component]) -> str:
    outcome = system.variables[dv]
    alone, clauses = [], []
    for component in free:
        names, state = phrases(system, component.without(dv)), component.state(dv)
        target = "" if state is None else f" (for {in_state(outcome.name, outcome.states[state])})"
        if len(names) == 1:
            alone.append(names[0] + target)
        elif names:
            clauses.append(f"{listed(names)} together{target}")
    if not alone and not clauses:
        return f"{outcome.name} is independent of the IVs."
    if not alone and len(clauses) == 1:
        return f"{clauses[0]} predict {outcome.name}."
    if not clauses:
        return f"{listed(alone)} {'each predict' if alone[1:] else 'predicts'} {outcome.name}."
    if alone:
        clauses.append(listed(alone) + (" each alone" if alone[1:] else " alone"))
    return f"{outcome.name} is predicted by {_joined(clauses, '; by ', '; and by ', 'terms')}."


def _joined(clauses: list[str], between: str, last: str, noun: str) -> str:
    if len(clauses) > _MOST_RELATIONS:
        hidden = len(clauses) - _MOST_RELATIONS + 1
        clauses = [*clauses[: _MOST_RELATIONS - 1], f"{hidden:,} more {noun}"]
    return last.join(filter(None, [between.join(clauses[:-1]), clauses[-1]]))


def quantity(count: int, noun: str) -> str:
    """Such as "1 case" or "1,200 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_in_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
