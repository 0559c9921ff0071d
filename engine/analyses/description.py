"""How any report describes the data, and warns of a doubtful fit."""

from typing import TYPE_CHECKING, NamedTuple

from engine.data.dataset import Dataset
from engine.errors import counted, shorten
from engine.lattice.states.model import StateModel, free_components
from engine.lattice.system import System
from engine.report.blocks import Column, Fact, Facts, Folded, Note, TableBlock
from engine.report.prose import listed
from engine.runtime.limits import FEW_CASES

if TYPE_CHECKING:
    from engine.loglinear.margins import Margins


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


def folded(keys: list[str]) -> list[Folded]:
    return [Folded(key.capitalize(), [key]) for key in keys]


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


def variables_table(data: Dataset) -> TableBlock:
    def role(place: int) -> str:
        return "variable" if data.dv is None else "dependent" if place == data.dv else "independent"

    numbers = data.numbers
    described = any(variable.description for variable in data.variables)
    return TableBlock(
        "variables",
        "Variables",
        (
            Column("role", "Role"),
            Column("abbreviation", "Abbreviation"),
            Column("name", "Name"),
            Column("cardinality", "Cardinality", "integer"),
            Column("states", "States"),
            Column("labels", "The DV's states", hidden=True),
            *([Column("label", "Label")] if described else []),
        ),
        tuple(
            (
                role(place),
                v.abbreviation,
                v.name,
                None if v.name in numbers else v.cardinality,
                "a number" if v.name in numbers else listed(list(v.states), ", "),
                v.states * (place == data.dv),
                *([v.description] if described else []),
            )
            for place, v in enumerate(data.variables)
        ),
    )
