"""Chained equations (van Buuren 2007, Stat. Methods Med. Res. 16), for columns of codes.

Each variable with gaps gets a logistic model given the others that the data links it to, and given
its partners in any components that the imputation must preserve.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from engine.imputation.kernels import Equation, evidence, redraw
from engine.lattice.sets import members, union
from engine.runtime.arrays import Codes, Flags, Floats, Ints
from engine.runtime.progress import tracked
from engine.runtime.threads import each

_NEIGHBOURS = 4  # among the variables filled earlier, and as many among the others
_FIRST_SWEEPS, _LATER_SWEEPS = 4, 2  # before a chain's first table, and between its others
_ROWS_SCORED = 20_000
_STEPS_OF_SCORING = 500_000_000
_FEWEST_CANDIDATES = 20
_CASES_PER_PARAMETER = 10
_MOST_ENTRIES = 20_000_000  # of an equation's probabilities
_LARGEST_TERM = 1_000_000

Term = frozenset[int]  # and no bit mask, which among 50,000 variables takes kilobytes
Terms = dict[int, list[Term]]
"""For each variable to fill, the sets of variables that predict it."""
_CONSTANT = Term()


class Chains:
    """Columns of `codes` with `gaps`, whose variables have these numbers of states.

    An `outcome` is always a candidate predictor. Any `clusters` are resampled whole, and the last
    two columns are then the cluster and its mean outcome. A variable that never varies within a
    cluster is drawn once for each, given that mean in place of any one row's outcome.
    """

    def __init__(
        self,
        codes: Codes,
        gaps: Flags,
        sizes: Ints,
        weights: Floats,
        outcome: int,
        clusters: Ints | None,
    ) -> None:
        self._codes, self._gaps, self._sizes, self._weights = codes, gaps, sizes, weights
        self._outcome, self._clusters = Term(members(outcome)), clusters
        counts = gaps.sum(axis=1)
        # From the fewest gaps up, the first sweep is exact wherever the pattern is monotone.
        self._ranks = np.argsort(np.argsort(counts, kind="stable"))
        targets = np.flatnonzero(counts).tolist()
        self.lacking, self._targets = union(1 << at for at in targets), set(targets)
        self._known = [float(weights[~flags].sum()) for flags in gaps]
        some = slice(None, None, 1 + len(weights) // _ROWS_SCORED)
        sampled = np.ascontiguousarray(codes[:, some]), np.ascontiguousarray(gaps[:, some])
        self._scored = *sampled, sizes, weights[some].copy()
        self._leaders = {at: rows for at in targets if (rows := self._leaders_of(at)) is not None}
        steps = len(self._candidates(0)) * len(self._scored[3])
        found = each(lambda at: self._linked(at, self._candidates(at)), targets, steps)
        self._neighbours = dict(zip(targets, found, strict=True))

    def terms(self, wanted: int, components: Sequence[int] = (), joint: int = 0) -> Terms:
        """The equations that fill the `wanted` variables, and any of their neighbours' gaps.

        They contain the `components`, and link the `joint` variables as far as the cases allow.
        """
        asked, linkable = set(members(wanted)), Term(members(joint))
        scope = asked.union(*(self._neighbours[at] for at in asked & self._targets))
        parts, found = [Term(members(each)) for each in components], {}
        for at in sorted(scope & self._targets, key=self._ranks.__getitem__):
            linked = self._neighbours[at]
            if at not in asked:
                linked = self._linked(at, np.array(sorted(scope), np.int64))
            partners = [part - {at} for part in parts if at in part]
            if components:
                partners.append(self._outcome)
            others = linkable - {at} if at in linkable else _CONSTANT
            singly = _singles(sorted(_CONSTANT.union(*partners)))
            required = [_CONSTANT, *singly, *partners, *_singles(linked)]
            if at in self._leaders:
                required = list(map(self._of_cluster, required))
            found[at] = self._affordable(at, required, [*_singles(sorted(others)), others])
        return found

    def draws(
        self, terms: Terms, kept: Sequence[int], seed: Sequence[int], rows: Ints
    ) -> Iterator[Codes]:
        """Run one chain for ever, and yield these rows of the columns `kept`, with gaps filled."""
        rng = np.random.default_rng(seed)
        scope = sorted({*kept, *terms}.union(*chain.from_iterable(terms.values())))
        place = {old: new for new, old in enumerate(scope)}
        codes, gaps, sizes = self._codes[scope], self._gaps[scope], self._sizes[scope]
        equations = {at: self._equation(at, own, place) for at, own in terms.items()}
        unfilled, weights, clusters = set(terms), self._weights, self._clusters
        sweeps = _FIRST_SWEEPS
        while True:
            if clusters is not None:
                weights = self._weights * rng.exponential(size=clusters.max() + 1)[clusters]
            for at in tracked("Imputing, step", [*terms] * (sweeps if len(terms) > 1 else 1)):
                usable = {n: x for n, x in enumerate(terms[at]) if unfilled.isdisjoint(x)}
                used = [place[each] for each in sorted(_CONSTANT.union(*usable.values()))]
                chosen = np.array([*usable], np.int64), np.array(used, np.int64)
                redraw(codes, gaps, sizes, weights, equations[at], *chosen, clusters is None, rng)
                unfilled.discard(at)
                if at in self._leaders:
                    codes[place[at]] = codes[place[at]][self._leaders[at]]
            drawn = np.empty((len(kept), len(rows)), np.uint16)
            for column, at in zip(drawn, kept, strict=True):
                column[:] = codes[place[at]].take(rows)
            yield drawn
            sweeps = _LATER_SWEEPS

    def steps(self, terms: Terms) -> int:
        """Roughly the work of one pass over these equations."""
        return len(self._weights) * sum(
            len(own) * int(self._sizes[at]) for at, own in terms.items()
        )

    def _leaders_of(self, target: int) -> Ints | None:
        """For each row, the one of its cluster whose value it shares. None if values vary there."""
        if (clusters := self._clusters) is None:
            return None
        column, known = self._codes[target], np.flatnonzero(~self._gaps[target])
        leaders = np.unique(clusters, return_index=True)[1]
        leaders[clusters[known]] = known
        rows: Ints = leaders[clusters]
        repeats = np.count_nonzero(rows[known] != known)
        return rows if repeats and (column[rows[known]] == column[known]).all() else None

    def _of_cluster(self, term: Term) -> Term:
        """A term with the cluster's mean outcome for the row's own, and without the cluster."""
        mean = len(self._sizes) - 1
        return term - self._outcome - {mean - 1} | ({mean} if term & self._outcome else _CONSTANT)

    def _candidates(self, target: int) -> Ints:
        """All the variables; or of very many, the outcome and the nearest, such as linked SNPs."""
        variables, pairs = len(self._sizes), _STEPS_OF_SCORING // len(self._scored[3])
        reach = max(_FEWEST_CANDIDATES, pairs // max(1, len(self._targets)))
        first = max(0, min(target - reach // 2, variables - reach))
        near = np.arange(first, min(first + reach, variables))
        return np.union1d(near, np.array([*self._outcome], np.int64))

    def _linked(self, target: int, candidates: Ints) -> list[int]:
        """The candidates most clearly linked to the target, of those whose link improves BIC."""
        gains = evidence(*self._scored, target, candidates)
        ranked = candidates[np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]]
        earlier = self._ranks[ranked] < self._ranks[target]
        best = {*ranked[earlier][:_NEIGHBOURS].tolist(), *ranked[~earlier][:_NEIGHBOURS].tolist()}
        return [at for at in ranked.tolist() if at in best or at in self._outcome]

    def _affordable(self, target: int, required: list[Term], optional: list[Term]) -> list[Term]:
        """The terms that memory allows, and of the optional ones those that the cases bear."""
        states, kept, parameters = int(self._sizes[target]), [_CONSTANT], 0
        for term in dict.fromkeys([*required, *optional]):
            cells, groups = self._cells(term), self._cells(term.union(*kept))
            added = (cells - 1) * (states - 1)
            borne = (parameters + added) * _CASES_PER_PARAMETER <= self._known[target]
            fits = min(groups, len(self._weights)) * states <= _MOST_ENTRIES
            if term and fits and cells * states <= _LARGEST_TERM and (borne or term in required):
                kept.append(term)
                parameters += added
        return kept

    def _cells(self, variables: Term) -> int:
        return math.prod(int(self._sizes[at]) for at in variables)

    def _equation(self, target: int, terms: list[Term], place: dict[int, int]) -> Equation:
        offsets = np.array([0, *accumulate(map(self._cells, terms))])
        return Equation(
            target=place[target],
            members=np.array([place[at] for term in terms for at in sorted(term)], np.int64),
            bounds=np.array([0, *accumulate(map(len, terms))]),
            offsets=offsets,
            factors=np.ones((offsets[-1], self._sizes[target])),
        )


def _singles(variables: Sequence[int]) -> list[Term]:
    return [Term([at]) for at in variables]
