"""Families of models. Each has its own names, degrees of freedom and moves.

`VariableBased` and `StateBased` are the neutral families. Given a directed system, each makes its
directed subclass instead, in the way that `Path` makes a `PosixPath`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, Generic

from engine.errors import OptionError, shorten
from engine.lattice import counts, names
from engine.lattice import neighbourhoods as moves
from engine.lattice.degrees_of_freedom import sum_over_terms
from engine.lattice.formulas import formula_of, is_formula, parse_formula
from engine.lattice.graph import is_loopless
from engine.lattice.lattices import Kind, Lattice, StateLattice, StructureLattice
from engine.lattice.sets import maximal, within_any
from engine.lattice.states import model as states
from engine.lattice.states import names as state_names
from engine.lattice.states import neighbourhoods as state_moves
from engine.lattice.states.model import Component, Items, StateModel
from engine.lattice.states.span import Spans
from engine.lattice.system import Structure, System
from engine.runtime import limits

AnyModel = Structure | StateModel


class ModelFamily(ABC, Generic[Kind]):
    state_based: bool
    top: Kind
    bottom: Kind

    def __init__(self, system: System) -> None:
        self.system = system

    def __reduce__(self) -> tuple[type, tuple[System]]:
        return type(self), (self.system,)

    def parse(self, text: str, notices: list[str]) -> Kind:
        """The model of a name, or of a formula."""
        if is_formula(text):
            return self.of_structure(parse_formula(self.system, text))
        return self.of_name(text, notices)

    @abstractmethod
    def of_name(self, name: str, notices: list[str]) -> Kind: ...

    @abstractmethod
    def of_structure(self, model: Structure) -> Kind: ...

    def formula(self, model: Kind) -> str:
        """The model in the columns' names, or nothing if it names states."""
        components = self.components(model)
        if any(each.pins for each in components) or not components:
            return ""
        return formula_of(self.system, maximal(x.variables & self.system.free for x in components))

    @abstractmethod
    def plain(self, model: Kind) -> list[Any]:
        """The model for JSON. Sets are in hexadecimal, as a wide one has too many digits."""

    @abstractmethod
    def of_plain(self, plain: list[Any]) -> Kind: ...

    @abstractmethod
    def name(self, model: Kind, inverse: bool = False) -> str: ...

    @abstractmethod
    def components(self, model: Kind) -> StateModel: ...

    @abstractmethod
    def df(self, model: Kind) -> int: ...

    @abstractmethod
    def has_loops(self, model: Kind) -> bool: ...

    @abstractmethod
    def contains(self, model: Kind, other: Kind) -> bool: ...

    @abstractmethod
    def with_only(self, component: Component) -> Kind:
        """The directed model in which this is the one predicting component."""

    @abstractmethod
    def lattice(
        self, models: str, max_order: int | None = None, screened: bool = True
    ) -> Lattice[Kind]:
        """The lattice of a class. A step may have more moves if they are to be `screened`."""

    @abstractmethod
    def adjusted(self, model: Kind) -> Kind:
        """The model with the system's adjustment."""

    @cached_property
    def least(self) -> Kind:
        """The simplest model that has the adjustment. With none, that is the bottom."""
        return self.adjusted(self.bottom)

    def class_size(self, models: str) -> int | None:
        """The number of models in a class, or None if it is not known."""
        return None


class VariableBased(ModelFamily[Structure]):
    state_based = False
    _neighbourhoods: ClassVar[Mapping[str, type[moves.Neighbourhood[Any]]]] = {
        "all": moves.AllModels,
        "loopless": moves.Chordal,
        "disjoint": moves.Disjoint,
        "chain": moves.Chains,
    }
    _per_term = 1

    def __new__(cls, system: System) -> "VariableBased":
        return super().__new__(DirectedVariableBased if system.directed else cls)

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.top, self.bottom = system.top, system.bottom

    def of_name(self, name: str, notices: list[str]) -> Structure:
        return names.parse_model(self.system, name, notices)

    def of_structure(self, model: Structure) -> Structure:
        return model

    def plain(self, model: Structure) -> list[Any]:
        return list(map(hex, model))

    def of_plain(self, plain: list[Any]) -> Structure:
        return tuple(int(part, 16) for part in plain)

    def name(self, model: Structure, inverse: bool = False) -> str:
        return names.neutral_name(self.system, model, inverse)

    def components(self, model: Structure) -> StateModel:
        return states.state_model(self.system, model)

    def df(self, model: Structure) -> int:
        return sum_over_terms(self.system, model) - 1

    def has_loops(self, model: Structure) -> bool:
        return not is_loopless(model)

    def contains(self, model: Structure, other: Structure) -> bool:
        return all(within_any(part, model) for part in other)

    def adjusted(self, model: Structure) -> Structure:
        return maximal([*model, *self.system.adjustment]) if self.system.adjustment else model

    def with_only(self, component: Component) -> Structure:
        return (component.variables & self.system.free,)

    def lattice(
        self, models: str, max_order: int | None = None, screened: bool = True
    ) -> StructureLattice:
        neighbourhood = partial(self._neighbourhoods[models], self.system, self._per_term)
        return StructureLattice(neighbourhood, self.df)

    def class_size(self, models: str) -> int | None:
        if self.system.adjustment:
            return None
        return counts.neutral_class_size(self.system.free.bit_count(), models)


class DirectedVariableBased(VariableBased):
    """The IV component is implied, and each term of a part stands for that term with the DV."""

    _neighbourhoods: ClassVar = {
        "all": moves.AllModels,
        "loopless": moves.OnePredictor,
        "disjoint": moves.DirectedDisjoint,
        "chain": moves.Chains,
    }

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self._per_term = system.size(system.outcome) - 1

    def name(self, model: Structure, inverse: bool = False) -> str:
        return names.directed_name(self.system, model, inverse)

    def df(self, model: Structure) -> int:
        ivs = self.system.size(self.system.free) - 1
        return ivs + self._per_term * sum_over_terms(self.system, model)

    def has_loops(self, model: Structure) -> bool:
        return len(model) > 1

    def class_size(self, models: str) -> int | None:
        if self.system.adjustment:
            return None
        return counts.directed_class_size(self.system.free.bit_count(), models)


class StateBased(ModelFamily[StateModel]):
    state_based = True

    def __new__(cls, system: System) -> "StateBased":
        return super().__new__(DirectedStateBased if system.directed else cls)

    def __init__(self, system: System) -> None:
        super().__init__(system)
        state_names.check_abbreviations(system)
        if system.inputs:
            raise OptionError("State-based models have one outcome at most.", option="dv")
        self.top, self.bottom = states.top(system), states.bottom(system)

    def of_structure(self, model: Structure) -> StateModel:
        return self.bottom | states.state_model(self.system, model)

    def plain(self, model: StateModel) -> list[Any]:
        return [
            [hex(variables), [list(map(int, pin)) for pin in pins]]
            for variables, pins in sorted(model)
        ]

    def of_plain(self, plain: list[Any]) -> StateModel:
        return frozenset(Component(int(x, 16), tuple(map(tuple, pins))) for x, pins in plain)

    def of_name(self, name: str, notices: list[str]) -> StateModel:
        return frozenset(state_names.parse_state_model(self.system, name, "IVI", self.bottom))

    def name(self, model: StateModel, inverse: bool = False) -> str:
        return state_names.state_model_name(self.system, model)

    def components(self, model: StateModel) -> StateModel:
        return model

    def df(self, model: StateModel) -> int:
        return Spans.suiting(self.system, model).df(model)

    def has_loops(self, model: StateModel) -> bool:
        return Items(self.system).has_loops(model)

    def contains(self, model: StateModel, other: StateModel) -> bool:
        return Spans.suiting(self.system, model, other).contains(model, other)

    def adjusted(self, model: StateModel) -> StateModel:
        return states.adjusted(self.system, model)

    def with_only(self, component: Component) -> StateModel:
        return self.bottom | {component}

    def lattice(
        self, models: str, max_order: int | None = None, screened: bool = True
    ) -> StateLattice:
        kind, most = state_moves.NeutralStateNeighbourhood, limits.ELEMENTARY_FITTED
        return StateLattice(partial(kind, Spans(self.system), models, max_order, most))


class DirectedStateBased(StateBased):
    def of_name(self, name: str, notices: list[str]) -> StateModel:
        system = self.system
        model = state_names.parse_state_model(system, name, "IV")
        model.discard(Component(system.free))
        for component in model:
            if not component.variables & system.outcome:
                raise OptionError(
                    f"The component {shorten(state_names.component_name(system, component))} must "
                    f"hold the DV, {names.abbreviations(system, system.outcome)}. "
                    "For the component of all the IVs, write IV."
                )
        return frozenset(model)

    def has_loops(self, model: StateModel) -> bool:
        return Items(self.system).has_loops([Component(self.system.free), *model])

    def lattice(
        self, models: str, max_order: int | None = None, screened: bool = True
    ) -> StateLattice:
        kind = state_moves.DirectedStateNeighbourhood
        most = limits.ELEMENTARY_SCREENED if screened else limits.ELEMENTARY_FITTED
        return StateLattice(partial(kind, Spans(self.system), models, max_order, most))
