"""Split work gives the same result however it is shared, kept or resumed."""

import json
import os
import time

import numpy as np
import pandas
import pytest

import occam
from engine.runtime import pool
from engine.runtime.parts import Crew, Split, working_with
from engine.search.scan import scanner
from tests.samples import SLEEP, cohort, zipped


class Keeper(Crew):
    """Keeps every outcome as JSON, and gives back those that a rule picks."""

    def __init__(self, kept=None, pick=lambda number, count: True):
        super().__init__()
        self.given, self.pick, self.kept = kept or {}, pick, {}

    def earlier(self, key):
        own = self.given.get(key, {})
        return {n: json.loads(text) for n, text in own.items() if self.pick(n, len(own))}

    def keep(self, key, number, plain):
        self.kept.setdefault(key, {})[number] = json.dumps(plain())


def wide(columns=14, rows=400):
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(rows, columns))
    for at in range(1, columns):
        codes[:, at] = np.where(
            rng.random(rows) < 0.4, codes[:, at - 1] ^ codes[:, at // 2] * (at > 3), codes[:, at]
        )
    return pandas.DataFrame(codes).add_prefix("v")


def gappy():
    return occam.read(cohort(250), dv="ill")


def pairs(folder):
    files = {
        f"p{n}{side}.txt": SLEEP.replace("60", str(50 + n + 9 * (side == "B")))
        for n in range(3)
        for side in "AB"
    }
    (path := folder / "pairs.zip").write_bytes(zipped(files))
    return path


RUNS = {
    "validation": lambda _: occam.validate(gappy(), permutations=3, folds=3),
    "validation of a tree": lambda _: occam.validate(
        gappy(), analysis="cta", folds=3, shuffles=100
    ),
    "validation of a smoothed model": lambda _: occam.validate(gappy(), analysis="smooth", folds=3),
    "validation of an average": lambda _: occam.validate(gappy(), analysis="logistic", folds=2),
    "bootstrap": lambda _: occam.search(gappy(), bootstrap=4, models="all", levels=3),
    "bootstrap of states": lambda _: occam.sb_search(
        occam.read(wide(4)), bootstrap=3, levels=4, models="all"
    ),
    "scan": lambda _: occam.interactions(
        occam.read(wide(30), dv="v9"), order=3, top=5, permutations=2
    ),
    "pairs": lambda folder: occam.compare(pairs(folder)),
    "average": lambda _: occam.average(gappy()),
    "logistic": lambda _: occam.logistic(gappy()),
    "loopless": lambda _: occam.search(occam.read(wide())),
    "links": lambda _: occam.search(occam.read(wide()), width=1, levels=12),
    "loops": lambda _: occam.search(occam.read(wide(8)), models="all", levels=12),
    "spent": lambda _: occam.search(occam.read(wide(), dv="v9"), models="all", effort=1e-6),
    "directed": lambda _: occam.search(occam.read(wide(), dv="v9"), models="all", levels=8),
    "down": lambda _: occam.search(occam.read(wide(6), dv="v3"), models="all", direction="down"),
    "states": lambda _: occam.sb_search(occam.read(wide(6), dv="v3"), levels=6),
    "disjoint": lambda _: occam.search(occam.read(wide(8)), models="disjoint", levels=6),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_run_that_has_some_outcomes_already_gives_the_same_report(name, tmp_path, monkeypatch):
    expected = RUNS[name](tmp_path).to_json()
    monkeypatch.setattr(scanner, "_STEPS_PER_ROUND", 100_000 if name == "scan" else 10**9)
    with working_with(first := Keeper()):
        assert RUNS[name](tmp_path).to_json() == expected
    assert sum(map(len, first.kept.values())) > 1
    for pick in (lambda n, count: True, lambda n, count: n < count // 2, lambda n, count: n % 2):
        with working_with(again := Keeper(first.kept, pick)):
            assert RUNS[name](tmp_path).to_json() == expected
        for key, computed in again.kept.items():
            assert key.startswith("levels") or not computed.keys() & again.earlier(key).keys()


def test_a_search_resumes_from_its_last_level():
    with working_with(first := Keeper()):
        RUNS["directed"](None)
    with working_with(second := Keeper(first.kept, lambda n, count: n < 6)):
        RUNS["directed"](None)
    assert list(second.kept["levels 1"]) == [6, 7]


@pytest.fixture
def eager(monkeypatch):
    """A pool of one more process, to which anything is worth offering."""
    monkeypatch.setenv("OCCAM_THREADS", "2")
    monkeypatch.setattr(pool.Pool, "worth_sharing", 0)
    monkeypatch.setattr("engine.runtime.parts._SECONDS_TO_JUDGE", 0)


def test_a_pool_shares_long_work_and_an_error_arises_in_its_turn(eager, tmp_path):
    here, mark = os.getpid(), tmp_path / "helped"

    def work(number):
        if os.getpid() != here:
            mark.touch()
        time.sleep(0.001 if mark.exists() or not number else 0.2)
        return number * (number - 250) // (number - 250), os.getpid()

    found = []
    with pytest.raises(ZeroDivisionError):
        found.extend(pool.outcomes(Split("numbers", 300, work)))
    assert [number for number, _ in found] == list(range(250))
    assert len({process for _, process in found}) == 2


def test_a_process_of_the_pool_that_dies_costs_only_time(eager):
    here = os.getpid()
    work = Split("numbers", 8, lambda n: n if os.getpid() == here else os._exit(1))
    assert list(pool.outcomes(work)) == list(range(8))


@pytest.mark.parametrize("name", ["validation", "bootstrap", "scan", "pairs", "average"])
def test_work_can_be_sent_to_the_pool(name, tmp_path, monkeypatch):
    from cloudpickle import dumps, loads

    class Elsewhere(Crew):
        def outcomes(self, key, split):
            copy = split if split.has_threads else loads(dumps(split))
            return (split.of_plain(n, copy.plain(copy.run(n))) for n in range(split.count))

    expected = RUNS[name](tmp_path).to_json()
    with working_with(Elsewhere()):
        assert RUNS[name](tmp_path).to_json() == expected
