"""The report that says that a file is ready."""

from engine.analyses.files.run import FileResult
from engine.report.blocks import Note, Report


def file_report(result: FileResult) -> Report:
    answer = Note("answer", result.lines, "answer")
    return Report(result.analysis, result.title, [answer], ["answer"], ["answer"])
