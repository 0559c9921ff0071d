"""The data of an export to R, and the lines of the script that read, select and code it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from engine.data.binning import RARE, Coder, bin_labels
from engine.data.cases import rows_listed
from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.expressions.evaluate import columns_in, is_logical
from engine.data.formulas import formulas_for, with_formulas
from engine.data.numerals import with_closed_ends
from engine.data.study import StackedColumn, Study
from engine.data.weights import weights_of
from engine.lattice.sets import members
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.report.export.r_syntax import expression, identifiers, string, vector
from engine.runtime.arrays import Floats


class RData:
    """The columns that a script uses, and no others, with the R code that reads and codes them.

    Words are written as numbers, whose labels are in the script. So no text of the user's is left
    for a spreadsheet or for read.csv to misread.
    """

    def __init__(self, study: Study, used: Sequence[str]) -> None:
        self._study, recipe = study, study.recipe
        self._table = with_formulas(study.source, recipe.derive, [])
        self.names = identifiers([*self._table.columns, *recipe.predicted])
        where = columns_in(recipe.where, self._table) if recipe.where.strip() else []
        self._needed = [*recipe.drop_missing, *filter(None, [recipe.time])]
        if recipe.gaps == "complete":
            self._needed += [
                x for x in recipe.iv or () if x not in (*recipe.predicted, recipe.group)
            ]
        wanted = [*used, *where, *self._needed, *recipe.every_outcome]
        self._formulas = formulas_for(wanted, recipe.derive)
        wanted += [n for text in self._formulas.values() for n in columns_in(text, self._table)]
        self._read = [name for name in study.source.columns if name in wanted]
        self._columns: dict[str, Floats] = {}
        self._filled: dict[str, Floats] = {}
        self._tables = {"data.csv": self._columns, "imputed.csv": self._filled}

    def opening(self) -> Iterator[str]:
        """Yield the R code that reads the data, computes the formulas and chooses the rows."""
        study, recipe, rows = self._study, self._study.recipe, len(self._table)
        test = np.bincount(study.test.rows, study.test.weights, rows).astype(np.float64)
        self._columns |= {".weight": weights_of(self._table, recipe), ".test": test}
        yield 'raw <- read.csv("data.csv", colClasses = "numeric")'
        yield f"frequency <- {'rep(1, nrow(raw))' if recipe.sampling_weight else 'raw$.weight'}"
        yield f"sampling_weights <- {str(bool(recipe.sampling_weight)).upper()}"
        yield "d <- list()"
        for name in self._read:
            heading = self.names[name]
            yield f"d${heading} <- {self._stored(heading, self._table.columns[name])}"
        for name, text in self._formulas.items():
            yield f"d${self.names[name]} <- derived({expression(text, self._table, self.names)})"
        where = recipe.where
        condition = expression(where, self._table, self.names) if where.strip() else "TRUE"
        yield f"used <- rep_len(as.logical({condition}) %in% TRUE, nrow(raw))"
        if recipe.leave_out.strip():
            left_out = np.flatnonzero(rows_listed(recipe.leave_out, rows, "leave_out")) + 1
            yield f"used[{vector(left_out.tolist())}] <- FALSE"
        outcomes = recipe.every_outcome if recipe.missing_outcome == "drop" else []
        for name in (*outcomes, *self._needed):
            yield f"used <- used & !is.na(d${self.names[name]})"
        yield "training <- ifelse(used, raw$.weight - raw$.test, 0)"
        total = float(study.training.weights.sum())
        yield f'check("Training weight", sum(training), {total!r}, 1e-6)'

    def coded(self, coders: Sequence[Coder], bases: Mapping[str, StackedColumn]) -> str:
        """A data frame of these variables' states, or their numbers in a regression."""
        lines = []
        for coder in coders:
            name = self.names[coder.name]
            if base := bases.get(coder.name):  # fitted by us, and written out
                column = base.values(self._study.table)
                values = self._stored(f".predicted{len(self._columns)}", column)
            else:
                column, values = self._table.columns[coder.name], f"d${name}"
                if coder.cuts is not None and isinstance(column, Categorical):  # such as 5+
                    column = with_closed_ends(column).numbers
                    values = self._stored(f".measured{len(self._columns)}", column)
            numeric = coder.name in (self._study.numbers or ())
            lines.append(f"  {name} = {values if numeric else _states(coder, column, values)}")
        return "data.frame(\n" + ",\n".join(lines) + "\n)"

    def imputed(self, names: Sequence[str]) -> Iterator[str]:
        """Yield the R code that gives these variables of `x` the view's imputed values."""
        study = self._study
        if not (imputation := study.imputation):
            return
        data, rows = study.view, (study.rows_of_view + 1).astype(np.float64)
        self._filled |= {".row": rows, ".weight": data.training.weights}
        yield "# Missing values were imputed. This is the one filled table that was searched."
        yield 'filled <- read.csv("imputed.csv") # a row of several cases may be split'
        yield "x <- x[filled$.row, , drop = FALSE]"
        yield "training <- filled$.weight"
        for place in members(imputation.lacking):
            if (variable := data.variables[place]).name in names:
                name, values = self.names[variable.name], data.numbers.get(variable.name)
                self._filled[name] = data.training.codes[place] + 1.0 if values is None else values
                labelled = f"{vector(variable.states)}[filled${name}]"
                yield f"x${name} <- {labelled if values is None else f'filled${name}'}"

    def listed(self, system: System, cells: Cells) -> str:
        """A data frame of these cells' states."""
        variables = (system.variables[place] for place in members(cells.variables))
        columns = (
            f"  {self.names[x.name]} = {vector(x.states)}[{vector((codes + 1).tolist())}]"
            for x, codes in zip(variables, cells.states, strict=True)
        )
        return "data.frame(\n" + ",\n".join(columns) + "\n)"

    def attached(self, name: str, columns: Mapping[str, Floats]) -> str:
        """Add a table to the export, and return the R call that reads it."""
        self._tables[name] = dict(columns)
        return f"read.csv({string(name)})"

    def files(self) -> dict[str, bytes]:
        return {name: numbers_csv(columns) for name, columns in self._tables.items() if columns}

    def _stored(self, heading: str, column: TableColumn) -> str:
        """Add a column to the CSV, and return the R expression that reads it back."""
        if isinstance(column, Numeric):
            self._columns[heading] = column.values
            return f"raw${heading}"
        self._columns[heading] = np.where(column.missing, np.nan, column.codes + 1)
        labels = vector(column.labels) if column.labels else "as.character(c())"
        words = f"{labels}[raw${heading}]"
        return f"as.logical({words})" if is_logical(column) else words


def numbers_csv(columns: Mapping[str, Floats]) -> bytes:
    cells = (Numeric(values).words.texts("NA") for values in columns.values())
    lines = [",".join(columns), *map(",".join, zip(*cells, strict=True)), ""]
    return "\n".join(lines).encode()


def _states(coder: Coder, column: TableColumn, values: str) -> str:
    if coder.cuts is not None:
        return f"binned({values}, {vector(coder.cuts)}, {vector(bin_labels(coder.cuts))})"
    if not isinstance(column, Numeric) and not coder.merged:
        return f"states({values})"
    old = list(dict.fromkeys([*coder.merged, *coder.states]))
    old = [label for label in old if label in set(column.words.labels)]
    new = [coder.merged.get(label, label) for label in old]
    keys = vector(map(float, old)) if isinstance(column, Numeric) else vector(old)
    otherwise = string(RARE if RARE in new else "(unknown)")
    return f"recoded({values}, {keys}, {vector(new)}, {otherwise})"
