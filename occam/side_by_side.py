"""Setting two reports side by side."""

from os import PathLike
from pathlib import Path

from engine.errors import naming
from engine.report import differences as engine
from engine.report.blocks import Report
from occam.reported import Written

Given = Written | str | PathLike[str]


class Differences(Written):
    """What differs between two reports."""

    _stem = "differences"

    def __init__(self, report: Report) -> None:
        self._made = report

    @property
    def _report(self) -> Report:
        return self._made


def differences(first: Given, second: Given) -> Differences:
    """Set two reports side by side: their answers, and the settings and results that differ.

    Parameters
    ----------
    first, second
        Each is a result, or the path of a report in JSON.

    Examples
    --------
    >>> data = occam.read("examples/heart.txt")
    >>> occam.differences(occam.search(data), occam.search(data, models="all")).summary[0]
    'The answers differ.'
    """
    return Differences(engine.differences(_side(first), _side(second)))


def _side(given: Given) -> engine.Side:
    if isinstance(given, Written):
        return engine.Side(given._report.title, given._report)
    from engine.report.vetting import vetted  # loads pydantic

    with naming((file := Path(given).expanduser()).name):
        return engine.Side(file.name, vetted(file.read_bytes()))
