"""Finding the best rules or itemsets."""

import time
from dataclasses import replace

import numpy as np

from engine.analyses.rules.inputs import Given, split
from engine.analyses.rules.kernels.covers import Covers, covers_of
from engine.analyses.rules.options import RulesOptions
from engine.analyses.rules.plan import make_plan
from engine.analyses.rules.result import Discovery
from engine.analyses.rules.search import search
from engine.data.baskets import Baskets
from engine.errors import DataError, TooLargeError
from engine.report.prose import quantity
from engine.runtime import limits
from engine.runtime.progress import OnProgress, Progress, unwatched


def rules(given: Given, options: RulesOptions, on_progress: OnProgress = unwatched) -> Discovery:
    began, samples = time.monotonic(), split(given, options)
    covers = _covers(samples.discovery)
    held_out = _covers(samples.holdout) if samples.holdout else None
    plan = make_plan(samples.discovery.items, covers, options)
    result = None
    for best, tried, size, fraction in search(covers, plan):
        if not result or best is not result.rows:
            result = Discovery(samples, plan, covers, held_out, best, options.largest, False)
        leader = result.name(result.pattern(0)) if len(best) else "none yet"
        facts = (("Tried", f"{tried:,}"), ("Found", f"{len(best):,}"), ("Best so far", leader))
        stage = f"Searching up to {quantity(size, 'item')}" if size else "Counting the items"
        on_progress(Progress(stage, fraction, facts, result))
        if options.time_limit and time.monotonic() - began > options.time_limit:
            return result
    assert result, "the search starts by saying where it stands"
    return replace(result, size=size, complete=True)


def _covers(baskets: Baskets) -> Covers:
    if not baskets.cases or not baskets.items:
        raise DataError("There are no cases, or none has an item.")
    rows = int(np.bitwise_count(baskets.weights).sum())
    if rows * len(baskets.items) > limits.ITEM_BITS:
        raise TooLargeError(
            f"There are {len(baskets.items):,} items in {rows:,} rows, and the limit for their "
            f"product is {limits.ITEM_BITS:,}. Leave out the rarest items, or any identifiers."
        )
    places = {name: place for place, name in enumerate(baskets.gaps)}
    gaps_of = np.array([places.get(item.variable or "", -1) for item in baskets.items], np.int64)
    gaps = list(baskets.gaps.values())
    return covers_of(baskets.starts, baskets.members, baskets.weights, gaps, gaps_of)
