"""A neutral model on its whole table: conditional odds ratios, and standardised residuals.

The table is listed cell by cell, so this is for a few variables. That also lets cells be left out
as impossible (Bishop, Fienberg and Holland 1975, Discrete Multivariate Analysis, chapter 5).
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from engine.analyses.fit.contrasts import Contrast, Pins
from engine.analyses.fit.indicators import Term, design_of, indicators
from engine.inference.design import Totals
from engine.inference.regression import Regression
from engine.inference.rubin import Pooled, pooled
from engine.inference.samples import Sample, Samples
from engine.lattice.sets import members, singles, union
from engine.lattice.states.model import Component, StateModel, free_components
from engine.lattice.system import System
from engine.loglinear.cells import Cells, every_cell
from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats

_MOST_WORK = 300_000_000  # cells times the square of the number of terms, in all the imputations
_NO_VARIANCE = 1e-9


@dataclass(frozen=True, eq=False)
class LogLinearTable:
    """The possible `cells` with their counts, and the log odds ratios of the `terms` of several."""

    cells: Cells
    observed: Floats
    fitted: Floats
    residuals: Floats
    terms: Sequence[Term]
    coefficients: Pooled
    main_effects: Sequence[Pins]


def counted(samples: Samples, sample: Sample, cells: Cells) -> tuple[Floats, Totals | None]:
    """The sample's cases in each of these cells, and any design's totals."""
    places = sample.cells.places_in(cells, samples.margins.widths).astype(np.int64)
    inside = sample.where(places < len(cells))
    places = places[places < len(cells)]
    counts = np.bincount(places, inside.weights, len(cells)).astype(np.float64)
    if samples.design and inside.rows is not None:
        return counts, samples.design.totals(inside.rows, places, inside.weights, len(cells))
    return counts, None


def terms_of(
    system: System, model: StateModel, variables: int, references: Sequence[int]
) -> dict[Component, int]:
    within = [each for each in model if not each.variables & ~variables]
    return indicators(system, [*within, *map(Component, singles(variables))], references)


def log_linear(
    samples: Samples, model: StateModel, references: Sequence[int], possible: Flags | None = None
) -> LogLinearTable | None:
    """Over all the variables, or if those are too many the related ones. None if they are too.

    With several outcomes, it is of the outcomes given the predictors that the model links to them.
    """
    system = samples.margins.system
    linking = frozenset(each for each in model if each.variables != system.inputs)
    variables = union(
        each.variables for each in (linking if system.inputs else free_components(model))
    )
    # Only the model's own variables have been imputed several times.
    if (
        system.size(system.free) <= limits.CELLS_OF_WHOLE_TABLE
        and not samples.imputed
        and not system.inputs
    ):
        variables = system.free
    if not variables or system.size(variables) > limits.CELLS_OF_WHOLE_TABLE * (
        10 if system.inputs else 1
    ):
        return None
    cells, given = every_cell(system, variables), variables & system.inputs
    cells = cells if possible is None else cells.chosen(possible)
    cells = cells.chosen(np.lexsort(cells.on(given).states[::-1])) if given else cells
    every = terms_of(system, linking, variables, references)
    terms = {term: own for term, own in every.items() if term.variables & ~given}
    if not terms or len(cells) * len(terms) ** 2 * max(1, samples.imputations) > _MOST_WORK:
        return None
    design = design_of(cells, terms).reshape(system.size(given), -1, len(terms))
    fits, counts, residuals = [], [], np.zeros((max(1, samples.imputations), 2, len(cells)))
    for sample, own in zip(samples.completed(variables), residuals, strict=False):
        counts.append(counted(samples, sample, cells)[0].reshape(design.shape[:2]))
        inside = np.repeat(seen := counts[-1].any(axis=1), design.shape[1])
        totals = counted(samples, sample, cells.chosen(inside))[1]
        fits.append(fit := Regression.solved(design[seen], counts[-1][seen], totals))
        own[0, inside] = (fit.counts - fit.counts.sum(axis=1, keepdims=True) * fit.fitted).ravel()
        own[1, inside] = _variances(fit, totals)
    joint = [at for at, term in enumerate(terms) if len(term.pins) > 1]
    values, variances = zip(*(x.estimates(np.eye(len(terms))[joint]) for x in fits), strict=True)
    differences, errors, _ = pooled(*residuals[: len(fits)].transpose(1, 0, 2))
    observed, words = np.mean(counts, axis=0).ravel(), _compared(terms, references)
    is_free = errors**2 > _NO_VARIANCE * observed.sum()
    return LogLinearTable(
        cells,
        observed,
        (observed - differences).clip(0),
        np.divide(differences, errors, out=np.full(len(cells), np.nan), where=is_free),
        [words[at] for at in joint],
        pooled(np.array(values), np.array(variances), min(fit.df for fit in fits)),
        [term.pins for term in terms if len(term.pins) == 1],
    )


def _compared(terms: Collection[Component], references: Sequence[int]) -> list[Term]:
    """Each term is against the references, and holds only at those of a wider term's others."""
    found = []
    for term in terms:
        wider = union(x.variables for x in terms if set(term.pins) < set(x.pins))
        against, when = (
            {place: [references[place]] for place in members(variables)}
            for variables in (term.variables, wider & ~term.variables)
        )
        found.append(Term(term.pins, Contrast(against, when)))
    return found


def _variances(fit: Regression, totals: Totals | None) -> Floats:
    """The variance of each cell's count less its fit (Haberman 1973, Biometrics 29).

    Under a design it is that of the same linear function of the counts (Rao and Scott 1984).
    """
    (rows, states), shares = fit.fitted.shape, fit.fitted.ravel()
    scores = fit.scores.reshape(len(shares), -1)
    expected = shares * fit.counts.sum(axis=1).repeat(states)
    followed = expected[:, None] * scores @ fit.parameters.covariance
    if not totals:
        plain: Floats = expected * (1 - shares - (followed * scores).sum(axis=1))
        return plain.clip(0)
    from scipy.sparse import csr_array, eye_array, kron  # slow to import

    # A residual is its `own` counts less a `few` totals, `times` these. So no matrix of all pairs
    # is needed. A row's total is among the former if rows are short, or else the latter.
    own, few, times = eye_array(len(shares), format="csr"), scores, followed
    if rows > 1:
        own = csr_array(own - kron(eye_array(rows), np.ones((states, states))) * shares)
    else:
        few, times = np.column_stack([np.ones(states), few]), np.column_stack([shares, times])
    units, strata = totals.by_unit, totals.by_stratum
    between = own.T @ (units.T @ (units @ few) - strata.T @ (strata @ few))
    found: Floats = totals.variances(own)
    found += ((times @ totals.covariance(few) - 2 * between) * times).sum(axis=1)
    return found.clip(0)
