"""Averaging over the lattice, as users meet it."""

import numpy as np
import pandas
import pytest

import occam
from engine.analyses.registry import ANALYSES
from engine.lattice.families import VariableBased
from engine.runtime import limits
from tests import naive
from tests.engine.models import system_of
from tests.r import run_r
from tests.reference import REFERENCE, expected_values, near
from tests.samples import SLEEP, cohort, file_of, read, wide_file

OPTIONS = {
    "all_models": {},
    "all_models_strict": {"strict": True},
    "loopless": {"models": "loopless"},
    "listed_models_only": {"width": 1, "levels": 2},
}


def told(result):
    return " ".join(result.to_text().split())


@pytest.mark.parametrize("case", OPTIONS)
def test_the_reference_averages(case):
    whole = expected_values("ra_averaging")
    data = occam.read(REFERENCE / "data" / whole["data"], dv=whole["dv"], iv=whole["ivs"])
    result, expected = occam.average(data, **OPTIONS[case]), whole[case]
    assert (result.models_evaluated, result.exhaustive) == (
        expected["models_evaluated"],
        "listed" not in case,
    )
    assert result.share == near(expected["window_share_of_evaluated_mass"])
    models = result.to_frame()
    for ours, theirs in zip(models.itertuples(), expected["models"], strict=True):
        parts = ["".join(map(str.capitalize, own)) + "Z" for own in theirs["predicting_relations"]]
        assert set(ours.name.split(":")) == {"IV", *(parts or "Z")}
        assert (ours.ddf, ours.dlr, ours.bic, ours.postprob) == near(
            tuple(theirs[key] for key in ("dDF", "dLR", "dBIC", "postprob"))
        )
    found = {name: percent for name, percent in result.inclusion.items() if percent}
    if "relations" in result.tables:
        relations = result.table("relations")
        found |= dict(
            zip(relations.variables.str.replace(" × ", "*"), relations.inclusion, strict=True)
        )
    assert found == near({name: 100 * share for name, share in expected["inclusion"].items()})
    predicted = result.predict(
        pandas.DataFrame(each["state"] for each in expected["averaged_prediction"])
    )
    assert predicted[["p_0", "p_1"]].to_numpy() == near(
        np.array([e["p"] for e in expected["averaged_prediction"]])
    )


@pytest.mark.parametrize("kind", ["all", "loopless", "disjoint", "chain"])
@pytest.mark.parametrize(("count", "dv"), [(2, None), (3, None), (4, None), (3, 0), (4, 0), (5, 0)])
def test_the_classes_are_counted(count, dv, kind):
    models = naive.lattice(count, dv, kind) | {naive.bottom(count, dv)}
    assert VariableBased(system_of((2,) * count, dv)).class_size(kind) == len(models)


@pytest.mark.parametrize(
    ("count", "dv", "kind"), [(6, 0, "all"), (5, None, "all"), (5, None, "loopless")]
)
def test_the_largest_small_classes_are_enumerated(count, dv, kind):
    result = occam.average(read(wide_file(count, 80, dv)), models=kind)
    assert result.exhaustive
    assert result.models_evaluated == VariableBased(system_of((3,) * count, dv)).class_size(kind)


def test_a_search_says_what_it_did_not_see():
    data = read(wide_file(7, 400, dv=3))
    result = occam.average(data, levels=2)
    assert not result.exhaustive
    for words in (
        "conditional on the",
        "out of 7,828,353",
        "last level searched",
        "Complete the window",
    ):
        assert words in told(result)
    assert "exhaustive over" not in told(result)
    completed = occam.average(data, levels=1, complete_window=True)
    assert "closes the window locally" in told(completed)
    assert "The largest change in inclusion was 100.0 points" in told(completed)
    assert "The budget was spent" in told(
        occam.average(data, levels=1, complete_window=True, budget=2)
    )


def test_a_constant_variable_counts_no_model_twice():
    frame = cohort()
    plain, padded = (occam.average(occam.read(own, dv="ill")) for own in (frame, frame.assign(k=1)))
    assert padded.inclusion == plain.inclusion
    assert 'as constant: "k"' in told(padded)
    assert len(padded.predict(frame)) == len(frame)


def test_models_near_a_vast_top_keep_their_differences():
    """Each has some 10^17 DF, and they differ only in their fit."""
    result = occam.average(
        read(wide_file(38, 3000, dv=0)), models="loopless", direction="down", levels=1
    )
    assert result.models_evaluated == 38
    assert result.to_frame().postprob.to_numpy() == near(np.full(37, 1 / 37))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (wide_file(7, 50, 0), {"exhaustive": True}, "The class has 7,828,353 models"),
        (wide_file(12, 50, 0), {"exhaustive": True}, "The class has too many models"),
        (wide_file(4, 50, 0), {"exhaustive": True, "state_based": True}, "at most 2,000"),
        (SLEEP, {"exhaustive": True, "width": 2}, "width: This has no use"),
        (SLEEP, {"max_order": 2}, "only to state-based"),
        (SLEEP, {"odds": None}, "odds: Must be a number"),
        (file_of([[0, 0], [0, 1]], [1, 2], 1), {}, "Fewer than two variables vary"),
        (file_of([[0, 0], [1, 0]], [2, 1], 1), {}, "has only one state"),
    ],
    ids=range(8),
)
def test_refusals_name_their_cause(text, options, message):
    with pytest.raises(occam.OccamError, match=message):
        occam.average(read(text), **options)


def test_function_values_and_vast_windows_are_refused(monkeypatch):
    with pytest.raises(occam.DataError, match="no sample size"):
        occam.average(read(SLEEP, function_values=True))
    monkeypatch.setattr(limits, "WINDOW_MODELS", 10)
    with pytest.raises(occam.TooLargeError, match="Use the window"):
        occam.average(read(wide_file(8, 100, 0)), window=False)


def test_each_finished_level_is_an_incomplete_report():
    data, news = read(wide_file(8, 300, 0)), []
    occam.average(data, levels=3, on_progress=news.append)
    second = ANALYSES["average"].report([x.finished for x in news if x.stage == "Level 3 of 3"][-1])
    assert not second.complete
    expected = occam.average(data, levels=2)._report
    assert second.tables["models"].rows == expected.tables["models"].rows


@pytest.mark.parametrize("options", [{}, {"state_based": True, "max_order": 1, "levels": 2}])
def test_a_saved_average_predicts_as_its_models_do(options, tmp_path):
    data, new = occam.read(cohort(90), dv="ill"), cohort(40, 1).assign(site=["moon", "east"] * 20)
    result = occam.average(data, odds=5000, **options)
    result.save(tmp_path / "model.json")
    found, models = occam.Model.load(tmp_path / "model.json").predict(new), result.to_frame()
    fit = occam.sb_fit if options else occam.fit
    risks = np.array([fit(data, name).predict(new).p_yes for name in models.name])
    assert len(risks) > 2
    assert found.p_yes.to_numpy() == near(models.postprob.to_numpy() @ risks)
    assert found.lowest_p_yes.to_numpy() == near(risks.min(axis=0))
    assert found.highest_p_yes.to_numpy() == near(risks.max(axis=0))


def test_validation_averages_afresh_in_each_fold(tmp_path):
    frame = cohort(150)
    options = {"models": "loopless", "odds": 100}
    data = occam.read(frame, dv="ill")
    result = occam.validate(data, analysis="average", folds=3, fold_method="in-turn", **options)
    losses = []
    for fold in range(3):
        held, rest = frame[frame.index % 3 == fold], frame[frame.index % 3 != fold]
        risks = occam.average(occam.read(rest, dv="ill"), **options).predict(held).p_yes
        losses += list(2 * (risks - (held.ill == "yes")) ** 2)
    assert result.held_out.model.brier == near(np.mean(losses))
    assert "We enumerated the loopless variable-based models" in result.methods
    with pytest.raises(occam.OptionError, match="an average itself can"):
        result.export_r(tmp_path / "r")


def test_r_agrees_on_the_best_models(tmp_path):
    occam.average(occam.read(cohort(), dv="ill"), odds=1000).export_r(tmp_path / "r")
    assert "R agrees" in run_r(tmp_path / "r")


def test_the_headline_claims_nothing_that_the_class_or_the_start_forces():
    data = read(wide_file(7, 600, dv=0))
    assert "the bottom model has a better BIC" in occam.average(data, direction="down").summary[0]
    chains = occam.average(read(wide_file(4, 3000, dv=0)), models="chain")
    assert chains.summary[0].startswith("Relations: ")
    assert "Every chain has every variable" in told(chains)
    tested = occam.average(occam.read(cohort(), dv="ill", test_share=0.2))
    assert "60 test cases are set aside" in told(tested)
