"""Making the prepared data, a saved model or a script for R."""

from dataclasses import dataclass, replace

from engine.analyses.files.options import ExportOptions
from engine.analyses.inputs import ModelInput
from engine.analyses.learners import LEARNERS
from engine.analyses.learning import grouped_by
from engine.analyses.procedure import Procedure
from engine.analyses.results import Attachment, Result
from engine.analyses.saved_models import model_json
from engine.analyses.validate.options import ValidateOptions
from engine.analyses.validate.run import validate
from engine.data.dataset import refuse_several_outcomes
from engine.data.study import Study
from engine.io.occam.writer import occam_text
from engine.options import Options
from engine.report.zip_format import zipped
from engine.runtime.progress import OnProgress, Progress

_NO_DESIGN = "OCCAM's format has no groups or survey design, so tests of this file ignore them."


@dataclass(frozen=True)
class FileResult(Result):
    analysis: str
    title: str
    lines: tuple[str, ...]
    content: Attachment

    def attachment(self) -> Attachment:
        return self.content


def converted(study: Study) -> str:
    """The Study in OCCAM's format, with its gaps as gaps."""
    refuse_several_outcomes(study.recipe.outcomes)
    return occam_text(study.observed) + ("" if study.is_simple_sample else f"# {_NO_DESIGN}\n")


def convert(study: Study, options: Options, on_progress: OnProgress) -> FileResult:
    data = study.observed
    lines: tuple[str, ...] = (
        "The prepared data is ready, in OCCAM's format.",
        f"It has {len(data.variables):,} variables and {len(data.training.weights):,} "
        "training rows.",
    )
    lines += () if study.is_simple_sample else (_NO_DESIGN,)
    content = Attachment("occam.txt", converted(study).encode())
    return FileResult("convert", f"{data.name} in OCCAM's format", lines, content)


def save_model(given: ModelInput, options: Procedure, on_progress: OnProgress) -> FileResult:
    lines = (
        "The model is ready to download.",
        "Use it with: occam predict MODEL.json NEW.csv. It has the recipe, and the coefficients "
        "or the training counts of the model's own variables.",
    )
    content = Attachment("model.json", model_json(given.model(options)).encode())
    return FileResult("save-model", f"Model of {given.study.table.name}", lines, content)


def export(study: Study, options: ExportOptions, on_progress: OnProgress) -> FileResult:
    def relay(now: Progress) -> None:
        on_progress(replace(now, finished=None))  # which is no result of this analysis

    study = grouped_by(study, options.group)
    if options.analysis == "validate":
        result: Result = validate(study, ValidateOptions.of(options.options), relay)
    else:
        learner = LEARNERS[options.analysis]
        result = learner.run(study, options.options, relay)
    lines = (
        "The data and a script for R are ready.",
        "Unpack the archive, and run this in its folder: Rscript analysis.R. The script ends by "
        "checking its numbers against ours.",
    )
    content = Attachment("R.zip", zipped(result.r_files()))
    return FileResult("export", f"{study.table.name} for R", lines, content)
