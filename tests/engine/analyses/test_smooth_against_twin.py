"""The smoothed model's counted products, its fit and its intervals, against a dense twin."""

import numpy as np
import pandas
import pytest
from scipy.integrate import quad
from scipy.special import logit
from scipy.stats import multivariate_normal, norm

import occam
from engine.analyses.smooth import learning
from engine.smoothing import hessian, tables
from engine.smoothing.design import crossed, design_of, times, transposed_times
from engine.smoothing.evidence import bayes_factor
from tests import naive_smooth
from tests.seeds import seeds

SEEDS = range(seeds(8))


def sample(seed, states, rows=401):
    """Numbers, words, gaps and counts, with a step, a pair and a triple. 0 states is a number."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows)).round(1)
    word, flag = rng.choice(list("abcd"), rows), rng.choice([-1, 1], rows)
    latent = x + 2 * (z > 0.4) + 1.5 * x * flag + 3 * (word < "c") * flag * np.sign(z)
    latent += rng.logistic(size=rows)
    y = pandas.qcut(latent, states, list("pqrs")[:states]).astype(str) if states else latent
    frame = pandas.DataFrame({"x": x, "z": z, "word": word, "flag": flag, "y": y})
    frame.loc[::13, "z"] = frame.loc[::17, "word"] = None
    return frame.assign(n=rng.integers(1, 3, rows))


@pytest.fixture
def fitted(monkeypatch):
    """Fit a frame to the last digit. Gives its predictions, its Fit, and the twin's arguments."""

    def fit_of(frame):
        fits = []

        def watched(fit, weights):
            fit.settle(1e-13)
            fits.append(fit)
            return tables.fitted_tables(fit, weights)

        monkeypatch.setattr(learning, "fitted_tables", watched)
        result = occam.smooth(occam.read(frame, dv="y", weight="n"), cross_validate=False)
        (fit,), training = fits, result._result.study.view.training
        design = naive_smooth.dense_design(fit.terms, len(frame))
        twin = (design, training.codes[-1].astype(int), training.weights, fit.priors.variances)
        return result.predict(frame), fit, twin

    return fit_of


def unmixed(predicted, frame):
    """The probabilities, less the tenth of a case that keeps them from 0 and 1."""
    share, risks = 0.1 / (frame.n.sum() + 1), predicted.filter(regex="^p_").to_numpy()
    return (risks - share / risks.shape[1]) / (1 - share)


@pytest.mark.parametrize("seed", SEEDS)
def test_counted_products_are_the_dense_ones(seed, fitted):
    _, fit, (design, *_) = fitted(sample(seed, 2, rows=398 + seed))
    assert any(len(term.sides) > 1 for term in fit.terms)
    rng, some = np.random.default_rng(seed), design_of(fit.terms[-2:], fit.rows)
    b, v = rng.normal(size=(2, design.shape[1])), rng.normal(size=(2, len(design)))
    whole = design.T * v[0] @ design
    assert times(fit.design, b) == pytest.approx(b @ design.T, abs=1e-10)
    assert transposed_times(fit.design, v) == pytest.approx(v @ design, abs=1e-10)
    assert crossed(fit.design, fit.design, v[0]) == pytest.approx(whole, abs=1e-10)
    assert crossed(some, fit.design, v[0]) == pytest.approx(whole[-some.starts[-1] :], abs=1e-10)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("panel", [1200, 25], ids=["one panel", "several"])
def test_the_tables_give_the_posterior_s_mode(seed, panel, fitted, monkeypatch):
    monkeypatch.setattr(hessian, "MOST_COLUMNS", panel)
    frame = sample(seed, 2 + seed % 3)
    predicted, _, twin = fitted(frame)
    assert unmixed(predicted, frame) == pytest.approx(naive_smooth.multinomial(*twin)[0], abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_a_quantity_has_proportional_odds(seed, fitted):
    frame = sample(seed, 0)
    predicted, _, twin = fitted(frame)
    risks = predicted.filter(regex="^p_").to_numpy()
    assert unmixed(predicted, frame) == pytest.approx(naive_smooth.cumulative(*twin), abs=1e-5)
    means = np.bincount(twin[1], frame.y * frame.n) / np.bincount(twin[1], frame.n)
    assert predicted.expected.to_numpy() == pytest.approx(risks @ means)


@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.parametrize(("directions", "within"), [(2000, 0.01), (40, 0.45)])
def test_intervals_are_the_posterior_s(states, directions, within, fitted, monkeypatch):
    """A projection on 40 directions has errors of 11%, so the worst is within four times that."""
    monkeypatch.setattr(tables, "ERRORS", directions)
    predicted, _, twin = fitted(sample(0, states))
    (risks, covariance), design = naive_smooth.multinomial(*twin), twin[0]
    slopes = (np.eye(states)[0] - risks) / (1 - risks[:, :1])
    gradients = (slopes[:, :, None] * design[:, None]).reshape(len(design), -1)
    errors = np.sqrt((gradients @ covariance * gradients).sum(axis=1))
    ours = (logit(predicted.highest_p_p) - logit(predicted.lowest_p_p)) / 2 / norm.ppf(0.975)
    inner = np.abs(logit(risks[:, 0])) + 2 * errors < logit(0.98)  # where the mixing is negligible
    assert inner.sum() > 50
    assert ours[inner].to_numpy() == pytest.approx(errors[inner], rel=within)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_bayes_factor_is_a_ratio_of_normal_densities(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(4, 9)) * 4
    information, slopes = root @ root.T, root @ rng.normal(size=9) * 1.5

    def ratio(log_variance):
        spread = information + np.exp(log_variance) * information @ information
        densities = [multivariate_normal(cov=x).pdf(slopes) for x in (spread, information)]
        return densities[0] / densities[1] * norm(np.log(0.02), 1.5).pdf(log_variance)

    ours = bayes_factor(slopes[None], information[None], 0.02)[0]
    assert ours == pytest.approx(np.log(quad(ratio, -14, 6)[0]), abs=0.02)
