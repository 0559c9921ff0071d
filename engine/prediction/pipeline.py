"""A Pipeline: a Predictor, with all that it takes to apply it to another table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine.data.binning import Coder
from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.dataset import MISSING
from engine.data.formulas import formulas_for, sources, with_formulas
from engine.data.lookup import no_such_state
from engine.data.numerals import with_closed_ends
from engine.data.recipe import STAGE, Recipe
from engine.data.table import Table
from engine.errors import DataError, QuestionError, shorten
from engine.loglinear.classification import PROBABILITY_TIE, commonest_first, likeliest
from engine.prediction.new_groups import standardised
from engine.prediction.predictor import Inputs, Predictor
from engine.runtime.arrays import Flags, Floats, Ints

_TRUTHS = {"TRUE", "FALSE"}
_ANY_GROUP = "(any group)"  # not a blank, which may have been a group in training
FLAGS = {
    "missing_value": "A predictor is missing.",
    "unknown_state": "A predictor has a state that no training case had.",
    "unseen_combination": "No training case had this combination of the predictors' states.",
    "beyond_range": "A number lies outside the training cases' range.",
}


class Predictions(NamedTuple):
    """Each case's predicted state, as a code, and its `flags` under the keys of FLAGS.

    The rest is as in a Forecast.
    """

    states: Ints
    probabilities: Floats
    support: Floats
    determined: Flags
    partial: Flags
    flags: dict[str, Flags]
    extremes: tuple[Floats, Floats] | None
    stages: Floats | None
    shifted: tuple[Floats, Floats] | None
    shares: Mapping[str, Floats] | None

    @property
    def out_of_domain(self) -> Flags:
        flagged: Flags = np.logical_or.reduce(list(self.flags.values()))
        return flagged


class Base(NamedTuple):
    """The model behind a variable: its prediction, its stage, or the probability of `state`."""

    model: "Pipeline"
    state: str | None

    @property
    def names(self) -> tuple[str, str]:
        return self.model.predictor.name, self.model.outcome.name

    def values(self, table: Table) -> TableColumn:
        return self.column(self.model.predict(table, np.arange(len(table))))

    def column(self, predictions: Predictions) -> TableColumn:
        states = tuple(self.model.outcome.states)
        if self.state is None:
            return Categorical(predictions.states.astype(np.int32), states, ordered=True)
        if self.state == STAGE and predictions.stages is not None:
            return Numeric(predictions.stages)
        if self.state not in states:
            raise no_such_state(self.model.outcome.name, states, self.state, "predicted")
        # Rounded, so that a fit's last digits can't move a case across a cut.
        return Numeric(predictions.probabilities[:, states.index(self.state)].round(7))


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A Predictor, with the coding of its variables and the record of how it was learned.

    `sizes` has the training cases in each of the outcome's states. The `positive` state of two is
    predicted above the `threshold`, if there is one. `recipe_to_save` is the `recipe` less any
    literal that names a case. `rebinning` has the bin of each state that a file in OCCAM's format
    rebinned. `decimal_mark` is the training data's. `group_sizes` has the training cases in each
    group, if the predictor adjusts for them. An outcome that is a quantity has the `values` that
    its states stand for.
    """

    predictor: Predictor
    outcome: Coder
    sizes: Sequence[float]
    coders: Mapping[str, Coder]
    bases: Mapping[str, Base]
    positive: int | None
    threshold: float | None
    analysis: str
    options: dict[str, Any]
    recipe: Recipe
    recipe_to_save: Recipe
    rebinning: Mapping[str, Mapping[str, str]]
    decimal_mark: str
    group_sizes: Sequence[float]
    values: Sequence[float] = ()

    def predict(
        self, table: Table, rows: Ints, intervals: bool = False, shares: bool = False
    ) -> Predictions:
        """Predict these rows of a Study's table, or of one that `aligned` gave."""
        flags = {key: np.zeros(len(rows), np.bool_) for key in FLAGS}
        columns, codes = {}, {}
        for name, coder in self.coders.items():
            if base := self.bases.get(name):
                below = base.model.predict(table, rows)
                flags = {key: flags[key] | below.flags[key] for key in FLAGS}
                column = base.column(below)
            else:
                column = table.columns[name].take(rows)
            columns[name], codes[name] = column, coder.encode(column)[0]
            if self.group_sizes and name == self.recipe.group:
                continue  # a new group is expected
            flags["missing_value"] |= column.missing
            flags["unknown_state"] |= coder.unknown(column)
            flags["beyond_range"] |= coder.beyond(column)
        cases = Inputs(len(rows), codes, columns, intervals, shares)
        if self.group_sizes:
            forecast = standardised(self.predictor, cases, str(self.recipe.group), self.group_sizes)
        else:
            forecast = self.predictor.predict(cases)
        flags["unseen_combination"] |= forecast.support == 0
        states = self.choose(forecast.probabilities) if forecast.states is None else forecast.states
        return Predictions(**forecast._replace(states=states)._asdict(), flags=flags)

    def expected(self, probabilities: Floats) -> Floats:
        """The expected value of an outcome that is a quantity."""
        means: Floats = probabilities @ np.array(self.values)
        return means

    def choose(self, probabilities: Floats) -> Ints:
        """The state to predict for each case. Ties go to the first of the `favourites`."""
        if self.threshold is not None and self.positive is not None:
            above = probabilities[:, self.positive] > self.threshold + PROBABILITY_TIE
            return np.where(above, self.positive, 1 - self.positive)
        return likeliest(probabilities, self.favourites)

    @property
    def favourites(self) -> Ints:
        """The outcome's states, with the commonest in training first."""
        return commonest_first(np.array(self.sizes) / sum(self.sizes), range(len(self.sizes)))

    @property
    def needs(self) -> list[str]:
        """The variables that a table must have, or have the makings of."""
        bases = self.bases
        inner = (bases[name].model.needs if name in bases else [name] for name in self.coders)
        return list(dict.fromkeys(name for names in inner for name in names))

    @property
    def columns(self) -> list[str]:
        """The columns of a table that it reads, for its variables and for the outcome."""
        return sources([*self.needs, self.outcome.name], self.recipe.derive)

    def aligned(self, table: Table) -> Table:
        """The columns that it needs, under their names in training.

        The outcome is optional, and so is a group that the model adjusts for.
        """
        formulas = self.recipe.derive
        columns: dict[str, TableColumn] = {}
        for name in sources(self.needs, formulas):
            if (found := table.lookup(name)) is None and name == self.recipe.group:
                columns[name] = Categorical(np.zeros(len(table), np.int32), (_ANY_GROUP,))
                continue
            if found is None:
                raise DataError(f"The model needs {shorten(name)}. {table.no_column(name)}")
            columns[name] = table.columns[found]
            if found in table.questions:
                raise QuestionError.of(table.questions[found])
        wanted, behind = self.needs, sources([self.outcome.name], formulas)
        if all(map(table.lookup, behind)):
            columns |= {name: table.columns[str(table.lookup(name))] for name in behind}
            wanted = [*wanted, self.outcome.name]
        # A few cases can't show that 90+ is the end of a measurement, but training did.
        coders = {**self.coders, self.outcome.name: self.outcome}
        for name, column in columns.items():
            binned = name in coders and coders[name].cuts is not None
            if isinstance(column, Categorical) and (binned or not self.recipe.is_text(name)):
                columns[name] = with_closed_ends(column)
        for name in self.rebinning.keys() & columns.keys() if not table.declared else ():
            columns[name] = _rebinned(columns[name].words, self.rebinning[name])
        needed = replace(table, columns=columns, declared=None)
        typed = {name: _as_in_training(x, self.recipe.is_text(name)) for name, x in columns.items()}
        made = with_formulas(needed.with_columns(typed), formulas_for(wanted, formulas), [])
        return made.with_columns(columns)


def _rebinned(words: Categorical, bins: Mapping[str, str]) -> Categorical:
    """Rebin states as the training file's declaration did. `*` stands for any other state."""
    labels = set(bins.values())
    written = ["".join(label.split()) for label in (*words.labels, MISSING)]
    new = [bins.get(x, x if x in labels else bins.get("*", x)) for x in written]
    with_gaps = Categorical(words.codes % len(written), tuple(written))
    return with_gaps.renamed([None if label == MISSING else label for label in new])


def _as_in_training(column: TableColumn, is_text: bool) -> TableColumn:
    """Give a column its training type, so a stray word is a missing value to a formula."""
    if is_text:
        return column if len(column.words.labels) else Categorical(column.words.codes, ("",))
    if isinstance(column, Categorical) and not _TRUTHS.isdisjoint(map(str.upper, column.labels)):
        return column.renamed([x if x in _TRUTHS else None for x in map(str.upper, column.labels)])
    return column.numbers
