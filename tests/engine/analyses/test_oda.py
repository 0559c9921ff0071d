"""UniODA, the range test, and the cuts and groups that they teach a recipe, as users meet them."""

import numpy as np
import pandas
import pytest
from scipy import stats

import occam
from engine.analyses.oda.kernels.pruning import sidak
from engine.analyses.oda.measures import effect_strength
from engine.analyses.oda.unioda import Significance
from engine.report.json_format import from_json, to_json
from tests import naive_oda as twin
from tests.reference import REFERENCE, expected_values, near


def tiny(expected):
    return pytest.approx(expected, rel=1e-6, abs=0)


def counts(result, key):
    return result.table(key).filter(like="as_").to_numpy().tolist()


def reference_data(case, **recipe):
    file = REFERENCE / "data" / case["data"]
    weight = "count" if "count" in pandas.read_csv(file, nrows=0) else None
    return occam.read(
        file, dv=case["class_variable"], iv=case["attribute"], weight=weight, **recipe
    )


def from_table(table, **recipe):
    rows = [(x, y, n) for x, row in enumerate(table) for y, n in enumerate(row)]
    frame = pandas.DataFrame(rows, columns=["x", "y", "n"])
    return occam.read(frame, dv="y", iv="x", weight="n", **recipe)


def patients(size=120, seed=0):
    rng = np.random.default_rng(seed)
    dose, site = rng.integers(40, size=size) / 2, rng.choice(list("abcd"), size)
    ill = rng.random(size) < 0.05 + 0.4 * (dose > 10) + 0.5 * (site > "b")
    return pandas.DataFrame({"dose": dose, "site": site, "ill": np.where(ill, "yes", "no")})


def states(data, name):
    return next(own.states for own in data.variables if own.name == name)


@pytest.mark.parametrize("kind", ["ordered", "categorical"])
def test_the_small_table(kind):
    expected = expected_values("oda")["small_table"]
    found = occam.oda(from_table(expected["counts_by_value_and_class"]), **{kind: "x"}).to_frame()
    assert (found.ess[0], found.p[0]) == near((expected[kind]["ESS"], expected[kind]["exact_p"]))


@pytest.mark.parametrize("number", range(10))
def test_the_reference_rules(number):
    case = expected_values("oda")["unioda"][number]
    result = occam.oda(
        reference_data(case),
        **{"ordered" if case["ordered"] else "categorical": case["attribute"]},
        prior_weighting=case["priors"],
        shuffles=500,
    )
    found, left_out = result.to_frame().iloc[0], result.table("left_out").iloc[0]
    if case["ordered"]:
        assert list(found.cuts) == case["rule"]["cuts"]
        assert found.classes == list(map(str, case["rule"]["classes"]))
    else:
        assert found.classes == {value: str(own) for value, own in case["rule"].items()}
    for row, key, own in ((found, "confusion_1", case), (left_out, "left_out_1", case["loo"])):
        assert list(result.table(key).actual) == list(map(str, case["classes"]))
        assert counts(result, key) == own["confusion"]
        assert (row.ess, row.esp, row.accuracy) == near((own["ESS"], own["ESP"], own["accuracy"]))
    assert (left_out.stable == "yes") == (case["ESS"] == case["loo"]["ESS"])
    assert found.method == ("exact" if "exact_p" in case else "shuffles")
    if "exact_p" in case:
        assert (found.p, left_out.p) == tiny((case["exact_p"], case["loo"]["fisher_p"]))


def test_the_reference_range_test():
    case = expected_values("oda")["range_test"]
    event = case["groups_by_rising_share_of"]
    result = occam.oda(reference_data(case), range_test=True, event=event)
    found = result.table("range_tests").sort_values(["step", "categories"])
    for row, own in zip(found.itertuples(), case["tests"], strict=True):
        assert (row.step, row.categories) == (own["step"], ", ".join(own["categories"]))
        assert (row.ess, row.p, row.limit) == tiny((own["ESS"], own["p"], own["critical"]))
        assert (row.significant == "yes") == own["split"]
    assert list(result.table("range_groups").categories) == [*map(", ".join, case["groups"][::-1])]
    assert "F > E > (C, D) > (A, B). Tests used: 5, against 15" in " ".join(result.summary)
    assert states(reference_data(case, range_groups="Dept"), "Dept") == ("A+B", "C+D", "E", "F")


def test_the_published_arithmetic():
    limits = [round(sidak(0.05, tests), 6) for tests in (1, 3, 6, 21, 45)]
    assert limits == [0.05, 0.016952, 0.008512, 0.002440, 0.001139]
    assert (effect_strength([94.2, 11.0]), effect_strength([91.7, 15.6])) == near((5.2, 7.3))
    assert Significance(0, 0, 1000).confidence(0.01) == near(1 - 0.99**1000)


def test_sidaks_limit_counts_the_attributes_that_have_a_rule():
    frame = patients().assign(lone=[1.0] * 110 + [None] * 10)
    result = occam.oda(occam.read(frame, dv="ill", iv=["dose", "site", "lone"]), ordered="lone")
    assert result.limit == near(1 - 0.95**0.5)
    assert set(result.to_frame().attribute) == {"dose", "site"}
    assert any("no model for" in line and "lone" in line for line in result.summary)


def test_a_p_between_the_limit_and_alpha_is_marked():
    data = occam.read(patients(), dv="ill")
    p = occam.oda(data).to_frame().p.max()
    for times, verdict in ((0.9, "no"), (1.1, "per comparison only"), (2.1, "yes")):
        found = occam.oda(data, alpha=times * p).to_frame()
        assert found.significant[found.p.idxmax()] == verdict


def test_the_seed_decides_the_shuffles(monkeypatch):
    found = []
    for seed, threads in ((1, "1"), (1, "3"), (2, "1")):
        monkeypatch.setenv("OCCAM_THREADS", threads)
        data = from_table([[60, 50, 40], [50, 50, 50], [45, 55, 50]], seed=seed)
        found.append(occam.oda(data, categorical="x").to_frame().p[0])
    assert found[0] == found[1] != found[2]


def test_the_confidence_of_shuffles():
    data = from_table([[9, 2], [3, 4], [2, 6]])
    result = occam.oda(data, ordered="x", monte_carlo=True, shuffles=777)
    found = result.table("shuffles").iloc[0]
    assert (found.shuffles, result.to_frame().p[0]) == (777, found.as_good / 777)
    for level in (0.001, 0.01, 0.05, 0.1):
        assert found[f"below_{level}"] == near(100 * stats.binom.sf(found.as_good, 777, level))


@pytest.mark.parametrize(
    ("table", "p"), [([[30, 0], [0, 30]], "<0.002"), ([[9, 9], [9, 9]], 1)], ids=["sure", "none"]
)
def test_shuffling_stops_once_the_verdict_is_clear(table, p):
    result = occam.oda(from_table(table), monte_carlo=True, stop_early=True)
    assert (result.table("shuffles").shuffles[0], result.to_frame().p[0]) == (500, p)


@pytest.mark.parametrize("name", ["dose", "site"])
def test_cases_that_lack_the_attribute_or_the_class_are_left_out(name):
    frame = patients()
    frame.loc[:9, "dose"], frame.loc[5:19, "site"], frame.loc[115:, "ill"] = None, None, None
    result = occam.oda(occam.read(frame, dv="ill"))
    found = result.to_frame().set_index("attribute").loc[name]
    whole = occam.oda(occam.read(frame[[name, "ill"]].dropna(), dv="ill")).to_frame().iloc[0]
    same = ["cases", "ess", "esp", "p", "rule"]
    assert list(found[same]) == list(whole[same])
    assert (found.missing, whole.missing) == ({"dose": 10, "site": 15}[name], 0)
    assert "left out: 5 with no outcome" in " ".join(result.summary)


def test_a_missing_value_counts_with_its_frequency():
    frame = pandas.DataFrame(
        {"x": [1, 1, 2, 5, 5, None], "y": [*"ababba"], "n": [9, 2, 4, 6, 3, 7]}
    )
    row = occam.oda(occam.read(frame, dv="y", weight="n")).to_frame().iloc[0]
    assert (row.cases, row.missing, row.rule) == (24, 7, "x ≤ 3.5 → a; x > 3.5 → b")


def test_a_class_that_is_never_predicted():
    result = occam.oda(from_table([[8, 1, 2], [1, 8, 2]]), categorical="x", range_test=True)
    said = " ".join(result.summary)
    assert "Some class is never predicted" in said
    assert "no range test for more than two classes" in said
    assert "undefined" in result.to_text()
    assert result.to_frame().efficiency[0] == near(result.to_frame().ess[0] / 2)


@pytest.mark.parametrize(
    ("ill", "low", "high"),
    [
        ([0, 0, 1, 1], "x ≤ 1.5", "x > 1.5"),
        ([0, 1, 1, 0], "x ≤ 0.5 or x > 2.5", "0.5 < x ≤ 2.5"),
    ],
)
def test_bins_taken_as_categories_are_told_as_ranges(ill, low, high):
    data = from_table([[1, 20] if own else [20, 1] for own in ill], bins={"x": [0.5, 1.5, 2.5]})
    assert occam.oda(data, categorical="x").to_frame().rule[0] == f"{low} → 0; {high} → 1"
    assert list(occam.cta(data, categorical="x").to_frame().conditions) == [low, high]


def test_too_few_values_give_no_model():
    result = occam.oda(from_table([[8, 1, 2], [1, 8, 2]]), ordered="x")
    assert result.summary[0] == "No attribute gives a rule for y."


def test_the_report_in_each_format():
    result = occam.oda(occam.read(patients(), dv="ill"), range_test=True)
    assert to_json(from_json(result.to_json())) == result.to_json()
    for text in (result.to_text(), result.to_csv(), result.to_html()):
        assert "site = a or b → no; site = c or d → yes" in text
    assert "Yarnold" in result.methods


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributes": "height"}, "height"),
        ({"categorical": "dose", "ordered": "dose"}, "dose is listed as categorical too"),
        ({"event": "maybe"}, "maybe"),
        ({"alpha": 0}, "between 0 and 1"),
        ({"shuffles": 99}, "100"),
        ({"directions": {"dose": ["no", "no"]}}, "name each class once, lowest first"),
        ({"directions": {"dose": {"1": "no"}}}, "dose is ordered"),
        ({"directions": {"dose": ["no", "maybe"]}}, "maybe"),
        ({"directions": {"site": ["no", "yes"]}}, "site is categorical"),
        ({"directions": {"site": {"a": "no"}}}, "Give a class to .*b.*d.* of site too"),
        ({"directions": {"site": {"z": "no"}}}, "z"),
        ({"attributes": "site", "directions": {"dose": ["no", "yes"]}}, "not one of the attr"),
    ],
)
def test_refused_options(options, message):
    with pytest.raises(occam.OptionError, match=message) as refusal:
        occam.oda(occam.read(patients(), dv="ill"), **options)
    assert refusal.value.option in options


def test_refused_data():
    with pytest.raises(occam.DataError, match="every weight must be a whole number"):
        occam.oda(from_table([[1.5, 2], [3, 4]]))
    with pytest.raises(occam.TooLargeError, match="at most 999,999,999 cases"):
        occam.oda(from_table([[10**9, 2], [3, 4]]))
    with pytest.raises(occam.OptionError, match="counts cases"):
        occam.oda(occam.read(patients().assign(w=[1, 2] * 60), dv="ill", sampling_weight="w"))
    many = pandas.DataFrame({"x": np.arange(39) / 2, "y": list("abcdefghijklm") * 3})
    with pytest.raises(occam.TooLargeError, match="The limits are 12 classes"):
        occam.oda(occam.read(many, dv="y", iv="x"))
    with pytest.raises(occam.OptionError, match="needs an outcome with two states"):
        from_table([[8, 1, 2], [1, 8, 2]], range_groups="x")


@pytest.mark.parametrize("test_rows", ["", "81-120"])
def test_the_recipe_learns_from_the_training_cases(test_rows):
    frame = patients()
    frame.loc[80:, "ill"] = np.where(frame.dose[80:] > 3, "yes", "no")
    frame.loc[:4, "dose"] = None
    known = frame[: 80 if test_rows else None].dropna()
    cases = list(zip(known.dose, (known.ill == "yes").astype(int), strict=True))
    cut = float(twin.best_rule(cases, twin.Method(2, True)).cuts[0])
    learned, told = (
        occam.read(frame, dv="ill", bins={"dose": own}, test_rows=test_rows)
        for own in ("oda", [cut])
    )
    assert states(learned, "dose") == states(told, "dose")
    assert np.array_equal(learned.training.codes, told.training.codes)


def test_the_recipe_merges_the_categories_that_are_not_separated():
    frame = patients(300)
    frame.loc[:9, "site"] = None
    found = states(occam.read(frame, dv="ill", range_groups="site", gaps="state"), "site")
    assert set(found) == {"a+b", "c+d", "."}


def test_a_group_is_not_confused_with_a_category_of_its_name():
    frame = pandas.DataFrame({"x": ["a", "b", "a+b"] * 30, "y": [0, 0, 1] * 30})
    assert set(states(occam.read(frame, dv="y", range_groups="x"), "x")) == {"(a+b)", "a+b"}


def noise(seed):
    rng = np.random.default_rng(seed)
    return pandas.DataFrame({"x": rng.random(40), "y": rng.permutation(["no", "yes"] * 20)})


def test_a_cut_learned_from_noise_does_not_validate():
    data = [occam.read(noise(seed), dv="y", iv="x", bins={"x": "oda"}) for seed in range(40)]
    results = [occam.validate(own, "top", folds=4) for own in data]
    held_out = [result.held_out.ess for result in results]
    assert np.mean([result.training.ess for result in results]) > 20
    assert np.mean(held_out) < 2 * stats.sem(held_out)


def sides_of_the_cut(training, values):
    cases = list(zip(training.x, (training.y == "yes").astype(int), strict=True))
    return values > float(twin.best_rule(cases, twin.Method(2, True)).cuts[0])


def range_groups(training, values):
    groups = occam.oda(occam.read(training, dv="y"), range_test=True).table("range_groups")
    return values.map({own: group for group in groups.categories for own in group.split(", ")})


@pytest.mark.parametrize(
    ("frame", "recipe", "learned"),
    [
        (noise(0), {"bins": {"x": "oda"}}, sides_of_the_cut),
        (
            patients(40, 7)[["site", "ill"]].set_axis(["x", "y"], axis=1),
            {"range_groups": "x"},
            range_groups,
        ),
    ],
    ids=["cut", "groups"],
)
def test_validation_learns_anew_in_each_fold(frame, recipe, learned):
    data = occam.read(frame, dv="y", iv="x", **recipe)
    result = occam.validate(data, "top", folds=4, fold_method="in-turn")
    truth, errors = frame.y == "yes", {"honest": [], "leaking": []}
    for fold in range(4):
        held = frame.index % 4 == fold
        for way, training in (("honest", frame[~held]), ("leaking", frame)):
            keys = learned(training, frame.x)
            risks = keys[held].map(truth[~held].groupby(keys[~held]).mean())
            errors[way] += list(2 * (risks - truth[held]) ** 2)
    assert result.held_out.model.brier == near(np.mean(errors["honest"]))
    assert np.mean(errors["honest"]) > np.mean(errors["leaking"])
