"""A Study: a table, its settled recipe, and the cases for training and for testing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np

from engine.data.binning import Coder, cuts_text, learn_coder
from engine.data.cases import Cases
from engine.data.columns import Categorical, TableColumn
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.data.table import Table
from engine.data.timeline import instants
from engine.data.uniqueness import is_nearly_unique
from engine.data.views import (
    Coding,
    Imputation,
    code_cases,
    declared_coding,
    with_new_groups_spread,
)
from engine.data.weights import effective, frequencies, weights_of
from engine.errors import OptionError
from engine.runtime.arrays import Floats, Ints

GroupRole = Literal["adjusted", "clusters", "folds"]
Diagnose = Callable[[Dataset], Iterable[str]]


def no_notices(data: Dataset) -> Iterable[str]:
    return ()


class FittedSteps(NamedTuple):
    """What is learned from the training cases by code that lies above this package.

    `stack` adds the columns that are other models' predictions. `supervise` spells out the cuts and
    merges that depend on the outcome. `impute` fills the gaps of a coding. `diagnose` gives the
    notices of a view.
    """

    stack: Callable[["Study"], "Study"] = lambda study: study
    supervise: Callable[["Study"], Recipe] = lambda study: study.recipe
    impute: Callable[["Study", Coding], Coding] = lambda study, coding: coding
    diagnose: Diagnose = no_notices


class StackedColumn(Protocol):
    """A fitted model whose prediction, or whose probability of `state`, is a column."""

    @property
    def state(self) -> str | None: ...

    @property
    def names(self) -> tuple[str, str]:
        """Of the model, and of its outcome."""

    def values(self, table: Table) -> TableColumn: ...


@dataclass(frozen=True, eq=False)
class Study:
    """`source` is the table as it was read, and `asked` the recipe as it was given.

    `table` adds the formulas, and the predictions of the `bases`. `left_out` has the number of rows
    lost for each reason. A `verbatim` Study keeps the codes of a file in OCCAM's format. One whose
    view is mixed names the predictors that stay `numbers`. Any groups are few enough to be
    adjusted for, or are clusters, or only make folds: that is `groups_are`.
    """

    source: Table
    asked: Recipe
    table: Table
    recipe: Recipe
    training: Cases
    test: Cases
    left_out: dict[str, int]
    notices: tuple[str, ...]
    steps: FittedSteps = field(default_factory=FittedSteps)
    verbatim: bool = False
    bases: Mapping[str, StackedColumn] = field(default_factory=dict)
    numbers: tuple[str, ...] | None = None
    groups_are: GroupRole | None = None
    keeps_gaps: bool = False
    # No cached_property, whose lock on Python 3.11 would make threads code their folds in turn.
    _coded: dict[str, Coding] = field(default_factory=dict, init=False, repr=False)

    @property
    def view(self) -> Dataset:
        """The cases as codes, with any gaps as the recipe has them. These are made once."""
        return self._coding().data

    @property
    def observed(self) -> Dataset:
        """The cases as codes, before any gap is filled."""
        return self._observed().data

    @property
    def imputation(self) -> Imputation | None:
        return self._coding().imputation

    @property
    def rows_of_view(self) -> Ints:
        """The table's row for each training row of the view."""
        rows = self.training.rows
        return rows[self.imputation.origins] if self.imputation else rows

    @property
    def adjusted_for(self) -> tuple[str, ...]:
        """The predictors that every model has."""
        asked = (name for name in self.recipe.adjust if name in (self.recipe.iv or ()))
        return (*asked, *self.adjusted_group)

    @property
    def adjusted_group(self) -> tuple[str, ...]:
        """The group, once it is a variable of the view."""
        group = self.recipe.group
        return (group,) if group and group in (self.recipe.iv or ()) else ()

    @property
    def has_design(self) -> bool:
        """Whether the cases are not a simple random sample, even within any groups adjusted for."""
        return self.recipe.is_survey or self.groups_are == "clusters"

    @property
    def is_simple_sample(self) -> bool:
        """Whether a test that knows nothing of groups or designs holds."""
        return not self.has_design and not self.recipe.group

    def with_view(self, data: Dataset) -> "Study":
        """The Study of another filling or weighting of its view, in which nothing is imputed."""
        other = replace(self)
        other._coded.update(observed=self._observed(), view=Coding(data, self.coders))
        return other

    def unfilled(self) -> "Study":
        """The Study whose view keeps its gaps, for an analysis that uses the values at hand."""
        if not self._imputes:
            return self
        other = replace(self, keeps_gaps=True)
        other._coded.update({key: x for key, x in self._coded.items() if key == "observed"})
        return other

    @property
    def _imputes(self) -> bool:
        return self.recipe.gaps == "impute" and not self.keeps_gaps

    @property
    def coders(self) -> dict[str, Coder]:
        """How each variable of the view was made of its column."""
        return self._coding().coders

    def fold(self, training: Cases) -> "Study":
        """The Study of fewer training cases and no test cases, with all steps fitted to those."""
        steps = self.steps._replace(diagnose=no_notices)
        fewer = replace(self, training=training, test=self.test.nobody, verbatim=False, steps=steps)
        return steps.stack(fewer)

    def mixed(self, numbers: Sequence[str], diagnose: Diagnose) -> "Study":
        """The Study whose view has these predictors as numbers, with no cuts."""
        bins = {**self.recipe.bins, **dict.fromkeys(numbers, cuts_text(()))}
        return replace(
            self,
            table=self.table.with_columns({x: self.table.columns[x].numbers for x in numbers}),
            recipe=replace(self.recipe, bins=bins),
            steps=self.steps._replace(diagnose=diagnose),
            numbers=tuple(numbers),
        )

    @property
    def variables(self) -> list[str]:
        """The predictors, then any outcome. A file in OCCAM's format keeps its order."""
        names = self.recipe.variables
        if self.table.declared:
            place = {name: at for at, name in enumerate(self.table.columns)}
            names.sort(key=lambda name: place.get(name, len(place)))
        return names

    def weights(self, cases: Cases) -> Floats:
        return effective(cases.weights) if self.recipe.sampling_weight else cases.weights

    @property
    def frequencies(self) -> Floats:
        """The number of cases in each of the table's rows, used or not."""
        return frequencies(self.table, self.recipe, weights_of(self.table, self.recipe))

    def is_private(self, typed: str) -> bool:
        """Whether the column of this name is nearly unique."""
        name = self.table.lookup(typed)
        return name is not None and is_nearly_unique(
            name, self.table.columns[name], self.frequencies
        )

    def outcomes(self, cases: Cases) -> Ints:
        """A number for each state of the outcome; 0 for all if there is none."""
        if not (dv := self.recipe.dv):
            return np.zeros(len(cases.rows), np.int64)
        column = self.table.columns[dv].take(cases.rows)
        return learn_coder(dv, column, self.weights(cases), self.recipe)[1].astype(np.int64)

    def groups(self) -> Categorical:
        if not self.recipe.group:
            raise OptionError("Name the column that has the groups.", option="group")
        return self.table.columns[self.recipe.group].words

    def times(self) -> Floats:
        """Each row's time, as a number."""
        return instants(self.table.columns[str(self.recipe.time)])

    def strata(self) -> Ints:
        """A number for each row's stratum, in the order of their labels. With none, 0 for all."""
        return self._ranks(self.recipe.strata)

    def units(self) -> Ints:
        """A number for each row's group. Group 1 of each stratum is another one."""
        groups = self._ranks(self.recipe.group)
        return np.unique(self.strata() * (groups.max() + 1) + groups, return_inverse=True)[1]

    def _ranks(self, name: str | None) -> Ints:
        if not name:
            return np.zeros(len(self.table), np.int64)
        words = self.table.columns[name].words
        ranks = np.argsort(sorted(range(len(words.labels)), key=words.labels.__getitem__))
        return np.append(ranks + 1, 0).astype(np.int64)[words.codes]

    def _coding(self) -> Coding:
        if "view" not in self._coded:
            coding = self._observed()
            coding = self.steps.impute(self, coding) if self._imputes else coding
            for place in map(self.variables.index, self.adjusted_group):
                coding = coding._replace(data=with_new_groups_spread(coding.data, place))
            self._coded["view"] = coding
        return self._coded["view"]

    def _observed(self) -> Coding:
        if "observed" not in self._coded:
            if self.verbatim and self.source.coded:
                data, coders, _ = declared_coding(self.source.coded)
            else:
                blocks = (x._replace(weights=self.weights(x)) for x in (self.training, self.test))
                learned = self.steps.supervise(self)
                data, coders, _ = code_cases(self.table, self.variables, learned, *blocks)
            rows, columns = self.training.rows, self.table.columns
            numbers = {name: columns[name].numbers.values[rows] for name in self.numbers or ()}
            data = replace(data, seed=self.recipe.seed, numbers=numbers, adjusted=self.adjusted_for)
            data = replace(
                data, imputes=self.recipe.gaps == "impute", outcomes=tuple(self.recipe.outcomes)
            )
            notices = (*self.notices, *self.steps.diagnose(data))
            self._coded["observed"] = Coding(replace(data, notices=notices), coders)
        return self._coded["observed"]
