"""What a Fit's script for R checks besides its likelihood ratios: each effect and interval."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from engine.analyses.fit.contrasts import Pins
from engine.analyses.fit.effects import JointRisks, Standardised, Trend
from engine.analyses.fit.intervals import Logistic
from engine.analyses.fit.log_linear import LogLinearTable
from engine.inference.rubin import Pooled
from engine.inference.samples import Samples
from engine.lattice.sets import members, union
from engine.report.export.r_data import RData
from engine.report.export.r_samples import can_export, sample_lines
from engine.report.export.r_syntax import string, vector
from engine.report.prose import in_state

_TOO_LARGE = "# The imputations are too large to export, so the effects are not checked."


class EffectChecks:
    """Writes the lines for the model of a `number`, whose estimates came from these samples."""

    def __init__(self, samples: Samples, export: RData, number: int) -> None:
        self._samples, self._export, self._number = samples, export, number
        self._system = samples.margins.system
        self._outcome = self._system.variables[self._system.dv or 0]

    def of_logistic(self, found: Logistic) -> Iterator[str]:
        if not can_export(self._samples):
            yield _TOO_LARGE
            return
        terms, states = [term.states for term in found.terms], self._outcome.states
        variables = union(1 << place for pins in terms for place, _ in pins) | self._system.outcome
        yield from sample_lines(self._samples, variables, self._export, self._number)
        classes = vector(states[x] for x in (found.baseline, *found.outcomes))
        outcome = string(self._export.names[self._outcome.name])
        yield f"classes <- {classes}"
        yield f"fit_each <- function(all, terms) lapply(all, logistic, {outcome}, classes, terms)"
        yield f"terms <- {self._terms(terms)}"
        yield "fits <- fit_each(samples, terms)"
        yield from self._odds("Log odds ratio", found, found.coefficients, terms)
        for risks in found.standardised:
            for state in range(len(states)) if len(states) > 2 else found.outcomes:
                yield from self._risks(risks, state)
        for joint in found.joint_risks:
            yield from self._joint_risks(joint, found.outcomes)
        for trend in found.trends:
            yield from self._trend(trend, found.outcomes)
        if found.crude:
            yield from self._crude(found, found.crude)
        if found.complete:
            yield "fits <- fit_each(list(only(whole, had$.complete)), terms)"
            yield from self._odds("Complete cases' log odds ratio", found, found.complete, terms)

    def of_log_linear(self, table: LogLinearTable) -> Iterator[str]:
        if not can_export(self._samples):
            yield _TOO_LARGE
            return
        system, cells = self._system, table.cells
        yield from sample_lines(self._samples, cells.variables, self._export, self._number)
        given = [self._name(place) for place in members(cells.variables & system.inputs)]
        joint = [term.states for term in table.terms]
        yield f"cells <- {self._export.listed(system, cells)}"
        yield f"terms <- {self._terms([*table.main_effects, *joint])}"
        yield f"fits <- lapply(samples, log_linear, cells, {vector(given)}, terms)"
        for at, pins in enumerate(joint):
            estimate = f"coefficient({len(table.main_effects) + at + 1})"
            yield from _check(
                f"Log odds ratio of {self._words(pins)}", estimate, table.coefficients, at
            )
        residuals = ", ".join("NA" if np.isnan(x) else f"{x:.6f}" for x in table.residuals)
        yield f"check_residuals(fits, cells, c({residuals}))"

    def _odds(
        self, what: str, found: Logistic, logs: Pooled, fitted: Sequence[Pins]
    ) -> Iterator[str]:
        """Check the terms that are among those `fitted`, which has the order of R's."""
        places = {pins: at for at, pins in enumerate(fitted)}
        for at, ((row, outcome), term) in enumerate(
            product(enumerate(found.outcomes), found.terms)
        ):
            if term.states in places:
                words = f"{what} of {self._outcome.states[outcome]} with {self._words(term.states)}"
                estimate = f"coefficient({row * len(fitted) + places[term.states] + 1})"
                yield from _check(words, estimate, logs, at)

    def _crude(self, found: Logistic, crude: Pooled) -> Iterator[str]:
        is_given = ~np.isnan(crude.df).reshape(len(found.outcomes), -1)[0]
        shown = (term.states for term, given in zip(found.terms, is_given, strict=True) if given)
        for place in dict.fromkeys(pins[0][0] for pins in shown):
            states = range(self._system.cardinalities[place])
            alone = [(), *(((place, x),) for x in states if x != found.references[place])]
            samples = "samples" if self._samples.imputed >> place & 1 else "list(whole)"
            yield f"fits <- fit_each({samples}, {self._terms(alone)})"
            yield from self._odds("Crude log odds ratio", found, crude, alone)

    def _risks(self, risks: Standardised, outcome: int) -> Iterator[str]:
        base = self._risk(((risks.place, risks.reference),), outcome)[1]
        for state, value in enumerate(risks.risks[:, outcome].tolist()):
            what, own = self._risk(((risks.place, state),), outcome)
            yield from _check_value(what, own, value)
            scales = {"log odds": (f"log_odds_of({own})", risks.log_odds)}
            if state != risks.reference:
                scales["log ratio"] = f"difference(log_of({own}), log_of({base}))", risks.log_ratios
                scales["difference"] = f"difference({own}, {base})", risks.differences
            for scale, (estimate, ours) in scales.items():
                yield from _check(f"{what}, {scale}", estimate, ours, (state, outcome))

    def _joint_risks(self, joint: JointRisks, outcomes: Sequence[int]) -> Iterator[str]:
        for states, outcome in product(np.ndindex(joint.risks.shape[:-1]), outcomes):
            pins = tuple(zip(members(joint.variables), states, strict=True))
            yield from _check_value(
                *self._risk(pins, outcome), float(joint.risks[*states, outcome])
            )

    def _trend(self, trend: Trend, outcomes: Sequence[int]) -> Iterator[str]:
        variable = self._system.variables[trend.place]
        for at, (outcome, scores) in enumerate(zip(outcomes, trend.scores, strict=True)):
            states, label = (
                vector(variable.states[x] for x in scores),
                self._outcome.states[outcome],
            )
            name = string(self._name(trend.place))
            estimate = f"trend({name}, {states}, {vector(scores.values())}, {string(label)})"
            yield from _check(f"Trend of {label} with {variable.name}", estimate, trend.slopes, at)

    def _risk(self, pins: Pins, outcome: int) -> tuple[str, str]:
        """In words, and in R."""
        state = self._outcome.states[outcome]
        return (
            f"Risk of {state} with {self._words(pins)}",
            f"risk({self._states(pins)}, {string(state)})",
        )

    def _terms(self, terms: Iterable[Pins]) -> str:
        return "list(\n  " + ",\n  ".join(map(self._states, terms)) + "\n)"

    def _states(self, pins: Pins) -> str:
        variables = self._system.variables
        pairs = (f"{string(self._name(at))} = {string(variables[at].states[x])}" for at, x in pins)
        return f"c({', '.join(pairs)})"

    def _words(self, pins: Pins) -> str:
        variables = self._system.variables
        words = (in_state(variables[at].name, variables[at].states[state]) for at, state in pins)
        return " and ".join(words) or "the baselines"

    def _name(self, place: int) -> str:
        return self._export.names[self._system.variables[place].name]


def _check(what: str, estimate: str, ours: Pooled, at: int | tuple[int, int]) -> Iterator[str]:
    """Check a value that is estimable, and its interval if it has one."""
    value, error = float(ours.values[at]), float(ours.errors[at])
    interval = [error, error * float(Pooled(*(x[at] for x in ours)).quantiles)]
    yield from _check_value(
        what, estimate, value, *(interval if np.isfinite(interval).all() else ())
    )


def _check_value(what: str, estimate: str, *ours: float) -> Iterator[str]:
    if np.isfinite(ours[0]):
        numbers = ", ".join(f"{x:.10g}" for x in ours)
        yield f"check_estimate({string(what)}, fits, {estimate}, {numbers})"
