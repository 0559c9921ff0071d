"""The analyses by name. Looking one up loads no kernels; running it does."""

from typing import Any

from engine.analyses.analysis import Analysis
from engine.analyses.compare.options import CompareOptions
from engine.analyses.export_options import ExportOptions
from engine.analyses.learners import LEARNERS
from engine.analyses.oda.options import OdaOptions
from engine.analyses.procedure import Procedure
from engine.analyses.profile.options import CheckOptions
from engine.analyses.rules.options import RulesOptions
from engine.analyses.validate.options import ValidateOptions
from engine.options import Options

ANALYSES = LEARNERS | {
    "compare": Analysis(
        "Compare", CompareOptions, "compare.run:compare", takes="compare.inputs:pairs"
    ),
    "rules": Analysis("Rules", RulesOptions, "rules.run:rules", takes="rules.inputs:given"),
    "oda": Analysis(
        "UniODA",
        OdaOptions,
        "oda.run:oda",
        "Find each attribute's most accurate rule for the outcome, with a permutation p: UniODA.",
    ),
    "check": Analysis("Preparation", CheckOptions, "profile.run:check", takes="inputs:unprepared"),
    "validate": Analysis("Validation", ValidateOptions, "validate.run:validate"),
    "predict": Analysis(
        "Prediction", Procedure, "predict.run:predict", takes="inputs:with_new_cases"
    ),
    "convert": Analysis("Conversion", Options, "files:convert"),
    "save-model": Analysis("Saved model", Procedure, "files:save_model"),
    "export": Analysis("Export to R", ExportOptions, "files:export"),
}


def examiner_of(analysis: str, options: dict[str, Any]) -> str | None:
    """The analysis that examines the models in this one's report."""
    if analysis != "validate":
        return "sb-fit" if options.get("state_based") else ANALYSES[analysis].examined_by
    validated: str = options.get("analysis", ValidateOptions.analysis)
    if ANALYSES[validated].gives != "model":
        return None
    return ANALYSES[validated].examined_by if ANALYSES[validated].chooses else validated
