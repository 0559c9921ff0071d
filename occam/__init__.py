"""Reconstructability Analysis from Python.

data = occam.read("survey.txt")
result = occam.search(data, models="all")
occam.fit(data, result.best("bic").name).table("odds_ratios")
"""

from engine import __version__
from engine.analyses.compare.result import BestModel, Comparison, Distances
from engine.analyses.fit.measures import ModelFit, ReferenceTest
from engine.analyses.search.result import ModelRow
from engine.data.dataset import Dataset
from engine.errors import DataError, OccamError, OptionError, TooLargeError
from engine.progress import Progress
from occam.functions import compare, fit, read, sb_fit, sb_search, search
from occam.results import CompareResult, FitResult, SearchResult

__all__ = [
    "BestModel",
    "CompareResult",
    "Comparison",
    "DataError",
    "Dataset",
    "Distances",
    "FitResult",
    "ModelFit",
    "ModelRow",
    "OccamError",
    "OptionError",
    "Progress",
    "ReferenceTest",
    "SearchResult",
    "TooLargeError",
    "__version__",
    "compare",
    "fit",
    "read",
    "sb_fit",
    "sb_search",
    "search",
]
