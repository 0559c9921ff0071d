"""Reconstructability Analysis from Python.

data = occam.read("survey.txt")
result = occam.search(data, models="all")
result.best("bic").name
"""

from engine import __version__
from engine.analyses.search.result import ModelRow
from engine.data.dataset import Dataset
from engine.errors import DataError, OccamError, OptionError, TooLargeError
from engine.progress import Progress
from occam.functions import read, search
from occam.results import SearchResult

__all__ = [
    "DataError",
    "Dataset",
    "ModelRow",
    "OccamError",
    "OptionError",
    "Progress",
    "SearchResult",
    "TooLargeError",
    "__version__",
    "read",
    "search",
]
