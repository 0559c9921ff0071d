import os
import sys
import time

import psutil
import pytest

from engine.runtime import forks


@pytest.fixture(autouse=True)
def _three_cores_and_no_copy_left(monkeypatch):
    monkeypatch.setenv("OCCAM_THREADS", "3")
    before = psutil.Process().children()
    yield
    assert psutil.Process().children() == before


def test_copies_do_their_share_in_order():
    numbers, processes = zip(*forks.forked(lambda n: (n, os.getpid()), range(10)), strict=True)
    assert numbers == tuple(range(10))
    assert len(set(processes)) == (3 if sys.platform == "linux" else 1)


def test_an_error_is_raised_in_its_turn():
    outcomes = []
    with pytest.raises(ZeroDivisionError):
        outcomes.extend(forks.forked(lambda n: n * (n - 4) // (n - 4), range(10)))
    assert outcomes == [0, 1, 2, 3]


def test_a_copy_that_hangs_is_done_without(monkeypatch):
    monkeypatch.setattr(forks, "_PATIENCE", 0.05)
    here = os.getpid()
    found = forks.forked(lambda n: n if os.getpid() == here else time.sleep(600), range(6))
    assert list(found) == list(range(6))
