"""The analyses by name. Looking one up loads no kernels; running it does."""

from engine.analyses.analysis import Analysis
from engine.analyses.compare.options import CompareOptions
from engine.analyses.files.options import ExportOptions
from engine.analyses.interactions.options import InteractionOptions
from engine.analyses.learners import LEARNERS
from engine.analyses.oda.options import OdaOptions
from engine.analyses.predict.options import PredictOptions
from engine.analyses.procedure import Procedure
from engine.analyses.profile.options import CheckOptions
from engine.analyses.rules.options import RulesOptions
from engine.analyses.validate.options import ValidateOptions
from engine.options import Options

_FILE = "files.report:file_report"

ANALYSES: dict[str, Analysis] = {
    **LEARNERS,
    "oda": Analysis(
        "UniODA",
        OdaOptions,
        "oda.run:oda",
        "oda.report:oda_report",
        "Find each attribute's most accurate rule for the outcome, with a permutation p: UniODA.",
    ),
    "interactions": Analysis(
        "Interactions",
        InteractionOptions,
        "interactions.run:interactions",
        "interactions.report:scan_report",
        "Scan every pair or triple of predictors for an effect that they have only together.",
    ),
    "compare": Analysis(
        "Compare",
        CompareOptions,
        "compare.run:compare",
        "compare.report:compare_report",
        assembler="compare.inputs:sample_pairs",
        takes_second_file=True,
    ),
    "rules": Analysis(
        "Rules",
        RulesOptions,
        "rules.run:rules",
        "rules.report:rules_report",
        assembler="rules.inputs:given",
        takes_second_file=True,
    ),
    "check": Analysis(
        "Preparation",
        CheckOptions,
        "profile.run:check",
        "profile.report:check_report",
        assembler="inputs:unprepared",
    ),
    "validate": Analysis(
        "Validation", ValidateOptions, "validate.run:validate", "validate.report:validation_report"
    ),
    "predict": Analysis(
        "Prediction",
        PredictOptions,
        "predict.run:predict",
        "predict.report:prediction_report",
        assembler="inputs:with_model",
        takes_second_file=True,
    ),
    "save-model": Analysis(
        "Saved model", Procedure, "files.run:save_model", _FILE, assembler="inputs:with_model"
    ),
    "convert": Analysis("Conversion", Options, "files.run:convert", _FILE),
    "export": Analysis("Export to R", ExportOptions, "files.run:export", _FILE),
}
