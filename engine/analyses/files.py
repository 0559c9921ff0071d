"""Analyses whose result is a file: the prepared data, a saved model, or a script for R."""

from dataclasses import dataclass

from engine.analyses import r_averages, r_script
from engine.analyses.average.options import AverageOptions
from engine.analyses.average.run import average
from engine.analyses.export_options import ExportOptions
from engine.analyses.learning import grouped_by, learn
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.logistic.run import logistic
from engine.analyses.procedure import Procedure
from engine.analyses.validate.options import ValidateOptions
from engine.analyses.validate.run import validate
from engine.data.dataset import Dataset
from engine.io.occam.writer import occam_text
from engine.options import Options
from engine.prediction.saved import model_json
from engine.report.blocks import Note, Report
from engine.report.zip_format import zipped
from engine.runtime.progress import Attachment, OnProgress, unwatched


@dataclass(frozen=True)
class FileResult:
    analysis: str
    title: str
    lines: tuple[str, ...]
    content: Attachment

    def attachment(self) -> Attachment:
        return self.content

    def report(self) -> Report:
        answer = Note("answer", self.lines, "answer")
        return Report(self.analysis, self.title, [answer], ["answer"], ["answer"])


def convert(data: Dataset, options: Options, on_progress: OnProgress = unwatched) -> FileResult:
    lines = (
        "The prepared data is ready, in OCCAM's format.",
        f"It has {len(data.variables):,} variables and {len(data.training.weights):,} "
        "training rows.",
    )
    content = Attachment("occam.txt", occam_text(data).encode())
    return FileResult("convert", f"{data.name} in OCCAM's format", lines, content)


def save_model(
    data: Dataset, options: Procedure, on_progress: OnProgress = unwatched
) -> FileResult:
    lines = (
        "The model is ready to download.",
        "Use it with: occam predict MODEL.json NEW.csv. It has the recipe, and the coefficients "
        "or the training counts of the model's own variables.",
    )
    text = model_json(learn(grouped_by(data, options.group), options.analysis, options.options))
    return FileResult(
        "save-model", f"Model of {data.name}", lines, Attachment("model.json", text.encode())
    )


def export(
    data: Dataset, options: ExportOptions, on_progress: OnProgress = unwatched
) -> FileResult:
    data = grouped_by(data, options.group)
    if options.analysis == "validate":
        files = r_script.of_validation(
            validate(data, ValidateOptions.of(options.options), on_progress)
        )
    elif options.analysis == "logistic":
        files = r_averages.of_logistic(
            logistic(data, LogisticOptions.of(options.options), on_progress)
        )
    elif options.analysis == "average":
        files = r_averages.of_average(
            average(data, AverageOptions.of(options.options), on_progress)
        )
    else:
        names = options.options.get("models", ())
        files = r_script.of_models(data, names, state_based=options.analysis == "sb-fit")
    lines = (
        "The data and a script for R are ready.",
        "Unpack the archive, and run this in its folder: Rscript analysis.R. The script ends by "
        "checking its numbers against ours.",
    )
    return FileResult("export", f"{data.name} for R", lines, Attachment("R.zip", zipped(files)))
