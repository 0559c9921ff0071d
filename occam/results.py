"""Results as scripts and notebooks use them."""

import os
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from engine.analyses.search import result as search
from engine.progress import Result
from engine.report.blocks import Report
from engine.report.csv_format import FILE_ENCODING, to_csv
from engine.report.json_format import to_json
from engine.report.text_format import to_text
from occam.html_format import to_html, to_notebook_html

if TYPE_CHECKING:
    import pandas

Destination = str | os.PathLike[str] | None
Criterion = Literal["bic", "aic", "information", "test"]


class Reported:
    """Each `to_…` method returns the whole report, and also writes it to `path` if one is given."""

    def __init__(self, result: Result) -> None:
        self._source = result

    @cached_property
    def _report(self) -> Report:
        return self._source.report()

    def to_csv(self, path: Destination = None) -> str:
        """In OCCAM's layout."""
        return _saved(to_csv(self._report), path, FILE_ENCODING)

    def to_json(self, path: Destination = None) -> str:
        """With every column, at full precision."""
        return _saved(to_json(self._report), path)

    def to_html(self, path: Destination = None) -> str:
        """One page that needs no other file."""
        return _saved(to_html(self._report), path)

    def to_text(self, path: Destination = None) -> str:
        return _saved(to_text(self._report), path)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<{self._report.title}: {self._report.headline}>"

    def _repr_html_(self) -> str:
        return to_notebook_html(self._report)


class SearchResult(Reported):
    """The start and every model that the search kept."""

    def __init__(self, result: search.SearchResult) -> None:
        super().__init__(result)
        self._result = result

    @property
    def models(self) -> list[search.ModelRow]:
        """In the report's order."""
        return list(self._result.table.values())

    @property
    def notices(self) -> list[str]:
        """What the report warns of, such as dropped rows."""
        return self._result.notices

    def best(self, criterion: Criterion = "bic") -> search.ModelRow:
        """The best model. Of several that tie, the first with the fewest degrees of freedom.

        "information" is the most informative model that significant steps lead up to, and "test"
        the one that predicts the test rows best.
        """
        return self._result.table[self._result.simplest_best(criterion)]

    def all_best(self, criterion: Criterion = "bic") -> list[search.ModelRow]:
        """Every model that ties for best."""
        return [self._result.table[kept] for kept in self._result.best(criterion)]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model, and a column for each field of `ModelRow` that applies."""
        import pandas

        return pandas.DataFrame(map(asdict, self.models)).dropna(axis="columns", how="all")


def _saved(text: str, path: Destination, encoding: str = "utf-8") -> str:
    if path is not None:
        Path(path).expanduser().write_text(text, encoding)
    return text
