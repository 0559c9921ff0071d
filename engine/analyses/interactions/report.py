"""A scan for interactions as a Report."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.description import folded, variables_table
from engine.analyses.interactions.result import Scan, Scanned
from engine.data.dataset import outcome_of
from engine.errors import shorten
from engine.inference.claims import ALPHA, Claims
from engine.prediction.outcomes import event_state
from engine.report import claims
from engine.report.blocks import (
    Bars,
    Block,
    Column,
    Facts,
    Folded,
    Graph,
    Node,
    Note,
    Report,
    TableBlock,
)
from engine.report.export.methods_text import methods_note
from engine.report.prose import in_state, listed
from engine.report.tables import Cells, p_column, table_of
from engine.runtime.limits import FEW_CASES

_RISKS_DRAWN, _MOST_BARS, _SETS_IN_NETWORK = 3, 40, 15


def scan_report(result: Scan) -> Report:
    data = result.study.view
    drawn = [row for row in result.rows if row.supported][:_RISKS_DRAWN] or result.rows[:1]
    leading: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer", model=drawn[0].name if drawn else ""),
        Note("notices", data.notices, "notice"),
        *(bars for number, row in enumerate(drawn, 1) for bars in _risks(result, row, number)),
        *_network(result),
        _table(result),
    ]
    facts = {"Sample Size": data.training.total, "Sets Scanned": result.done}
    details: list[Block] = [
        methods_note(_methods(result), result.study),
        Facts.of("data", "Data", facts),
    ]
    details.append(variables_table(data, (1 << at for x in result.rows for at in x.variables)))
    page: list[str | Folded] = [
        *(block.key for block in leading),
        *folded([block.key for block in details]),
    ]
    sheet = ["answer", "notices", "interactions", "data"]
    title = f"Interactions of {data.name}"
    return Report("interactions", title, [*leading, *details], page, sheet, result.complete)


def _names(result: Scan, row: Scanned) -> tuple[str, ...]:
    return tuple(result.study.view.variables[at].name for at in row.variables)


def _named(result: Scan, row: Scanned) -> str:
    return " × ".join(map(shorten, _names(result, row)))


def _kind(result: Scan) -> str:
    return "pair" if result.options.order == 2 else "triple"


def _answer(result: Scan) -> Iterator[str]:
    data, kind = result.study.view, _kind(result)
    outcome = shorten(data.variables[outcome_of(data)].name)
    supported = [row for row in result.rows if row.supported]
    if not result.complete:
        yield f"Incomplete: only {result.done:,} of {result.count:,} {kind}s were scanned."
    elif not supported:
        yield f"No {kind} has an interaction on {outcome} that holds up."
    elif len(supported) == 1:
        yield f"{listed(list(map(shorten, _names(result, supported[0]))))} interact on {outcome}."
    else:
        some = listed([_named(result, row) for row in supported], most=5)
        least = "At least " if len(supported) == result.options.top else ""
        yield f"{least}{len(supported):,} {kind}s interact on {outcome}: {some}."
    if result.complete:
        every = f"All {result.count:,} {kind}s were" if result.count > 1 else f"The one {kind} was"
        yield f"{every} scanned for an effect beyond that of their parts, on the log-odds."
    for best in (supported or result.rows)[:1]:
        p = "under 1e-300" if best.p_family < 1e-300 else f"{best.p_family:.2g}"
        yield (
            f"The {'clearest' if supported else 'nearest'} is {_named(result, best)}, whose p is "
            f"{p} once corrected for the scan. Its table removes {best.pct_dh:.1f}% of the "
            f"uncertainty about {outcome}."
        )


def _table(result: Scan) -> TableBlock:
    how = "shuffles of the outcome" if result.shuffles else "Bonferroni's rule"
    removed = "How much of the uncertainty about the outcome its whole table removes, in percent."
    verdict = f"Supported if p_family is at most {ALPHA:g}, also once thin cells are allowed for."
    cells: Cells[Scanned] = [
        (Column("interaction", _kind(result).capitalize()), lambda x: _named(result, x)),
        (Column("variables", "Variables", hidden=True), lambda x: _names(result, x)),
        (Column("pct_dh", "%dH(DV)", "number", ".4f", removed), lambda x: x.pct_dh),
        (
            Column("statistic", "LR χ²", "number", ".4f", "Against all lower terms."),
            lambda x: x.statistic,
        ),
        (Column("df", "DF", "integer", help="Those that the data can estimate."), lambda x: x.df),
        (p_column("Of this one alone."), lambda x: x.p),
        (
            p_column(f"Corrected for the whole scan, by {how}.", "p_family", "p_family"),
            lambda x: x.p_family,
        ),
        (
            Column("verdict", "Verdict", help=verdict),
            lambda x: "supported" if x.supported else "unconfirmed",
        ),
        (Column("name", "Model", "model"), lambda x: x.name),
    ]
    table = table_of("interactions", f"The best {_kind(result)}s", cells, result.rows)
    return replace(table, file_name="interactions")


def _risks(result: Scan, row: Scanned, number: int) -> Iterator[Bars]:
    """The share of each cell's cases with the event, for cells that have enough of them."""
    data, dv = result.study.view, outcome_of(result.study.view)
    event, sizes = event_state(data, dv, None), row.counts.sum(axis=-1)
    variables, cells = [data.variables[at] for at in row.variables], np.argwhere(sizes >= FEW_CASES)
    if not 0 < len(cells) <= _MOST_BARS:
        return
    labels = [
        ", ".join(
            in_state(shorten(x.name), shorten(x.states[at]))
            for x, at in zip(variables, cell, strict=True)
        )
        for cell in cells.tolist()
    ]
    risks = 100 * row.counts[..., event][tuple(cells.T)] / sizes[tuple(cells.T)]
    outcome = in_state(shorten(data.variables[dv].name), shorten(data.variables[dv].states[event]))
    caption = f"The observed share in each combination of {FEW_CASES} cases or more."
    title = f"Risk by {_named(result, row)}"
    yield Bars(f"risks_{number}", title, caption, f"% with {outcome}", labels, risks.tolist(), ())


def _network(result: Scan) -> Iterator[Graph]:
    supported = [row for row in result.rows if row.supported]
    rows = (supported if supported[1:] else result.rows)[:_SETS_IN_NETWORK]
    places = sorted({at for row in rows for at in row.variables})
    nodes = [Node(shorten(result.study.view.variables[at].name), "variable") for at in places]
    edges = []
    for row in rows:
        ends = list(map(places.index, row.variables))
        if len(ends) == 2:
            edges.append(ends)
        else:
            edges += [[end, len(nodes)] for end in ends]
            nodes.append(Node("", "hyperedge"))
    which = "supported" if supported[1:] else "best, whether or not they hold up"
    caption = f"The {len(rows)} {_kind(result)}s that are {which}."
    if rows[1:]:
        sizes = 640, 480, 12, 24
        yield Graph(
            "network", "Network", caption, nodes, edges, "Fruchterman-Reingold", *sizes, "network"
        )


def _methods(result: Scan) -> Iterator[str]:
    yield (
        f"Each of {result.done:,} {_kind(result)}s of predictors was tested by the likelihood "
        "ratio of its table against the logistic model with all its lower terms."
    )
    how = (
        f"{result.shuffles:,} permutations of the outcome"
        if result.shuffles
        else "Bonferroni's rule"
    )
    yield f"The p-values were corrected for the scan by {how}."
    yield from claims.methods(result.study, Claims())
