"""How any report describes the data, and warns of a doubtful fit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from engine.data.dataset import Dataset
from engine.data.study import Study
from engine.errors import counted, shorten
from engine.lattice.sets import members, union
from engine.lattice.states.model import StateModel, free_components
from engine.lattice.system import System
from engine.report.blocks import Column, Facts, Folded, Note, TableBlock
from engine.report.prose import listed
from engine.report.tables import Columns
from engine.runtime.limits import FEW_CASES

if TYPE_CHECKING:
    from engine.loglinear.margins import Margins

_MOST_LISTED = 10_000  # variables


class Entropies(NamedTuple):
    """The entropies of the training data, in bits. `ivs` and `dv` are 0 in a neutral system."""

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
    wanted = {"settings": print_settings, "variables": print_variables}
    return [key for key in wanted if wanted[key]]


def folded(keys: list[str]) -> list[Folded]:
    """Each of these blocks folded away, with its key as the title."""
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
    return Note("thin_cells", [warning] if thin else [], "notice")


def data_facts(study: Study, data: Dataset, entropies: Entropies) -> Facts:
    facts: dict[str, str | float | None] = {
        "State Space Size": data.state_space,
        "Sample Size": data.sample_size,
        "Unweighted n": study.training.number if study.recipe.sampling_weight else None,
        "Sample Size (test)": data.test.total if data.test and not data.function_values else None,
        "H(data)": entropies.data,
    }
    others = [v.abbreviation for place, v in enumerate(data.variables) if place != data.dv]
    shown = " ".join(others) if len(others) <= _MOST_LISTED else " ".join([*others[:20], "…"])
    if data.dv is None:
        facts[f"Variables in use ({len(others)})"] = shown
    else:
        facts |= {
            "H(IV)": entropies.ivs,
            "H(DV)": entropies.dv,
            # Rounded, so that exact independence shows as 0.
            "T(IV:DV)": max(0.0, round(entropies.ivs + entropies.dv - entropies.data, 13)),
            f"IVs in use ({len(others)})": shown,
            "DV": data.variables[data.dv].abbreviation,
        }
    return Facts.of("data", "Data", facts)


def variables_table(data: Dataset, in_models: Iterable[int] | None = None) -> TableBlock:
    """The variables. Of very many, only the DV and those in the sets of the report's models."""
    variables, numbers, columns = data.variables, data.numbers, Columns()
    dv, title = None if data.dv is None else variables[data.dv], "Variables"
    if in_models is not None and len(variables) > _MOST_LISTED:
        used = union(in_models) | System.of(data).outcome
        variables, title = tuple(variables[at] for at in members(used)), "Variables in these models"
    role = "independent" if dv or data.outcomes else "variable"
    sizes = [None if v.name in numbers else v.cardinality for v in variables]
    states = ["a number" if v.name in numbers else listed(list(v.states), ", ") for v in variables]
    dv_states = [v.states if v is dv else () for v in variables]
    columns.add(
        Column("role", "Role"),
        ["dependent" if v is dv or v.name in data.outcomes else role for v in variables],
    )
    columns.add_fields([Column("abbreviation", "Abbreviation"), Column("name", "Name")], variables)
    columns.add(Column("cardinality", "Cardinality", "integer"), sizes)
    columns.add(Column("states", "States"), states)
    columns.add(Column("labels", "The DV's states", hidden=True), dv_states)
    if any(descriptions := [v.description for v in variables]):
        columns.add(Column("label", "Label"), descriptions)
    return columns.table("variables", title)
