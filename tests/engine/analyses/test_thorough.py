"""The default search, which goes on until nothing near its best model is better."""

import math
from functools import cache

import numpy as np
import pandas
import pytest

import occam
from engine.lattice.sets import maximal, members
from engine.runtime import limits
from engine.runtime.progress import Pace
from engine.search import thorough
from engine.search.link_screening import LinkScreening
from engine.search.scorers import scorer_for
from tests.samples import planted
from tests.seeds import seeds


def problem(seed, predictors):
    """Linked predictors, and a few terms of up to four of them, which may lack lower effects."""
    rng = np.random.default_rng(seed)
    cases, sizes = int(rng.choice([300, 1000, 3000])), rng.choice([2, 2, 3], predictors)
    codes, log_odds = rng.integers(0, sizes, (cases, predictors)), np.zeros(cases)
    for at in np.flatnonzero(rng.random(predictors) < 0.4):
        copied = codes[:, rng.integers(predictors)] % sizes[at]
        codes[:, at] = np.where(rng.random(cases) < 0.5, copied, codes[:, at])
    for _ in range(rng.integers(1, 6)):
        part = rng.choice(predictors, rng.choice([1, 1, 2, 2, 3, 4]), replace=False)
        table = rng.normal(size=sizes[part]) * rng.choice([0.3, 0.6, 1.2])
        for axis in range(len(part) * rng.integers(2)):
            table -= table.mean(axis, keepdims=True)
        log_odds += table[tuple(codes[:, part].T)]
    frame = pandas.DataFrame(codes).set_axis([*"abcdefgh"[:predictors]], axis=1)
    return frame.assign(y=rng.logistic(size=cases) < log_odds)


def tree(count, seed=0, cases=3000):
    """Each variable mostly copies one or two earlier ones."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(2, size=(count, cases))
    for at in range(1, count):
        copied = (
            codes[rng.integers(at)] & codes[rng.integers(at)]
            if at % 3 == 0
            else codes[rng.integers(at)]
        )
        codes[at] = np.where(rng.random(cases) < 0.6, copied, codes[at])
    return pandas.DataFrame(codes.T).add_prefix("v")


@pytest.mark.parametrize(
    ("models", "predictors", "dv"),
    [("loopless", 6, "y"), ("disjoint", 5, "y"), ("all", 4, "y"), ("loopless", 4, None)],
)
def test_the_best_is_that_of_enumeration(models, predictors, dv, monkeypatch):
    monkeypatch.setattr(thorough, "MOST_ENUMERATED", 0)
    for seed in range(seeds(24)):
        data = occam.read(problem(seed, predictors), dv=dv)
        best = occam.average(data, models=models, exhaustive=True).to_frame().bic.max()
        assert occam.search(data, models=models).best().bic == pytest.approx(best, abs=1e-5), seed


def best_by_branch_and_bound(data, above):
    """The best dBIC of all models. A branch can gain no more than all its open terms together."""
    found = occam.search(data, models="all", levels=0)._result
    scorer, system = scorer_for(found.data, found.plan), found.plan.system
    terms, penalty = range(1, system.free + 1), found.scale.penalty("bic")
    prices = {
        x: penalty * math.prod(system.cardinalities[at] - 1 for at in members(x)) for x in terms
    }
    gain = cache(lambda model: found.scale.gain(scorer.entropies([model])[0]))

    def price(term, among):
        return sum(prices[x] for x in among if x & term == x)

    def best(taken, open_terms, so_far):
        bound = gain(maximal([0, *taken, *open_terms])) - price(system.free, taken)
        if bound <= so_far or not open_terms:
            return max(so_far, bound)
        affordable = [x for x in open_terms if price(x, open_terms) < bound - so_far]
        if affordable != open_terms:
            return best(taken, affordable, so_far)
        term = max(open_terms, key=lambda x: price(x, open_terms))
        so_far = best(taken, [x for x in open_terms if x != term], so_far)
        within = [x for x in open_terms if x & term == x]
        return best(taken + within, [x for x in open_terms if x not in within], so_far)

    return best([], list(terms), above)


@pytest.mark.parametrize("predictors", [5, 6])
def test_no_model_of_a_lattice_too_large_to_list_is_better(predictors):
    for seed in range(seeds(4)):
        data = occam.read(problem(seed, predictors), dv="y")
        found = occam.search(data, models="all").best().bic
        assert best_by_branch_and_bound(data, found - 1) == pytest.approx(found, abs=1e-5), seed


def test_a_small_lattice_is_enumerated():
    result = occam.search(occam.read(problem(0, 4), dv="y"), models="all")
    assert "By dBIC the search found the best of all models." in result.summary
    assert "out of 167 tried" in result.summary[1]


@pytest.mark.parametrize("models", ["loopless", "all", "disjoint"])
@pytest.mark.parametrize(
    ("count", "order", "covered"), [(100, 2, "4,950 pairs"), (200, 3, "1,313,400 triples")]
)
def test_a_planted_set_is_found_by_a_plain_search(count, order, covered, models):
    frame, causes = planted(count, order, effect=0.2)
    data = occam.read(frame, dv="y")
    result = occam.search(data, models=models)
    assert result.supported == [causes]
    assert covered in " ".join(result.summary)
    assert occam.search(data, models=models, beam=True).supported == []


def test_averaging_validation_and_compare_find_it_too():
    frame, causes = planted(60, 2)
    data = occam.read(frame, dv="y")
    inclusion = occam.average(data).inclusion
    assert {name for name in inclusion if inclusion[name] > 99} == set(causes)
    assert occam.validate(data, folds=3).held_out.gain.brier > 0.05
    assert f"{causes[0]} and {causes[1]} together" in occam.compare(data, data).summary[1]


@pytest.mark.parametrize("count", [28, 70])
def test_a_neutral_search_goes_on_and_is_no_worse_than_the_greedy_beam(count):
    data = occam.read(tree(count))
    result, greedy = occam.search(data), occam.search(data, width=1, levels=2 * count)
    assert result.best().bic >= greedy.best().bic - 1e-6
    assert len(result.models) < 50
    fitted = occam.fit(data, result.best().name, graph=False).model
    assert (fitted.loops, fitted.h) == (False, pytest.approx(result.best().h))
    assert fitted.bottom.ddf == result.best().ddf
    assert occam.search(data, models="all").best().bic >= result.best().bic - 1e-6


@pytest.mark.parametrize("given", [{"width": 3}, {"levels": 7}, {"beam": True}])
def test_a_width_or_levels_give_the_beam_which_says_that_it_was_cut_short(given):
    result = occam.search(occam.read(tree(28)), **given)
    assert max(row.level for row in result.models) == 7
    assert result.summary[0].endswith("The search was cut short.")
    assert "independent" not in " ".join(result.summary)
    step = result._result.follow_ups().steps[0]
    assert (step.label, step.options["levels"]) == ("Go on", None)


def test_a_climb_among_loops_stops_at_its_budget_and_can_go_on():
    data = occam.read(tree(28))
    result = occam.search(data, models="all", effort=1e-9)
    assert result.summary[0].endswith("The search was cut short.")
    assert result._result.follow_ups().steps[0].options == {"effort": pytest.approx(1e-8)}
    assert occam.search(data, models="all").best().bic > result.best().bic


@pytest.mark.parametrize(("dv", "start"), [("y", "IV:ABZ"), (None, "IVI:AB")])
@pytest.mark.parametrize("models", ["loopless", "all"])
def test_the_start_is_never_dropped(dv, start, models, monkeypatch):
    monkeypatch.setattr(thorough, "MOST_ENUMERATED", 0)
    rng = np.random.default_rng(0)
    frame = problem(1, 5).assign(a=lambda f: rng.permutation(f.a), b=lambda f: rng.permutation(f.b))
    found = occam.search(occam.read(frame, dv=dv), models=models, start=start)._result
    assert all(found.plan.family.contains(kept.model, found.plan.start) for kept in found.table)


def test_a_state_based_search_goes_on_while_it_improves():
    result = occam.sb_search(occam.read(tree(11)), models="all", max_order=2)
    assert result.best().level == max(row.level for row in result.models) - 1 > 7


def test_a_thorough_search_can_be_stopped_with_its_best_so_far():
    seen = []
    result = occam.search(occam.read(tree(70)), on_progress=seen.append)
    fractions = [each.fraction for each in seen]
    assert fractions == sorted(fractions)
    early = seen[len(seen) // 2].finished
    assert early.was_cut_short
    assert 0 < early.table[early.chosen].bic < result.best().bic


@pytest.mark.parametrize("seed", range(seeds(20)))
def test_the_queue_of_a_width_of_one_chooses_and_counts_as_the_beam_does(seed, monkeypatch):
    frame = tree(6 + seed % 9, seed, cases=300)
    data = occam.read(frame.assign(twin=frame.v2, other=1 - frame.v2))  # which make ties
    options = {"width": 1, "levels": 200, "sort_by": ["bic", "aic"][seed % 2]}
    options |= {"start": "IVI:VaVbVc:VcVd"} if seed % 3 == 0 else {}
    queued = occam.search(data, **options)
    monkeypatch.setattr(LinkScreening, "suits", lambda plan: False)
    listed = occam.search(data, **options)
    assert [row.name for row in queued.models] == [row.name for row in listed.models]
    assert [row.bic for row in queued.models] == pytest.approx([row.bic for row in listed.models])
    assert [x.new_models for x in queued._result.levels] == [
        x.new_models for x in listed._result.levels
    ]


def test_a_costly_search_jumps_before_its_effort_is_spent(monkeypatch):
    monkeypatch.setattr(limits, "VISITS_UNASKED", 1)
    frame, causes = planted(100, 2, effect=0.2)
    assert occam.search(occam.read(frame, dv="y"), models="all").supported == [causes]


@pytest.mark.parametrize("models", ["all", "disjoint"])
def test_a_jump_made_for_its_main_effects_leaves_no_interaction(monkeypatch, models):
    monkeypatch.setattr(limits, "VISITS_UNASKED", 1)
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame(rng.integers(0, 2, (20_000, 11))).add_prefix("v")
    frame["y"] = rng.logistic(size=len(frame)) < 0.6 * (frame.sum(axis=1) - 5.5)
    best = occam.search(occam.read(frame, dv="y"), models=models).best()
    assert best.ddf > best.level, "it jumped"
    assert best.ddf == best.name.count(":"), "each component is one main effect"


def test_the_time_left_follows_the_recent_pace():
    pace = Pace()
    assert [pace.seconds_left(0.1 * n, 0.1 * n) for n in range(4)] == [None] * 4
    estimates = [pace.seconds_left(0.3 + 0.01 * n, 0.3 + n) for n in range(1, 21)]
    assert estimates[-1] == pytest.approx(50)
    assert pace.seconds_left(0.5, 30.3) == pytest.approx(40)
    assert pace.seconds_left(0.5, 80) is None


def test_a_state_based_search_that_has_spent_its_effort_fits_the_likeliest_and_says_so():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, 4, (3, 150))
    frame = pandas.DataFrame({"a": a, "b": b, "c": c, "d": a // 2, "e": (a == 0) & (b < 2)})
    whole, short = (occam.sb_search(occam.read(frame), effort=x) for x in (100, 1e-9))
    assert short.summary[0].endswith("The search was cut short.")
    assert short.best().bic > 0.95 * whole.best().bic


def test_a_thorough_beam_leaves_large_models_that_could_never_pay_for_their_df():
    codes = np.random.default_rng(0).integers(0, [800] * 6 + [2], (4000, 7))
    frame = pandas.DataFrame(codes, columns=list("abcdefy")).map("s{}".format)
    result = occam.search(occam.read(frame, dv="y", keep=list("abcdef")), models="all")
    assert result.best().name == "IV:Z"
    assert max(row.level for row in result.models) == 3


def test_a_step_with_many_costly_candidates_stops_at_the_allowance(monkeypatch):
    effort = 0.05
    rng, climbs, begin = np.random.default_rng(0), [], thorough.Climb.__init__
    causes = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 40))
    frame = pandas.DataFrame(causes + 2 * rng.normal(size=(400, 40)) > 0).add_prefix("v")
    monkeypatch.setattr(thorough.Climb, "__init__", lambda *x: (climbs.append(x[1]), begin(*x))[1])
    assert (
        occam.search(occam.read(frame), models="all", effort=effort)
        .summary[0]
        .endswith("cut short.")
    )
    assert effort < climbs[0].scorer.work < 1.2 * effort
