"""Rule discovery and its holdout evaluation, against listing every pattern."""

import math
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pandas
import pytest

import occam
from engine.analyses.rules import search
from engine.loglinear.exact_tests import log_binomial_tail, log_fisher
from tests import naive_rules as twin
from tests.seeds import seeds

SEEDS = seeds(16)
MEASURES = ["leverage", "coverage", "support", "strength", "lift"]
FILTERS = ["none", "insignificant", "unsound"]
KINDS = [(False, measure) for measure in MEASURES] + [(True, measure) for measure in MEASURES[:2]]


def random_columns(rng, rows, columns):
    """Values from 0 to 1. Some columns copy or combine earlier ones, which makes many ties."""
    values = rng.random((columns, rows))
    for at in range(2, columns):
        a, b = values[rng.choice(at, 2, replace=False)]
        source = [a, np.maximum(a, b), (a + b) % 1][rng.integers(3)]
        values[at] = np.where(rng.random(rows) < rng.choice([0, 0.6, 0.9, 1]), source, values[at])
    return values


def random_data(rng, rows):
    """Two samples, as the program takes them and as the twin does; and the recipe."""
    if rng.random() < 0.5:
        chances = rng.choice([0.02, 0.15, 0.5, 0.9], 8)
        has = chances > random_columns(rng, 2 * rows, 8).T
        cases = [{f"i{at}" for at in np.flatnonzero(row)} for row in has]
        cases[0] |= {"i0", "i1"}
        return [cases[:rows], cases[rows:]], [cases[:rows], cases[rows:]], {}
    cuts = [np.sort(rng.random(rng.integers(1, 3))) for _ in range(5)]
    codes = map(np.digitize, random_columns(rng, 2 * rows, 5), cuts)
    frame = pandas.DataFrame({f"v{at}": np.array(list("abc"))[own] for at, own in enumerate(codes)})
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0.04, 0.25]))
    frame["n"] = rng.choice([0, 1, 2, 7], 2 * rows) if rng.random() < 0.4 and rows < 200 else 1
    frame.loc[[0, rows]] = ["a"] * 5 + [1]
    frames = [frame[:rows], frame[rows:]]
    cases = [
        [
            {f"{name}={state}" for name, state in row.items() if isinstance(state, str)}
            for row in own.to_dict("records")
            for _ in range(row["n"])
        ]
        for own in frames
    ]
    return frames, cases, {"weight": "n", "gaps": "state"}


def random_options(rng, labels, itemsets):
    def some():
        names = sorted({*labels, *(label.partition("=")[0] for label in labels)})
        return list(map(str, rng.choice(names, rng.integers(1, len(names) + 1), replace=False)))

    drawn = {
        "alpha": [0.01, 0.25, 0.6],
        "min_coverage": [2, 5, 0.1],
        "min_leverage": [-1, 0, 0.01, 2],
        "items": [some()],
    }
    if not itemsets:
        drawn |= {
            "m": [0.1, 2, 2, 30],
            "min_support": [1, 4, 0.05],
            "min_strength": [0.25, 0.6, 1],
            "min_lift": [1, 1.5],
            "lhs": [some()],
            str(rng.choice(["rhs", "contrast"])): [some()[:3]],
        }
    options = {n: own[rng.integers(len(own))] for n, own in drawn.items() if rng.random() < 0.22}
    return options | {"top": int(rng.choice([1, 5, 30, 5000])), "max_size": int(rng.integers(1, 5))}


def floats(values):
    return pytest.approx(
        [math.nan if x is None else float(x) for x in values], rel=1e-9, nan_ok=True
    )


@pytest.mark.parametrize("filter_", FILTERS)
@pytest.mark.parametrize(("itemsets", "measure"), KINDS)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_search_equals_enumeration(seed, itemsets, measure, filter_, monkeypatch):
    rng = np.random.default_rng([seed, itemsets, MEASURES.index(measure), FILTERS.index(filter_)])
    samples, cases, recipe = random_data(rng, int(rng.choice([12, 70, 70, 300])))
    recipe |= {"gaps": "impute"} if recipe and rng.random() < 0.6 else {}
    sample = twin.Sample(cases[0], skips_gaps=recipe.get("gaps") == "impute")
    options = random_options(rng, set().union(*cases[0]), itemsets)
    options |= {"itemsets": itemsets, "rank_by": measure, "filter": filter_}
    monkeypatch.setenv("OCCAM_THREADS", str(rng.integers(1, 4)))
    monkeypatch.setattr(search, "_LONGEST_SLICE", int(rng.choice([100, 2**28])))
    monkeypatch.setattr(search, "_FIRST_SLICE", 1)
    result, expected = occam.rules(samples[0], **options, **recipe), twin.best(sample, options)
    found = result.to_frame()
    assert list(map(tuple, found["items"])) == [own.items for own in expected]
    assert list(found.p.astype(float)) == floats(own.p for own in expected)
    assert list(found.leverage_count) == floats(own.leverage for own in expected)
    assert list(found.coverage_count) == [own.coverage for own in expected]
    if not itemsets:
        assert list(found.rhs) == [own.right for own in expected]
        assert list(found.strength) == floats(own.strength for own in expected)
        assert list(found.lift) == floats(own.lift for own in expected)
    layers = twin.layers(sample, options)
    assert result._result.plan.layers == layers
    alpha = Fraction(str(options.get("alpha", 0.05)))
    sound = [
        x.p is not None and x.p <= alpha / len(layers) / layers[len(x.items)] for x in expected
    ]
    assert list(found.sound == "yes") == sound


@pytest.mark.parametrize("itemsets", [False, True])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_holdout_test(seed, itemsets):
    rng = np.random.default_rng([seed, itemsets])
    samples, cases, recipe = random_data(rng, 60)
    minimums = {"coverage": 0.05, "leverage": 0.01}
    minimums |= {} if itemsets else {"support": 0.02, "strength": 0.3, "lift": 1.1}
    kinds = ["improvement", *(["self-sufficient"] if itemsets else ["positive", "partial"])]
    tests = [each for each in kinds if rng.random() < 0.7] + [str(rng.choice(list(minimums)))]
    minimums = {name: least for name, least in minimums.items() if name in tests}
    options = {
        "itemsets": itemsets,
        "top": 40,
        "max_size": 3,
        "rank_by": "coverage",
        "filter": "none",
    }
    options |= {f"min_{name}": least for name, least in minimums.items()}
    result = occam.rules(samples[0], holdout_file=samples[1], tests=tests, **options, **recipe)
    found = twin.best(twin.Sample(cases[0]), options)
    exact = {name: Fraction(str(least)) for name, least in minimums.items()}
    ps, critical = twin.evaluated(found, twin.Sample(cases[1]), tests, exact, Fraction(1, 20))
    assert result.critical_value == pytest.approx(float(critical))
    assert list(result.to_frame().passed == "yes") == [
        max(own.values(), default=0) <= critical for own in ps
    ]
    if found:
        table = result.table("holdout")
        assert list(table.passed) == sorted(table.passed, reverse=True)
        for test in tests:
            ours = table.sort_values("rank")[f"p_{test.replace('-', '_')}"].astype(float)
            assert list(ours) == floats(own.get(test) for own in ps)


def test_small_tails_are_exact():
    for n in (1, 2, 7, 30):
        for c, r in product(range(n + 1), repeat=2):
            for s in range(max(0, c + r - n), min(c, r) + 1):
                assert math.exp(log_fisher(s, c, r, n)) == pytest.approx(
                    float(twin.fisher(s, c, r, n)), rel=2e-13
                )
        for k, q in product(range(n + 1), (0, 1e-9, 0.3, 0.999, 1)):
            assert math.exp(log_binomial_tail(k, n, q)) == pytest.approx(
                float(twin.binomial(k, n, q)), rel=1e-12
            )


@pytest.mark.parametrize(
    ("s", "c", "r", "n"),
    [
        (3000, 3000, 3500, 8000),
        (1100, 10**6, 10**6, 10**9),
        (990, 10**6, 10**6, 10**9),
        (2, 3, 5, 10**9),
    ],
)
def test_tails_keep_their_digits_among_many_cases(s, c, r, n):
    with mpmath.workdps(50):
        ways = (
            mpmath.binomial(r, i) * mpmath.binomial(n - r, c - i)
            for i in range(s, min(c, s + 600) + 1)
        )
        expected = mpmath.log(mpmath.fsum(ways) / mpmath.binomial(n, c))
    assert log_fisher(s, c, r, n) == pytest.approx(float(expected), abs=1e-10)
