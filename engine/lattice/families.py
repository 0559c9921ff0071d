"""The two kinds of model behind one face, for code that serves both."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from engine.lattice import names
from engine.lattice.degrees_of_freedom import degrees_of_freedom
from engine.lattice.graph import is_loopless
from engine.lattice.sets import within_any
from engine.lattice.states import model as states
from engine.lattice.states import names as state_names
from engine.lattice.states.model import Component, StateModel
from engine.lattice.states.span import Spans
from engine.lattice.system import Structure, System

Kind = TypeVar("Kind", Structure, StateModel)
AnyModel = Structure | StateModel


class ModelFamily(ABC, Generic[Kind]):
    state_based: bool
    top: Kind
    bottom: Kind

    def __init__(self, system: System) -> None:
        self.system = system

    @abstractmethod
    def parse(self, name: str, notices: list[str]) -> Kind: ...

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


class VariableBased(ModelFamily[Structure]):
    state_based = False

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self.top, self.bottom = system.top, system.bottom

    def parse(self, name: str, notices: list[str]) -> Structure:
        return names.parse_model(self.system, name, notices)

    def name(self, model: Structure, inverse: bool = False) -> str:
        return names.model_name(self.system, model, inverse)

    def components(self, model: Structure) -> StateModel:
        return states.state_model(self.system, model)

    def df(self, model: Structure) -> int:
        return degrees_of_freedom(self.system, model)

    def has_loops(self, model: Structure) -> bool:
        return len(model) > 1 if self.system.directed else not is_loopless(model)

    def contains(self, model: Structure, other: Structure) -> bool:
        return all(within_any(part, model) for part in other)

    def with_only(self, component: Component) -> Structure:
        return (component.variables & self.system.free,)


class StateBased(ModelFamily[StateModel]):
    state_based = True

    def __init__(self, system: System) -> None:
        super().__init__(system)
        state_names.check_abbreviations(system)
        self.top, self.bottom = states.top(system), states.bottom(system)

    def parse(self, name: str, notices: list[str]) -> StateModel:
        return state_names.parse_state_model(self.system, name)

    def name(self, model: StateModel, inverse: bool = False) -> str:
        return state_names.state_model_name(self.system, model)

    def components(self, model: StateModel) -> StateModel:
        return model

    def df(self, model: StateModel) -> int:
        return Spans.suiting(self.system, model).df(model)

    def has_loops(self, model: StateModel) -> bool:
        return states.Items(self.system).has_loops(model)

    def contains(self, model: StateModel, other: StateModel) -> bool:
        return Spans.suiting(self.system, model, other).contains(model, other)

    def with_only(self, component: Component) -> StateModel:
        return self.bottom | {component}
