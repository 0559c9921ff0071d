"""Fits of directed models. Only the observed states of the predicting IVs are ever held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.errors import TooLargeError, shorten
from engine.lattice.names import model_name
from engine.lattice.sets import members, union
from engine.lattice.system import Structure
from engine.loglinear.counting import conditional_entropy, cross_with_dv
from engine.loglinear.gains import entering_gains, joining_gains
from engine.loglinear.groups import Grouping
from engine.loglinear.logistic import fit_logistic, logistic_tree, number_parts
from engine.loglinear.margins import Margins, packed, places
from engine.loglinear.solver import Accuracy
from engine.loglinear.strata import Strata, extension_entropies
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ids, Ints
from engine.runtime.threads import spread

_PASSES_OF_LAYOUT = 10  # over a fit's links, which take as long as laying them out


@dataclass(frozen=True, eq=False)
class DirectedFit:
    """A fit, with a row of `counts` and `probabilities` for each observed state of its IVs.

    `examples` has the first row of the sample in each such state. `entropy` is H(DV | those IVs).
    """

    model: Structure
    examples: Ids
    counts: Floats
    probabilities: Floats
    entropy: float
    converged: bool
    visits: int = 0


def fit_too_large(name: str, links: int) -> TooLargeError:
    return TooLargeError(
        f"Fitting {shorten(name, 80)} takes up to {links:,} table entries, and the limit is "
        f"{limits.LINKS_PER_FIT:,}. Merge states of the DV, or use fewer predictors."
    )


class DirectedFitter:
    def __init__(self, margins: Margins, dv: int, accuracy: Accuracy) -> None:
        self.margins = margins
        self.dv = dv
        self.accuracy = accuracy
        self._outcomes = margins.system.cardinalities[dv]

    def links(self, model: Structure) -> int:
        """The size of a model's fit, known before it starts."""
        groups = min(self.margins.rows, self.margins.system.size(union(model)))
        return groups * self._outcomes * (len(model) + 1)

    def check_size(self, model: Structure) -> None:
        if self.links(model) > limits.LINKS_PER_FIT:
            raise fit_too_large(model_name(self.margins.system, model), self.links(model))

    def fit(self, model: Structure) -> DirectedFit:
        """Fit from the uniform start, so that the digits don't depend on a search's path."""
        return self.fit_within(model, self.margins.grouping(union(model)), 0)

    def fit_within(
        self, model: Structure, grouping: Grouping, added: int, below: DirectedFit | None = None
    ) -> DirectedFit:
        """Fit on the groups that the `added` IVs split `grouping` into.

        `below` is a warm start: the fit of a submodel, whose groups `grouping` must be.
        """
        self.check_size(model)
        sample = self.margins.sample
        examples, counts = cross_with_dv(sample, self.dv, grouping, places(added))
        if len(model) == 1:
            shares = counts / counts.sum(axis=1, keepdims=True)
            return DirectedFit(model, examples, counts, shares, conditional_entropy(counts), True)
        if below:
            fit = below.probabilities.take(grouping.of_row.take(examples), axis=0)
        else:
            fit = np.full(counts.shape, 1 / self._outcomes)
        fitted = [part for part in model if below and part in below.model]
        unfitted = [part for part in model if part not in fitted]
        cells = number_parts(sample, examples, *packed(unfitted + fitted))
        tree = logistic_tree(cells, np.full(len(model), -1), counts)
        entropy, converged = fit_logistic(tree, counts, fit, len(unfitted), self.accuracy)
        visits = int(tree.visits[0]) + _PASSES_OF_LAYOUT * len(tree.links)
        return DirectedFit(model, examples, counts, fit, entropy, converged, visits)

    def extensions(self, predictors: int, ivs: Sequence[int]) -> Iterator[Floats]:
        """In batches, H(DV | the predictors and one more IV) for each of the IVs."""
        margins = self.margins
        self.check_size((predictors | max(ivs, key=margins.system.size),))
        strata = margins.strata(predictors, self.dv)

        def work(batch: Sequence[int]) -> Floats:
            return extension_entropies(margins.sample, margins.bitsets, strata, _places(batch))

        return spread(work, ivs, _counting_steps(margins, strata))

    def gain_bounds(self, fit: DirectedFit, parts: Sequence[int]) -> Floats:
        """An upper bound on what each part could add to the log-likelihood, in nats.

        A part is either one IV that the fit lacks, or some of its predictors.
        """
        margins, predictors = self.margins, union(fit.model)
        sample, bounds = margins.sample, np.full(len(parts), np.inf)
        if not fit.converged:
            return bounds
        strata, positions = margins.strata(predictors, self.dv), members(predictors)
        states = sample.codes[np.ix_(places(predictors), fit.examples)]
        widths = sample.cardinalities[positions]

        def entering(batch: Sequence[int]) -> None:
            ivs = _places([parts[at] for at in batch])
            bounds[batch] = entering_gains(sample, margins.bitsets, strata, fit.probabilities, ivs)

        def joining(batch: Sequence[int]) -> None:
            inside = np.array([[parts[at] >> place & 1 for place in positions] for at in batch])
            bounds[batch] = joining_gains(states, widths, fit.counts, fit.probabilities, inside)

        new = [at for at, part in enumerate(parts) if not part & predictors]
        old = [at for at, part in enumerate(parts) if part & predictors]
        list(spread(entering, new, _counting_steps(margins, strata)))
        list(spread(joining, old, states.size + 4 * fit.counts.size))
        return bounds


def _counting_steps(margins: Margins, strata: Strata) -> int:
    """The approximate cost of counting one variable against the strata."""
    return 20 * strata.number + (strata.words.size // 2 or margins.rows)


def _places(ivs: Sequence[int]) -> Ints:
    return np.array([iv.bit_length() - 1 for iv in ivs], np.int64)
