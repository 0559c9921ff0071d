"""Reconstructability Analysis from Python.

data = occam.read("survey.txt")
result = occam.search(data, models="all")
occam.fit(data, result.best("bic").name).table("odds_ratios")

Each function loads the kernels when it is called, so that importing `occam` is quick.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from engine import __version__
from engine.analyses.compare.result import BestModel, Comparison, Distances
from engine.analyses.fit.measures import ModelFit, ReferenceTest
from engine.analyses.registry import ANALYSES
from engine.analyses.search.result import ModelRow
from engine.errors import DataError, OccamError, OptionError, QuestionError, TooLargeError
from engine.runtime.progress import Progress
from occam.association import RulesResult, rules
from occam.averaging import AverageResult, LogisticResult, average, logistic
from occam.calling import function_of
from occam.comparing import CompareResult, compare
from occam.dataset import Dataset
from occam.fitting import FitResult, fit, sb_fit
from occam.models import Model, PredictionResult
from occam.models import predict_cases as predict
from occam.optimal import OdaResult, TreeResult, cta, oda
from occam.preparing import check, convert
from occam.reading import read
from occam.scanning import InteractionsResult, interactions
from occam.searching import SearchResult, sb_search, search
from occam.side_by_side import Differences, differences
from occam.smoothing import SmoothResult, smooth
from occam.validating import ValidationResult, validate

__all__ = [
    "AverageResult",
    "BestModel",
    "CompareResult",
    "Comparison",
    "DataError",
    "Dataset",
    "Differences",
    "Distances",
    "FitResult",
    "InteractionsResult",
    "LogisticResult",
    "Model",
    "ModelFit",
    "ModelRow",
    "OccamError",
    "OdaResult",
    "OptionError",
    "PredictionResult",
    "Progress",
    "QuestionError",
    "ReferenceTest",
    "RulesResult",
    "SearchResult",
    "SmoothResult",
    "TooLargeError",
    "TreeResult",
    "ValidationResult",
    "__version__",
    "average",
    "check",
    "compare",
    "convert",
    "cta",
    "differences",
    "fit",
    "interactions",
    "logistic",
    "oda",
    "predict",
    "read",
    "rules",
    "sb_fit",
    "sb_search",
    "search",
    "smooth",
    "validate",
]

if TYPE_CHECKING:
    from occam.classifier import RAClassifier as RAClassifier
    from occam.classifier import SmoothClassifier as SmoothClassifier
else:

    def __getattr__(name: str) -> object:
        if (analysis := ANALYSES.get(key := name.replace("_", "-"))) and analysis.summary:
            return function_of(key)
        if name not in ("RAClassifier", "SmoothClassifier"):
            raise AttributeError(f"module 'occam' has no attribute {name!r}")
        if not find_spec("sklearn"):
            raise ImportError(f"{name} needs scikit-learn: pip install scikit-learn")
        return getattr(import_module("occam.classifier"), name)
