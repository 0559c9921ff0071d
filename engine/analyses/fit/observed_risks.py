"""The share of each row's cases that have an outcome, with a 95% interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.analyses.fit.conditional import Conditional
from engine.inference.logistic_table import LogisticTable
from engine.inference.rubin import NO_LIMIT, pooled
from engine.inference.samples import Samples
from engine.runtime.arrays import Floats, Ints


class Risks(NamedTuple):
    """Arrays with a row for each of the model's `rows` that has cases, and a column per state."""

    rows: Ints
    states: Ints
    cases: Floats
    events: Floats
    lower: Floats
    upper: Floats


def observed_risks(
    samples: Samples, table: Conditional, tables: Sequence[LogisticTable], positive: int | None
) -> Risks:
    """The risks of the `positive` state or of all, in the `tables`, or with none in the view.

    Wilson's interval takes the number of independent cases that would give the same variance
    (Korn and Graubard 1998, Survey Methodology 24), and at most the row's own number.
    """
    seen, outcomes = np.flatnonzero(table.sizes), table.training.shape[1]
    states = np.arange(outcomes) if positive is None else np.array([positive])
    counts, variances = np.zeros((2, max(1, len(tables)), len(table.rows) + 1, outcomes))
    if not tables:
        counts[0, :-1] = table.training
    for number, each in enumerate(tables):
        places = each.rows.places_in(table.rows, samples.margins.widths)
        counts[number][np.ix_(places, each.states)] = each.counts
        variances[number][np.ix_(places, each.states)] = _variances(each)
    sizes = counts[:, seen].sum(axis=2, keepdims=True)
    cases, events = sizes.mean(axis=0), counts[:, seen][:, :, states].mean(axis=0)
    risks = np.divide(events, cases, out=np.full(events.shape, np.nan), where=cases > 0)
    with np.errstate(invalid="ignore"):
        shares = np.where(sizes > 0, counts[:, seen][:, :, states] / sizes, risks)
    totals = tables[0].totals if tables else None
    whole = pooled(shares, variances[:, seen][:, :, states], totals.df if totals else NO_LIMIT)
    effective = cases
    if tables:
        weighted = samples.study.recipe.sampling_weight
        most = table.unweighted[seen, None] if weighted and table.unweighted is not None else cases
        with np.errstate(divide="ignore", invalid="ignore"):
            effective = np.minimum(most, risks * (1 - risks) / whole.errors**2)
        # A risk of 0 or 1 shows no variance, so it takes the usual design effect of the others.
        known = effective > 0
        usual = np.median((effective / cases)[known]) if known.any() else 1.0
        effective = np.where(known, effective, cases * min(1.0, usual))
    ends = wilson(risks, effective, whole.quantiles)
    return Risks(seen, states, cases[:, 0], events, *ends)


def wilson(risks: Floats, cases: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The score interval of a proportion (Wilson 1927, JASA 22)."""
    centre = risks * cases + z**2 / 2
    half = z * np.sqrt(np.maximum(cases * risks * (1 - risks), 0) + z**2 / 4)
    lower, upper = (centre - half) / (cases + z**2), (centre + half) / (cases + z**2)
    return np.where(risks == 0, 0.0, lower), np.where(risks == 1, 1.0, upper)


def _variances(table: LogisticTable) -> Floats:
    """The variance of each cell's share of its row."""
    from scipy.sparse import bsr_array  # slow to import

    sizes, (rows, outcomes) = table.sizes[:, None], table.counts.shape
    shares = table.counts / sizes
    if not table.totals:
        binomial: Floats = shares * (1 - shares) / sizes
        return binomial
    blocks = (np.eye(outcomes) - shares[:, None, :]) / sizes[:, :, None]
    scores = bsr_array((blocks, np.arange(rows), np.arange(rows + 1))).tocsr()
    return table.totals.variances(scores).reshape(rows, outcomes)
