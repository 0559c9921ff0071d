"""UniODA and the range test, against trying every rule and every order of the labels."""

from collections import Counter
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas
import pytest
from scipy import stats

import occam
from engine.analyses.oda import unioda
from engine.analyses.oda.kernels import best_rule, bounds
from tests import naive_oda as twin
from tests.seeds import seeds

SEEDS = seeds(16)
KINDS = pytest.mark.parametrize("ordered", [False, True], ids=["categorical", "ordered"])
DIRECTIONS = pytest.mark.parametrize("directional", [False, True], ids=["free", "directional"])


def close(expected):
    return pytest.approx(float(expected), rel=1e-9, abs=1e-12)


def random_case(rng, classes, ordered, priors, directional, most_cases, most_values):
    """Every class occurs, and there are enough values for a rule."""
    count = rng.integers(classes if ordered else 2, most_values + 1)
    size = rng.integers(max(count, classes), most_cases + 1)
    values = rng.choice(np.arange(-4, 8), count, replace=False)
    places = np.r_[np.arange(count), rng.choice(count, size - count, p=rng.dirichlet([2] * count))]
    chosen = rng.integers(classes, size=count)[places]
    labels = np.where(rng.random(size) < rng.choice([0, 0.6]), chosen, rng.choice(classes, size))
    labels[rng.choice(size, classes, replace=False)] = range(classes)
    direction = None
    if directional and ordered:
        direction = rng.permutation(classes).tolist()
    elif directional:
        direction = {value: int(rng.integers(classes)) for value in values.tolist()}
    cases = list(zip(values[places].tolist(), labels.tolist(), strict=True))
    return cases, twin.Method(classes, ordered, priors, direction)


def analysed(cases, method, seed=None, **options):
    return occam.oda(
        occam.read(pandas.DataFrame(cases, columns=["x", "y"]), dv="y", iv="x", seed=seed),
        **{"ordered" if method.ordered else "categorical": "x"},
        prior_weighting=method.priors,
        directions={"x": method.direction} if method.direction else None,
        **options,
    )


def counts(result, key):
    return result.table(key).filter(like="as_").to_numpy().tolist()


@KINDS
@DIRECTIONS
@pytest.mark.parametrize("priors", [True, False], ids=["priors", "accuracy"])
@pytest.mark.parametrize("classes", [2, 3, 4])
def test_the_rule_and_leaving_one_out(classes, priors, directional, ordered):
    for seed in range(SEEDS // 2):
        rng = np.random.default_rng([seed, classes, priors, directional, ordered])
        most_values = {2: 7, 3: 5, 4: 5 if ordered else 4}[classes]
        cases, method = random_case(rng, classes, ordered, priors, directional, 20, most_values)
        result = analysed(cases, method, shuffles=100)
        found, rule = result.to_frame().iloc[0], twin.best_rule(cases, method)
        if ordered:
            assert list(found.cuts) == list(rule.cuts), seed
            assert list(found.classes) == list(map(str, rule.order)), seed
        else:
            assert found.classes == {str(value): str(own) for value, own in rule.items()}, seed
        trained, held = twin.training(cases, method), twin.leaving_one_out(cases, method)
        left_out = result.table("left_out").iloc[0]
        for row, key, table in ((found, "confusion_1", trained), (left_out, "left_out_1", held)):
            assert counts(result, key) == table, seed
            assert (row.ess, row.esp) == (close(twin.ess(table)), close(twin.esp(table))), seed
        assert (left_out.stable == "yes") == (twin.ess(held) == twin.ess(trained)), seed
        if classes == 2:
            assert left_out.p == close(stats.fisher_exact(held, "greater").pvalue), seed


@KINDS
def test_the_twin_counts_every_order_of_the_labels(ordered):
    values, labels, method = [1, 1, 2, 3, 3, 4], (0, 0, 1, 0, 1, 1), twin.Method(2, ordered)
    scores = {
        own: twin.ess(twin.training(list(zip(values, own, strict=True)), method))
        for own in set(permutations(labels))
    }
    share = np.mean([score >= scores[labels] for score in scores.values()])
    assert share == close(twin.exact_p(list(zip(values, labels, strict=True)), method))


@KINDS
@DIRECTIONS
def test_the_exact_p(directional, ordered):
    for seed in range(2 * SEEDS):
        rng = np.random.default_rng([seed, directional, ordered])
        cases, method = random_case(rng, 2, ordered, True, directional, 22, 5)
        found = analysed(cases, method, leave_one_out=False).to_frame().iloc[0]
        assert (found.method, found.p) == ("exact", close(twin.exact_p(cases, method))), seed


@KINDS
@DIRECTIONS
@pytest.mark.parametrize(("classes", "priors"), [(2, True), (2, False), (3, True), (3, False)])
def test_shuffles_come_near_the_exact_p(classes, priors, directional, ordered):
    for seed in range(SEEDS // 4):
        rng = np.random.default_rng([seed, classes, priors, directional, ordered])
        cases, method = random_case(rng, classes, ordered, priors, directional, 11, 4)
        found = analysed(cases, method, seed, monte_carlo=True).table("shuffles").iloc[0]
        low, high = stats.binom.interval(1 - 1e-5, 25_000, float(twin.exact_p(cases, method)))
        assert found.shuffles == 25_000
        assert low <= found.as_good <= high, seed


def null_fit(rng, ordered, size, values, classes=2):
    table = np.zeros((values, classes), np.int64)
    np.add.at(table, (rng.integers(values, size=size), rng.integers(classes, size=size)), 1)
    table = table[table.any(axis=1)]
    return unioda.UniOda.of(np.arange(len(table), dtype=float), table, ordered)


@KINDS
@pytest.mark.parametrize("size", [60, 3000])
def test_shuffles_of_large_tables_come_near_the_exact_p(size, ordered):
    for seed in range(SEEDS // 4):
        fit = null_fit(np.random.default_rng(seed), ordered, size, 6)
        exact = fit.significance(unioda.Testing())
        shuffled = fit.significance(unioda.Testing(seed, monte_carlo=True))
        low, high = stats.binom.interval(1 - 1e-5, 25_000, exact.p)
        assert (exact.shuffles, shuffled.shuffles) == (0, 25_000)
        assert low <= shuffled.as_good <= high, seed


@pytest.mark.parametrize("shift", [0, 0.3, 1.5])
def test_without_ties_the_ordered_p_is_that_of_kolmogorov_and_smirnov(shift):
    rng = np.random.default_rng(1)
    low, high = rng.normal(size=170), rng.normal(shift, size=230)
    cases = [(value, 0) for value in low] + [(value, 1) for value in high]
    found = analysed(cases, twin.Method(2, True)).to_frame().iloc[0]
    expected = stats.ks_2samp(low, high, method="exact")
    assert found.ess == close(100 * expected.statistic)
    assert found.p == pytest.approx(expected.pvalue, rel=1e-9, abs=0)


@KINDS
@pytest.mark.parametrize(("classes", "monte_carlo"), [(2, False), (2, True), (3, True)])
def test_noise_is_significant_one_time_in_twenty_at_most(classes, monte_carlo, ordered):
    rng, runs = np.random.default_rng(classes), 1000
    ps = [
        null_fit(rng, ordered, 90, 12 if ordered else 5, classes)
        .significance(unioda.Testing(seed, 400, monte_carlo))
        .p
        for seed in range(runs)
    ]
    alarms = sum(p <= 0.05 for p in ps)
    assert 0.02 * runs < alarms <= stats.binom.ppf(0.99, runs, 0.05)


def test_the_range_test():
    steps = set()
    for seed in range(max(16, SEEDS)):  # enough to reach a third step
        rng = np.random.default_rng(seed)
        shares = rng.permutation([0, 1, *rng.choice([0, 0.4, 0.6, 1], 2, p=[0.1, 0.4, 0.4, 0.1])])
        cases = [
            (value, int(rng.random() < share))
            for value, share in enumerate(shares)
            for _ in range(rng.integers(5, 13))
        ]
        alpha = [0.05, 0.7][seed % 2]
        result = analysed(cases, twin.Method(2, False), range_test=True, alpha=alpha)
        tests, groups = twin.range_test(cases, alpha)
        found = result.table("range_tests").sort_values(["step", "categories"])
        assert found[["step", "categories", "p", "limit"]].to_numpy().tolist() == [
            [step, ", ".join(map(str, group)), close(p), close(limit)]
            for step, group, p, limit in sorted(tests)
        ], seed
        verdicts = [
            "yes" if p <= limit else "per comparison only" if p <= alpha else "no"
            for _, _, p, limit in sorted(tests)
        ]
        assert list(found.significant) == verdicts, seed
        expected = {
            ", ".join(map(str, group)): close(np.mean([y for x, y in cases if x in group]))
            for group in groups
        }
        ranking = result.table("range_groups")
        assert dict(zip(ranking.categories, ranking.share, strict=True)) == expected, seed
        assert ranking.share.is_monotonic_decreasing
        steps.add(found.step.max())
    assert {2, 3} <= steps


@KINDS
@pytest.mark.parametrize("classes", [2, 3])
def test_a_frequency_table_is_as_its_rows(classes, ordered):
    cases, method = random_case(np.random.default_rng(3), classes, ordered, True, False, 80, 6)
    rows = [(*case, count) for case, count in Counter(cases).items()] + [(99, 0, 0)]
    options = {"range_test": True, "shuffles": 1000}
    plain = analysed(cases, method, **options)
    weighted = occam.oda(
        occam.read(pandas.DataFrame(rows, columns=["x", "y", "n"]), dv="y", iv="x", weight="n"),
        **{"ordered" if ordered else "categorical": "x"},
        **options,
    )
    assert weighted.tables == plain.tables
    for key in plain.tables.keys() - {"variables"}:
        assert weighted.table_csv(key) == plain.table_csv(key)


@KINDS
def test_ties_among_classes_so_large_that_their_weights_are_rounded(ordered):
    for seed in range(SEEDS // 2):
        rng = np.random.default_rng(seed)
        table = rng.integers(10**6, 10**7, (5, 4))
        table[:, 2] = table[:, 0] * rng.integers(2, 8)
        weight = {own: Fraction(1, int(size)) for own, size in enumerate(table.sum(axis=0))}
        cells = {cell: int(count) for cell, count in np.ndenumerate(table)}
        rules = twin.every_rule(range(5), twin.Method(4, ordered))
        scores = [twin.score(rule, cells, weight) for rule in rules]
        best = rules[scores.index(max(scores))]
        fit = unioda.UniOda.of(np.arange(5.0), table, ordered)
        assert fit.scoring.slack
        assert fit.rule.tolist() == [best.get(value) for value in range(5)], seed


@pytest.mark.parametrize("priors", [True, False], ids=["priors", "accuracy"])
@pytest.mark.parametrize("classes", [5, 7, 9])
def test_bounds_say_what_the_best_rule_of_many_classes_would(classes, priors):
    rng, prices = np.random.default_rng([classes, priors]), np.zeros(classes)
    for _ in range(4 * SEEDS):
        table = rng.poisson(rng.choice([0.2, 3]), (rng.integers(classes, 40), classes))
        table[0] += 1
        weights, slack = best_rule.class_weights(table.sum(axis=0).tolist(), priors)
        scoring = best_rule.Scoring(weights, slack, True, np.zeros(0, np.int64))
        space = best_rule.workspace(table, scoring)
        best = best_rule.best_score(table, scoring, space)
        for score in (int(0.7 * best), best, best + slack + 1, int(1.05 * best), int(1.4 * best)):
            assert bounds.reaches(table, scoring, score, space, prices) == (best >= score - slack)
