"""A slow, obvious twin of logistic averaging, which fits every subset. It imports no engine."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas
from scipy.linalg import null_space
from scipy.optimize import linprog
from scipy.special import expit, log_expit


class Fit(NamedTuple):
    predictors: tuple
    deviance: float
    size: int
    estimates: dict  # each term's coefficient and SE, or None if it diverges
    separation: str


def design(frame, predictors):
    columns = {"(Intercept)": np.ones(len(frame))}
    for name in predictors:
        if pandas.api.types.is_numeric_dtype(frame[name]):
            columns[name] = frame[name]
        else:
            columns |= {f"{name} = {s}": frame[name] == s for s in sorted(set(frame[name]))[1:]}
    return list(columns), np.array(list(columns.values()), float).T


def separated(x, signs):
    rows, size = x.shape
    solved = linprog(
        np.r_[np.zeros(size), -np.ones(rows)],
        np.c_[-signs[:, None] * x, np.eye(rows)],
        np.zeros(rows),
        bounds=[(None, None)] * size + [(0, 1)] * rows,
    )
    return solved.x[size:] > 0.5


def fit(frame, predictors, may_separate=True):
    """Newton's method on the cases that are not separated. The frame has `y` and `n`."""
    terms, x = design(frame, predictors)
    signs, weights = 2.0 * frame.y.to_numpy() - 1, frame.n.to_numpy(float)
    apart = separated(x, signs) if may_separate else np.zeros(len(x), bool)
    if apart.all():
        return Fit(predictors, 0.0, len(terms), dict.fromkeys(terms), "complete")
    x, signs, weights, b = x[~apart], signs[~apart], weights[~apart], np.zeros(len(terms))

    def deviance(b):
        return -2 * weights @ log_expit(signs * (x @ b))

    for _ in range(500):
        miss = expit(-signs * (x @ b))
        root = np.linalg.pinv(x * np.sqrt(weights * miss * (1 - miss))[:, None], rcond=1e-11)
        step = root @ root.T @ x.T @ (weights * miss * signs)
        if np.abs(x @ step).max() < 1e-9:
            errors, free = np.linalg.norm(root, axis=1), np.abs(null_space(x)).sum(axis=1) > 1e-8
            found = {t: None if free[j] else (b[j], errors[j]) for j, t in enumerate(terms)}
            return Fit(predictors, deviance(b), len(b), found, "quasi" if apart.any() else "none")
        while deviance(b + step) > deviance(b) + 1e-9:
            step /= 2
        b += step
    raise AssertionError("the twin did not converge")


def window(frame, priors, odds, strict):
    """Each kept model's fit, and its posterior probability."""
    allowed, total = [name for name in priors if priors[name] > 0], frame.n.sum()
    subsets = [own for k in range(len(allowed) + 1) for own in combinations(allowed, k)]
    scores = {}
    for own in subsets:
        if prior := math.prod(priors[n] if n in own else 1 - priors[n] for n in priors):
            found = fit(frame, own)
            scores[own] = found, found.deviance + found.size * math.log(total) - 2 * math.log(prior)
    least = min(score for _, score in scores.values())
    kept = {own: each for own, each in scores.items() if each[1] - least < 2 * math.log(odds)}
    if strict:
        kept = {
            own: each
            for own, each in kept.items()
            if not any(set(other) < set(own) and kept[other][1] < each[1] + 1e-7 for other in kept)
        }
    mass = sum(math.exp((least - score) / 2) for _, score in kept.values())
    return {own: (found, math.exp((least - s) / 2) / mass) for own, (found, s) in kept.items()}
