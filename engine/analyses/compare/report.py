"""Compare's result as a Report."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from engine.analyses.compare.result import SELECTIONS, CompareResult, Comparison
from engine.analyses.description import folded
from engine.analyses.search.methods_text import CRITERIA
from engine.errors import shorten
from engine.report.blocks import Block, Column, Facts, Note, Report, TableBlock
from engine.report.export.methods_text import methods_note
from engine.report.tables import Columns

_measure = partial(Column, kind="number", number_format=".8g", page_format=".4f")
_STATISTICS = (
    Column("df_data", "DF(data)", "integer", help="The degrees of freedom of the top model."),
    Column("df_model", "DF(model)", "integer", help="All the model's degrees of freedom."),
    _measure("h_data", "H(data)", help="The entropy of the data, in bits."),
    _measure("h_model", "H(model)", help="The entropy of the model's fit."),
    _measure("aic", "dAIC(model)", help="Against the bottom. Larger is better."),
    _measure("bic", "dBIC(model)", help="The same, charging more for complexity."),
)
_DISTANCES = (
    _measure("absolute", "Absolute dist", help=(
        "The sum of the cells' differences: 0 for equal fits, 2 for fits with no cell in common."
    )),
    _measure("euclidean", "Euclidean dist", help="The root of the sum of their squares."),
    _measure("hellinger", "Hellinger dist", help="From 0 to 1."),
    _measure("kullback_leibler", "Kullback-Leibler dist", help=(
        "In bits, from the selected model to the other. It is inf if the other rules out a cell."
    )),
    _measure("maximum", "Maximum dist", help="The largest difference in a cell."),
)  # fmt: skip
_PREDICTION_COLUMNS = (
    Column("pair", "Pair"),
    Column("prediction_distance", "Distance between predictions", "number", "#.4g", help=(
        "The mean, over both files' cases, of the probability that the two models place "
        "differently: 0 if they always agree, 1 if they never do."
    )),
    Column("overlap", "Share of cases in common", "number", ".4f", help=(
        "The share of cases whose combination of all the IVs occurs in both files."
    )),
)  # fmt: skip


def compare_report(result: CompareResult) -> Report:
    directed = [pair for pair in result.pairs if pair.overlap is not None]
    statistics, distances = _as_asked(_STATISTICS, result), _as_asked(_DISTANCES, result)
    predictions = [(pair.name, pair.prediction_distance, pair.overlap) for pair in directed]
    shows_divergence = any(c.key == "kullback_leibler" and not c.hidden for c in distances)
    echo = ["settings"] if result.options.print_settings else []
    blocks: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer"),
        TableBlock("predictions", "Predictions", _PREDICTION_COLUMNS, predictions),
        Note("notices", result.notices, "notice"),
        _models(result, statistics),
        _distances(result, distances),
        _pairs(result, statistics, distances),
        Note("left_out", tuple(_left_out(result)) if shows_divergence else ()),
        Note("prediction_lines", tuple(map(_prediction_line, directed))),
        _settings(result),
        _methods(result),
    ]
    page = ["answer", "notices", "predictions", "models", "distances", "left_out"]
    return Report(
        "compare",
        f"Compare of {result.name}",
        blocks,
        page=[*page, *folded(["methods", *echo])],
        sheet=["answer", *echo, "notices", "pairs", "left_out", "prediction_lines"],
        complete=len(result.pairs) == result.count,
    )


def _methods(result: CompareResult) -> Note:
    sentence = (
        f"In each sample, a search of {result.options.models} models chose the best by "
        f"{CRITERIA[result.options.sort_by]}, and we measured the distance between the two fits."
    )
    return methods_note([sentence], *result.samples)


def _as_asked(columns: Sequence[Column], result: CompareResult) -> list[Column]:
    """The columns, with those hidden that neither the user nor the selection asks for."""
    options = result.options
    wanted = {each.replace("-", "_") for each in options.columns}
    wanted.add(SELECTIONS[options.select].measure)
    return [replace(c, hidden=not options.all_columns and c.key not in wanted) for c in columns]


def _answer(result: CompareResult) -> Iterator[str]:
    pairs = result.pairs
    if result.count == 1:
        yield f"{_difference(pairs[0]) or 'Each file has its best model'}."
        for each in (pairs[0].a, pairs[0].b):
            file = f"{each.file} ({each.sample_size:,.10g} cases)"
            yield f"{file}, {shorten(each.name, 80)}: {each.claim}"
        return
    same = sum(_parts(pair.a.name) == _parts(pair.b.name) for pair in pairs)
    yield f"Both files have the same best model in {same} of {len(pairs)} pairs."
    furthest = max(pairs, key=lambda pair: _share_apart(pair) or 0.0)
    if _share_apart(furthest):
        yield f"The pair furthest apart is {furthest.name}. {_difference(furthest)}."
    if len(pairs) < result.count:
        yield f"Incomplete: only {len(pairs)} of {result.count} pairs were finished."


def _share_apart(pair: Comparison) -> float | None:
    if pair.overlap is None and pair.distances:
        return pair.distances.absolute / 2
    return pair.prediction_distance


def _difference(pair: Comparison) -> str:
    if (share := _share_apart(pair)) is None:
        return ""
    percent = f"{100 * share:{'.2g' if 0 < share < 0.01 else '.1f'}}"
    if pair.overlap is None:
        return f"The two fits place {percent}% of their probability differently"
    return f"The two models' predictions differ by {percent} percentage points on average"


def _parts(name: str) -> set[frozenset[str]]:
    """A model's components, whatever the order in which its file declares the variables."""
    spaced = "".join(f" {letter}" if letter.isupper() else letter for letter in name)
    return {frozenset(part.split()) for part in spaced.split(":")}


def _models(result: CompareResult, statistics: list[Column]) -> TableBlock:
    columns = [
        Column("pair", "Pair"),
        Column("side", "Side", "state"),
        Column("file", "File"),
        Column("sample_size", "Sample size", "number", help="Larger samples bear larger models."),
        Column("name", "Model", "name"),
        *statistics,
        Column("meaning", "In words"),
    ]
    rows = [
        (pair.name, side, *(getattr(model, column.key) for column in columns[2:]))
        for pair in result.pairs
        for side, model in (("A", pair.a), ("B", pair.b))
    ]
    return TableBlock("models", "Best models", columns, rows)


def _distances(result: CompareResult, distances: list[Column]) -> TableBlock:
    meaning = "The model selected, which sets the direction of the Kullback-Leibler distance."
    selection = Column("selected", SELECTIONS[result.options.select].label, "state", help=meaning)
    caption = (
        "With a DV, these mostly measure whether the two files hold the same combinations of IVs. "
        "The distance between predictions compares the models."
    )
    return TableBlock(
        "distances",
        "Distances between the fitted distributions",
        [Column("pair", "Pair"), selection, *distances],
        [(p.name, p.selected, *(_distance(p, c.key) for c in distances)) for p in result.pairs],
        caption=caption if any(pair.overlap is not None for pair in result.pairs) else "",
    )


def _pairs(result: CompareResult, statistics: list[Column], distances: list[Column]) -> TableBlock:
    """All the measures in one table with a row for each pair, as OCCAM has them."""
    pairs, columns = result.pairs, Columns()
    sides = {"A": [pair.a for pair in pairs], "B": [pair.b for pair in pairs]}
    columns.add(Column("pair", "pair name"), [pair.name for pair in pairs])
    for side, models in sides.items():
        column = Column(f"model_{side.lower()}", f"model({side})", "name")
        columns.add(column, [model.name for model in models])
    columns.add_fields([Column("selected", SELECTIONS[result.options.select].label)], pairs)
    for each in statistics:
        for side, models in sides.items():
            key, label = f"{each.key}_{side.lower()}", f"{each.label[:-1]}({side}))"
            columns.add(replace(each, key=key, label=label), [getattr(m, each.key) for m in models])
    for each in distances:
        column = replace(each, label=f"{each.label}(model(A) : model(B))")
        columns.add(column, [_distance(pair, each.key) for pair in pairs])
    return columns.table("pairs", "Pairs")


def _distance(pair: Comparison, key: str) -> float | str | None:
    """One distance as a cell. Infinity is text, since JSON has no number for it."""
    distance = getattr(pair.distances, key, None)
    return "inf" if distance == math.inf else distance


def _left_out(result: CompareResult) -> Iterator[str]:
    for pair in result.pairs:
        if pair.distances and pair.distances.left_out:
            yield (
                f"{pair.name}: the Kullback-Leibler distance is infinite, since "
                f"{100 * pair.distances.left_out:.4g}% of model {pair.selected}'s probability is "
                "in cells to which the other model gives none."
            )


def _prediction_line(pair: Comparison) -> str:
    distance = "unknown" if pair.prediction_distance is None else f"{pair.prediction_distance:.6g}"
    return (
        f"{pair.name}: the distance between predictions is {distance}; the share of cases whose IV "
        f"combination is in both files is {pair.overlap:.6g}."
    )


def _settings(result: CompareResult) -> Facts:
    options, unset = result.options, "each file's or else the default"
    settings: dict[str, str | int] = {
        "Data File": result.name,
        "Models to Consider": options.models,
        "Search Direction": "up" if options.models == "chain" else options.direction,
        "Search Width": unset if options.width is None else int(options.width),
        "Search Levels": unset if options.levels is None else int(options.levels),
        "Search Sorted By": f"d{options.sort_by.upper()}",
        "Selection Function": SELECTIONS[options.select].label,
    }
    return Facts.of("settings", "Settings", settings)
