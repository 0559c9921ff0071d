"""Dealing the training cases into folds."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from engine.analyses.saved_models import model_json, read_model
from engine.analyses.validate.options import DEFAULT_FOLDS, FoldMethod, ValidateOptions
from engine.data.binning import Coder
from engine.data.cases import Cases, together
from engine.data.dataset import Dataset
from engine.data.study import Study
from engine.errors import OptionError, TooLargeError, shorten
from engine.prediction.metrics import Scored
from engine.prediction.pipeline import Pipeline
from engine.runtime import limits
from engine.runtime.arrays import Flags, of_plain_array, plain_array

_COPIES = "Every fold would be a copy of the training data, and pure noise would validate."


class Fold(NamedTuple):
    """A fold is predicted from the `earlier` cases, or if it names none from all the others."""

    name: str
    cases: Cases
    earlier: Cases | None = None

    def learned_from(self, training: Cases) -> Cases:
        return training.less(self.cases) if self.earlier is None else self.earlier


def fold_method(study: Study, options: ValidateOptions) -> FoldMethod:
    if options.fold_method or study.recipe.time:
        return options.fold_method or "forward"
    return "group" if study.recipe.group else "stratified"


def make_folds(study: Study, options: ValidateOptions, rng: np.random.Generator) -> list[Fold]:
    """Deal the training cases into folds: by group, forward, in turn, at random or stratified."""
    cases, method = study.training, fold_method(study, options)
    if method == "group":
        return _by_group(study, options.folds, rng)
    count = options.folds or DEFAULT_FOLDS
    if method == "forward":
        return _forward(study, count)
    if count > cases.number:
        raise OptionError(f"There are only {cases.number:,} cases.", option="folds")
    if method == "in-turn":
        return _numbered(cases.by(np.arange(len(cases.rows)) % count))
    hands, dealt = [], 0
    for stratum in cases.by(study.outcomes(cases)) if method == "stratified" else [cases]:
        # Each stratum is dealt on from where the last ended, so the folds differ by a case at most.
        whole, rest = divmod(stratum.number, count)
        sizes = [whole + ((n - dealt) % count < rest) for n in range(count)]
        hands.append(stratum.deal(sizes, rng))
        dealt += rest
    return _numbered([together(parts) for parts in zip(*hands, strict=True)])


def check_in_turn(data: Dataset, cases: Cases) -> None:
    """Refuse to deal rows in turn where that would make every fold alike."""
    advice = "Use random folds."
    if cases.number > len(cases.rows):
        raise OptionError(f"The rows have frequencies. {_COPIES} {advice}", option="fold_method")
    if _is_sorted(data):
        raise OptionError(f"The rows are sorted. {_COPIES} {advice}", option="fold_method")


def _is_sorted(data: Dataset) -> bool:
    """Whether the rows are sorted on all variables, in any order, or equal rows lie together."""
    codes = data.training.codes
    blocks, unsorted = np.zeros(codes.shape[1], np.int64), list(codes)
    while unsorted:
        for at, column in enumerate(unsorted):
            finer = np.unique(blocks * 2**16 + column, return_inverse=True)[1]
            if np.count_nonzero(np.diff(finer)) == finer.max():  # each block is one run of rows
                blocks = finer
                del unsorted[at]
                break
        else:
            runs = 1 + np.count_nonzero((codes[:, 1:] != codes[:, :-1]).any(axis=0))
            return bool(runs <= codes.shape[1] / 2 and runs == len(np.unique(codes.T, axis=0)))
    return True


def _forward(study: Study, count: int) -> list[Fold]:
    """Cut the periods into one block more than there are folds. Each is predicted from its past."""
    if not study.recipe.time:
        raise OptionError("This needs a column with the role of time.", option="fold_method")
    cases = study.training
    periods, places = np.unique(study.times()[cases.rows], return_inverse=True)
    blocks = places * min(count + 1, len(periods)) // len(periods)
    if not blocks.any():
        raise OptionError("The training cases have only one time.", option="fold_method")
    numbers = range(1, blocks.max() + 1)
    return [Fold(str(x), cases.where(blocks == x), cases.where(blocks < x)) for x in numbers]


def _by_group(study: Study, count: int | None, rng: np.random.Generator) -> list[Fold]:
    cases, words = study.training, study.groups().take(study.training.rows)
    sizes = words.tally()
    names = words.in_order(x for x, size in zip(words.labels, sizes[1:], strict=True) if size)
    place = {name: at for at, name in enumerate(names)}
    groups = np.array([*(place.get(x, 0) for x in words.labels), len(names)])[words.codes]
    names += ["(missing)"] if sizes[0] else []
    column = shorten(str(study.recipe.group))
    if len(names) < 2:
        raise OptionError(f"{column} has only one group.", option="group")
    # A report can be shared, so no fold is named after a patient.
    if study.is_private(str(study.recipe.group)) or (count and count < len(names)):
        return _numbered(cases.by(rng.permutation(len(names))[groups] % (count or DEFAULT_FOLDS)))
    if len(names) > limits.FOLDS:
        raise TooLargeError(
            f"{column} has {len(names):,} groups, and the limit is {limits.FOLDS:,} folds. Give a "
            "number of folds to deal the groups into.",
            option="folds",
            suggestion=DEFAULT_FOLDS,
        )
    return list(map(Fold, names, cases.by(groups)))


def _numbered(hands: list[Cases]) -> list[Fold]:
    return [Fold(str(number), cases) for number, cases in enumerate(hands, 1)]


@dataclass(frozen=True, eq=False)
class Tried:
    """A fold, the model learned without it, and how that model predicted each of its rows."""

    fold: Fold
    model: Pipeline
    coders: dict[str, Coder]
    scored: Scored
    determined: Flags
    partial: Flags

    def plain(self) -> dict[str, Any]:
        """All but the fold, for JSON."""
        return {
            "model": model_json(self.model),
            "coders": [asdict(coder) for coder in self.coders.values()],
            "scored": {name: plain_array(value) for name, value in vars(self.scored).items()},
            "flags": [plain_array(self.determined), plain_array(self.partial)],
        }

    @classmethod
    def of_plain(cls, fold: Fold, plain: dict[str, Any]) -> Self:
        coders = {each["name"]: Coder(**each) for each in plain["coders"]}
        scored = Scored(**{name: of_plain_array(x) for name, x in plain["scored"].items()})
        model = read_model(plain["model"].encode())
        return cls(fold, model, coders, scored, *map(of_plain_array, plain["flags"]))
