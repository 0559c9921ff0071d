"""The scan for interactions, against fitting every pair and triple."""

import json
from itertools import combinations

import numpy as np
import pandas
import pytest
import statsmodels.api as sm
from scipy.stats import chi2

import occam
from engine.report import blocks
from engine.search.scan import kernels
from tests.samples import planted
from tests.seeds import seeds


def by_poisson_regression(frame, names):
    """The deviance and degrees of freedom of all the lower terms, on the cells that have cases."""
    table = frame.groupby([*names, "y"]).n.sum().unstack(fill_value=0)
    cells = table[table.sum(axis=1) > 0].stack().rename("n").reset_index()
    margins = [list(names), *([*part, "y"] for part in combinations(names, len(names) - 1))]
    design = np.hstack([np.eye(len(cells))[cells.groupby(x).ngroup()] for x in margins])
    basis, sizes, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, sizes > 1e-8]
    if basis.shape[1] == len(cells):
        return 0.0, 0
    fit = sm.GLM(cells.n, basis, family=sm.families.Poisson()).fit(maxiter=300, tol=1e-11)
    return fit.deviance, len(cells) - basis.shape[1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("seed", range(seeds(24)))
def test_the_scan_equals_brute_force(seed, order):
    rng = np.random.default_rng([seed, order])
    cases, count = int(rng.choice([150, 700])), 9 - order
    sizes = rng.choice(
        [2, 3, 3, 4, 10 if seed % 4 == 3 and (order == 2 or seed % 8 == 3) else 2], count
    )
    codes = np.array([rng.choice(k, cases, p=rng.dirichlet([3] * k)) for k in sizes]).T
    risks = rng.normal(size=(sizes[0], sizes[1], int(rng.choice([2, 2, 3]))))
    scores = risks[codes[:, 0], codes[:, 1]]
    frame = pandas.DataFrame(codes).astype(str).radd("s").add_prefix("v")
    frame = frame.mask(rng.random(frame.shape) < 0.03 * (seed % 2))
    frame["y"] = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    frame["n"] = rng.choice([0.5, 1, 3], cases) if seed % 3 == 2 else 1
    top = int(rng.choice([1, 4, 100]))
    data = occam.read(frame, dv="y", weight="n", gaps="state")
    found = occam.interactions(data, order=order, top=top).to_frame()

    sets = list(combinations(frame.columns[:count], order))
    tests = {names: by_poisson_regression(frame.fillna("."), names) for names in sets}
    ps = {names: chi2.logsf(*test) for names, test in tests.items() if test[1] and test[0] > 0.01}
    found = found[found.statistic > 0.01]
    assert list(np.log(found.p)) == pytest.approx(sorted(ps.values())[:top], rel=1e-4, abs=1e-4)
    for row in found.itertuples():
        assert (row.statistic, row.df) == pytest.approx(tests[row.variables], abs=1e-3)
        assert row.p_family == pytest.approx(min(1, row.p * len(sets)))


def test_blocks_and_threads_change_nothing(monkeypatch):
    frame, _ = planted(2 * kernels.BLOCK + 7, 2, cases=300)
    by_bits = occam.interactions(occam.read(frame, dv="y"), top=20).to_frame()
    monkeypatch.setenv("OCCAM_THREADS", "1")
    doubled = pandas.concat([frame, frame.iloc[:1]], ignore_index=True)
    doubled["n"] = [0.5, *[1] * 299, 0.5]
    by_rows = occam.interactions(occam.read(doubled, dv="y", weight="n"), top=20).to_frame()
    pandas.testing.assert_frame_equal(by_bits, by_rows)


@pytest.mark.parametrize(("count", "order"), [(300, 2), (60, 3)])
def test_a_planted_set_is_found_drawn_and_led_to(count, order):
    frame, causes = planted(count, order)
    data = occam.read(frame, dv="y")
    result = occam.interactions(data, order=order)
    assert result.supported == [causes]
    assert result.summary[0].endswith(f"and {causes[-1]} interact on y.")
    assert {"risks_1", "network"} <= result._report.figures.keys()
    (term,) = occam.fit(data, result.to_frame().name[0]).table("terms").itertuples()
    assert term.statistic == pytest.approx(result.to_frame().statistic[0])


def test_noise_is_seldom_claimed():
    results = [
        occam.interactions(occam.read(planted(40, 2, 400, 0, seed)[0], dv="y"), top=3)
        for seed in range(40)
    ]
    assert sum(bool(result.supported) for result in results) <= 5


def test_permutations_correct_less_for_copies_than_bonferroni_does():
    frame, causes = planted(4, 2, cases=500, effect=0.11, seed=3)
    copies = {f"{name}c{at}": frame[name] for name in frame.columns[:4] for at in range(9)}
    data = occam.read(frame.assign(**copies), dv="y")
    plain, shuffled = (occam.interactions(data, permutations=n, top=1) for n in (0, 199))
    assert shuffled.to_frame().variables[0] == causes
    assert shuffled.to_frame().p_family[0] < plain.to_frame().p_family[0] / 3
    assert "199 permutations" in shuffled.methods


def test_the_best_are_tested_as_fit_tests_them_under_gaps_and_groups():
    frame, _ = planted(6, 2)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05).assign(y=frame.y)
    data = occam.read(frame.assign(site=frame.index % 3), dv="y", group="site")
    best = occam.interactions(data, top=2).to_frame().iloc[0]
    terms = occam.fit(data, best["name"]).table("terms").set_index("term")
    assert np.log(best.p) == pytest.approx(np.log(terms.p[best.interaction]), rel=1e-3)


def test_a_scan_gives_its_best_so_far(monkeypatch):
    monkeypatch.setattr("engine.search.scan.scanner._STEPS_PER_ROUND", 1_000_000)
    seen = []
    occam.interactions(occam.read(planted(200, 2)[0], dv="y"), on_progress=seen.append)
    assert 0 < seen[-1].finished.done < seen[-1].finished.count == 19_900


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ({}, {}, "Say which variable is the outcome"),
        ({"dv": "y", "iv": ["rs0", "rs1"]}, {"order": 3}, "It takes 3 predictors"),
        ({"dv": "y", "group": "rs0"}, {"permutations": 9}, "Shuffles need independent cases"),
    ],
)
def test_refusals_name_their_cause(recipe, options, message):
    with pytest.raises(occam.OccamError, match=message):
        occam.interactions(occam.read(planted(4, 2)[0], **recipe), **options)


def test_a_state_space_too_large_to_print_is_no_obstacle(monkeypatch):
    monkeypatch.setattr(blocks, "_PRINTED_BITS", 100)
    data = occam.read(planted(80, 2, cases=300)[0], dv="y")
    result = occam.fit(data, occam.interactions(data).to_frame().name[0])
    assert "State Space Size,over 10^38" in result.to_csv()
    assert json.loads(result.to_json())["blocks"]["models"]["rows"][0]["df"] == "over 10^37"
