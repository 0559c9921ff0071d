"""The Hessian of the log likelihood, in blocks that are small enough to factor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import lapack

from engine.runtime.arrays import Floats, Ints
from engine.smoothing.design import Design, crossed, design_of
from engine.smoothing.terms import Term

MOST_COLUMNS = 1200  # in one panel


@dataclass(eq=False)
class Panel:
    """Some of the terms, their `columns` in the whole design, and their block for each contrast.

    A root is the lower Cholesky factor of a block plus the priors' precisions.
    """

    design: Design
    columns: Ints
    blocks: list[Floats]
    roots: list[Floats] = field(default_factory=list)


class Hessian:
    """Counted at some `information` of the rows, and kept for as long as that changes little.

    What lies between two contrasts, or two panels, is left out. Most models are one panel. In a
    wider one the first has the terms of most `weight`.
    """

    def __init__(
        self, terms: Sequence[Term], design: Design, information: Floats, weight: Floats
    ) -> None:
        self.information, self.panels = information, list[Panel]()
        widths, count = np.diff(design.starts), -(-design.starts[-1] // MOST_COLUMNS)
        order = np.argsort(-weight, kind="stable")
        panel_of = np.empty(len(terms), np.int64)
        panel_of[order] = (np.cumsum(widths[order]) - 1) * count // design.starts[-1]
        for panel in np.unique(panel_of):
            own = [term for term, at in zip(terms, panel_of, strict=True) if at == panel]
            part = design if count == 1 else design_of(own, information.shape[1])
            columns = np.flatnonzero(panel_of.repeat(widths) == panel)
            self.panels.append(Panel(part, columns, [crossed(part, part, w) for w in information]))

    def extend(self, design: Design, added: Design) -> bool:
        """Count only the blocks of the terms that the design gained, if one panel has room."""
        if design.starts[-1] > MOST_COLUMNS:
            return False
        blocks, known = [], design.starts[-1] - added.starts[-1]
        for block, weights in zip(self.panels[0].blocks, self.information, strict=True):
            rows = crossed(added, design, weights)
            blocks.append(np.block([[block, rows[:, :known].T], [rows]]))
        self.panels = [Panel(design, np.arange(design.starts[-1]), blocks)]
        return True

    def drift(self, information: Floats) -> float:
        """By what share the rows' information has changed."""
        return float(np.abs(information - self.information).sum() / self.information.sum())

    def factor(self, variances: Floats) -> None:
        for panel in self.panels:
            panel.roots = [root_of(block, variances[panel.columns]) for block in panel.blocks]

    def solve(self, slopes: Floats) -> Floats:
        steps = np.empty_like(slopes)
        for panel in self.panels:
            for contrast, root in enumerate(panel.roots):
                own = slopes[contrast, panel.columns]
                steps[contrast, panel.columns] = lapack.dpotrs(root, own, lower=True)[0]
        return steps

    def posterior_variances(self) -> Floats:
        found = np.empty((len(self.information), sum(len(x.columns) for x in self.panels)))
        for contrast, columns, inverse in self.inverse_roots():
            found[contrast, columns] = np.einsum("ij,ij->j", inverse, inverse)
        return found

    def inverse_roots(self) -> Iterator[tuple[int, Ints, Floats]]:
        """For each contrast of each panel: its columns, and an R whose RᵀR is their covariance."""
        for panel in self.panels:
            for contrast, root in enumerate(panel.roots):
                yield contrast, panel.columns, lapack.dtrtri(root, lower=True)[0]


def root_of(block: Floats, variances: Floats) -> Floats:
    """The lower Cholesky factor of the posterior's precision."""
    precision = block.copy()
    # Columns may be dependent, and with vast weights rounding would outweigh their priors.
    precision[np.diag_indices(len(block))] += 1 / variances + 1e-12 * block.diagonal()
    root: Floats = lapack.dpotrf(precision.T, lower=True, overwrite_a=True)[0]
    return root
