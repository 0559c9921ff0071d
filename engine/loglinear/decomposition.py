"""Decomposing a neutral model, so that only its irreducible loops need iterative fitting.

Where the variables that two sides share lie within one component, the fit is the product of the
sides' fits over that separator's margin (Lauritzen 1996, Graphical Models, section 4.3). So H is
the sum of the pieces' entropies, less those of the separators.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from engine.lattice.graph import connected_components, graph_of, restrict
from engine.lattice.sets import maximal, overlap, union
from engine.lattice.states.model import Component, StateModel
from engine.lattice.system import Structure, System


@dataclass
class Decomposition:
    """H = the entropies of the `margins` and of the fitted `loops`, less the `separators`'.

    The `uniform` variables are in no component, which only a state-based model allows.
    """

    margins: list[int] = field(default_factory=list)
    loops: list[tuple[Component, ...]] = field(default_factory=list)
    separators: list[int] = field(default_factory=list)
    uniform: int = 0


def decompose(model: Structure) -> Decomposition:
    """Split a model at complete separators, until each piece is a margin or irreducible."""
    found = Decomposition()
    pending = [model]
    cleared = set[int]()  # a component that cuts nothing off a model cuts nothing off its pieces
    while pending:
        core = _peel(pending.pop(), found)
        if len(core) == 1:
            found.margins.append(core[0])
        elif branch := next(branches(core, cleared), None):
            side, separator = branch
            found.separators.append(separator)
            pending += [restrict(core, side | separator), restrict(core, ~side)]
        else:
            found.loops.append(tuple(map(Component, core)))
    return found


def decompose_states(system: System, model: StateModel) -> Decomposition:
    """Decompose a state-based model. A connected component with a pin is fitted whole."""
    # A pinned component doesn't fix its whole margin, so it can't hold a separator.
    scopes = tuple(each.variables for each in model)
    pinned = union(each.variables for each in model if each.pins)
    parts = connected_components(graph_of(scopes), union(scopes))
    fitted = [part for part, _ in parts if part & pinned]
    found = decompose(maximal(each for each in scopes if not each & union(fitted)) or (0,))
    found.loops += [tuple(sorted(c for c in model if c.variables & part)) for part in fitted]
    found.uniform = system.free & ~union(scopes)
    return found


def _peel(model: Structure, found: Decomposition) -> Structure:
    """Graham reduction: repeatedly remove the variables that only one component has."""
    while len(model) > 1 and (shared := overlap(model)) != union(model):
        for component in model:
            if component & ~shared:
                found.margins.append(component)
                found.separators.append(component & shared)
        model = restrict(model, shared) or (0,)
    return model


def branches(model: Structure, cleared: set[int]) -> Iterator[tuple[int, int]]:
    """Each set of variables that a separator within one component cuts off, with that separator.

    The components in `cleared` are skipped, and each that has been dealt with is added to it.
    """
    graph, variables = graph_of(model), union(model)
    for component in model:
        if component not in cleared:
            for side, separator in connected_components(graph, variables ^ component):
                if side | separator != variables:
                    yield side, separator
            cleared.add(component)
