"""The analyses by name. Looking one up loads no kernels; running it does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from engine.analyses.average.options import AverageOptions
from engine.analyses.compare.options import CompareOptions
from engine.analyses.cta.options import CtaOptions
from engine.analyses.fit.options import FitOptions
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.oda.options import OdaOptions
from engine.analyses.procedure import ExportOptions, Procedure
from engine.analyses.rules.options import RulesOptions
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.analyses.validate.options import ValidateOptions
from engine.data.recipe import Recipe
from engine.runtime.progress import OnProgress, Result


@dataclass(frozen=True)
class NoOptions:
    pass


@dataclass(frozen=True)
class CheckOptions:
    """With `propose`, each column's role is guessed. The guesses apply if the recipe has none."""

    propose: bool = False


@dataclass(frozen=True)
class Analysis:
    """The functions are named within this package. `takes` makes its input.

    `examined_by` is the analysis to which the models in its report lead. One with a `learner` can
    predict, and it `chooses` if the data decides what it `gives`. It may need data that is
    `suited_by` a function, and it is `described_by` one for a methods paragraph.
    """

    title: str
    options: type[Any]
    function: str
    takes: str = "inputs:one_dataset"
    examined_by: str | None = None
    learner: str = ""
    chooses: bool = False
    gives: Literal["model", "average", "tree"] = "model"
    suited_by: str = ""
    described_by: str = ""

    @property
    def takes_pairs(self) -> bool:
        return self.takes.endswith(":pairs")

    @property
    def takes_items(self) -> bool:
        return self.takes.startswith("rules.")

    def input(self, files: Sequence[Any], recipe: Recipe) -> Any:
        return _found(self.takes)(files, recipe)

    def run(self, data: Any, options: dict[str, Any], on_progress: OnProgress) -> Result:
        result: Result = _found(self.function)(data, self.options(**options), on_progress)
        return result

    def learn(self, data: Any, options: dict[str, Any]) -> Any:
        return _found(self.learner)(data, self.options(**options))

    def suit(self, data: Any, options: dict[str, Any]) -> Any:
        return _found(self.suited_by)(data, self.options(**options)) if self.suited_by else data

    def describe(self, data: Any, options: dict[str, Any]) -> list[str]:
        return list(_found(self.described_by)(data, self.options(**options)))


def _found(name: str) -> Any:
    return resolve_name(f"engine.analyses.{name}")


ANALYSES = {
    "search": Analysis(
        "Search",
        SearchOptions,
        "search.run:search",
        examined_by="fit",
        learner="search.run:by_search",
        chooses=True,
        described_by="search.methods_text:of_search",
    ),
    "fit": Analysis("Fit", FitOptions, "fit.run:fit", learner="fit.run:by_fit"),
    "sb-search": Analysis(
        "SB-Search",
        StateSearchOptions,
        "search.states:sb_search",
        examined_by="sb-fit",
        learner="search.states:by_sb_search",
        chooses=True,
        described_by="search.methods_text:of_sb_search",
    ),
    "sb-fit": Analysis("SB-Fit", FitOptions, "fit.run:sb_fit", learner="fit.run:by_sb_fit"),
    "compare": Analysis(
        "Compare", CompareOptions, "compare.run:compare", takes="compare.inputs:pairs"
    ),
    "average": Analysis(
        "Model averaging",
        AverageOptions,
        "average.run:average",
        examined_by="fit",
        learner="average.run:by_average",
        chooses=True,
        gives="average",
        described_by="average.methods_text:average_sentences",
    ),
    "logistic": Analysis(
        "Logistic averaging",
        LogisticOptions,
        "logistic.run:logistic",
        learner="logistic.run:by_logistic",
        chooses=True,
        gives="average",
        suited_by="logistic.collinearity:suited",
        described_by="logistic.methods_text:logistic_sentences",
    ),
    "rules": Analysis("Rules", RulesOptions, "rules.run:rules", takes="rules.inputs:given"),
    "oda": Analysis("UniODA", OdaOptions, "oda.run:oda"),
    "cta": Analysis(
        "Classification tree",
        CtaOptions,
        "cta.run:cta",
        learner="cta.run:by_cta",
        chooses=True,
        gives="tree",
        suited_by="oda.attributes:suited",
        described_by="cta.methods_text:tree_sentences",
    ),
    "check": Analysis("Preparation", CheckOptions, "profile.run:check", takes="inputs:unprepared"),
    "validate": Analysis("Validation", ValidateOptions, "validate.run:validate"),
    "predict": Analysis(
        "Prediction", Procedure, "predict.run:predict", takes="inputs:with_new_cases"
    ),
    "convert": Analysis("Conversion", NoOptions, "files:convert"),
    "save-model": Analysis("Saved model", Procedure, "files:save_model"),
    "export": Analysis("Export to R", ExportOptions, "files:export"),
}
LEARNERS = [name for name, analysis in ANALYSES.items() if analysis.learner]


def examiner_of(analysis: str, options: dict[str, Any]) -> str | None:
    """The analysis that examines the models in this one's report."""
    if analysis != "validate":
        return "sb-fit" if options.get("state_based") else ANALYSES[analysis].examined_by
    validated: str = options.get("analysis", ValidateOptions.analysis)
    if ANALYSES[validated].gives != "model":
        return None
    return ANALYSES[validated].examined_by if ANALYSES[validated].chooses else validated
