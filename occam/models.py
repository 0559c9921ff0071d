"""Models that predict, and their predictions."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from engine.data.recipe import Recipe, StackedModel
from occam.reading import ReadingKeywords, recipe_of
from occam.reported import Destination, Reported, saved_text
from occam.sources import File, FrameSource, Source, source_of

if TYPE_CHECKING:
    import pandas

    from engine.analyses.predict.result import Prediction
    from engine.prediction.metrics import Performance
    from engine.prediction.pipeline import Pipeline


class Model:
    """A fitted model with its recipe, which is replayed on the cases that it predicts."""

    def __init__(self, learned: "Pipeline") -> None:
        self._model = learned

    @classmethod
    def load(cls, path: File) -> "Model":
        from engine.analyses.saved_models import read_model

        return cls(read_model(Path(path).expanduser().read_bytes()))

    def save(self, path: File) -> None:
        """Write it as versioned JSON, for `Model.load` and `occam predict`."""
        from engine.analyses.saved_models import model_json

        saved_text(model_json(self._model), path)

    @property
    def name(self) -> str:
        return self._model.predictor.name

    @property
    def variables(self) -> list[str]:
        """The predictors that it uses."""
        return list(self._model.predictor.variables)

    def predict(self, cases: Source, *, shares: bool = False) -> "pandas.DataFrame":
        """The cases, each with its prediction, probabilities and flags, as `occam.predict` has."""
        return predict_cases(self, cases, shares=shares).to_frame()

    def _as_base(self, state: str | None) -> tuple[StackedModel, Recipe]:
        from engine.analyses.learning import as_base

        return as_base(self._model, state)

    def __repr__(self) -> str:
        return f"<Model {self.name} of {self._model.outcome.name}>"


class PredictionResult(Reported):
    """Predictions for new cases, in `to_frame` and `cases_csv`. The report sums them up."""

    _result: "Prediction"

    def __init__(self, result: "Prediction", cases: Source) -> None:
        super().__init__("predict", result, result.table.name)
        self._cases = cases

    @property
    def performance(self) -> "Performance | None":
        """How well it predicted the rows that have an outcome."""
        return self._result.scored

    def cases_csv(self, path: Destination = None) -> str:
        return saved_text(self._result.cases_csv(), path, "utf-8-sig")

    def to_frame(self) -> "pandas.DataFrame":
        """The cases with their predictions. A given DataFrame keeps its index and columns."""
        import pandas

        result, given = self._result, self._cases
        if not isinstance(given, pandas.DataFrame):
            given = pandas.DataFrame({n: _cells(c) for n, c in result.table.columns.items()})
        added = pandas.DataFrame({n: _cells(c) for n, c in result.added.items()}, given.index)
        return pandas.concat([given, added], axis="columns")


def predict_cases(
    model: Model | File, cases: Source, *, shares: bool = False, **reading: Unpack[ReadingKeywords]
) -> PredictionResult:
    """Predict new cases. Their columns match the model's by name.

    Parameters
    ----------
    model
        A result's `predictor`, or the file that it was saved to.
    cases
        A file or a DataFrame.
    shares
        Add what each component of a smoothed model gives to each case's log odds.
    **reading
        As for `read`. By default the cases are read as the training data was.

    Examples
    --------
    >>> data = occam.read("examples/cohort.csv", dv="diabetes")
    >>> model = occam.fit(data, "IV:GlucoseZ").predictor
    >>> len(occam.predict(model, "examples/newcomers.csv").to_frame())
    40
    """
    from engine.analyses.predict.run import predict_table
    from engine.data.replay import for_new_cases

    learned = (model if isinstance(model, Model) else Model.load(model))._model
    how = for_new_cases(learned.recipe, recipe_of(reading), learned.columns)
    if isinstance(source := source_of(cases), FrameSource):
        source = replace(source, every_row=True, usual_mark=learned.decimal_mark)
    return PredictionResult(predict_table(learned, source.table(how), shares=shares), cases)


def _cells(column: Any) -> Any:
    """A column's values for pandas. Whole numbers, and true or false, get their type again."""
    import numpy as np

    if not hasattr(column, "labels"):
        return column.values
    labels = list(column.labels)
    if not column.missing.any():
        if {"TRUE", "FALSE"}.issuperset(labels):
            return column.has(["TRUE"])
        if all(
            label.isascii() and label.isdigit() and str(int(label)) == label for label in labels
        ):
            return np.array(list(map(int, labels)))[column.codes]
    return np.array([*labels, None], object)[column.codes]
