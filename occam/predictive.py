"""What a result with a model can do: predict, be saved, and be exported to R."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from engine.analyses.results import LearnedResult
from engine.errors import OptionError
from engine.report.zip_format import zipped
from occam.models import Model
from occam.reported import Reported, saved_bytes
from occam.sources import File, Source

if TYPE_CHECKING:
    import pandas


class Predictive(Reported):
    """A result that has one model to go on with: a search's best, or the one that was fitted."""

    @cached_property
    def predictor(self) -> Model:
        return Model(self._result.pipeline())

    def predict(self, cases: Source, *, shares: bool = False) -> "pandas.DataFrame":
        """Give each row of a DataFrame or a file its prediction, probabilities and flags."""
        return self.predictor.predict(cases, shares=shares)

    def save(self, path: File) -> None:
        """Save the model and its recipe, for `occam.Model.load` and `occam predict`."""
        self.predictor.save(path)

    def export_r(self, path: File) -> None:
        """Write the data and a script that repeats this in R: to a .zip, or else into a folder."""
        files, place = self._result.r_files(), Path(path).expanduser()
        if place.suffix.lower() == ".zip":
            saved_bytes(zipped(files), place)
            return
        if taken := [name for name in files if (place / name).exists()]:
            raise OptionError(f"{place / taken[0]} is there already.", option="export_r")
        place.mkdir(exist_ok=True)
        for name, content in files.items():
            saved_bytes(content, place / name)


class Learned(Predictive):
    """The result of an analysis that learns a model itself, and so knows its analysis and data."""

    def __init__(self, result: LearnedResult) -> None:
        super().__init__(result.learned_by()[0], result, result.study.table.name)
