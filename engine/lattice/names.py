"""Writing and reading model names, in plain and in inverse notation."""

import re
from collections.abc import Iterable
from itertools import pairwise

from engine.errors import OptionError, shorten
from engine.lattice.sets import maximal, members, singles, union
from engine.lattice.system import Structure, System

STRAY_COLON = "The model has an empty component. Look for a stray colon."
_STATES_ELSEWHERE = " Models that name states belong in SB-Fit and SB-Search."
_INVERSE = re.compile(r"\[([^][]*)\]([^][]*)")
_MOST_LISTED = 300


def model_name(system: System, model: Structure, inverse: bool = False) -> str:
    return (directed_name if system.directed else neutral_name)(system, model, inverse)


def directed_name(system: System, model: Structure, inverse: bool = False) -> str:
    written = _written(system, [part | system.outcome for part in model], inverse)
    return ":".join(written if model == system.top else ["IV", *written])


def neutral_name(system: System, model: Structure, inverse: bool = False) -> str:
    if system.inputs and model != system.top:
        parts = [part for part in model if part != system.inputs]
        return ":".join(["IV", *_written(system, parts, inverse)])
    joined = [part for part in model if part.bit_count() > 1]
    if len(model) - len(joined) > 1:
        return ":".join(["IVI", *_written(system, joined, inverse)])
    return ":".join(_written(system, model, inverse))


def _written(system: System, components: Iterable[int], inverse: bool) -> list[str]:
    if not inverse:
        return [text for _, text in sorted(map(system.spelling, components))]
    dv, ordered = abbreviations(system, system.outcome), sorted(components, key=members)
    return [f"[{abbreviations(system, system.free & ~each)}]{dv}" for each in ordered]


def abbreviations(system: System, variables: int) -> str:
    return system.spelling(variables)[1]


def parse_model(system: System, name: str, notices: list[str]) -> Structure:
    name = "".join(name.split())
    if name.lower() in ("top", "bottom"):
        return system.top if name.lower() == "top" else system.bottom
    return (
        _parse_directed(system, name, notices) if system.directed else _parse_neutral(system, name)
    )


def _parse_neutral(system: System, name: str) -> Structure:
    if system.inputs:
        return maximal([*_components(system, name, "IV")[1], *system.bottom])
    keyword, found = _components(system, name, "IVI")
    missing = system.free & ~union(found)
    if (unnamed := missing & ~system.adjusted) and not keyword:
        raise OptionError(
            f"The model leaves out {_listed(system, unnamed)}. "
            "Start it with IVI: to include every other variable alone."
        )
    return maximal(found + singles(missing))


def _parse_directed(system: System, name: str, notices: list[str]) -> Structure:
    keyword, found = _components(system, name, "IV")
    for component in found:
        if not component & system.outcome and component != system.free:
            raise OptionError(
                f"The component {shorten(abbreviations(system, component))} must hold the DV, "
                f"{abbreviations(system, system.outcome)}, or else all the IVs."
                + hint_of_ivs(system, [each for each in found if each & system.outcome])
            )
    parts = [component ^ system.outcome for component in found if component & system.outcome]
    model = maximal(parts or [0])
    has_ivs = keyword or system.free in found or model == system.top
    if not has_ivs or not parts:
        lacking = "the DV" if has_ivs else "the IV component"
        notices.append(f"{name} lacks {lacking}, and was read as {directed_name(system, model)}.")
    return model


def hint_of_ivs(system: System, predicting: list[int]) -> str:
    """For a model that lists only some of the IVs in their component."""
    meant = directed_name(system, maximal([0, *(each & system.free for each in predicting)]))
    return f" IV stands for them: did you mean {shorten(meant, 200)}?"


def places_of(system: System) -> dict[str, int]:
    return {variable.abbreviation: place for place, variable in enumerate(system.variables)}


def _components(system: System, name: str, keyword: str) -> tuple[bool, list[int]]:
    """Whether the name starts with the keyword, and its other components."""
    written, places = name.split(":"), places_of(system)
    has_keyword = written[0] == keyword
    if has_keyword:
        del written[0]
    return has_keyword, [_component(system, places, text) for text in written]


def _component(system: System, places: dict[str, int], text: str) -> int:
    if not text:
        raise OptionError(STRAY_COLON)
    inverse = _INVERSE.fullmatch(text)
    if not inverse:
        return _variables(system, places, text)
    lacking = _variables(system, places, inverse[1])
    if _variables(system, places, inverse[2]) not in (0, system.outcome & ~lacking):
        raise OptionError(f"In {shorten(text)}, only the DV may follow the brackets.")
    component = (system.free | system.outcome) & ~lacking
    if not component:
        raise OptionError(f"The component {shorten(text)} is empty.")
    return component


def _variables(system: System, places: dict[str, int], text: str) -> int:
    starts = [at for at, letter in enumerate(text) if at == 0 or letter.isupper()]
    found = 0
    for start, stop in pairwise([*starts, len(text)]):
        abbreviation = text[start:stop]
        if abbreviation not in places:
            if text.upper() in ("IV", "IVI"):
                keyword = "IV" if system.directed or system.inputs else "IVI"
                raise unknown_abbreviation(system, text, f" Did you mean {keyword}, at the start?")
            pinned = re.split(r"[{.0-9]", abbreviation)[0] in places
            raise unknown_abbreviation(system, abbreviation, _STATES_ELSEWHERE if pinned else "")
        if found >> places[abbreviation] & 1:
            raise OptionError(f"The component {shorten(text)} has {abbreviation} twice.")
        found |= 1 << places[abbreviation]
    return found


def unknown_abbreviation(system: System, abbreviation: str, hint: str) -> OptionError:
    return OptionError(
        f'No variable in use has the abbreviation "{shorten(abbreviation)}". Each starts '
        f"with a capital: {_listed(system, system.free | system.outcome)}.{hint}"
    )


def _listed(system: System, variables: int) -> str:
    listed = [system.variables[place] for place in members(variables)]
    shown = ", ".join(f"{v.abbreviation} ({shorten(v.name)})" for v in listed[:_MOST_LISTED])
    return shown + (f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else "")
