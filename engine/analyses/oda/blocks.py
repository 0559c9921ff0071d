"""The columns, tables and words that reports of UniODA and of trees share."""

from collections.abc import Iterable, Iterator, Sequence

from engine.analyses.description import folded, variables_table
from engine.analyses.oda.attributes import Sample
from engine.analyses.oda.measures import Confusion
from engine.analyses.oda.unioda import Significance
from engine.errors import shorten
from engine.report.blocks import Block, Column, Fact, Facts, Figure, Folded, TableBlock
from engine.report.export.methods_text import CASE_LEFT_OUT, methods_note
from engine.report.prose import listed
from engine.report.tables import MOST_STATES_CROSSED, SMALLEST_P

ESS = Column(
    "ess", "ESS", "number", ".2f", "The classes' mean sensitivity, from 0 for chance to 100."
)
ESP = Column("esp", "ESP", "number", ".2f", "The same for their mean predictive value.")
ACCURACY = Column("accuracy", "% Correct", "number", ".2f")
EFFICIENCY = Column(
    "efficiency", "Efficiency", "number", ".2f", "ESS for each group that it makes."
)


def p_cell(significance: Significance) -> float | str:
    """A p for a table: an upper bound if no shuffle did as well, and 0 if it is too small."""
    if significance.shuffles and not significance.as_good:
        return f"<{1 / significance.shuffles:.3g}"
    return significance.p if significance.p >= SMALLEST_P else 0.0


def p_phrase(significance: Significance) -> str:
    cell = p_cell(significance) or f"<{SMALLEST_P:g}"
    return f"p < {cell[1:]}" if isinstance(cell, str) else f"p = {cell:.3g}"


def confusion_table(key: str, title: str, sample: Sample, confusion: Confusion) -> TableBlock:
    if len(sample.classes) > MOST_STATES_CROSSED:
        return TableBlock(key, title, (), ())
    columns = [Column("actual", shorten(sample.outcome), "state")]
    for at, state in enumerate(sample.classes):
        columns.append(Column(f"as_{at + 1}", state, "integer", group="" if at else "Predicted as"))
    columns.append(Column("sensitivity", "Sensitivity %", "number", ".2f", absent="undefined"))
    rates = [None if rate is None else float(rate) for rate in confusion.sensitivities]
    rows = [(sample.classes[at], *counts, rates[at]) for at, counts in enumerate(confusion.counts)]
    values = ("undefined" if x is None else f"{float(x):.2f}" for x in confusion.predictive_values)
    footers = [("Predictive value %", *values, "")]
    return TableBlock(key, title, columns, rows, headings="both", sortable=False, footers=footers)


def closing_blocks(
    sample: Sample, settings: Iterable[Fact], methods: Iterable[str], *more_data: Fact
) -> list[Block]:
    """The data, settings, variables and methods paragraph with which a report ends."""
    data = [Fact("Sample Size", int(sample.weights.sum())), Fact("Class", sample.outcome)]
    return [
        Facts("data", "Data", [*data, *more_data]),
        Facts("settings", "Settings", [Fact("Data File", sample.data.name), *settings]),
        variables_table(sample.data),
        methods_note(methods, sample.study, of_ra=False, missing=CASE_LEFT_OUT),
    ]


def layout(
    leading: Sequence[Block], details: Sequence[Block], folded_as: str
) -> tuple[list[str | Folded], list[str]]:
    """The order of a report's page and of its sheet. The details are folded if given a title."""
    keys = [block.key for block in details]
    page: list[str | Folded] = [block.key for block in leading]
    page += [Folded(folded_as, keys)] if folded_as else keys
    page += folded(["methods", "data", "settings", "variables"])
    sheet = [block.key for block in leading if not isinstance(block, Figure)]
    return page, [*sheet, *keys, "data", "settings"]


def sample_notices(sample: Sample) -> Iterator[str]:
    yield from sample.data.notices
    if test := sample.data.test:
        yield (
            f"{test.total:,.8g} test cases are set aside. Only the validation of a tree "
            "scores them."
        )


def attribute_sentences(sample: Sample) -> Iterator[str]:
    for kind, ordered in (("ordered", True), ("categorical", False)):
        if names := [shorten(each.name) for each in sample.attributes if each.ordered == ordered]:
            yield f"{listed(names, most=None)} {'were' if names[1:] else 'was'} taken as {kind}."
