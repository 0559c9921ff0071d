"""Whole state-based searches against a beam that fits every neighbour on the dense table."""

import math
from functools import cache

import mpmath
import numpy as np
import pytest

import occam
from engine.search.plan import Plan
from engine.search.states.scoring import DirectedStateScorer, StateScorer
from tests import naive
from tests.naive_states import Space, scope
from tests.samples import random_table, read, table_file, wide_file
from tests.seeds import seeds

SEEDS = seeds(48)
SHAPES = [(2, 2, 2), (2, 3, 2), (3, 2, 3), (2, 2, 2, 2), (3, 3), (2, 1, 3, 2), (4, 2, 2)]


class Twin:
    def __init__(self, table, dv, options):
        self.table, self.options, self.space = table, options, Space(table.shape, dv)
        self.up = options["direction"] == "up"
        self.fit = cache(lambda model: self.space.fit(table, model))

    def entropy(self, model):
        return naive.entropy(self.fit(model))

    def score(self, model):
        space, cases, measure = self.space, self.table.sum(), self.options["sort_by"]
        reference = space.bottom if self.options["reference"] == "bottom" else space.top
        gain = 2 * cases * math.log(2) * (self.entropy(reference) - self.entropy(model))
        ddf = space.df(model) - space.df(reference)
        if measure == "pct-correct":
            named = [frozenset(v for each in model for v in scope(each))]
            return naive.percent_correct(self.table, self.fit(model), named, space.dv)[0]
        if measure == "alpha":
            if not ddf or abs(gain) < 1e-7:
                return 0.0
            return float(mpmath.log(mpmath.gammainc(abs(ddf) / 2, abs(gain) / 2, regularized=True)))
        if measure == "information":
            whole = self.entropy(space.bottom) - self.entropy(space.top)
            share = (
                (self.entropy(space.bottom) - self.entropy(model)) / whole if whole > 1e-12 else 0
            )
            return 100 * share  # so that its ties are within 1e-7 too
        return gain - ddf * (2 if measure == "aic" else math.log(cases))

    def levels(self, start):
        """For each level, its number of new models, and each kept model with its parents."""
        space, options = self.space, self.options
        beam, seen = [start], {space.span(start)}
        sign = 1 if options["prefer"] == "larger" else -1
        for _ in range(options["levels"]):
            forms, parents = {}, {}
            for parent in beam:
                for model in space.neighbours(
                    parent, options["models"], self.up, options["max_order"]
                ):
                    if (span := space.span(model)) not in seen:
                        full = len(span) == self.table.size
                        forms.setdefault(span, []).append(space.top if full else model)
                        parents.setdefault(span, set()).add(space.name(parent))
            left, beam = [min(each, key=space.name) for each in forms.values()], []
            while left and len(beam) < options["width"]:
                best = max(sign * self.score(model) for model in left)
                tied = [model for model in left if best - sign * self.score(model) <= 1e-7]
                beam += sorted(tied, key=space.name)
                left = [model for model in left if model not in tied]
            beam = beam[: options["width"]]
            seen |= set(map(space.span, beam))
            yield len(forms), {model: parents[space.span(model)] for model in beam}
            if not beam:
                return


def drawn(seed):
    rng = np.random.default_rng(seed)
    shape = SHAPES[rng.integers(len(SHAPES))]
    dv = None if seed % 2 else int(rng.integers(len(shape)))
    up = seed // 2 % 4 > 0
    measures = ["bic", "bic", "aic", "information", "alpha"] + ["pct-correct"] * (dv is not None)
    options = {
        "models": ["all", "loopless", "disjoint"][seed // 8 % 3],
        "direction": "up" if up else "down",
        "reference": str(rng.choice(["bottom", "top"])),
        "width": int(rng.integers(1, 4)),
        "levels": 5,
        "sort_by": str(rng.choice(measures)),
        "prefer": "larger" if rng.random() < 0.8 else "smaller",
        "max_order": 2 if up and rng.random() < 0.25 else None,
    }
    return rng, random_table(rng, shape, int(rng.choice([12, 60, 2000]))), dv, options


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_search_matches_the_twin(seed):
    rng, table, dv, options = drawn(seed)
    twin = Twin(table, dv, options)
    space = twin.space
    start = space.random_model(rng, 2) | space.bottom
    if rng.random() < 0.6 or not space.is_of_class(start, options["models"]):
        start = space.bottom if twin.up else space.top
    result = occam.sb_search(read(table_file(table, dv)), start=space.name(start), **options)
    rows, lines = {row.name: row for row in result.models}, result.to_csv().splitlines()
    start = space.top if space.df(start) == table.size - 1 else start
    expected = {space.name(start)}
    for level, (count, kept) in enumerate(twin.levels(start), 1):
        assert any(
            line.startswith(f"{level} : {count} new models, {len(kept)} kept") for line in lines
        )
        for model, parents in kept.items():
            row = rows[space.name(model)]
            reference = space.bottom if options["reference"] == "bottom" else space.top
            assert (row.level, row.ddf) == (level, abs(space.df(model) - space.df(reference)))
            assert row.h == pytest.approx(twin.entropy(model), abs=1e-9)
            assert row.progenitor in {rows[parent].id for parent in parents}
            expected.add(row.name)
    assert set(rows) == expected
    assert not [notice for notice in result.notices if "converge" in notice]


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_screening_changes_nothing(seed, monkeypatch):
    """On systems too large for the twin: sparse, dense, and with a DV that is determined."""
    rng = np.random.default_rng(seed)
    dv = None if seed % 3 == 0 else int(rng.integers(4))
    shape = tuple(rng.integers(2, 4, 4 if dv is None else 5).tolist())
    table = random_table(rng, shape, int(rng.choice([30, 300, 30_000])))
    if seed % 6 == 1:
        states = np.indices(shape)
        table = (table + 1) * (states[dv] == states[4] % shape[dv])
    data = read(table_file(table * rng.choice([1, 0.37]), dv))
    options = {"models": ["all", "all", "loopless", "disjoint"][seed % 4], "levels": 5}
    screened = occam.sb_search(data, **options).to_csv()
    monkeypatch.setattr(Plan, "can_screen", False)
    assert screened == occam.sb_search(data, **options).to_csv()


@pytest.mark.parametrize("seed", range(SEEDS // 3))
def test_no_gain_exceeds_its_bound(seed, monkeypatch):
    checked = []

    def checking(bounds):
        def check(scorer, model, elementary, wanted):
            found = bounds(scorer, model, elementary, wanted)
            models = [model | {elementary.component(n)} for n in range(len(elementary))]
            before, *after = scorer._scores([model, *models], model)
            gains = (before - np.array(after)) * scorer.margins.total * math.log(2)
            checked.append(bool(np.all(gains <= found + 2e-8)))
            return found

        return check

    for kind in StateScorer.__subclasses__():
        monkeypatch.setattr(kind, "_bounds", checking(kind._bounds))
    _, table, dv, _ = drawn(seed)
    occam.sb_search(read(table_file(table, dv)), models="all", width=1, levels=5)
    assert all(checked)
    assert checked or dv is not None  # only a DV with one state leaves nothing to add


def test_screening_spares_nearly_all_fits(monkeypatch):
    fitted = []
    score = DirectedStateScorer._scores
    monkeypatch.setattr(
        DirectedStateScorer,
        "_scores",
        lambda self, models, parent: fitted.extend(models) or score(self, models, parent),
    )
    result = occam.sb_search(read(wide_file(12, 2000, dv=5)), models="all", max_order=3, levels=4)
    assert 0 < len(fitted) < result._result.models_tried / 100
