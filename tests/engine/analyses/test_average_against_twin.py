"""Averages over the lattice against fitting, on the dense table, every model that a search met."""

import math
from functools import cache

import numpy as np
import pytest

import occam
from engine.lattice.names import model_name
from engine.search.plan import Plan
from tests import naive
from tests.engine.analyses.test_screening import linked_data
from tests.engine.models import from_naive, system_of
from tests.naive_states import Space, scope
from tests.samples import lettered, random_table, read, table_file, wide_file
from tests.seeds import seeds

SEEDS = seeds(32)


class VariableTwin:
    def __init__(self, table, dv, kind):
        self.table, self.dv, self.kind = table, dv, kind
        self.bottom, self.top = naive.bottom(table.ndim, dv), naive.top(table.ndim)
        self.fit = cache(lambda model: naive.fit(table, model))
        self.key = naive.terms

    def name(self, model):
        system = system_of(self.table.shape, self.dv)
        return model_name(system, from_naive(system, model))

    def df(self, model):
        return naive.df(model, self.table.shape)

    def steps(self, model, up):
        return naive.neighbours(model, self.table.ndim, self.dv, self.kind, up)

    def scopes(self, model):
        return [each for each in model if len(each) > 1 and (self.dv is None or self.dv in each)]

    def contains(self, model, other):
        return naive.terms(model) >= naive.terms(other)


class StateTwin:
    def __init__(self, table, dv, kind):
        self.table, self.dv, self.kind, self.space = table, dv, kind, Space(table.shape, dv)
        self.bottom, self.top = self.space.bottom, self.space.top
        self.fit = cache(lambda model: self.space.fit(table, model))
        self.key, self.name, self.df = self.space.span, self.space.name, self.space.df

    def steps(self, model, up):
        found = self.space.neighbours(model, self.kind, up)
        return {self.top if self.df(each) == self.table.size - 1 else each for each in found}

    def scopes(self, model):
        return [set(scope(each)) for each in model - self.bottom]

    def contains(self, model, other):
        return self.df(model | other) == self.df(model)


def dbic(twin, model):
    cases, bits = (
        twin.table.sum(),
        naive.entropy(twin.fit(twin.bottom)) - naive.entropy(twin.fit(model)),
    )
    return 2 * cases * math.log(2) * bits - (twin.df(model) - twin.df(twin.bottom)) * math.log(
        cases
    )


def met_by_search(twin, search, up):
    """The start, and each neighbour of the models that the search went on from."""
    beam = [twin.bottom if up else twin.top]
    met = {twin.key(beam[0]): beam[0]}
    for level in range(1, search._result.plan.levels + 1):
        steps = {twin.name(each): each for model in beam for each in twin.steps(model, up)}
        for name in sorted(steps):
            met.setdefault(twin.key(steps[name]), steps[name])
        beam = [steps[row.name] for row in search.models if row.level == level]
    return met


def window(twin, met, odds, strict):
    scores = {model: dbic(twin, model) for model in met.values()}
    kept = [model for model in scores if max(scores.values()) - scores[model] < 2 * math.log(odds)]
    if strict:
        kept = [
            model
            for model in kept
            if not any(scores[x] > scores[model] and twin.contains(model, x) for x in kept)
        ]
    weights = {model: math.exp((scores[model] - max(scores.values())) / 2) for model in kept}
    return {model: weight / sum(weights.values()) for model, weight in weights.items()}


def unmet_around(twin, met, model):
    around = twin.steps(model, True) | twin.steps(model, False)
    return {twin.key(each): each for each in around if twin.key(each) not in met}


def check(twin, result, met, odds, strict):
    expected, table = window(twin, met, odds, strict), twin.table
    assert result.models_evaluated == len(met)
    found = result.to_frame()
    assert list(found.postprob) == pytest.approx(sorted(expected.values(), reverse=True), abs=1e-6)
    assert list(found.bic) == pytest.approx(
        sorted((dbic(twin, m) for m in expected), reverse=True), abs=1e-5
    )
    percents = dict(result.inclusion)
    if "relations" in result.tables:
        percents |= dict(result.table("relations")[["variables", "inclusion"]].to_numpy())
    for own in naive.subsets([v for v in range(table.ndim) if v != twin.dv]):
        share = sum(w for m, w in expected.items() if any(own <= each for each in twin.scopes(m)))
        name = " × ".join(f"v{place}" for place in sorted(own))
        assert percents.get(name, 0) == pytest.approx(100 * share, abs=1e-4)
    shown = result._report.tables["predictions"]
    places = [int(c.label[1:]) for c in shown.columns if c.key.startswith("state_")]
    fits = [twin.fit(model) for model in expected]
    for row in result.table("predictions").itertuples():
        at = {place: int(state) for place, state in zip(places, row[1:], strict=False)}
        cell = tuple(at.get(place, slice(None)) for place in range(table.ndim))
        if twin.dv is None:
            own, ours = [q[cell] for q in fits], (row.expected, row.lowest, row.highest)
        else:
            first = tuple(0 if place == twin.dv else each for place, each in enumerate(cell))
            own = [q[first].sum() / q[cell].sum() for q in fits]
            ours = row.p_1, row.lowest_1, row.highest_1
        mean = np.dot(list(expected.values()), own)
        assert ours == pytest.approx((mean, min(own), max(own)), abs=1e-5)
    return expected


def case(seed, kind_of_twin, shapes):
    rng = np.random.default_rng(seed)
    shape = shapes[seed % len(shapes)]
    table = random_table(rng, shape, rng.choice([30, 150, 1000]))
    dv = None if rng.random() < 0.4 else int(rng.integers(len(shape)))
    twin = kind_of_twin(table, dv, str(rng.choice(["all", "all", "loopless", "disjoint"])))
    search = {
        "models": twin.kind,
        "direction": str(rng.choice(["up", "up", "down"])),
        "width": int(rng.integers(1, 4)),
        "levels": int(rng.integers(4)),
        "sort_by": str(
            rng.choice(["bic", "information", "alpha", "aic" if dv is None else "pct-correct"])
        ),
    }
    return (
        twin,
        read(table_file(table, dv)),
        search,
        float(rng.choice([5, 20, 3000])),
        rng.random() < 0.25,
    )


def open_models(result):
    facts = result._report.by_key["coverage"].facts
    return next(fact.value for fact in facts if "Neighbours" in fact.label)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_variable_based_averages(seed):
    twin, data, search, odds, strict = case(
        seed, VariableTwin, [(2, 3, 2, 2), (2, 2, 2, 2), (3, 2, 3)]
    )
    met = met_by_search(twin, occam.search(data, **search), search["direction"] == "up")
    result = occam.average(data, odds=odds, strict=strict, **search)
    kept = check(twin, result, met, odds, strict)
    assert set(result.to_frame().name) == set(map(twin.name, kept))
    assert open_models(result) == sum(bool(unmet_around(twin, met, model)) for model in kept)

    completed = occam.average(data, odds=odds, strict=strict, complete_window=True, **search)
    whole = {twin.key(m): m for m in naive.lattice(twin.table.ndim, twin.dv, twin.kind)}
    named = {twin.name(model): model for model in whole.values()}
    for name in completed.to_frame().name:
        met |= {twin.key(named[name]): named[name]} | unmet_around(twin, met, named[name])
    assert open_models(completed) == 0
    assert set(completed.to_frame().name) == set(map(twin.name, window(twin, met, odds, strict)))
    check(
        twin, occam.average(data, models=twin.kind, odds=odds, strict=strict), whole, odds, strict
    )


@pytest.mark.parametrize("seed", range(SEEDS))
def test_state_based_averages(seed):
    twin, data, search, odds, strict = case(seed, StateTwin, [(2, 2, 2), (2, 3, 2), (3, 3)])
    met = met_by_search(twin, occam.sb_search(data, **search), search["direction"] == "up")
    result = occam.average(data, state_based=True, odds=odds, strict=strict, **search)
    kept = check(twin, result, met, odds, strict)
    if twin.kind == "all":  # in the other classes, neighbours depend on a model's form
        assert open_models(result) == sum(bool(unmet_around(twin, met, model)) for model in kept)
    texts = {twin.space.text(each): each for each in twin.space.elementary()}
    for name, percent, *_ in getattr(result._report.tables.get("constraints"), "rows", ()):
        if name in texts:
            share = sum(w for model, w in kept.items() if twin.contains(model, {texts[name]}))
            assert percent == pytest.approx(100 * share, abs=1e-4)


@pytest.mark.parametrize("kind", ["all", "loopless", "disjoint"])
@pytest.mark.parametrize(
    ("shape", "dv"), [((2, 2, 2), 2), ((2, 3), None), ((3, 3), 1), ((2, 3, 2), 2)]
)
def test_small_state_based_classes_are_enumerated(shape, dv, kind):
    twin = StateTwin(random_table(np.random.default_rng(0), shape, 80), dv, kind)
    met, forms = {}, [twin.bottom]
    for model in forms:
        if twin.key(model) not in met or kind != "all":
            met.setdefault(twin.key(model), model)
            forms += twin.steps(model, True).difference(forms)
    result = occam.average(read(table_file(twin.table, dv)), state_based=True, models=kind)
    assert result.exhaustive
    check(twin, result, met, 20, False)


def same_window(screened, unscreened):
    assert screened.models_evaluated == unscreened.models_evaluated
    assert list(screened.to_frame().name) == list(unscreened.to_frame().name)
    assert screened.inclusion == pytest.approx(unscreened.inclusion, abs=1e-5)
    assert open_models(screened) == open_models(unscreened)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_screening_loses_no_model_of_the_window(seed, directed, monkeypatch):
    rng = np.random.default_rng(seed)
    data = linked_data(rng, 9, directed)
    if directed and data.variables[data.dv].cardinality == 1:
        data = read(wide_file(9, 500, dv=4, seed=seed))
    options = {"width": int(rng.integers(1, 3)), "levels": 5 if directed else 10, "odds": 1000}
    screened = occam.average(data, **options)
    monkeypatch.setattr(Plan, "can_screen", False)
    same_window(screened, occam.average(data, **options))


@pytest.mark.parametrize("dv", [None, 1])
@pytest.mark.parametrize("rows", [40, 600])
def test_state_based_screening_loses_no_model_of_the_window(rows, dv, monkeypatch):
    data = read(lettered(wide_file(4, rows, dv, states=2 if dv is None else 3)))
    options = {"state_based": True, "max_order": 2, "width": 2, "levels": 4}
    screened = occam.average(data, **options)
    assert screened._result.coverage.scored < screened.models_evaluated or rows == 40
    monkeypatch.setattr(Plan, "can_screen", False)
    same_window(screened, occam.average(data, **options))
