"""UniODA and the range test: reference values, brute force, and chance."""

import math
import os
from fractions import Fraction
from itertools import combinations, pairwise, permutations, product

import numpy as np
import pandas
import pytest

import occam
from engine.analyses.oda import unioda
from engine.analyses.oda.unioda import Significance, UniOda
from tests.reference import REFERENCE, expected_values, near

SEEDS = range(int(os.environ.get("OCCAM_TEST_SEEDS", "12")))
NO_HYPOTHESIS = np.empty(0, np.int64)


def reference_run(expected, **options):
    name, outcome = expected["attribute"], expected["class_variable"]
    frame = pandas.read_csv(REFERENCE / "data" / expected["data"])
    weight = "count" if "count" in frame else None
    return occam.oda(occam.read(frame, dv=outcome, iv=name, weight=weight), **options)


@pytest.mark.parametrize("number", range(10))
def test_the_reference_rules(number):
    expected = expected_values("oda")["unioda"][number]
    kind = "ordered" if expected["ordered"] else "categorical"
    result = reference_run(
        expected, prior_weighting=expected["priors"], shuffles=100, **{kind: expected["attribute"]}
    )
    row, (own,) = result.to_frame().iloc[0], result._result.analysed
    if expected["ordered"]:
        assert row.cuts == near(expected["rule"]["cuts"])
        assert row.classes == list(map(str, expected["rule"]["classes"]))
    else:
        assert row.classes == {label: str(at) for label, at in expected["rule"].items()}
    for found, theirs in ((own.fit.confusion, expected), (own.left_out, expected["loo"])):
        assert found.counts == theirs["confusion"]
        measures = [float(found.ess), float(found.esp), found.accuracy]
        assert measures == near([theirs[key] for key in ("ESS", "ESP", "accuracy")])
    if "exact_p" in expected:
        assert row.p == pytest.approx(expected["exact_p"], rel=1e-6, abs=0)
        fisher = result.table("left_out").p[0]
        assert fisher == pytest.approx(expected["loo"]["fisher_p"], rel=1e-6, abs=0)


@pytest.mark.parametrize("kind", ["ordered", "categorical"])
def test_the_reference_table(kind):
    expected = expected_values("oda")["small_table"]
    fit = fitted(np.array(expected["counts_by_value_and_class"]), kind == "ordered")
    assert float(fit.confusion.ess) == near(expected[kind]["ESS"])
    assert fit.significance(unioda.Testing()).p == near(expected[kind]["exact_p"])


def test_the_reference_range_test():
    expected = expected_values("oda")["range_test"]
    result = reference_run(expected, range_test=True, event=expected["groups_by_rising_share_of"])
    tests = result.table("range_tests").sort_values(["step", "categories"])
    for row, own in zip(tests.itertuples(), expected["tests"], strict=True):
        assert (row.step, row.categories) == (own["step"], ", ".join(own["categories"]))
        assert [row.ess, row.limit] == near([own["ESS"], own["critical"]])
        assert row.p == pytest.approx(own["p"], rel=1e-6, abs=0)
        assert (row.significant == "yes") == own["split"]
    groups = result.table("range_groups").categories
    assert [each.split(", ") for each in groups][::-1] == expected["groups"]


def fitted(table, ordered, priors=True, fixed=NO_HYPOTHESIS):
    return UniOda.of(np.arange(len(table), dtype=float), table, ordered, priors, fixed)


def best(table, ordered, priors=True, fixed=()):
    """The highest score of all rules, and the first rule that has it."""
    rows, width = table.shape
    weights = [Fraction(1, max(1, int(size))) if priors else 1 for size in table.sum(axis=0)]
    if ordered:
        orders = [fixed] if len(fixed) else list(permutations(range(width)))
        rules = [
            np.repeat(order, np.diff([0, *cuts, rows])).tolist()
            for cuts in combinations(range(1, rows), width - 1)
            for order in orders
        ]
    else:
        rules = [list(fixed)] if len(fixed) else list(map(list, product(range(width), repeat=rows)))
    scored = [
        (sum(int(table[row, own]) * weights[own] for row, own in enumerate(rule)), rule)
        for rule in rules
    ]
    return max(scored, key=lambda each: each[0], default=(None, None))


def drawn(seed, width, ordered, directional):
    rng = np.random.default_rng([seed, width])
    while True:
        table = rng.integers(4, size=(rng.integers(width, 6), width))
        if table.sum(axis=1).all() and (table.sum(axis=0) > 1).all():
            break
    fixed = rng.permutation(width) if ordered else rng.permutation(len(table)) % width
    return table, fixed if directional else NO_HYPOTHESIS


def p_by_every_table(table, *settings):
    sizes, events = table.sum(axis=1), int(table[:, 1].sum())
    score, ways = best(table, *settings)[0], 0
    for own in product(*(range(size + 1) for size in sizes)):
        if sum(own) == events and best(np.c_[sizes - own, own], *settings)[0] >= score:
            ways += math.prod(map(math.comb, sizes.tolist(), own))
    return ways / math.comb(int(sizes.sum()), events)


def refitted_without_each(table, ordered, priors, fixed):
    confusion = np.zeros((table.shape[1],) * 2, int)
    for row, own in np.argwhere(table):
        rest = table.copy()
        rest[row, own] -= 1
        values = np.flatnonzero(rest.any(axis=1))
        if len(fixed) and not ordered:  # a map that is given needs no cases
            confusion[own, fixed[row]] += table[row, own]
            continue
        rule = best(rest[values], ordered, priors, fixed)[1]
        if ordered and rule:
            predicted = rule[sum(row > (a + b) / 2 for a, b in pairwise(values))]
        elif not ordered and row in values and len(values) > 1:
            predicted = rule[list(values).index(row)]
        else:
            predicted = rest.sum(axis=0).argmax()
        confusion[own, predicted] += table[row, own]
    return confusion.tolist()


KINDS = pytest.mark.parametrize(("ordered", "directional"), list(product([False, True], repeat=2)))


@KINDS
@pytest.mark.parametrize("priors", [True, False])
def test_rules_and_leaving_one_out_against_brute_force(ordered, directional, priors):
    for seed in SEEDS:
        table, fixed = drawn(seed, 2 + seed % 3, ordered, directional)
        fit = fitted(table, ordered, priors, fixed)
        assert fit.rule.tolist() == best(table, ordered, priors, fixed)[1], seed
        expected = refitted_without_each(table, ordered, priors, fixed)
        assert fit.leaving_one_out().counts == expected, seed


@KINDS
def test_p_against_every_table(ordered, directional):
    for seed in SEEDS:
        table, fixed = drawn(seed, 2, ordered, directional)
        for priors in (True, False):
            fit = fitted(table, ordered, priors, fixed)
            p = p_by_every_table(table, ordered, priors, fixed)
            shuffled = fit.significance(unioda.Testing(seed, monte_carlo=True))
            assert abs(shuffled.p - p) <= 5 * math.sqrt(p * (1 - p) / shuffled.shuffles), seed
            if priors:
                assert fit.significance(unioda.Testing()) == (near(p), 0, 0), seed


@pytest.mark.parametrize("ordered", [False, True])
def test_shuffles_of_large_counts_agree_with_the_exact_p_and_are_seeded(ordered):
    fit = fitted(np.random.default_rng(1).poisson([200, 90], (6, 2)), ordered)
    first, again, other = (
        fit.significance(unioda.Testing(seed, monte_carlo=True)) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first.p == pytest.approx(fit.significance(unioda.Testing()).p, abs=0.013)


@pytest.mark.parametrize(("width", "ordered"), list(product([2, 3], [False, True])))
def test_chance_is_significant_about_one_time_in_twenty(width, ordered):
    rng, significant = np.random.default_rng([width, ordered]), 0
    for seed in range(1000):
        table = rng.multinomial(90, np.full(8 * width, 1 / (8 * width))).reshape(8, width)
        fit = fitted(table[table.any(axis=1)], ordered)
        significant += fit.significance(unioda.Testing(seed, 500)).p <= 0.05
    assert 20 <= significant <= 65  # 50, and two standard errors


def test_sidak_s_limit_and_the_confidence_in_a_p():
    frame = pandas.DataFrame(
        np.random.default_rng(1).integers(2, size=(50, 7)), columns=[*"abcdefy"]
    )
    assert occam.oda(occam.read(frame, dv="y")).limit == pytest.approx(0.008512, abs=5e-7)
    assert Significance(0.0, 0, 1000).confidence(0.01) == near(1 - 0.99**1000)


def test_a_frequency_table_is_its_cases_and_a_missing_value_is_counted():
    counted = pandas.DataFrame(
        {"x": [1, 1, 2, 5, 5, None], "y": [*"ababba"], "count": [9, 2, 4, 6, 3, 7]}
    )
    cases = counted.loc[counted.index.repeat(counted["count"]), ["x", "y"]]
    one, other = occam.read(counted, dv="y", weight="count"), occam.read(cases, dv="y")
    assert occam.oda(one).table_csv("rules") == occam.oda(other).table_csv("rules")
    row = occam.oda(one).to_frame().iloc[0]
    assert (row.cases, row.missing, row.rule) == (24, 7, "x ≤ 3.5 → a; x > 3.5 → b")


def test_cuts_and_groups_are_learned_from_the_outcome():
    frame = pandas.DataFrame({"x": np.arange(120) / 2, "city": np.repeat([*"abcd"], 30)})
    frame["y"] = frame.x > 29.7
    data = occam.read(frame, dv="y", bins={"x": "oda"}, range_groups="city")
    assert [set(each.states) for each in data.variables[:2]] == [
        {"<=29.75", ">29.75"},
        {"a+b", "c+d"},
    ]


def test_validation_learns_cuts_and_groups_in_each_fold():
    rng = np.random.default_rng(1)
    x, city = rng.normal(size=600), rng.integers(6, size=600)
    frame = pandas.DataFrame({"x": x, "city": np.array([*"abcdef"])[city]})
    frame["y"] = np.where(rng.logistic(size=600) < x + city / 2 - 1, "yes", "no")

    def read(rows):
        return occam.read(rows, dv="y", bins={"x": "oda"}, range_groups="city")

    folds = [frame.index % 3 == fold for fold in range(3)]
    found = pandas.concat(occam.fit(read(frame[~own]), "top").predict(frame[own]) for own in folds)
    result = occam.validate(read(frame), "top", folds=3, fold_method="in-turn")
    assert result.held_out.model.brier == near(np.mean(2 * (found.p_yes - (found.y == "yes")) ** 2))
    assert len({tuple(read(frame[~own]).variables[0].states) for own in folds}) > 1
