"""Scanning every pair or triple of predictors, and testing the best."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.analyses.interactions.leaders import Interaction, Leaders
from engine.analyses.interactions.options import InteractionOptions
from engine.analyses.interactions.result import Scan, Scanned
from engine.data.dataset import Dataset, Rows, outcome_of
from engine.data.preparation import adjusted
from engine.data.study import Study
from engine.errors import DataError, OptionError, TooLargeError, counted, shorten
from engine.inference.claims import ALPHA
from engine.inference.nested import ROUGH
from engine.inference.samples import Samples
from engine.inference.term_tests import TermTester
from engine.lattice.families import VariableBased
from engine.lattice.sets import union
from engine.lattice.states.model import Component
from engine.lattice.system import System
from engine.loglinear.chi_square import log_tail
from engine.loglinear.counting import conditional_entropy
from engine.loglinear.interaction import interaction_of
from engine.loglinear.margins import Margins
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.runtime.parts import Split
from engine.runtime.pool import outcomes
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.search.measures import share
from engine.search.scan.scanner import Scanner

_STREAM = 6  # of the seed's random numbers


def interactions(
    study: Study, options: InteractionOptions, on_progress: OnProgress = unwatched
) -> Scan:
    study = adjusted(study)
    data, family = study.view, VariableBased(System.of(study.view))
    scanner = _checked_scanner(study, options)
    count, scans = scanner.count(options.order), 1 + options.permutations
    result = Scan(study, options, family, (), count, 0, 0)
    leaders = Leaders(scanner, options.order, options.top, partial(_exactly, data))
    began, (blocks, passed) = time.monotonic(), zip(*scanner.blocks(options.order), strict=True)
    scan = Split(
        "blocks",
        len(blocks),
        lambda number: leaders.scan(blocks[number]),
        of_plain=lambda _, found: [Interaction(tuple(own), *rest) for own, *rest in found],
        has_threads=True,
    )
    for found, done in zip(outcomes(scan), passed, strict=True):
        leaders.add(found)
        if on_progress is not unwatched and done < count:
            so_far = replace(result, rows=[_row(result, each) for each in leaders.best], done=done)
            facts = (("Sets scanned", f"{done:,} of {count:,}"),)
            on_progress(Progress("Scanning", done / count / scans, facts, so_far))
    shuffle = partial(_shuffled, data, scanner.predictors, options.order)
    best, seconds, smallest = leaders.best, time.monotonic() - began, list[float]()
    result = replace(result, rows=_tested(result, best), done=count)
    shuffles = Split(
        "shuffles", options.permutations, shuffle, has_threads=len(blocks) > 1, seconds=seconds
    )
    for log_p in outcomes(shuffles):
        smallest.append(log_p)
        facts = (("Shuffles", f"{len(smallest):,} of {options.permutations:,}"),)
        on_progress(Progress("Shuffling the outcome", (1 + len(smallest)) / scans, facts, result))
    if not smallest:
        return result
    # The data counts as one of the shuffles (Westfall and Young 1993, Resampling-Based Multiple
    # Testing).
    as_small = (sum(x <= each.log_p + 1e-7 for x in smallest) for each in best)
    corrected = ((1 + number) / scans for number in as_small)
    rows = zip(result.rows, corrected, strict=True)
    kept = [row._replace(p_family=p, supported=p <= ALPHA) for row, p in rows]
    return replace(result, rows=kept, shuffles=len(smallest))


def _checked_scanner(study: Study, options: InteractionOptions) -> Scanner:
    data, dv, system = study.view, outcome_of(study.view), System.of(study.view)
    if system.cardinalities[dv] < 2:
        raise DataError(f"The outcome, {shorten(data.variables[dv].name)}, has only one state.")
    candidates = (at for at, each in enumerate(data.variables) if each.name not in data.adjusted)
    predictors = [at for at in candidates if at != dv and system.cardinalities[at] > 1]
    if len(predictors) < options.order:
        raise DataError(f"It takes {options.order} predictors that vary, to scan them.")
    widest = sorted(predictors, key=system.cardinalities.__getitem__)[-options.order :]
    if (cells := system.size(union(1 << at for at in widest) | 1 << dv)) > limits.CELLS_TO_SCAN:
        raise TooLargeError(
            f"The largest table has {cells:,} cells, and the limit is {limits.CELLS_TO_SCAN:,}. "
            f"Pool the states of {shorten(data.variables[widest[-1]].name)}, or leave it out."
        )
    if options.order == 3 and len(predictors) > limits.PREDICTORS_IN_TRIPLES:
        raise TooLargeError(
            f"There are {counted(math.comb(len(predictors), 3))} triples. The limit is those of "
            f"{limits.PREDICTORS_IN_TRIPLES:,} predictors.",
            option="order",
        )
    if options.permutations and not (study.is_simple_sample and study.training.counted):
        cause = "Shuffles need independent cases, with no group, design or fractional weights."
        raise OptionError(cause, option="permutations")
    if options.permutations and data.training.total * len(data.variables) > limits.TABLE_CELLS:
        raise TooLargeError("There are too many cases to shuffle.", option="permutations")
    return Scanner(data.training, system.cardinalities, predictors, dv)


def _counts(data: Dataset, variables: Sequence[int]) -> Floats:
    places = [*variables, outcome_of(data)]
    shape = [data.variables[at].cardinality for at in places]
    cells = np.ravel_multi_index(tuple(data.training.codes[places]), shape)
    return np.bincount(cells, data.training.weights, math.prod(shape)).reshape(shape).astype(float)


def _exactly(data: Dataset, variables: Sequence[int]) -> tuple[float, int]:
    return interaction_of(_counts(data, variables))


def _row(result: Scan, found: Interaction) -> Scanned:
    counts, family = _counts(result.study.view, found.variables), result.family
    table = counts.reshape(-1, counts.shape[-1])
    before = conditional_entropy(table.sum(axis=0)[None])
    model = family.adjusted((union(1 << at for at in found.variables),))
    return Scanned(
        variables=found.variables,
        name=family.name(model),
        pct_dh=100 * share(before - conditional_entropy(table), before),
        statistic=found.statistic,
        df=found.df,
        p=math.exp(found.log_p),
        p_family=math.exp(min(0.0, found.log_p + math.log(result.count))),
        supported=False,
        counts=counts,
    )


def _tested(result: Scan, best: Sequence[Interaction]) -> list[Scanned]:
    """The rows with their verdicts. Under a group, a design or imputation, each is tested anew."""
    study, family, critical = result.study, result.family, math.log(ALPHA / result.count)
    margins, rows, filled_once = None, list[Scanned](), study.with_view(study.view)
    for found in best:
        variables = union(1 << at for at in found.variables)
        pooled = _could_pass_if_pooled(study, found, variables, critical)
        is_plain = study.is_simple_sample and not pooled
        if is_plain and found.log_p > critical:
            rows.append(_row(result, found))
            continue
        margins = margins or Margins(study.view, family.system)
        model = family.components(family.adjusted((variables,)))
        tester = TermTester(Samples(study if pooled else filled_once, margins, model), ROUGH)
        nested = tester.compare(model, Component(variables | family.system.outcome))
        if not is_plain:
            _, statistic, df, log_p, *_ = nested.test()
            found = Interaction(found.variables, statistic, df, log_p)
        row = _row(result, found)
        rows.append(row._replace(supported=row.p_family <= ALPHA and nested.passes(critical)))
    return rows if result.options.permutations else sorted(rows, key=lambda row: row.p)


def _could_pass_if_pooled(
    study: Study, found: Interaction, variables: int, critical: float
) -> bool:
    """Whether the set has gaps, and is worth imputing again, which takes a second or more.

    The view was filled without the interaction, so its statistic's excess over chance shrank with
    the square of the share of complete cases. That is undone here, generously.
    """
    if not study.imputation or not study.imputation.lacking & variables:
        return False
    weights = study.view.training.weights
    complete = weights[study.imputation.complete(variables)].sum() / weights.sum()
    excess = max(0.0, found.statistic - found.df)
    return not complete or log_tail(found.df + excess / complete**2, found.df) <= critical


def _shuffled(data: Dataset, predictors: list[int], order: int, number: int) -> float:
    """The smallest ln p of the scan of a shuffled outcome."""
    dv, sizes = outcome_of(data), [each.cardinality for each in data.variables]
    codes = np.repeat(data.training.codes, data.training.weights.astype(np.int64), axis=1)
    codes[dv] = np.random.default_rng([data.seed, _STREAM, number]).permutation(codes[dv])
    sample = replace(data, training=Rows(codes, np.ones(codes.shape[1])))
    scanner = Scanner(sample.training, sizes, predictors, dv)
    best = Leaders(scanner, order, 1, partial(_exactly, sample)).scan()
    return best[0].log_p if best else 0.0
