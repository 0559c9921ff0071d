"""Results as scripts and notebooks use them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from engine.analyses.compare import result as compare
from engine.analyses.fit.measures import ModelFit
from engine.analyses.search import result as search
from engine.errors import OptionError
from engine.report.zip_format import zipped
from occam.models import Model
from occam.reading import File, Source
from occam.reported import Reported, saved_bytes

if TYPE_CHECKING:
    import pandas

    from engine.analyses.fit import result as fit
    from engine.analyses.predicting.model import Model as Learned
    from engine.analyses.predicting.scores import Performance
    from engine.analyses.validate.result import Validation

Criterion = Literal["bic", "aic", "information", "test"]


class Predictive(Reported):
    """A result that has one model to go on with: a search's best, or the one that was fitted."""

    @cached_property
    def predictor(self) -> Model:
        return Model(self._learned())

    def predict(self, cases: Source) -> "pandas.DataFrame":
        """A DataFrame or a file, each row with its prediction, probabilities and flags."""
        return self.predictor.predict(cases)

    def save(self, path: File) -> None:
        """Save the model and its recipe, for `occam.Model.load` and `occam predict`."""
        self.predictor.save(path)

    def export_r(self, path: File) -> None:
        """Write the data and a script that repeats this in R: to a .zip, or else into a folder."""
        files, place = self._r_files(), Path(path).expanduser()
        if place.suffix.lower() == ".zip":
            saved_bytes(zipped(files), place)
            return
        if taken := [name for name in files if (place / name).exists()]:
            raise OptionError(f"{place / taken[0]} is there already.", option="export_r")
        place.mkdir(exist_ok=True)
        for name, content in files.items():
            saved_bytes(content, place / name)

    def _learned(self) -> "Learned":
        raise NotImplementedError

    def _r_files(self) -> dict[str, bytes]:
        raise NotImplementedError


class SearchResult(Predictive):
    """The start and every model that the search kept."""

    def __init__(self, result: search.SearchResult) -> None:
        super().__init__(result, result.data.name)
        self._result = result

    @property
    def models(self) -> list[search.ModelRow]:
        """In the report's order."""
        return list(self._result.table.values())

    @property
    def notices(self) -> list[str]:
        """What the report warns of, such as dropped rows."""
        return self._result.notices

    def best(self, criterion: Criterion = "bic") -> search.ModelRow:
        """The best model. Of several that tie, the first with the fewest degrees of freedom.

        "information" is the most informative model that significant steps lead up to, and "test"
        the one that predicts the test rows best.
        """
        return self._result.table[self._result.simplest_best(criterion)]

    def all_best(self, criterion: Criterion = "bic") -> list[search.ModelRow]:
        """Every model that ties for best."""
        return [self._result.table[kept] for kept in self._result.best(criterion)]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model, and a column for each field of `ModelRow` that applies."""
        return _frame(self.models)

    def _learned(self) -> "Learned":
        from engine.analyses.predicting.learning import learn

        result = self._result
        analysis = "sb-search" if result.plan.notation.state_based else "search"
        return learn(result.data, analysis, asdict(result.options))

    def _r_files(self) -> dict[str, bytes]:
        from engine.analyses.publishing.r_script import of_models

        notation = self._result.plan.notation
        best = notation.name(self._result.simplest_best("bic").model)
        return of_models(self._result.data, [best], notation.state_based)


class FitResult(Predictive):
    """Each model's measures. Its rows, odds ratios and the like are in `table`."""

    def __init__(self, result: "fit.FitResult") -> None:
        super().__init__(result, result.data.name)
        self._result = result

    @property
    def models(self) -> list[ModelFit]:
        """In the order given."""
        return [each.measures for each in self._result.examined]

    @property
    def model(self) -> ModelFit:
        """The first model, which is often the only one."""
        if not self.models:
            raise OptionError("No model was fitted.", option="models")
        return self.models[0]

    @property
    def notices(self) -> list[str]:
        return self._result.notices

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model, with columns such as `df` and `bottom_lr`."""
        return _frame(self.models)

    def _learned(self) -> "Learned":
        from engine.analyses.predicting.learning import learn

        result = self._result
        options = {name: getattr(result.options, name) for name in ("negative_state", "threshold")}
        analysis = "sb-fit" if result.plan.notation.state_based else "fit"
        return learn(result.data, analysis, {"models": self._names, **options})

    def _r_files(self) -> dict[str, bytes]:
        from engine.analyses.publishing.r_script import of_models

        return of_models(self._result.data, self._names, self._result.plan.notation.state_based)

    @property
    def _names(self) -> list[str]:
        return list(map(self._result.plan.notation.name, self._result.plan.models))


class ValidationResult(Predictive):
    """Its model is the one learned from all the training cases."""

    def __init__(self, result: "Validation") -> None:
        super().__init__(result, result.data.name)
        self._result = result

    @property
    def held_out(self) -> "Performance":
        """Pooled over the folds: `model`, `empty` and `gain` each have the three losses."""
        return self._result.held_out

    @property
    def training(self) -> "Performance":
        """Of the final model on its own cases, which is optimistic."""
        return self._result.apparent

    @property
    def test(self) -> "Performance | None":
        return self._result.test

    @property
    def p_value(self) -> float | None:
        """Of the permutation test."""
        return self._result.p_value

    def _learned(self) -> "Learned":
        return self._result.model

    def _r_files(self) -> dict[str, bytes]:
        from engine.analyses.publishing.r_script import of_validation

        return of_validation(self._result)


class CompareResult(Reported):
    def __init__(self, result: compare.CompareResult) -> None:
        super().__init__(result, result.name)
        self._result = result

    @property
    def pairs(self) -> list[compare.Comparison]:
        return list(self._result.pairs)

    @property
    def notices(self) -> list[str]:
        return list(self._result.notices)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each pair, with columns such as `a_name` and `distances_hellinger`."""
        return _frame(self.pairs)


def _frame(rows: Sequence[Any]) -> "pandas.DataFrame":
    import pandas

    flat = pandas.json_normalize([asdict(row) for row in rows], sep="_")
    return flat.dropna(axis="columns", how="all")
