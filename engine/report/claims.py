"""What a report claims of a model's terms, in words."""

from collections.abc import Iterator, Sequence

from engine.data.study import Study
from engine.errors import shorten
from engine.inference.claims import Claims
from engine.lattice.sets import within_any
from engine.lattice.states.model import Component
from engine.lattice.states.names import in_order
from engine.lattice.system import System
from engine.report.prose import in_words, links_in_words, listed, phrases


def headline(study: Study, system: System, claims: Claims, otherwise: str) -> str:
    """The supported terms as a sentence, or else that no such thing was confirmed."""
    beyond = allowances(study, system, claims.adjusted) + "."
    if not claims.supported:
        return otherwise.removesuffix(".") + beyond
    model = frozenset(claims.supported)
    told = in_words(system, model) if system.directed else links_in_words(system, model)
    return told.removesuffix(".") + beyond


def allowances(study: Study, system: System, granted: Sequence[Component] = ()) -> str:
    """The end of a headline: the terms that were taken for `granted`, and any design."""
    terms = [term for term in granted if not _is_adjustment(system, term)]
    adjusted = [*_names(system, terms), *map(shorten, study.adjusted_for)]
    beyond = f", adjusted for {listed(adjusted)}" if adjusted else ""
    if study.recipe.is_survey:
        return f"{beyond}, allowing for the survey's design"
    if study.has_design:
        return f"{beyond}, allowing for clustering by {shorten(str(study.recipe.group))}"
    return beyond


def reservations(system: System, claims: Claims, why: str) -> Iterator[str]:
    """Name the terms that rest on gaps, and those that are unconfirmed, and say `why`."""
    if claims.of_gaps:
        yield (
            "Resting on missing values, since the cases with none don't confirm it: "
            f"{_listed(system, claims.of_gaps)}."
        )
    if claims.circular:
        yield (
            "Fitted to these same outcomes, so only cross-validation can test it: "
            f"{_listed(system, claims.circular)}."
        )
    if claims.unconfirmed:
        yield f"Unconfirmed, {why}: {_listed(system, claims.unconfirmed)}."


def methods(study: Study, claims: Claims) -> Iterator[str]:
    """For the methods paragraph: how the tests allowed for a design, and for gaps."""
    if study.has_design:
        yield "The tests were corrected for the design (Rao and Scott 1984)."
    if claims.imputations:
        yield (
            f"They were pooled over {claims.imputations} imputations from a model that contained "
            "the one tested (Chan and Meng 2022)."
        )


def untested(study: Study) -> str:
    """Why an analysis whose tests need independent cases has no p-values."""
    group = study.recipe.group
    cause = f"the groups of {shorten(group)}" if group else "the survey's design"
    return f"These tests can't allow for {cause}, so there are no p-values. Search and Fit can."


def term_name(system: System, term: Component) -> str:
    """Such as "Class × Age". The outcome is named only if a state of it is."""
    if system.dv is not None and term.state(system.dv) is None:
        term = term.without(system.dv)
    return " × ".join(phrases(system, term))


def _is_adjustment(system: System, term: Component) -> bool:
    return within_any(term.variables & system.free, system.adjustment)


def _names(system: System, terms: Sequence[Component]) -> list[str]:
    return [term_name(system, term) for term in in_order(system, terms)]


def _listed(system: System, terms: Sequence[Component]) -> str:
    return listed(_names(system, terms))
