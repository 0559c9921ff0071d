"""Fitting given terms: penalised Newton steps, with the priors' variances learned between them."""

from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from engine.runtime.arrays import Floats
from engine.smoothing.design import design_of, times, transposed_times
from engine.smoothing.hessian import Hessian
from engine.smoothing.likelihoods import Likelihood
from engine.smoothing.priors import Priors
from engine.smoothing.terms import INTERCEPT, Term

_DRIFT = 0.2  # past which the Hessian is counted again
_RESIDUAL = 0.03  # the share of a step's gain that conjugate gradients may leave
_MOST_DIRECTIONS, _MOST_HALVINGS, _MOST_STEPS = 25, 30, 60
SETTLED = 0.02  # a gain in the log posterior


class Fit:
    """The `coefficients` have a row for each contrast. `own` are the likelihood's parameters."""

    def __init__(self, likelihood: Likelihood, rows: int, terms: Sequence[Term]) -> None:
        self.likelihood, self.rows = likelihood, rows
        self.terms, self.priors = [INTERCEPT, *terms], Priors()
        for term in self.terms:
            self.priors.add(term)
        intercepts, self.own = likelihood.start()
        self.coefficients = np.zeros((len(intercepts), len(self.priors.parts)))
        self.coefficients[:, 0] = intercepts
        self.sums = intercepts[:, None].repeat(rows, axis=1)
        self.slopes = likelihood.at(self.sums, self.own)
        self.design = design_of(self.terms, rows)
        self._hessian: Hessian | None = None
        self._empty = self.slopes

    @property
    def spans(self) -> list[slice]:
        """Each term's columns."""
        return list(map(slice, self.design.starts[:-1], self.design.starts[1:]))

    def add(self, terms: Sequence[Term]) -> None:
        """Take in terms whose priors were added."""
        self.terms += terms
        self.design, added = design_of(self.terms, self.rows), design_of(terms, self.rows)
        self.coefficients = np.pad(self.coefficients, ((0, 0), (0, added.starts[-1])))
        if self._hessian and not self._hessian.extend(self.design, added):
            self._hessian = None

    def revise(self, changes: Mapping[Term, Term | None]) -> None:
        """Replace some terms by others with the same columns, or drop them."""
        revised = [changes.get(term, term) for term in self.terms]
        columns = np.repeat([term is not None for term in revised], np.diff(self.design.starts))
        self.terms, self.coefficients = (
            list(filter(None, revised)),
            self.coefficients[:, columns],
        )
        self.priors.keep(columns)
        self.design, self._hessian = design_of(self.terms, self.rows), None
        self.sums = times(self.design, self.coefficients)
        self.slopes = self.likelihood.at(self.sums, self.own)

    def hessian(self, drift: float = _DRIFT) -> Hessian:
        """The Hessian, factored with the present priors."""
        information = self.slopes.information
        if not self._hessian or self._hessian.drift(information) > drift:
            weight = np.add.reduceat(self.priors.variances, self.design.starts[:-1])
            self._hessian = Hessian(self.terms, self.design, information, weight)
        self._hessian.factor(self.priors.variances)
        return self._hessian

    def gradient(self) -> Floats:
        """That of the log posterior, by the coefficients."""
        of_data = transposed_times(self.design, self.slopes.by_sums)
        return of_data - self.coefficients / self.priors.variances

    @property
    def information_left(self) -> float:
        """As a share of the empty model's. It is small if the outcome is nearly determined."""
        return float(self.slopes.information.sum() / self._empty.information.sum())

    def without(self, term: Term) -> "Fit":
        other = copy(self)
        other.priors = copy(self.priors)
        other.revise({term: None})
        other.settle()
        return other

    def log_evidence(self) -> float:
        """The log Bayes factor against the empty model at these variances, by Laplace's method."""
        roots = [root for panel in self.hessian().panels for root in panel.roots]
        narrowing = sum(np.log(root.diagonal()).sum() for root in roots)
        narrowing += len(self.sums) * np.log(self.priors.variances).sum() / 2
        gain = self.slopes.log_likelihood - self._penalty(self.coefficients)
        gain -= self._empty.log_likelihood
        return float(gain - narrowing)

    def learn(self, steps: int) -> None:
        """Take so many steps of both the coefficients and their variances."""
        for _ in range(steps):
            self._step(hessian := self.hessian())
            determined = 1 - hessian.posterior_variances() / self.priors.variances
            self.priors.update(self.coefficients, determined.clip(0))

    def settle(self, gain: float = SETTLED) -> Hessian:
        """Find the posterior's mode under the present priors."""
        hessian = self.hessian()
        for _ in range(_MOST_STEPS):
            if self._step(hessian) < gain:
                break
            if hessian.drift(self.slopes.information) > _DRIFT:
                hessian = self.hessian()
        return hessian

    def _step(self, hessian: Hessian) -> float:
        """Take a Newton step, halved until it gains. Returns the gain."""
        step, of_sums, of_own = self._direction(hessian)
        before = self.slopes.log_likelihood - self._penalty(self.coefficients)
        for length in 0.5 ** np.arange(_MOST_HALVINGS):
            moved = self.coefficients + length * step
            sums, own = self.sums + length * of_sums, self.own + length * of_own
            slopes = self.likelihood.at(sums, own)
            gain = slopes.log_likelihood - self._penalty(moved) - before
            if gain >= -1e-12 * abs(before) and (np.diff(own) > 0).all():
                self.coefficients, self.sums, self.own, self.slopes = moved, sums, own, slopes
                return gain
        return 0.0

    def _penalty(self, coefficients: Floats) -> float:
        return float((coefficients**2 / self.priors.variances).sum() / 2)

    def _direction(self, hessian: Hessian) -> tuple[Floats, Floats, Floats]:
        """Newton's step in the coefficients, the sums and the likelihood's own parameters.

        Conjugate gradients use the true curvature, so they make up for all that the counted Hessian
        leaves out (Nocedal and Wright 2006, algorithm 5.3).
        """
        slopes, shape, size = self.slopes, self.coefficients.shape, self.coefficients.size

        def preconditioned(vector: Floats) -> Floats:
            of_terms = hessian.solve(vector[:size].reshape(shape))
            return np.append(of_terms, slopes.own_step(vector[size:]))

        residual = np.append(self.gradient(), slopes.by_own)
        direction = preconditioned(residual)
        step, step_of_sums = np.zeros_like(residual), np.zeros_like(self.sums)
        left = first = residual @ direction
        for _ in range(_MOST_DIRECTIONS):
            if left <= _RESIDUAL * first or left <= 0:
                break
            of_terms = direction[:size].reshape(shape)
            of_sums = times(self.design, of_terms)
            by_sums, by_own = slopes.curvature(of_sums, direction[size:])
            by_terms = transposed_times(self.design, by_sums) + of_terms / self.priors.variances
            curvature = np.append(by_terms, by_own)
            length = left / (direction @ curvature)
            step += length * direction
            step_of_sums += length * of_sums
            residual -= length * curvature
            steepest = preconditioned(residual)
            left, previous = residual @ steepest, left
            direction = steepest + left / previous * direction
        return step[:size].reshape(shape), step_of_sums, step[size:]
