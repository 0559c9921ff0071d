"""The smoothed model's fit done the slow and obvious way: with a dense design, and SciPy."""

import numpy as np
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, log_softmax, softmax


def dense_design(terms, rows):
    """A row of a term is the Kronecker product of its sides' rows."""
    design = []
    for row in range(rows):
        parts = []
        for term in terms:
            part = np.ones(1)
            for side in term.sides:
                part = np.kron(part, side.basis[side.levels[side.axis.codes[row]]])
            parts.append(part)
        design.append(np.concatenate(parts))
    return np.array(design)


def multinomial(design, outcomes, weights, variances):
    """The probabilities at the posterior's mode, and the covariance of the states' coefficients.

    Each state has its own coefficients, with half the variance, so that differences have it whole.
    """
    states, columns = outcomes.max() + 1, design.shape[1]
    observed, precisions = np.eye(states)[outcomes], np.tile(2 / variances, states)

    def log_odds(flat):
        return design @ flat.reshape(states, columns).T

    def loss(flat):
        fit = weights @ (observed * log_softmax(log_odds(flat), axis=1)).sum(axis=1)
        return precisions @ flat**2 / 2 - fit

    def gradient(flat):
        residuals = weights[:, None] * (observed - softmax(log_odds(flat), axis=1))
        return precisions * flat - (residuals.T @ design).ravel()

    def hessian(flat):
        p = softmax(log_odds(flat), axis=1)
        blocks = [
            [design.T * (weights * p[:, k] * ((k == j) - p[:, j])) @ design for j in range(states)]
            for k in range(states)
        ]
        return np.block(blocks) + np.diag(precisions)

    start = np.zeros(states * columns)
    best = minimize(loss, start, jac=gradient, hess=hessian, method="trust-exact", tol=1e-9).x
    return softmax(log_odds(best), axis=1), np.linalg.inv(hessian(best))


def cumulative(design, outcomes, weights, variances):
    """The probabilities of a proportional-odds model, at the posterior's mode."""
    cuts, rows = outcomes.max(), np.arange(len(outcomes))

    def below(flat):
        inner = expit(flat[:cuts] - (design @ flat[cuts:])[:, None])
        return np.column_stack([0 * rows, inner, 1 + 0 * rows])

    def loss(flat):
        own = np.diff(below(flat))[rows, outcomes]
        if own.min() <= 0:
            return np.inf
        return (flat[cuts:] ** 2 / variances).sum() / 2 - weights @ np.log(own)

    def gradient(flat):
        shares, slopes = below(flat), np.zeros((len(rows), cuts + 2))
        own = np.diff(shares)[rows, outcomes]
        for end, sign in ((outcomes + 1, 1), (outcomes, -1)):
            slopes[rows, end] = sign * weights * shares[rows, end] * (1 - shares[rows, end]) / own
        of_terms = flat[cuts:] / variances + slopes.sum(axis=1) @ design
        return np.append(-slopes.sum(axis=0)[1:-1], of_terms)

    best = np.append(np.linspace(-2, 2, cuts), np.zeros(design.shape[1]))
    for _ in range(15):
        step = np.linalg.solve(approx_fprime(best, gradient), gradient(best))
        while loss(best - step) > loss(best) + 1e-9:
            step /= 2
        best -= step
    return np.diff(below(best))
