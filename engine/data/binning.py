"""How one column becomes states. That is learned from training cases, and replayed on others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise

import numpy as np

from engine.data.columns import Categorical, TableColumn, number_in, number_label
from engine.data.dataset import MISSING
from engine.data.gaps import DASHES
from engine.data.recipe import Recipe
from engine.data.recipe_syntax import Bins
from engine.errors import OptionError, TooLargeError, listing, shorten
from engine.runtime import limits
from engine.runtime.arrays import Codes, Flags, Floats

RARE = "(rare)"
_LOGICAL = ("TRUE", "FALSE")
_GLANCE = 5000
_CUTS_COMPARED = 16  # past this a binary search is quicker


@dataclass(frozen=True)
class Coder:
    """How one column becomes states. A binned one's `span` is its range in training.

    `merged` has the new label of each state that was merged or pooled. If the column `is_text`,
    250.10 is not its state 250.1.
    """

    name: str
    abbreviation: str
    states: Sequence[str] = ()
    cuts: Sequence[float] | None = None
    span: Sequence[float] = ()
    merged: Mapping[str, str] = field(default_factory=dict)
    is_text: bool = False

    def relabel(self, column: TableColumn) -> Categorical:
        """The column's states, also those that training never saw."""
        if self.cuts is not None:
            return _binned(column, self.cuts)
        words, known = column.words, {*self.states, *self.merged}
        if self.states and not DASHES.isdisjoint(words.labels):
            gaps = DASHES - known  # a dash is missing, unless it was a state in training
            words = words.renamed([None if x in gaps else x for x in words.labels])
        labels: Sequence[str] = words.labels
        if not known.isdisjoint(_LOGICAL):  # a stray word keeps a reader from seeing these
            labels = [x.upper() if x not in known and x.upper() in _LOGICAL else x for x in labels]
        # 1.0 may be written for 1, and a DataFrame's number 1 may have been 01.
        if self.states and not known.issuperset(labels) and (words.ordered or not self.is_text):
            by_value = {n: x for x in sorted(known) if not math.isnan(n := number_in(x))}
            labels = [x if x in known else by_value.get(number_in(x), x) for x in labels]
        pooling = RARE in self.states and RARE in self.merged.values()
        return words.renamed(
            [RARE if pooling and x not in known else self.merged.get(x, x) for x in labels]
        )

    def encode(self, column: TableColumn) -> tuple[Codes, tuple[str, ...]]:
        """The column's codes, and any labels new to training, which are coded after `states`."""
        return self.codes_of(self.relabel(column))

    def codes_of(self, words: Categorical) -> tuple[Codes, tuple[str, ...]]:
        known = set(self.states)
        further = tuple(label for label in _seen(words) if label not in known)
        return _coded(self.name, words, [*self.states, *further]), further

    def unknown(self, column: TableColumn) -> Flags:
        """The rows whose value is there, but is no number, or is no state that training had."""
        if self.cuts is not None:
            return column.numbers.missing & ~column.missing
        plain = replace(self, states=[*self.states, *self.merged], merged={}).relabel(column)
        return plain.has(set(plain.labels).difference(self.states, self.merged))

    def beyond(self, column: TableColumn) -> Flags:
        """The rows whose number lies outside the range of training."""
        if not self.span:
            return np.zeros(len(column), np.bool_)
        return (column.numbers.values < self.span[0]) | (column.numbers.values > self.span[1])


def learn_coder(
    name: str, column: TableColumn, weights: Floats, recipe: Recipe
) -> tuple[Coder, Codes]:
    """Learn a column's cuts, pools and states by a settled recipe. Returns its codes too."""
    is_text = isinstance(column, Categorical) and not column.ordered
    merged = dict(recipe.merge.get(name, {}))
    coder = Coder(name, recipe.abbreviations[name], merged=merged, is_text=is_text)
    if name in recipe.bins:
        values = column.numbers.values
        span = [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
        cuts = cuts_of(Bins.parse(recipe.bins[name]), values, weights)
        coder = replace(coder, cuts=cuts, span=[] if math.isnan(span[0]) else span)
    words = coder.relabel(column)
    if name in recipe.pool:
        sizes = dict(zip(words.labels, words.tally(weights)[1:].tolist(), strict=True))
        rare = {label: RARE for label, size in sizes.items() if 0 < size < recipe.pool[name]}
        merged = rare | {old: rare.get(new, new) for old, new in coder.merged.items()}
        coder = replace(coder, merged=merged)
        words = words.renamed([rare.get(label, label) for label in words.labels])
    coder = replace(coder, states=tuple(_seen(words)))
    return coder, _coded(name, words, coder.states)


def check_merges(name: str, column: TableColumn, recipe: Recipe) -> None:
    if name in recipe.bins and (name in recipe.merge or name in recipe.pool):
        raise OptionError(
            f"{shorten(name)} is binned, so its states can't be merged or pooled. Give it cuts.",
            option="merge" if name in recipe.merge else "pool",
        )
    if name in recipe.merge:
        labels, merges = column.words.labels, recipe.merge[name]
        if unknown := [old for old in merges if old not in labels]:
            raise OptionError(
                f"{shorten(name)} has no state {listing(unknown)}. Its states are "
                f"{listing(labels)}.",
                option="merge",
            )
        if not all(new.strip() not in ("", MISSING) for new in merges.values()):
            raise OptionError("A merged state needs a name.", option="merge")


def cuts_of(bins: Bins, values: Floats, weights: Floats) -> list[float]:
    """Learn cuts below the maximum. Those of equal frequency are the ⌈jn/k⌉-th smallest values.

    If that leaves none, as when most cases are at a ceiling, the cut is at the next value below.
    """
    known = len(values) - np.count_nonzero(np.isnan(values))  # sorting puts the others last
    if bins.method == "cuts" or not known:
        return list(bins.cuts)
    steps, largest = np.arange(1, bins.number), np.fmax.reduce(values)
    if bins.method == "width":
        exact = np.fmin.reduce(values) * (1 - steps / bins.number) + largest * (steps / bins.number)
        # Rounded, so that a value which is on a cut in decimals is so in binary too.
        cuts = np.array([float(f"{cut:.13g}") for cut in exact])
    elif weights.min() == weights.max():
        cuts = np.sort(values)[-(-steps * known // bins.number) - 1]
    else:
        order = np.argsort(values)[:known]
        passed = np.cumsum(weights[order])
        wanted = steps * passed[-1] / bins.number * (1 - 1e-13)
        cuts = values[order[np.searchsorted(passed, wanted)]]
    if not (cuts < largest).any():
        cuts = np.sort(values[values < largest])[-1:]
    distinct: list[float] = np.unique(cuts[cuts < largest] + 0.0).tolist()
    return distinct


def cuts_text(cuts: Sequence[float]) -> str:
    """Cuts as a recipe spells them, so that they are not learned again."""
    return "cuts:" + ",".join(map(number_label, cuts))


def bin_labels(cuts: Sequence[float]) -> list[str]:
    """Name the bins, with ten digits for a cut, or more if that doesn't tell the cuts apart."""
    texts = [f"{cut:.10g}" for cut in cuts]
    texts = texts if len(set(texts)) == len(texts) else list(map(number_label, cuts))
    inner = [f"({low},{high}]" for low, high in pairwise(texts)]
    return [f"<={texts[0]}", *inner, f">{texts[-1]}"] if texts else ["all"]


def _binned(column: TableColumn, cuts: Sequence[float]) -> Categorical:
    values = column.numbers.values
    if len(cuts) > _CUTS_COMPARED:
        codes = np.searchsorted(cuts, values).astype(np.int32)
    else:
        above = np.zeros(len(values), np.uint8)
        for cut in cuts:
            above += (values > cut).view(np.uint8)
        codes = above.astype(np.int32)
    codes[np.isnan(values)] = -1
    return Categorical(codes, tuple(bin_labels(cuts)), ordered=True)


def _seen(words: Categorical) -> list[str]:
    """The states that occur, in order. The first rows usually have them all, so are tried first."""
    gaps, *sizes = Categorical(words.codes[:_GLANCE], words.labels).tally().tolist()
    if len(words) > _GLANCE:
        gaps, *sizes = (words.codes.min() < 0, *sizes) if all(sizes) else words.tally().tolist()
    return ([MISSING] if gaps else []) + words.in_order(compress(words.labels, sizes))


def _coded(name: str, words: Categorical, states: Sequence[str]) -> Codes:
    """Each row's place among the states, which include all that occur."""
    if len(states) > limits.STATES_PER_VARIABLE:
        raise TooLargeError(
            f"{shorten(name)} has more than {limits.STATES_PER_VARIABLE:,} states. Ignore it, bin "
            "it, or pool its rare states."
        )
    if tuple(states) == words.labels:  # as bins are, and quicker
        return words.codes.astype(np.uint16)
    if tuple(states) == (MISSING, *words.labels):
        return (words.codes + 1).astype(np.uint16)
    code_of = {label: code for code, label in enumerate(states)}
    table = np.array([code_of.get(x, 0) for x in (*words.labels, MISSING)], np.uint16)
    return table.take(words.codes)
