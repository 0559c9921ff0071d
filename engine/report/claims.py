"""What a report claims of a model's terms, in words."""

from collections.abc import Iterator, Sequence

from engine.errors import shorten
from engine.inference.claims import Claims
from engine.lattice.states.model import Component
from engine.lattice.states.names import in_order
from engine.lattice.system import System
from engine.report.prose import in_words, links_in_words, listed, phrases


def headline(system: System, claims: Claims, otherwise: str) -> str:
    """The supported terms as a sentence, or else that no such thing was confirmed."""
    adjusted = _listed(system, claims.adjusted)
    beyond = f", adjusted for {adjusted}" if adjusted else ""
    if groups := claims.groups:
        how = "allowing for clustering by" if groups.are_clusters else "within each"
        beyond += f", {how} {shorten(groups.column)}"
    beyond += "."
    if not claims.supported:
        return otherwise.removesuffix(".") + beyond
    model = frozenset(claims.supported)
    told = in_words(system, model) if system.directed else links_in_words(system, model)
    return told.removesuffix(".") + beyond


def reservations(system: System, claims: Claims, why: str) -> Iterator[str]:
    """Name the terms that rest on gaps, and those that are unconfirmed, and say `why`."""
    if claims.of_gaps:
        yield (
            "Resting on missing values, since the cases with none don't confirm it: "
            f"{_listed(system, claims.of_gaps)}."
        )
    if claims.unconfirmed:
        yield f"Unconfirmed, {why}: {_listed(system, claims.unconfirmed)}."


def of_groups(claims: Claims) -> str:
    """For the methods paragraph: how the tests allowed for any groups, after a space."""
    if not (groups := claims.groups):
        return ""
    named = f"the {groups.number:,} groups of {shorten(groups.column)}"
    if groups.are_clusters:
        return f" These tests took {named} as clusters (Rao and Scott 1984)."
    return f" These tests were adjusted for {named}."


def term_name(system: System, term: Component) -> str:
    """Such as "Class × Age". The outcome is named only if a state of it is."""
    if system.dv is not None and term.state(system.dv) is None:
        term = term.without(system.dv)
    return " × ".join(phrases(system, term))


def _listed(system: System, terms: Sequence[Component]) -> str:
    names = [term_name(system, term) for term in in_order(system, terms)]
    return listed(names) if names else ""
