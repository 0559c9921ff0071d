"""How any report describes the data, and a model in words."""

from typing import TYPE_CHECKING, Any, NamedTuple

from engine.data.dataset import Dataset
from engine.data.preparing.findings import FEW_CASES
from engine.errors import counted, shorten
from engine.lattice.notation import Notation
from engine.lattice.sets import members, union
from engine.lattice.states.model import Component, StateModel, free_components
from engine.lattice.states.names import in_order
from engine.lattice.system import System
from engine.report.blocks import Column, Fact, Facts, Fold, Note, Table

if TYPE_CHECKING:
    from engine.fitting.margins import Margins

_MOST_NAMES = 10
_MOST_RELATIONS = 7


class Entropies(NamedTuple):
    """Of the training data, in bits. The last two are 0 in a neutral system."""

    data: float
    ivs: float
    dv: float

    @classmethod
    def of(cls, margins: "Margins") -> "Entropies":
        system = margins.system
        return cls(
            data=margins.entropy(system.free | system.outcome),
            ivs=margins.entropy(system.free) if system.directed else 0.0,
            dv=margins.entropy(system.outcome),
        )


def echoed(print_settings: bool, print_variables: bool) -> list[str]:
    """The keys of the blocks that repeat what the user gave."""
    return ["settings"] * bool(print_settings) + ["variables"] * bool(print_variables)


def folded(keys: list[str]) -> list[Fold]:
    return [Fold(key.capitalize(), [key]) for key in keys]


def unconverged_notice(names: list[str]) -> str:
    return (
        f"These fits did not converge, so their measures may be slightly off: {', '.join(names)}. "
        "A larger :ipf-maxit in the file allows more steps."
    )


def thin_cells(data: Dataset, name: str, model: StateModel) -> Note:
    """A warning, if the model's largest table has few cases for each cell."""
    system = System.of(data)
    cells = max((system.size(each.whole) for each in free_components(model)), default=0)
    thin = not data.function_values and cells * FEW_CASES > data.training.total
    warning = (
        f"{shorten(name, 80)} has a component of {counted(cells)} cells, which is under "
        f"{FEW_CASES} cases for each. Its p-values and predictions may be unreliable."
    )
    return Note("thin_cells", (warning,) * thin, "notice")


def data_facts(data: Dataset, entropy: float, of_ivs: float, of_dv: float) -> Facts:
    facts = [Fact("State Space Size", data.state_space)]
    if not data.function_values:
        facts.append(Fact("Sample Size", data.training.total))
        if data.test:
            facts.append(Fact("Sample Size (test)", data.test.total))
    facts.append(Fact("H(data)", entropy))
    others = [v.abbreviation for place, v in enumerate(data.variables) if place != data.dv]
    if data.dv is None:
        facts.append(Fact(f"Variables in use ({len(others)})", " ".join(others)))
    else:
        facts += [
            Fact("H(IV)", of_ivs),
            Fact("H(DV)", of_dv),
            # Rounded, so that exact independence shows as 0.
            Fact("T(IV:DV)", max(0.0, round(of_ivs + of_dv - entropy, 13))),
            Fact(f"IVs in use ({len(others)})", " ".join(others)),
            Fact("DV", data.variables[data.dv].abbreviation),
        ]
    return Facts("data", "Data", tuple(facts))


def variables_table(data: Dataset) -> Table:
    def role(place: int) -> str:
        return "variable" if data.dv is None else "dependent" if place == data.dv else "independent"

    numbers = data.origin.study.as_numbers or () if data.origin else ()
    return Table(
        "variables",
        "Variables",
        (
            Column("role", "Role"),
            Column("abbreviation", "Abbreviation"),
            Column("name", "Name"),
            Column("cardinality", "Cardinality", "integer"),
            Column("states", "States"),
            Column("labels", "The DV's states", hidden=True),
        ),
        tuple(
            (
                role(place),
                v.abbreviation,
                v.name,
                None if v.name in numbers else v.cardinality,
                "a number" if v.name in numbers else listed(list(v.states), ", "),
                v.states * (place == data.dv),
            )
            for place, v in enumerate(data.variables)
        ),
    )


def in_words(system: System, model: StateModel) -> str:
    """Such as "APOE and Education each predict CaseControl." """
    free = in_order(system, free_components(model))
    if system.dv is not None:
        return _predictions_in_words(system, system.dv, free)
    related = [each for each in free if each.variables.bit_count() > 1]
    if not related:
        return "All the variables are independent of each other."
    links = _joined([in_prose(system, each) for each in related], "; ", "; and ", "sets")
    alone = phrases(system, Component(system.free & ~union(each.variables for each in related)))
    rest = f" The model takes {listed(alone)} as independent." if alone else ""
    return f"Associations link {links}.{rest}"


def best_in_words(notation: Notation[Any], model: Any) -> str:
    """That the bottom wins shows only that nothing was found, not that nothing is there."""
    system = notation.system
    if model != notation.bottom:
        return in_words(system, notation.components(model))
    if system.dv is None:
        return "The search found no association that is worth its complexity."
    dv = system.variables[system.dv].name
    return f"The search found no predictor of {dv} that is worth its complexity."


def in_prose(system: System, component: Component) -> str:
    return listed(phrases(system, component))


def phrases(system: System, component: Component) -> list[str]:
    """Each variable's full name, with its state if it is pinned."""
    pins, variables = dict(component.pins), system.variables
    return [
        variables[place].name
        + (f" = {variables[place].states[pins[place]]}" if place in pins else "")
        for place in members(component.variables)
    ]


def _predictions_in_words(system: System, dv: int, free: list[Component]) -> str:
    outcome = system.variables[dv]
    alone, clauses = [], []
    for component in free:
        names, state = phrases(system, component.without(dv)), component.state(dv)
        target = "" if state is None else f" (for {outcome.name} = {outcome.states[state]})"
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


def listed(names: list[str], last: str = " and ", most: int | None = _MOST_NAMES) -> str:
    if most and len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1:,} more"
    return last.join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _joined(clauses: list[str], between: str, last: str, noun: str) -> str:
    if len(clauses) > _MOST_RELATIONS:
        hidden = len(clauses) - _MOST_RELATIONS + 1
        clauses = [*clauses[: _MOST_RELATIONS - 1], f"{hidden:,} more {noun}"]
    return last.join(filter(None, [between.join(clauses[:-1]), clauses[-1]]))
