"""Writing and reading the names of state-based models, such as IV:A1B2Z:Co{red}Z:Z."""

import re
from collections.abc import Iterable

from engine.errors import DataError, OptionError, listing, shorten
from engine.lattice.names import STRAY_COLON, places_of, unknown_abbreviation
from engine.lattice.sets import members
from engine.lattice.states.model import Component, StateModel, bottom, top
from engine.lattice.system import System

_BARE_STATE = re.compile(r"[0-9.]+")
_BRACED_STATE = re.compile(r"\{([^}]*)\}")
_IN_BRACES = re.compile(r"\{[^}]*+\}?")
_SPACE_OR_BRACES = re.compile(r"(\{[^{}]*+\})|\s+")  # a state keeps its spaces
_BRACES_HINT = " A state that is a word goes in braces: Co{red}."


def check_abbreviations(system: System) -> None:
    for variable in system.variables:
        if any(map(str.isdigit, variable.abbreviation)):
            raise DataError(
                f"{shorten(variable.name)} has the abbreviation {shorten(variable.abbreviation)}. "
                "In a state-based model a digit is a state, so give it one of letters only."
            )


def component_name(system: System, component: Component) -> str:
    pins, written = dict(component.pins), []
    for place in members(component.variables):
        variable = system.variables[place]
        written.append(variable.abbreviation)
        if place in pins:
            label = variable.states[pins[place]]
            written.append(label if _BARE_STATE.fullmatch(label) else f"{{{label}}}")
    return "".join(written)


def in_order(system: System, components: Iterable[Component]) -> list[Component]:
    return sorted(components, key=lambda c: (members(c.variables), component_name(system, c)))


def state_model_name(system: System, model: StateModel) -> str:
    keyword = ["IV"] if system.directed and model != top(system) else []
    return ":".join(keyword + [component_name(system, each) for each in in_order(system, model)])


def parse_state_model(
    system: System, name: str, keyword: str, implied: StateModel = frozenset()
) -> set[Component]:
    """The components as written. A name that starts with the keyword has those `implied` too."""
    name = _SPACE_OR_BRACES.sub(lambda found: found[1] or "", name)
    if name.lower() in ("top", "bottom"):
        return set(top(system) if name.lower() == "top" else bottom(system))
    if name.startswith("[") or ":[" in _IN_BRACES.sub("", name):
        raise OptionError("A state-based model can't be written in inverse notation.")
    rest = f"{name}:".removeprefix(f"{keyword}:")
    found = set(implied if rest != f"{name}:" else ())
    places, at = places_of(system), 0
    while at < len(rest):
        component, at = _component_at(system, places, rest, at)
        found.add(component)
    return found


def _component_at(
    system: System, places: dict[str, int], text: str, at: int
) -> tuple[Component, int]:
    """The component that starts here, and the place after its colon. The text ends in one."""
    if text[at] == ":":
        raise OptionError(STRAY_COLON)
    variables, pins = 0, []
    while text[at] != ":":
        start, at = at, at + 1
        while not text[at].isupper() and text[at] not in ":{.0123456789":
            at += 1
        abbreviation = text[start:at]
        if abbreviation not in places:
            known = (v.abbreviation + label for v in system.variables for label in v.states)
            hint = _BRACES_HINT if abbreviation in known else ""
            raise unknown_abbreviation(system, abbreviation, hint)
        place = places[abbreviation]
        if variables >> place & 1:
            raise OptionError(f"A component has {abbreviation} twice.")
        variables |= 1 << place
        if text[at] in "{.0123456789":
            state, at = _state_at(system, place, text, at)
            pins.append((place, state))
    return Component(variables, tuple(sorted(pins))), at + 1


def _state_at(system: System, place: int, text: str, at: int) -> tuple[int, int]:
    """The state written here, and the place after it.

    A label may itself hold a brace or a colon, so the longest that fits is taken.
    """
    variable = system.variables[place]
    bare = _BARE_STATE.match(text, at)
    if bare and bare[0] in variable.states:
        return variable.states.index(bare[0]), bare.end()
    if fitting := [label for label in variable.states if text.startswith(f"{{{label}}}", at)]:
        label = max(fitting, key=len)
        return variable.states.index(label), at + len(label) + 2
    braced = _BRACED_STATE.match(text, at)
    if braced and braced[1].strip() in variable.states:
        return variable.states.index(braced[1].strip()), braced.end()
    if not bare and not braced:
        raise OptionError(f"The brace after {variable.abbreviation} is never closed.")
    typed = bare[0] if bare else braced[1] if braced else ""
    raise OptionError(
        f'{variable.abbreviation} ({shorten(variable.name)}) has no state "{shorten(typed)}". '
        f"Its states are {listing(variable.states, 30)}."
    )
