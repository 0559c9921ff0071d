import math

import numpy as np
import pytest

import occam
from engine.analyses.registry import ANALYSES
from engine.lattice.names import parse_model
from engine.lattice.states.model import state_model
from engine.loglinear import solver
from engine.report.prose import in_words
from engine.runtime import limits, threads
from engine.runtime.compiled import KERNELS
from tests.effect_cases import cases
from tests.engine.models import system_of
from tests.samples import SLEEP, cohort, file_of, read, wide_file


def names(result):
    return [row.name for row in result.models]


def with_settings(settings):
    return read(SLEEP.replace(":data", f"{settings}\n:data"))


def test_ids_rise_towards_the_first_row_going_up_and_fall_going_down():
    up, down = (occam.search(read(SLEEP), models="all", direction=d) for d in ("up", "down"))
    assert names(up) == names(down) == ["DSZ", "IV:DZ:SZ", "IV:SZ", "IV:DZ", "IV:Z"]
    assert [row.id for row in up.models] == [5, 4, 3, 2, 1]
    assert [row.id for row in down.models] == [1, 2, 3, 4, 5]
    assert [row.asterisk for row in up.models] == [False, True, True, True, True]
    assert [row.asterisk for row in down.models] == [True, True, False, False, False]
    assert up.best("information").name == down.best("bic").name == "IV:DZ:SZ"


def test_the_file_beats_the_defaults_and_the_user_beats_the_file():
    data = with_settings(":search-levels 1\n:optimize-search-width 1\n:search-direction down")
    assert names(occam.search(data)) == ["DSZ", "IV:SZ"]
    assert names(occam.search(data, direction="up", width=2)) == ["IV:SZ", "IV:DZ", "IV:Z"]
    assert names(occam.search(data, levels=0)) == ["DSZ"]


def test_the_start_can_be_the_reference():
    result = occam.search(with_settings(":short-model IV:DZ:SZ"), models="all", reference="start")
    assert [(row.name, row.ddf) for row in result.models] == [("DSZ", 2), ("IV:DZ:SZ", 0)]


def test_a_start_outside_the_class_is_blamed_on_where_it_came_from():
    with pytest.raises(occam.DataError, match=r"Line 7: .* not loopless"):
        occam.search(with_settings(":short-model IV:DZ:SZ"))
    with pytest.raises(occam.OptionError, match=r"start: .* not loopless"):
        occam.search(read(SLEEP), start="IV:DZ:SZ")


def test_exact_ties_go_by_name_and_share_the_best_place():
    rows = [(a, a, a, z) for a, z in [(0, 0), (0, 1), (1, 0), (1, 1)]]
    text = file_of(rows, [2] * 4, 3, [30, 5, 7, 28]).replace(",1,a", ",1,x")
    result = occam.search(read(text), width=2, levels=1)
    assert names(result) == ["IV:BD", "IV:CD", "IV:D"]
    assert [row.name for row in result.all_best("bic")] == ["IV:BD", "IV:CD"]


def test_a_huge_df_does_not_swallow_the_differences_between_models():
    data = read(wide_file(60, 400, dv=30))
    against_top, against_bottom = (
        occam.search(data, reference=r, levels=3) for r in ("top", "bottom")
    )
    assert names(against_top) == names(against_bottom)
    assert against_top.best("bic").name == against_bottom.best("bic").name
    assert against_top.models[-1].ddf == 2 * 3**59 - 2


def test_p_values_below_the_smallest_float_still_rank_models():
    rows = np.indices([2] * 3).reshape(3, -1).T
    weights = [1e5 * (1 + (a == z)) * (1 + 3 * (b == z)) for a, b, z in rows]
    result = occam.search(
        read(file_of(rows, [2] * 3, 2, weights)), sort_by="alpha", width=1, levels=1
    )
    assert (result.models[0].name, result.models[0].alpha) == ("IV:BC", 0)


def test_function_values_have_nothing_that_needs_a_sample_size():
    result = occam.search(read(SLEEP, function_values=True), models="all")
    assert "ID,MODEL,Level,dDF,Inf,%dH(DV),%C(Data),%cover\n" in result.to_csv()
    assert not any(word in result.to_csv() for word in ("Sample Size", "Best Model", "*"))
    assert "sorted by Inf" in result.notices[0]
    counted = occam.search(read(SLEEP), models="all")
    assert list(result.to_frame().information) == pytest.approx(
        list(counted.to_frame().information)
    )
    with pytest.raises(occam.OptionError, match="no best model"):
        result.best("bic")


@pytest.mark.parametrize("models", ["all", "loopless", "disjoint"])
@pytest.mark.parametrize("direction", ["up", "down"])
@pytest.mark.parametrize(
    "text",
    [
        ":nominal\na,2,1,a\n:data\n0 3\n1 4\n",
        ":nominal\na,1,1,a\nb,1,1,b\nz,1,2,z\n:data\n0 0 0 5\n",
        ":nominal\na,2,1,a\nb,1,1,b\nc,2,1,c\n:data\n0 0 0 5\n0 0 1 5\n1 0 0 5\n1 0 1 5\n",
    ],
    ids=["one variable", "constants", "exact independence"],
)
def test_data_with_nothing_to_find(text, direction, models):
    result = occam.search(read(text), models=models, direction=direction)
    assert {(row.information, round(row.dlr, 9), row.alpha) for row in result.models} == {(0, 0, 1)}
    assert "-0.0" not in result.to_csv()
    assert "Fit against complexity" in result.to_html()


@pytest.mark.parametrize("dv", [None, 0])
@pytest.mark.parametrize("direction", ["up", "down"])
def test_no_stage_needs_the_state_space(dv, direction):
    data = read(wide_file(25, 60, dv))
    result = occam.search(data, models="all", direction=direction, levels=2, width=2)
    assert {row.level for row in result.models} == {0, 1, 2}
    assert f"State Space Size,{3**25}\n" in result.to_csv()


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"models": "chain"}, math.factorial(14) // 2),
        ({"models": "disjoint", "direction": "down"}, 2**29 - 1),
    ],
)
def test_a_level_that_cannot_finish_is_refused_with_its_count(options, count):
    data = read(wide_file(14 if options["models"] == "chain" else 30, 30))
    with pytest.raises(occam.TooLargeError, match=f"Level 1 has {count:,} models"):
        occam.search(data, **options)


@pytest.mark.parametrize("dv", [None, 0])
def test_a_fit_that_is_too_large_is_refused(dv, monkeypatch):
    monkeypatch.setattr(limits, "LINKS_PER_FIT", 1000)
    with pytest.raises(occam.TooLargeError, match="table entries"):
        occam.search(read(wide_file(6, 2000, dv)), models="all", direction="down")


def test_a_df_that_overflows_a_float_is_refused():
    data = read(wide_file(700, 30, dv=0))
    assert occam.search(data, levels=1).best("bic").level <= 1
    with pytest.raises(occam.TooLargeError, match="degrees of freedom"):
        occam.search(data, reference="top")


def test_a_fit_that_falls_short_is_named_and_the_file_can_allow_more_steps(monkeypatch):
    monkeypatch.setattr(solver, "_NEWTON_STEPS", 1)
    assert "did not converge" in occam.search(read(SLEEP), models="all").notices[0]
    assert not occam.search(with_settings(":ipf-maxit 50"), models="all").notices


def test_the_file_cannot_loosen_a_fit():
    loose = occam.search(with_settings(":ipf-maxit 1\n:ipf-maxdev 5"), models="all")
    assert loose.models == occam.search(read(SLEEP), models="all").models


@pytest.mark.parametrize("dv", [None, 4])
@pytest.mark.parametrize("models", ["all", "loopless"])
def test_results_do_not_depend_on_the_threads(dv, models, monkeypatch):
    monkeypatch.setattr(threads, "_STEPS_PER_BATCH", 1500)
    data, reports = read(wide_file(9, 500, dv)), set()
    for count in ("1", "2", "5"):
        monkeypatch.setenv("OCCAM_THREADS", count)
        reports.add(occam.search(data, models=models, levels=10).to_json())
    assert len(reports) == 1


def test_a_model_that_loses_to_the_bottom_is_not_offered_as_the_answer():
    result = occam.search(read(wide_file(12, 100, dv=0)), direction="down", levels=2)
    assert result.best("bic").pct_dh > 90
    assert "Answer,No model kept is worth its complexity" in result.to_csv()


def test_a_constant_is_not_named_as_a_predictor():
    rows = [(a, 0, z) for a in (0, 1) for z in (0, 1)]
    result = occam.search(read(file_of(rows, [2, 1, 2], 2, [30, 5, 7, 28])), models="all")
    assert (result.best("bic").name, len(result.all_best("bic"))) == ("IV:AC", 3)


def test_no_levels_make_no_finding():
    assert "Only the starting model" in repr(occam.search(read(SLEEP), levels=0))


def test_progress_offers_the_finished_levels():
    seen = []
    occam.search(read(SLEEP), models="all", levels=3, on_progress=seen.append)
    assert [p.fraction for p in seen] == sorted(p.fraction for p in seen)
    *_, last, testing = {each.stage: each for each in seen if len(each.facts) == 2}.values()
    assert testing.stage == "Testing the terms"
    assert (last.stage, dict(last.facts)) == (
        "Level 3 of 3",
        {"Models tried": "5", "Best so far": "IV:DZ:SZ"},
    )
    assert not ANALYSES["search"].report(last.finished).complete
    assert len(last.finished.table) == 4


def test_the_warm_up_leaves_nothing_to_compile():
    before = [list(kernel.signatures) for kernel in KERNELS]
    for text in (
        SLEEP,
        wide_file(7, 40),
        wide_file(7, 9000, 2),
        SLEEP + "no day 1 0\n:test\nno x 1\n",
    ):
        for models in ("all", "loopless", "disjoint", "chain"):
            for direction in ("up", "down"):
                occam.search(read(text), models=models, direction=direction, levels=2, width=1)
            if models != "chain":
                occam.sb_search(read(text), models=models, max_order=2, levels=3, width=1)
        for name in ("top", "bottom"):
            occam.fit(read(text), name, full_table=True).to_csv()
        occam.compare(read(text), read(text), models="all", levels=9)
    occam.sb_search(read(SLEEP), direction="down", sort_by="pct-correct")
    occam.search(read(wide_file(4, 40), function_values=True), models="all")
    table = occam.read(
        cohort().assign(w=lambda f: f.age / 7), dv="ill", sampling_weight="w", test_share=0.2
    )
    for settings in ({"models": "all", "permutations": 1}, {"state_based": True, "max_order": 1}):
        occam.validate(table, folds=2, levels=2, **settings).predict(cohort(9))
    for recipe in ({}, {"group": "site"}, {"group": "id"}, {"gaps": "state"}):
        table = occam.read(cohort(), dv="ill", **recipe)
        occam.fit(table, "IV:DoseZ:AgeZ").to_csv()
        occam.logistic(table), occam.average(table, levels=1), occam.rules(cohort(), **recipe)
    assert [list(kernel.signatures) for kernel in KERNELS] == before


@pytest.mark.parametrize(
    ("dv", "name", "words"),
    [
        (3, "IV:AZ", "A predicts Z."),
        (3, "IV:AZ:BZ:CZ", "A, B and C each predict Z."),
        (3, "IV:ABZ", "A and B together predict Z."),
        (3, "IV:ABZ:CZ", "Z is predicted by A and B together; and by C alone."),
        (3, "IV:Z", "Z is independent of the IVs."),
        (
            None,
            "AB:BC:Z",
            "Associations link A and B; and B and C. The model takes Z as independent.",
        ),
        (None, "IVI", "All the variables are independent of each other."),
    ],
)
def test_models_in_words(dv, name, words):
    system = system_of([2] * 4, dv, "ABCZ")
    assert in_words(system, state_model(system, parse_model(system, name, []))) == words


@pytest.mark.parametrize("option", ["levels", "width"])
def test_an_absurd_number_is_refused(option):
    with pytest.raises(occam.OptionError, match="to 1,000,000,000,000,000"):
        occam.search(read(SLEEP), **{option: 10**400})


def test_a_start_that_nothing_improves_is_not_told_as_a_finding():
    data = occam.read(cases(), dv="ill", iv=["dose", "sex", "smoker"])
    result = occam.search(data, models="all", start="ill ~ dose + sex*smoker", reference="start")
    assert result.summary[0] == "No step up from the starting model is worth its complexity."
