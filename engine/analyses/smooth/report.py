"""A smoothed model as a Report."""

from collections.abc import Iterator
from itertools import takewhile

from engine.analyses.description import folded, variables_table
from engine.analyses.smooth.comparison import Comparison
from engine.analyses.smooth.effects import Reading, cells_table, effect_figure
from engine.analyses.smooth.learning import Effect
from engine.analyses.smooth.methods_text import smooth_sentences
from engine.analyses.smooth.result import Smoothing
from engine.data.dataset import outcome_of
from engine.errors import shorten
from engine.prediction.metric_blocks import calibration_blocks, how_much_better, verdict
from engine.prediction.metrics import Measure, Performance
from engine.report.blocks import (
    Block,
    Column,
    Effects,
    Facts,
    Folded,
    Note,
    Report,
    Series,
    TableBlock,
)
from engine.report.export.methods_text import methods_note
from engine.report.prose import listed
from engine.report.tables import Cells, table_of

_FOLDS = {
    "group": "of whole groups",
    "forward": "that ran forward in time",
    "stratified": "stratified by the outcome",
}
_NAMED, _IN_SIGHT, _DRAWN, _RANKED = 4, 8, 24, 20


def smooth_report(result: Smoothing) -> Report:
    data, effects = result.study.view, result.learned.effects
    reading = Reading.of(result.learned.model, data.variables[outcome_of(data)])
    figures = [
        effect_figure(f"component_{at}", x, reading) for at, x in enumerate(effects[:_DRAWN], 1)
    ]
    drawn = [figure.key for figure in figures]
    clear = [key for key, effect in zip(drawn, effects, strict=False) if effect.clear][:_IN_SIGHT]
    blocks: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer"),
        Note("notices", tuple(_notices(result)), "notice"),
        *_ranking(effects),
        _performance(result),
        *figures,
        _components(effects),
        cells_table(effects, reading),
        _model(result, reading),
        variables_table(data),
        methods_note(_methods(result), result.study),
    ]
    if result.comparison and not _is_quantity(result):
        blocks += calibration_blocks(reading.outcome.name, result.comparison.smoothed)
    page: list[str | Folded] = [
        *("answer", "notices", "importance", "performance", *clear),
        Folded("More components", [key for key in drawn if key not in clear]),
        Folded("Every component and cell", ["model", "components", "effects"]),
        *folded(["calibration", "methods", "variables"]),
    ]
    sheet = ["answer", "notices", "components", "performance", "model", "effects", "methods"]
    return Report("smooth", f"Smoothed model of {data.name}", blocks, page, sheet, result.complete)


def _is_quantity(result: Smoothing) -> bool:
    return len(result.learned.model.thresholds) > 1


def _names(effect: Effect) -> str:
    return " × ".join(shorten(scale.variable.name) for scale in effect.scales)


def _measure(result: Smoothing) -> Measure:
    return "RMSE" if _is_quantity(result) and result.pipeline().values else "Brier score"


def _answer(result: Smoothing) -> Iterator[str]:
    study, comparison = result.study, result.comparison
    outcome = shorten(str(study.recipe.dv))
    clear = [_names(effect) for effect in result.learned.effects if effect.clear]
    if not clear:
        single = "single " if result.learned.effects else ""
        yield f"No {single}predictor clearly matters for {outcome}."
    elif len(clear) > _NAMED:
        yield f"{listed(clear[:_NAMED])} matter most for {outcome}."
    else:
        yield f"{listed(clear)} clearly {'matter' if clear[1:] else 'matters'} for {outcome}."
    if clear and (unclear := list(takewhile(lambda x: not x.clear, result.learned.effects))):
        yield (
            f"The model leans even more on {listed(list(map(_names, unclear)), most=_NAMED)}, for "
            "which other predictors could stand in."
        )
    if comparison:
        yield from _held_out(result, comparison)
    if result.test:
        better = how_much_better(result.test.gain_in(_measure(result)))
        yield f"On the {result.test.cases:,.8g} test cases it predicts {better}."
    if not result.complete:
        yield "Incomplete: the cross-validation was not finished."


def _held_out(result: Smoothing, comparison: Comparison) -> Iterator[str]:
    measure, ours, search = _measure(result), comparison.smoothed, comparison.search
    better = how_much_better(ours.gain_in(measure))
    yield (
        f"On cases that it never saw, it predicts {better} than the empty model, by the "
        f"{measure}. {verdict(ours, measure)}"
    )
    if search:
        name, better = shorten(comparison.searched, 120), how_much_better(search.gain_in(measure))
        binned = ours.states != search.states
        bins = f" with the outcome in {len(search.states)} bins" if binned else ""
        yield f"A search{bins}, which chooses {name}, predicts {better} than the empty model."


def _notices(result: Smoothing) -> Iterator[str]:
    study, comparison = result.study, result.comparison
    yield from study.view.notices
    if (effect := result.learned.design_effect) > 1:
        yield f"Cases in a cluster are alike, so the sample counts as {effect:.3g} times smaller."
    if result.unvalidated:
        yield f"It could not be cross-validated. {result.unvalidated}"
    if comparison and comparison.cases < study.training.number:
        yield (
            f"The model is fitted to all the cases, and cross-validated on a sample of "
            f"{comparison.cases:,}, which understates it. Validate uses them all."
        )


def _ranking(effects: list[Effect]) -> list[Effects]:
    shown = effects[:_RANKED]
    caption = "What matters, and how much. Grey ones may be chance, or stand in for each other."
    caption += (
        f" These are the first {len(shown)} of {len(effects):,}." if effects[_RANKED:] else ""
    )
    series = [Series("Importance", [effect.importance for effect in shown])]
    faint = [at for at, effect in enumerate(shown) if not effect.clear]
    x_label, labels = "Importance: SD of its log odds", list(map(_names, shown))
    return (
        [Effects("importance", "Importance", caption, x_label, labels, series, faint)]
        if shown
        else []
    )


def _components(effects: list[Effect]) -> TableBlock:
    cells: Cells[Effect] = [
        (Column("component", "Component"), lambda x: x.component.label),
        (
            Column(
                "importance",
                "Importance",
                "number",
                ".4f",
                "The SD of its log odds over the cases.",
            ),
            lambda x: x.importance,
        ),
        (
            Column(
                "clear", "Clear", "state", help="Whether its evidence outweighs the number tried."
            ),
            lambda x: "yes" if x.clear else "no",
        ),
    ]
    return table_of("components", "Components", cells, effects)


def _performance(result: Smoothing) -> TableBlock:
    comparison = result.comparison
    measured = [
        ("Smoothed", "Held-out folds", comparison and comparison.smoothed),
        ("Searched", "Held-out folds", comparison and comparison.search),
        ("Smoothed", "Test set", result.test),
    ]
    rows = [(model, cases, each) for model, cases, each in measured if each]
    gain = "1 − loss/empty loss: 0 is no better than the empty model, and 1 is perfect."
    cells: Cells[tuple[str, str, Performance]] = [
        (Column("model", "Model"), lambda x: x[0]),
        (Column("cases_of", "Cases of"), lambda x: x[1]),
    ]
    if _measure(result) == "RMSE":
        cells += [
            (
                Column("mae", "MAE", "number", ".5g", "The mean absolute error."),
                lambda x: x[2].errors and x[2].errors[0].mae,
            ),
            (
                Column("rmse", "RMSE", "number", ".5g", "The root mean squared error."),
                lambda x: x[2].errors and x[2].errors[0].rmse,
            ),
            (
                Column("rmse_gain", "RMSE gain", "number", ".4f", gain),
                lambda x: x[2].gain_in("RMSE"),
            ),
        ]
    else:
        cells += [
            (Column("brier_gain", "Brier gain", "number", ".4f", gain), lambda x: x[2].gain.brier),
            (
                Column("log_loss_gain", "Log loss gain", "number", ".4f"),
                lambda x: x[2].gain.log_loss,
            ),
            (
                Column("pct_correct", "% Correct", "number", ".2f"),
                lambda x: 100 * (1 - x[2].model.error_rate),
            ),
        ]
        if len(result.learned.model.thresholds) == 1:
            cells.append((Column("auc", "AUC", "number", ".4f"), lambda x: x[2].auc))
    return table_of("performance", "What simplicity costs", cells, rows, sortable=False)


def _model(result: Smoothing, reading: Reading) -> Facts:
    model = result.learned.model
    facts: dict[str, str | float] = {"Model": model.name, "Sample Size": model.cases}
    for state in reading.states:
        which = (
            f" of {shorten(reading.outcome.states[state], 120)}" if len(reading.states) > 1 else ""
        )
        facts[f"Baseline log odds{which}"] = float(
            model.toward(state, model.components[0].log_odds)[0]
        )
    return Facts.of("model", "Model", facts)


def _methods(result: Smoothing) -> Iterator[str]:
    yield from smooth_sentences(result.study, result.options)
    if (effect := result.learned.design_effect) > 1:
        yield f"The weights were divided by the predictors' largest design effect, {effect:.3g}."
    if comparison := result.comparison:
        how = _FOLDS[comparison.method]
        yield (
            f"The whole procedure was cross-validated on {comparison.cases:,} cases, in "
            f"{comparison.folds} folds {how} (seed {result.study.recipe.seed})."
        )
