"""UniODA's permutations beside SciPy's, and the enumeration of a tree."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas
from scipy.stats import permutation_test

import occam
from benchmarks.measure import in_turns
from engine.runtime.arrays import Floats

CASES, SHUFFLES = 1500, 25_000
ATTRIBUTES = {"7 categories": "city", "10 ordered values": "score", "1,500 ordered values": "dose"}


class Race(NamedTuple):
    seconds: float
    theirs: float


def patients() -> pandas.DataFrame:
    """The outcome depends on sex, city and ward, and not on score or dose."""
    rng = np.random.default_rng(CASES)
    sex, city, ward = (rng.integers(states, size=CASES) for states in (2, 7, 10))
    logit = -1.5 + 0.7 * sex + rng.normal(0, 0.7, 7)[city] + rng.normal(0, 0.7, 10)[ward]
    letters = np.array(list("abcdefghij"))
    return pandas.DataFrame(
        {
            "sex": letters[sex],
            "city": letters[city],
            "ward": letters[ward],
            "score": rng.integers(10, size=CASES),
            "dose": rng.random(CASES),
            "died": (rng.logistic(size=CASES) < logit).astype(int),
            "coin": rng.integers(2, size=CASES),
        }
    )


def race(attribute: str) -> Race:
    """On an outcome that is noise, so that the two p-values can be told apart if they differ."""
    frame, found = patients()[[attribute, "coin"]].sort_values(attribute), {}
    statistic, classes = _ess(frame[attribute]), frame["coin"].to_numpy(np.float32)

    def ours() -> None:
        data = occam.read(frame, dv="coin", keep=attribute)
        result = occam.oda(data, monte_carlo=True, shuffles=SHUFFLES, leave_one_out=False)
        found["ours"] = float(result.to_frame().p[0])

    def theirs() -> None:
        result = permutation_test(
            (classes,),
            statistic,
            permutation_type="pairings",
            vectorized=True,
            n_resamples=SHUFFLES,
            batch=500,
            alternative="greater",
        )
        found["theirs"] = np.asarray(result.pvalue).item()

    times = in_turns(ours, theirs)
    if abs(found["ours"] - found["theirs"]) > 0.02:  # over four standard errors
        raise RuntimeError(f"The p-values differ: {found}.")
    return Race(*times)


def tree_seconds() -> float:
    frame = patients()[["sex", "city", "ward", "died"]]
    return in_turns(lambda: occam.cta(occam.read(frame, dv="died")).to_csv())[0]


def _ess(values: "pandas.Series[Any]") -> Callable[[Floats, int], Floats]:
    """Of many shuffles at once, for sorted values. It is scaled to a whole number."""
    starts = np.unique(values.to_numpy(), return_index=True)[1]
    sizes = np.diff([*starts, len(values)])

    def statistic(classes: Floats, axis: int) -> Floats:
        events = np.add.reduceat(classes, starts, axis) if len(starts) < len(values) else classes
        excess = events * len(values) - sizes * events.sum(axis, keepdims=True)
        ordered = pandas.api.types.is_numeric_dtype(values)
        best = np.abs(excess.cumsum(axis)).max(axis) if ordered else excess.clip(0).sum(axis)
        return np.asarray(best)

    return statistic
