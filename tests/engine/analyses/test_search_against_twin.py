"""Whole searches against a beam that fits every candidate on the dense table."""

import math
from functools import cache

import numpy as np
import pytest
from scipy.stats import chi2

import occam
from engine.lattice.names import model_name
from tests import naive
from tests.engine.models import from_naive, system_of
from tests.samples import random_table, read, table_file
from tests.seeds import seeds

SEEDS = seeds(96)


class Twin:
    def __init__(self, table, dv, kind, up, reference):
        self.table, self.dv, self.kind, self.up = table, dv, kind, up
        self.ends = {"bottom": naive.bottom(table.ndim, dv), "top": naive.top(table.ndim)}
        self.reference = self.ends[reference]
        self.fit = cache(lambda model: naive.fit(table, model))
        self.system = system_of(table.shape, dv)

    def name(self, model):
        return model_name(self.system, from_naive(self.system, model))

    def h(self, model):
        return naive.entropy(self.fit(model))

    def against(self, model, other):
        g = 2 * self.table.sum() * math.log(2) * (self.h(other) - self.h(model))
        d = naive.df(model, self.table.shape) - naive.df(other, self.table.shape)
        return g, d, 1.0 if d == 0 or abs(g) < 1e-7 else chi2.sf(abs(g), abs(d))

    def measures(self, model):
        g, d, alpha = self.against(model, self.reference)
        low, high = self.h(self.ends["bottom"]), self.h(self.ends["top"])
        found = {
            "h": self.h(model),
            "ddf": abs(d),
            "dlr": abs(g),
            "alpha": alpha,
            "information": (low - self.h(model)) / (low - high),
            "aic": g - 2 * d,
            "bic": g - d * math.log(self.table.sum()),
        }
        if self.dv is not None:
            found["pct_dh"] = (
                100 * (low - self.h(model)) / naive.entropy(naive.margin(self.table, [self.dv]))
            )
            found["pct_correct"] = naive.percent_correct(
                self.table, self.fit(model), model, self.dv
            )[0]
        return found

    def best_first(self, models, measure, sign):
        def score(model):
            value = self.measures(model)[measure]
            return sign * (math.log(value) if measure == "alpha" else value)

        models = set(models)
        while models:
            least = max(map(score, models)) - (1e-9 if measure == "information" else 1e-7)
            tied = sorted((model for model in models if score(model) >= least), key=self.name)
            yield from tied
            models -= set(tied)

    def search(self, measure, sign, width):
        """Each kept model, with its level, asterisk and the p-value of its step."""
        beam = [self.ends["bottom" if self.up else "top"]]
        kept = {beam[0]: (0, True, 0.0)}
        for level in range(1, 2 if self.kind == "chain" else 8):
            reach = {
                m: naive.neighbours(m, self.table.ndim, self.dv, self.kind, self.up) for m in beam
            }
            beam = list(self.best_first(set().union(*reach.values()), measure, sign))[:width]
            for model in beam:
                steps = {p: self.against(model, p)[2] for p in reach if model in reach[p]}
                earning = [
                    p for parent, p in steps.items() if kept[parent][1] and (p < 0.05) == self.up
                ]
                kept[model] = (
                    level,
                    bool(earning),
                    (min if self.up else max)(earning or steps.values()),
                )
        return kept


@pytest.mark.parametrize("seed", range(SEEDS))
def test_search_keeps_the_models_and_measures_of_the_twin(seed):
    rng = np.random.default_rng(seed)
    kind, up = ["all", "loopless", "disjoint", "chain"][seed % 4], seed % 8 < 4
    dv = int(rng.integers(5)) if seed % 16 < 8 else None
    shape = tuple(rng.choice([2, 2, 3], 4 if dv is None else 5))
    table, test = random_table(rng, shape, rng.choice([12, 50, 400])), random_table(rng, shape, 30)
    measure = str(
        rng.choice(["bic", "aic", "information", "alpha", "pct_correct"][: 4 + (dv is not None)])
    )
    reference, prefer = (
        str(rng.choice(["bottom", "top"])),
        str(rng.choice(["larger", "smaller"], p=[0.8, 0.2])),
    )
    width = int(rng.integers(1, 5))

    test_rows = np.repeat(np.argwhere(test > 0), test[test > 0].astype(int), axis=0)
    result = occam.search(
        read(table_file(table, dv, test=test_rows)),
        models=kind,
        direction="up" if up else "down",
        reference=reference,
        sort_by=measure.replace("_", "-"),
        prefer=prefer,
        width=width,
    )

    twin = Twin(table, dv, kind, up, reference)
    expected = twin.search(measure, 1 if prefer == "larger" else -1, width)
    rows = {row.name: row for row in result.models}
    assert sorted(rows) == sorted(map(twin.name, expected))
    assert not result.notices
    for model, (level, asterisk, step_p) in expected.items():
        row, measures = rows[twin.name(model)], twin.measures(model)
        assert {key: getattr(row, key) for key in measures} == pytest.approx(measures, abs=1e-6)
        assert (row.level, row.asterisk, row.inc_alpha) == (
            level,
            asterisk,
            pytest.approx(step_p, abs=1e-6),
        )
        if dv is not None:
            hits = naive.percent_correct(table, twin.fit(model), model, dv, test)
            assert (row.pct_correct_test, row.pct_miss) == pytest.approx(hits)
