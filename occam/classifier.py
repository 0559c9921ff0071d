"""Reconstructability Analysis as scikit-learn classifiers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from engine.analyses.learning import learn, prepared
from engine.analyses.search.options import Models, SearchOptions, SortBy
from engine.analyses.smooth_options import SmoothOptions
from engine.data.columns import Numeric, number_label
from engine.data.recipe import DEFAULT_BINS, Reading, Recipe
from engine.data.replay import for_new_cases
from engine.data.spikes import CODES
from engine.data.study import Study, no_notices
from engine.data.table import Table, distinct_names
from engine.errors import QuestionError
from engine.io.tables.frames import read_frame
from engine.prediction.pipeline import Predictions
from occam.keywords import Names, plain_options
from occam.models import Model
from occam.reading import Binning, recipe_of


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What the classifiers share: reading features, and predicting with the `model_`."""

    model_: Model

    def _study(
        self, given: Any, y: Any, bins: Mapping[str, Binning], sample_weight: Any = None
    ) -> Study:
        array, y = validate_data(self, _plain(given), y, dtype=None, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        table = self._table(given, array, Reading())
        features = list(table.columns)
        outcome, weight = distinct_names([*features, "class", "weight"])[-2:]
        added = {outcome: Numeric(codes.astype(np.float64))}
        recipe = recipe_of({"dv": outcome, "iv": features, "bins": {**bins, outcome: "none"}})
        # An estimator's features are as its caller made them, and nobody is there to be asked
        # whether a number is a code, a last row a total, or a word among numbers a gap.
        recipe = replace(
            recipe, not_missing=list(map(number_label, sorted(CODES))), last_row=len(y)
        )
        if sample_weight is not None:
            added[weight] = Numeric(column_or_1d(sample_weight, dtype=np.float64))
            check_consistent_length(y, added[weight].values)
            if not added[weight].values.any():
                raise ValueError("Every weight is zero.")
            recipe = replace(recipe, weight=weight)
        try:
            return prepared(table.with_columns(added), recipe, no_notices)
        except QuestionError:
            recipe = replace(recipe, text=[name for name in features if table.is_text(name)])
            table = self._table(given, array, Reading(text=recipe.text))
            return prepared(table.with_columns(added), recipe, no_notices)

    def predict(self, X: Any) -> Any:  # noqa: N803
        states = self._predicted(X).states
        return self.classes_[self._learned_classes[states]]

    def predict_proba(self, X: Any) -> Any:  # noqa: N803
        found = self._predicted(X).probabilities
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._learned_classes] = found
        return probabilities

    @property
    def _learned_classes(self) -> Any:
        """The places of the classes that had any weight."""
        return np.array(list(map(int, self.model_._model.outcome.states)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _predicted(self, given: Any) -> Predictions:
        check_is_fitted(self)
        array = validate_data(
            self, _plain(given), dtype=None, ensure_all_finite="allow-nan", reset=False
        )
        model = self.model_._model
        reading = for_new_cases(model.recipe, Recipe(), model.columns)
        table = self._table(given, array, reading, model.decimal_mark)
        return model.predict(table, np.arange(len(array)))

    def _table(self, given: Any, array: Any, reading: Reading, usual_mark: str = ".") -> Table:
        """The features as a Table. A DataFrame's keep their types and order of categories."""
        frame = given if isinstance(given, pandas.DataFrame) else pandas.DataFrame(array)
        usual = [f"x{at}" for at in range(array.shape[1])]
        names = list(getattr(self, "feature_names_in_", usual))
        named = frame.set_axis(names, axis="columns").infer_objects()
        return read_frame(named, "X", reading, every_row=True, usual_mark=usual_mark)


class RAClassifier(_Classifier):
    """Bins the numeric features, searches for the best model, and predicts with that.

    Features may be numbers, words or missing. `bins` is as for `occam.read`, and the other
    parameters as for `occam.search`. After `fit`, `model_` is the `occam.Model` that was chosen.
    """

    def __init__(
        self,
        models: Models = "all",
        bins: Binning | Mapping[str, Binning] = DEFAULT_BINS,
        width: int | None = None,
        levels: int | None = None,
        sort_by: SortBy = "bic",
    ) -> None:
        self.models = models
        self.bins = bins
        self.width = width
        self.levels = levels
        self.sort_by = sort_by

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        study = self._study(X, y, self.bins if isinstance(self.bins, Mapping) else {"*": self.bins})
        options = {name: getattr(self, name) for name in ("models", "width", "levels", "sort_by")}
        self.model_ = Model(learn(study, "search", plain_options(SearchOptions, options)))
        return self


class SmoothClassifier(_Classifier):
    """Fits the smoothed model, which is made to predict new cases as well as possible.

    Features may be numbers, words or missing. The parameters are as for `occam.smooth`. After
    `fit`, `model_` is the `occam.Model`, whose `predict` also gives intervals and shares.
    """

    def __init__(self, largest_table: int = 3, categorical: Names = ()) -> None:
        self.largest_table = largest_table
        self.categorical = categorical

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        """A row's weight is its number of cases."""
        options = plain_options(SmoothOptions, self.get_params())
        self.model_ = Model(learn(self._study(X, y, {}, sample_weight), "smooth", options))
        return self


def _plain(given: Any) -> Any:
    """A mixed DataFrame as objects, or scikit-learn's checks would turn its words into floats."""
    if isinstance(given, pandas.DataFrame) and not all(own.kind in "fiub" for own in given.dtypes):
        return given.astype(object).where(given.notna(), None)
    return given
