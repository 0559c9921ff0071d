"""Classification trees, as users meet them."""

import json
import math
import re
from fractions import Fraction
from functools import cache

import numpy as np
import pandas
import pytest

import occam
from engine.analyses.cta.report import odds
from tests.reference import REFERENCE, expected_values, near
from tests.samples import cohort

SEEDS = range(4)
CLASSES = ["no", "yes"]
WAYS = {
    "greedy_unpruned": {"growth": "greedy", "prune": False},
    "greedy_pruned": {"growth": "greedy"},
    "enumerated": {},
}


def rows_of(result, key):
    table = result._report.tables[key]
    return [dict(zip(table.places, row, strict=True)) for row in table.rows]


def confusion_of(result):
    return [[row["as_1"], row["as_2"]] for row in rows_of(result, "confusion")]


def nested(result):
    """The table of nodes as a tree. The first branch predicts the first class."""
    rows = iter(rows_of(result, "nodes"))

    def node(side):
        row = next(rows)
        branches = [node(0), node(1)] if row["splits_on"] else []
        return row | {"side": side, "branches": branches}

    return node(0)


def nodes_of(node):
    """From the leaves up."""
    return [*(own for branch in node["branches"] for own in nodes_of(branch)), node]


def ess_of(tree):
    leaves = [node for node in nodes_of(tree) if not node["branches"]]
    rates = (
        Fraction(sum(x[key] for x in leaves if x["side"] == side), sum(x[key] for x in leaves))
        for side, key in enumerate(("cases_1", "cases_2"))
    )
    return 100 * (sum(rates) - 1)


def agree(node, expected, classes):
    if "counts" in expected:
        assert not node["branches"]
        assert [node["cases_1"], node["cases_2"]] == expected["counts"]
        assert classes[node["side"]] == expected["predict"]
        return
    name, rule = expected["attribute"], expected["rule"]
    assert (node["splits_on"], node["ess"]) == (name, near(expected["ESS"]))
    assert node["p"] == pytest.approx(expected["p"], rel=1e-6, abs=0)
    for branch, own, state in zip(node["branches"], expected["branches"], classes, strict=True):
        if "cuts" in rule:
            sign = "≤" if rule["classes"][0] == state else ">"
            assert branch["condition"] == f"{name} {sign} {rule['cuts'][0]:g}"
        else:
            named = re.split(", | or ", branch["condition"].removeprefix(f"{name} = "))
            assert set(named) == {value for value in rule if rule[value] == state}
        agree(branch, own, classes)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("number", range(2))
def test_the_reference_trees(number, way):
    case = expected_values("oda")["cta"][number]
    expected, kinds, file = case[way], case["attributes"], REFERENCE / "data" / case["data"]
    weight = "count" if "count" in pandas.read_csv(file) else None
    result = occam.cta(
        occam.read(file, dv=case["class_variable"], iv=list(kinds), weight=weight),
        categorical=[name for name in kinds if kinds[name] == "categorical"],
        ordered=[name for name in kinds if kinds[name] == "ordered"],
        min_leaf=case["min_leaf"],
        stable=case["loo_stable"],
        **WAYS[way],
    )
    assert (result.ess, result.leaves) == (near(expected["ESS"]), expected["leaves"])
    greedy = case["greedy_pruned"]
    if way == "enumerated" and all(greedy[key] == expected[key] for key in ("ESS", "leaves")):
        # Trees that tie are equally right. Ours has the stronger root, as the greedy one does.
        expected = expected | {key: greedy[key] for key in ("staging", "tree")}
    assert confusion_of(result) == expected["confusion"]
    if "tree" in expected:
        found = rows_of(result, "performance")[0]
        for key in ("ESP", "accuracy", "efficiency"):
            assert found[key.lower()] == near(expected[key])
        assert [(row["cases"], row["share"]) for row in rows_of(result, "staging")] == [
            (own["n"], near(own["share"])) for own in expected["staging"]
        ]
        agree(nested(result), expected["tree"], case["classes"])


@cache
def patients(seed, rows=260):
    """Odd seeds have blanks. The risk rises at both ends of dose, so that dose recurs."""
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame(
        {
            "dose": rng.normal(0, 2, rows).round(1),
            "age": rng.integers(20, 80, rows).astype(float),
            "town": rng.choice(list("pqrst"), rows),
            "grade": rng.choice(list("abcd"), rows),
        }
    )
    risk = 1.1 * frame.dose.abs() + 1.5 * frame.town.isin(["p", "s"]) + (frame.age - 50) / 25
    risk += 1.2 * (frame.grade > "b") - 3
    frame["ill"] = np.where(rng.logistic(size=rows) < risk, "yes", "no")
    for name in ("dose", "town", "grade")[: 3 * (seed % 2)]:
        frame.loc[rng.random(rows) < 0.06, name] = None
    return frame


@cache
def grown(seed, **options):
    return occam.cta(occam.read(patients(seed), dv="ill"), ordered=["grade"], **options)


def meeting(frame, conditions):
    """The rows that meet conditions as they are printed."""
    met = pandas.Series(True, frame.index)
    for condition in conditions.split("; "):
        name, equals, states = condition.partition(" = ")
        if equals:
            met &= frame[name].isin(re.split(", | or ", states))
            continue
        low, name, sign, cut = re.fullmatch(r"(?:(\S+) < )?(\w+) ([≤>]) (\S+)", condition).groups()
        values = frame[name].dropna()
        kind = float if values.dtype.kind in "fi" else str
        inside = values <= kind(cut) if sign == "≤" else values > kind(cut)
        if low:
            inside &= values > kind(low)
        met &= inside.reindex(frame.index, fill_value=False)
    return met


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("seed", SEEDS)
def test_the_printed_conditions_give_every_figure(seed, way):
    frame, result = patients(seed), grown(seed, **WAYS[way])
    stages, table, reached = rows_of(result, "staging"), np.zeros((2, 2), int), 0
    for row in stages:
        met = meeting(frame, row["conditions"])
        no, yes = (int((frame.ill[met] == state).sum()) for state in CLASSES)
        assert (row["cases"], row["share"]) == (no + yes, near(yes / (no + yes)))
        ratio = math.floor(max(no, yes) / min(no, yes) + 0.5) if no and yes else None
        if ratio:
            assert row["odds"] == (f"1:{ratio}" if yes < no else f"{ratio}:1")
        else:
            assert row["odds"] == ("1:0" if yes else "0:1")
        table[:, CLASSES.index(row["predicts"])] += no, yes
        reached += met
    assert reached.max() == 1
    assert not frame[reached == 0].notna().all(axis=1).any()
    facts = {fact.label: fact.value for fact in result._report.by_key["data"].facts}
    assert (facts["Sample Size"], facts["Unclassified"]) == (len(frame), (reached == 0).sum())
    assert [row["stage"] for row in stages] == list(range(1, result.leaves + 1))
    assert [row["share"] for row in stages] == sorted(row["share"] for row in stages)
    assert confusion_of(result) == table.tolist()
    ess, esp = (100 * ((table.diagonal() / table.sum(axis)).sum() - 1) for axis in (1, 0))
    expected = {"cases": table.sum(), "ess": ess, "esp": esp}
    expected |= {"efficiency": ess / len(stages), "esp_efficiency": esp / len(stages)}
    expected |= {"accuracy": 100 * table.trace() / table.sum(), "groups": len(stages)}
    found = rows_of(result, "performance")[0]
    assert {key: found[key] for key in expected} == near(expected)
    assert result.ess == near(ess)


@pytest.mark.parametrize("alpha", [0.05, 0.4])
@pytest.mark.parametrize("seed", SEEDS)
def test_pruning_applies_sidak_and_then_never_lowers_ess(seed, alpha):
    tree = nested(grown(seed, growth="greedy", prune=False, alpha=alpha))
    splits = sorted((node for node in nodes_of(tree) if node["branches"]), key=lambda x: x["p"])
    assert splits[-1]["p"] <= alpha * (1 + 1e-12)
    failing = [
        node["p"]
        for rank, node in enumerate(splits)
        if node["p"] > (1 - (1 - alpha) ** (1 / (len(splits) - rank))) * (1 + 1e-12)
    ]
    for node in splits:
        if failing and node["p"] >= failing[0] * (1 - 1e-12):
            node["branches"] = []
    significant = ess_of(tree)
    for node in nodes_of(tree)[:-1]:
        before, branches, node["branches"] = ess_of(tree), node["branches"], []
        if ess_of(tree) < before:
            node["branches"] = branches
    result = grown(seed, growth="greedy", alpha=alpha)
    assert ess_of(nested(result)) == ess_of(tree) >= significant
    assert [node["condition"] for node in nodes_of(nested(result))] == [
        node["condition"] for node in nodes_of(tree)
    ]


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_enumerated_is_never_worse_than_greedy(seed, prune):
    assert grown(seed, prune=prune).ess >= grown(seed, growth="greedy", prune=prune).ess


@pytest.mark.parametrize("growth", ["greedy", "enumerated"])
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_the_least_leaf_and_the_greatest_depth_hold(seed, growth):
    sizes = grown(seed, growth=growth, prune=False, min_leaf=25).to_frame().cases
    assert len(sizes) > 1
    assert sizes.min() >= 25
    for depth in (1, 2):
        nodes = rows_of(grown(seed, growth=growth, prune=False, max_depth=depth), "nodes")
        assert 1 <= max(row["depth"] for row in nodes) <= depth


@pytest.mark.parametrize("stable", [False, True])
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_each_greedy_split_is_the_best_eligible_unioda_of_its_cases(seed, stable):
    def check(node, frame):
        assert [node["cases_1"], node["cases_2"]] == [(frame.ill == own).sum() for own in CLASSES]
        if frame.ill.nunique() == 1:
            assert not node["branches"]
            return
        names = [name for name in frame.columns[:-1] if frame[name].nunique() > 1]
        ordered = [name for name in names if name != "town"]
        single = occam.oda(occam.read(frame, dv="ill", iv=names), ordered=ordered)
        steady = {row["attribute"] for row in rows_of(single, "left_out") if row["stable"] == "yes"}
        eligible = [
            (row["attribute"], near(row["ess"]), near(row["p"]))
            for row in rows_of(single, "rules")
            if row["ess"] and row["p"] <= 0.05 and (row["attribute"] in steady or not stable)
        ]
        best = eligible[0] if eligible else (None, None, None)
        assert (node["splits_on"], node["ess"], node["p"]) == best
        for branch in node["branches"]:
            check(branch, frame[meeting(frame, branch["condition"])])

    check(nested(grown(seed, growth="greedy", prune=False, stable=stable)), patients(seed))


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e-4, 1234567), (1e12, 0), (1 / 3, 0)])
def test_a_printed_cut_divides_as_the_tree_does(scale, shift):
    frame = patients(0).assign(dose=patients(0).dose * scale + shift)
    stages = occam.cta(occam.read(frame, dv="ill", iv=["dose"])).to_frame()
    assert len(stages) > 2
    assert [meeting(frame, own).sum() for own in stages.conditions] == list(stages.cases)


def test_odds_are_those_of_yarnolds_paper():
    shares = ["0.084", "0.117", "1/2", "2/7", "5/7", "0.9"]
    expected = ["1:11", "1:8", "1:1", "1:3", "3:1", "9:1"]
    assert [odds(Fraction(share)) for share in shares] == expected


def test_the_event_turns_the_stages_round():
    first, second = grown(0).to_frame(), grown(0, event="no").to_frame()
    assert second.share.to_numpy() == near(1 - first.share.to_numpy()[::-1])


def test_frequencies_are_repeated_cases_and_a_missing_class_is_left_out():
    frame = patients(0)[["town", "grade", "ill"]]
    counted = frame.value_counts().reset_index()
    blanks = pandas.concat([frame, frame[:17].assign(ill=None)], ignore_index=True)
    expected = occam.cta(occam.read(frame, dv="ill")).table_csv("staging")
    assert occam.cta(occam.read(counted, dv="ill", weight="count")).table_csv("staging") == expected
    result = occam.cta(occam.read(blanks, dv="ill"))
    assert result.table_csv("staging") == expected
    assert re.search(r"Notice: .*\b17\b", result.to_text())


def test_no_tree_is_a_normal_result_and_three_classes_are_refused(tmp_path):
    frame = pandas.DataFrame({"x": list("ab") * 30, "ill": ["no"] * 20 + ["yes"] * 40})
    result = occam.cta(occam.read(frame, dv="ill"))
    assert result.summary[0] == "There is no tree for ill: no attribute is eligible to split on."
    assert (result.leaves, result.ess) == (1, 0)
    result.save(tmp_path / "tree.json")
    assert set(occam.Model.load(tmp_path / "tree.json").predict(frame).prediction) == {"yes"}
    with pytest.raises(occam.DataError, match="needs two classes, and town has 5"):
        occam.cta(occam.read(patients(0), dv="town"))


@pytest.mark.parametrize("way", ["greedy_unpruned", "enumerated"])
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_a_saved_tree_predicts_a_file_as_its_conditions_say(seed, way, tmp_path):
    result, new = grown(seed, **WAYS[way]), patients(101).drop(columns="ill")
    new.loc[::9, "town"] = "moon"
    new.to_csv(tmp_path / "new.csv", index=False)
    result.save(tmp_path / "tree.json")
    found = occam.Model.load(tmp_path / "tree.json").predict(tmp_path / "new.csv")
    ill = (patients(seed).ill == "yes").mean()
    expected = pandas.DataFrame(
        {"prediction": CLASSES[int(ill > 0.5)], "p_yes": ill, "stage": np.nan}, new.index
    )
    tree = result._result
    for place in tree.places[1:]:  # each node comes before its branches
        node = CLASSES[place.node.predicts], float(tree.share(place.node)), np.nan
        expected.loc[meeting(new, "; ".join(place.conditions))] = node
    for row in rows_of(result, "staging"):
        expected.loc[meeting(new, row["conditions"])] = row["predicts"], row["share"], row["stage"]
    assert expected.stage.isna().any()
    assert found.out_of_domain[expected.stage.isna()].all()
    for own in (found, result.predict(new)):
        assert list(own.prediction) == list(expected.prediction)
        assert own.p_yes.to_numpy() == near(expected.p_yes.to_numpy())
        np.testing.assert_array_equal(own.stage, expected.stage)


@pytest.mark.parametrize("options", [{}, {"growth": "greedy", "min_leaf": 20, "prune": False}])
def test_validation_grows_afresh_in_each_fold(options):
    frame = cohort(240)
    data = occam.read(frame, dv="ill")
    result = occam.validate(data, analysis="cta", folds=3, fold_method="in-turn", **options)
    found = pandas.concat(
        occam.cta(occam.read(frame[frame.index % 3 != fold], dv="ill"), **options).predict(
            frame[frame.index % 3 == fold]
        )
        for fold in range(3)
    )
    assert result.held_out.model.brier == near(
        np.mean(2 * (found.p_yes - (found.ill == "yes")) ** 2)
    )
    assert result.held_out.model.error_rate == near((found.prediction != found.ill).mean())
    assert "A classification tree" in result.methods


def test_a_stage_is_a_variable_that_a_saved_model_carries(tmp_path):
    frame, tree = patients(1), grown(1)
    tree.save(tmp_path / "tree.json")
    stage = {"risk": (occam.Model.load(tmp_path / "tree.json"), "stage")}
    data = occam.read(frame, dv="ill", iv=["risk"], predicted=stage)
    by_hand = occam.read(frame.assign(risk=tree.predict(frame).stage), dv="ill", iv=["risk"])
    above = occam.cta(data)
    assert above.leaves > 1
    assert above.table_csv("staging") == occam.cta(by_hand).table_csv("staging")
    above.save(tmp_path / "above.json")
    new = patients(101)
    found = occam.Model.load(tmp_path / "above.json").predict(new)
    expected = occam.cta(by_hand).predict(new.assign(risk=tree.predict(new).stage))
    assert found.p_yes.to_numpy() == near(expected.p_yes.to_numpy())


def test_a_case_that_reaches_no_leaf_has_no_stage_in_the_report():
    tree = occam.cta(occam.read(cohort(), dv="ill", iv=["dose"]), shuffles=100)
    predicted = occam.predict(tree.predictor, cohort(2))  # the first has no dose
    rows = json.loads(predicted.to_json())["blocks"]["first_rows"]["rows"]
    assert [None in row.values() for row in rows] == [True, False]


@pytest.mark.parametrize(("cases", "method"), [(60, "exact"), (2000, "shuffles")])
def test_a_split_on_many_categories_has_the_p_of_unioda(cases, method):
    """Small categories mostly have equal sizes, which keeps the exact p quick."""
    rng = np.random.default_rng(3)
    towns = rng.integers(30, size=cases)
    ill = rng.random(cases) < 0.5 + (towns % 2 - 0.5) * 4 / math.sqrt(cases)
    data = occam.read(pandas.DataFrame({"town": [f"{x}th" for x in towns], "ill": ill}), dv="ill")
    found = rows_of(occam.cta(data, alpha=0.5, max_depth=1), "nodes")[0]["p"]
    shuffled = occam.oda(data, monte_carlo=True, shuffles=200_000).to_frame().p[0]
    assert occam.oda(data).to_frame().method[0] == method
    assert found == pytest.approx(shuffled, rel=0.05 if method == "exact" else 0.4)


def test_only_a_large_tables_shuffles_stop_once_many_were_as_good():
    rng = np.random.default_rng(0)
    sizes = {"few": 3, "many": 40, "y": 5}
    frame = pandas.DataFrame({name: rng.integers(n, size=2000) for name, n in sizes.items()})
    data = occam.read(frame.astype(str) + "th", dv="y")
    shuffles = occam.oda(data).table("shuffles").set_index("attribute")
    assert shuffles.shuffles["few"] == 25_000 > shuffles.shuffles["many"]
    assert shuffles.as_good["many"] >= 1000


def test_an_enumeration_that_runs_out_of_effort_says_so_and_can_still_be_used():
    data = occam.read(cohort(600), dv="ill")
    whole, short = occam.cta(data), occam.cta(data, effort=1e-9)
    assert "cut short" not in " ".join(whole.summary)
    assert "cut short after the strongest 1 of" in " ".join(short.summary)
    assert short.complete
    assert len(short.predict(cohort(20))) == 20
