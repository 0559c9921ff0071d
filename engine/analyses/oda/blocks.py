"""The columns, tables and words that reports of UniODA and of trees share."""

from collections.abc import Iterator
from fractions import Fraction

from engine.analyses.oda.attributes import Sample
from engine.analyses.oda.measures import Confusion
from engine.analyses.oda.unioda import Significance
from engine.errors import shorten
from engine.report.blocks import Column, Fact, TableBlock
from engine.report.prose import listed

ESS = Column(
    "ess", "ESS", "number", ".2f", "The classes' mean sensitivity, from 0 for chance to 100."
)
ESP = Column("esp", "ESP", "number", ".2f", "The same for their mean predictive value.")
ACCURACY = Column("accuracy", "% Correct", "number", ".2f")
EFFICIENCY = Column(
    "efficiency", "Efficiency", "number", ".2f", "ESS for each group that it makes."
)
_MOST_CLASSES_CROSSED = 50
_SMALLEST_P = 1e-300


def p_column(explanation: str) -> Column:
    return Column("p", "p", "number", ".6g", explanation, page_format=".3g", zero="<1e-300")


def p_cell(found: Significance) -> float | str:
    if found.shuffles and not found.as_good:
        return f"<{1 / found.shuffles:.3g}"
    return found.p if found.p >= _SMALLEST_P else 0.0


def p_phrase(found: Significance) -> str:
    cell = p_cell(found) or f"<{_SMALLEST_P:g}"
    return f"p < {cell[1:]}" if isinstance(cell, str) else f"p = {cell:.3g}"


def confusion_table(key: str, title: str, sample: Sample, found: Confusion) -> TableBlock:
    if len(sample.classes) > _MOST_CLASSES_CROSSED:
        return TableBlock(key, title, (), ())
    columns = [
        Column("actual", shorten(sample.outcome), "state"),
        *(
            Column(f"as_{at + 1}", state, "integer", group="" if at else "Predicted as")
            for at, state in enumerate(sample.classes)
        ),
        Column("sensitivity", "Sensitivity %", "number", ".2f", absent="undefined"),
    ]
    rows = zip(sample.classes, found.counts, found.sensitivities, strict=True)
    values = [
        "undefined" if each is None else f"{float(each):.2f}" for each in found.predictive_values
    ]
    return TableBlock(
        key,
        title,
        columns,
        [(state, *counts, _float(rate)) for state, counts, rate in rows],
        headings="both",
        sortable=False,
        footers=[("Predictive value %", *values, "")],
    )


def sample_facts(sample: Sample) -> list[Fact]:
    return [Fact("Sample Size", int(sample.weights.sum())), Fact("Class", sample.outcome)]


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


def _float(rate: Fraction | None) -> float | None:
    return None if rate is None else float(rate)
