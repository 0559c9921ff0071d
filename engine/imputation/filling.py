"""Filling the gaps of a Study's view: once for the view, and again for pooling."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from engine.data.binning import cuts_of
from engine.data.dataset import MISSING, Dataset, Rows, Variable
from engine.data.recipe_syntax import Bins
from engine.data.study import Study
from engine.data.views import Coding
from engine.errors import shorten
from engine.imputation.chains import Chains, Terms
from engine.imputation.matching import matched
from engine.lattice.sets import members, union
from engine.runtime import limits
from engine.runtime.arrays import Codes, Flags, Floats, Ints
from engine.runtime.threads import each

_TABLES_PER_CHAIN = 5
_FEWEST_TABLES, _MOST_TABLES, _TABLES_IF_LARGE = 20, 100, 10
_STEPS_OF_TABLES = 15_000_000  # past which there are fewer
_LARGE = 20_000  # rows
_MOST_PIECES = 1_000_000  # into which the rows of several cases are split
_STREAM = 4  # of the seed's random numbers
_BINS_OF_MEANS = 4
_MOST_NAMED = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def imputed(study: Study, coding: Coding) -> Coding:
    """The coding with its predictors' gaps filled, and with no state for them.

    An outcome or a group that is missing stays so. So does a variable that no training case has.
    """
    data = coding.data
    gappy = [
        place
        for place, variable in enumerate(data.variables)
        if MISSING in variable.labels and variable.states != (MISSING,)
        if place != data.dv and variable.name not in (*study.adjusted_group, *data.outcomes)
    ]
    if not gappy:
        return coding
    filling, coders = Filling(study, data, gappy), dict(coding.coders)
    view = filling.view()
    for variable in map(view.variables.__getitem__, gappy):
        coders[variable.name] = replace(coders[variable.name], states=variable.states)
    return Coding(view, coders, filling if filling.lacking else None)


class Filling:
    """The `Imputation` of data in which missing is still a state of the `gappy` variables."""

    def __init__(self, study: Study, data: Dataset, gappy: list[int]) -> None:
        self._observed, self._gappy = data, gappy
        variables = list(data.variables)
        for at in gappy:
            variables[at] = _without_gap(variables[at])
        self._variables = tuple(variables)
        codes, gaps = self._split(data.training.codes)
        self.origins, self._weights = _pieces(gaps, data.training.weights, study.training.counted)
        sizes = [variable.cardinality for variable in self._variables]
        self._numbers = {
            at: data.numbers[variable.name][self.origins]
            for at, variable in enumerate(data.variables)
            if variable.name in data.numbers
        }
        if len(self.origins) > codes.shape[1]:
            codes, gaps = codes.take(self.origins, axis=1), gaps.take(self.origins, axis=1)
        for at, values in self._numbers.items():
            codes[at], sizes[at] = _quantile_bins(values, self._weights)
        self._gaps, self._outcome = gaps, 0 if data.dv is None else 1 << data.dv

        clusters = None
        if study.groups_are == "clusters":
            units = study.units()[study.training.rows[self.origins]]
            clusters = np.unique(units, return_inverse=True)[1]
            of_clusters, states = _about_clusters(clusters, codes, data.dv, self._weights)
            codes, sizes = np.vstack([codes, of_clusters]), sizes + states
            gaps = np.vstack([gaps, np.zeros(of_clusters.shape, np.bool_)])
        self._order = order = _canonical_order(codes, gaps, self._weights, self._numbers)
        self._places, self._ordered = np.argsort(order), codes.take(order, axis=1)
        self._chains = Chains(
            self._ordered,
            gaps.take(order, axis=1),
            np.array(sizes, np.int64),
            self._weights[order],
            self._outcome,
            None if clusters is None else clusters[order],
        )
        self.lacking = self._chains.lacking

    def complete(self, variables: int) -> Flags:
        return ~np.asarray(self._gaps[members(variables & self.lacking)].any(axis=0), np.bool_)

    def view(self) -> Dataset:
        """The data filled once, with a notice. Test rows are filled without their outcome."""
        data = self._observed
        filled = next(self._filled((), 1, 0))
        test = data.test and Rows(self._test_codes(data.test), data.test.weights)
        return replace(filled, test=test, notices=(*data.notices, *self._notices()))

    def views(self, components: Sequence[int], count: int) -> Iterator[Dataset]:
        return self._filled(components or [self._outcome], count, 1)

    def tables(self, components: Sequence[int]) -> Iterator[Codes]:
        """Two for each percent of the cases that is incomplete, within bounds.

        White, Royston and Wood (2011, Stat. Med. 30) ask for one, at which p still moves with the
        seed.
        """
        variables = union(components)
        share = self._weights[~self.complete(variables)].sum() / self._weights.sum()
        terms = self._terms(variables, components)
        afforded = _STEPS_OF_TABLES // self._chains.steps(terms)
        fewest = _TABLES_IF_LARGE if len(self._weights) > _LARGE else _FEWEST_TABLES
        count = max(fewest, min(int(200 * share), afforded, _MOST_TABLES))
        return self._drawn(terms, members(variables), count, 1)

    def _terms(self, wanted: int, components: Sequence[int]) -> Terms:
        # A directed model leaves its predictors free to be linked in any way.
        joint = union(components) & ~self._outcome if self._outcome else 0
        return self._chains.terms(wanted, components, joint)

    def _drawn(self, terms: Terms, kept: list[int], count: int, stream: int) -> Iterator[Codes]:
        """So many fillings of the columns `kept`, from chains that run side by side."""

        def chain_from(first: int) -> list[Codes]:
            seed = [self._observed.seed, _STREAM, stream, first]
            draws = self._chains.draws(terms, kept, seed, self._places)
            return list(islice(draws, min(_TABLES_PER_CHAIN, count - first)))

        firsts, steps = range(0, count, _TABLES_PER_CHAIN), 100 * self._chains.steps(terms)
        return chain.from_iterable(each(chain_from, firsts, steps))

    def _filled(self, components: Sequence[int], count: int, stream: int) -> Iterator[Dataset]:
        terms, kept = self._terms(self.lacking, components), members(self.lacking)
        rng = np.random.default_rng([self._observed.seed, _STREAM + 1, stream])
        for drawn in self._drawn(terms, kept, count, stream):
            codes = self._ordered[: len(self._variables)].take(self._places, axis=1)
            codes[kept] = drawn
            values = self._numbers_given(codes, rng) if self._numbers else {}
            codes[list(self._numbers)] = 0
            yield replace(
                self._observed,
                variables=self._variables,
                training=Rows(codes, self._weights.copy()),
                test=None,
                numbers=values,
            )

    def _numbers_given(self, codes: Codes, rng: np.random.Generator) -> dict[str, Floats]:
        """The columns of numbers, filled from the bins that were drawn, and then more finely."""
        order, variables = self._order, self._variables
        guesses = {at: self._from_donors(at, codes[at], rng)[order] for at in self._numbers}
        states = [
            codes[at][order] == state
            for at, variable in enumerate(variables)
            if at not in guesses and variable.cardinality <= limits.COEFFICIENTS
            for state in range(1, variable.cardinality)
        ]
        indicators = np.array(states, np.float64).reshape(len(states), len(order))
        found = matched(guesses, self._gaps[:, order], indicators, self._weights[order], rng)
        return {variables[at].name: values[self._places] for at, values in found.items()}

    def _from_donors(self, place: int, bins: Codes, rng: np.random.Generator) -> Floats:
        """A column of numbers, with each gap given the value of a case in the bin that it drew."""
        values, order = self._numbers[place].copy(), self._order
        absent = self._gaps[place][order]
        for own in np.unique(bins[order][absent]):
            in_bin = bins[order] == own
            donors, takers = order[in_bin & ~absent], order[in_bin & absent]
            donors = donors[np.argsort(values[donors], kind="stable")]
            passed = np.cumsum(self._weights[donors])
            chosen = np.searchsorted(passed, passed[-1] * rng.random(len(takers)))
            values[takers] = values[donors[chosen]]
        return values

    def _split(self, observed: Codes) -> tuple[Codes, Flags]:
        """The codes of the variables without their missing state, and flags for its cases."""
        codes, gaps = observed.copy(), np.zeros(observed.shape, np.bool_)
        for at in self._gappy:
            gap = self._observed.variables[at].labels.index(MISSING)
            gaps[at] = observed[at] == gap
            codes[at] = np.where(gaps[at], 0, observed[at] - (observed[at] > gap))
        return codes, gaps

    def _test_codes(self, test: Rows) -> Codes:
        codes, gaps = self._split(test.codes)
        if not gaps.any():
            return codes
        sizes = np.array([variable.cardinality for variable in self._variables], np.int64)
        unknown = gaps | (codes >= sizes[:, None])
        training, of_training = self._split(self._observed.training.codes)
        both = np.hstack([training, np.where(unknown, 0, codes).astype(np.uint16)])
        absent = np.hstack([of_training, unknown])
        outcome = members(self._outcome)
        both[outcome], absent[outcome], sizes[outcome] = 0, False, 1
        weights = np.append(self._observed.training.weights, np.zeros(len(test.weights)))
        chains, kept = Chains(both, absent, sizes, weights, 0, None), self._gappy
        seed, rows = [self._observed.seed, _STREAM], np.arange(training.shape[1], len(weights))
        drawn = next(chains.draws(chains.terms(chains.lacking), kept, seed, rows))
        codes[kept] = np.where(gaps[kept], drawn, codes[kept])
        return codes

    def _notices(self) -> Iterator[str]:
        shares = {
            shorten(self._variables[at].name): self._gaps[at] @ self._weights / self._weights.sum()
            for at in members(self.lacking)
        }
        worst = sorted(shares, key=lambda name: -shares[name])
        named = ", ".join(f"{name} ({100 * shares[name]:.2g}%)" for name in worst[:_MOST_NAMED])
        more = f" and {len(worst) - _MOST_NAMED:,} more" if worst[_MOST_NAMED:] else ""
        if worst:
            yield f"Missing values are imputed: {named}{more}."


def _without_gap(variable: Variable) -> Variable:
    states, test_only = (
        tuple(label for label in own if label != MISSING)
        for own in (variable.states, variable.test_only)
    )
    return replace(variable, states=states, test_only=test_only)


def _pieces(gaps: Flags, weights: Floats, counted: bool) -> tuple[Ints, Floats]:
    """Split each row that has gaps into its cases, which draw apart. Returns rows and weights."""
    rows, incomplete = np.arange(len(weights)), gaps.any(axis=0)
    if not counted or weights[incomplete].max(initial=1) == 1:
        return rows, weights.copy()
    share = min(1.0, _MOST_PIECES / weights[incomplete].sum())
    pieces = np.where(incomplete, np.ceil(weights * share), 1).astype(np.int64)
    origins = np.repeat(rows, pieces)
    ranks = np.arange(len(origins)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    each_has, left_over = np.divmod(weights, pieces)
    return origins, each_has[origins] + (ranks < left_over[origins])


def _about_clusters(
    clusters: Ints, codes: Codes, dv: int | None, weights: Floats
) -> tuple[Codes, list[int]]:
    """Two more columns, with their numbers of states: the cluster, and its mean outcome in bins."""
    own = clusters if clusters.max() < limits.STATES_PER_VARIABLE else np.zeros_like(clusters)
    outcomes = 0 if dv is None else codes[dv]
    means = (np.bincount(clusters, weights * outcomes) / np.bincount(clusters, weights))[clusters]
    cuts = cuts_of(Bins.parse(str(_BINS_OF_MEANS)), means.round(9), weights)
    columns = np.array([own, np.searchsorted(cuts, means.round(9))], np.uint16)
    return columns, [int(own.max()) + 1, len(cuts) + 1]


def _quantile_bins(values: Floats, weights: Floats) -> tuple[Codes, int]:
    """Code numbers in 3 to 10 bins, more for more cases. Returns the codes and their number."""
    known = ~np.isnan(values)
    if not known.any():
        return np.zeros(len(values), np.uint16), 1
    bins = int(np.clip(np.cbrt(weights[known].sum()) / 1.5, 3, 10))
    cuts = cuts_of(Bins.parse(str(bins)), values, weights)
    return np.where(known, np.searchsorted(cuts, values), 0).astype(np.uint16), len(cuts) + 1


def _canonical_order(
    codes: Codes, gaps: Flags, weights: Floats, numbers: dict[int, Floats]
) -> Ints:
    """An order by the rows' contents, so that the draws don't depend on the file's order."""
    keys = np.zeros(codes.shape[1], np.uint64)
    for column, absent in zip(codes, gaps, strict=True):
        keys = (keys + column + (absent.astype(np.uint64) << np.uint64(16))) * _MIXER
        keys ^= keys >> np.uint64(29)
    return np.lexsort((weights, *numbers.values(), keys))
