"""From a Request, by any way in, to what an analysis takes."""

from contextlib import nullcontext
from typing import NamedTuple

from engine.analyses.analysis import Request
from engine.analyses.learning import grouped_by, learn, prepared
from engine.analyses.procedure import Procedure
from engine.analyses.saved_models import read_model
from engine.data.recipe import Recipe
from engine.data.replay import like
from engine.data.study import Study
from engine.data.table import Table
from engine.errors import DataError, naming
from engine.io.formats import is_for_rules_only
from engine.prediction.pipeline import Pipeline


class ModelInput(NamedTuple):
    """A Study, any new cases, and any model that a result has learned from that Study already."""

    study: Study
    new_cases: Table | None
    saved: bytes

    def model(self, procedure: Procedure) -> Pipeline:
        if self.saved:
            return read_model(self.saved)
        study = grouped_by(self.study, procedure.group)
        return learn(study, procedure.analysis, procedure.options)


def one_study(request: Request) -> Study:
    return prepared(*unprepared(request))


def unprepared(request: Request) -> tuple[Table, Recipe]:
    refuse_items(request)
    if request.sources[1:]:
        raise DataError("This is a pair of files, which only Compare takes.")
    return request.sources[0].table(request.recipe), request.recipe


def with_model(request: Request) -> ModelInput:
    refuse_items(request)
    training, *new = tables(request)
    return ModelInput(prepared(training, request.recipe), new[0] if new else None, request.model)


def tables(request: Request) -> list[Table]:
    """Read each source. Any second is read as the first was, whatever its own habits."""
    found, reading = list[Table](), request.recipe
    for place, source in enumerate(request.sources):
        reading = like(found[0], reading) if found else reading
        with naming(source.name, place) if request.sources[1:] else nullcontext():
            found.append(source.table(reading))
    return found


def refuse_items(request: Request) -> None:
    if request.item_list or is_for_rules_only(request.sources[0].name):
        raise DataError("Only Rules reads an item list, or data with a names file.")
