"""Results as scripts and notebooks use them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal

from engine.analyses.compare import result as compare
from engine.analyses.fit.measures import ModelFit
from engine.analyses.search import result as search
from engine.errors import OptionError
from occam.models import Model, learned_model
from occam.predictive import Predictive
from occam.reported import Reported

if TYPE_CHECKING:
    import pandas

    from engine.analyses.fit import result as fit
    from engine.analyses.predicting.scores import Performance
    from engine.analyses.validate.result import Validation

Criterion = Literal["bic", "aic", "information", "test"]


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

    def _learned(self) -> Model:
        result = self._result
        analysis = "sb-search" if result.plan.notation.state_based else "search"
        return learned_model(result.data, analysis, asdict(result.options))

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

    def _learned(self) -> Model:
        result = self._result
        options = {name: getattr(result.options, name) for name in ("negative_state", "threshold")}
        analysis = "sb-fit" if result.plan.notation.state_based else "fit"
        return learned_model(result.data, analysis, {"models": self._names, **options})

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

    def _learned(self) -> Model:
        return Model(self._result.model)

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
