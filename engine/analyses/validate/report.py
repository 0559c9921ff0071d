"""A cross-validation's result as a Report."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from engine.analyses.description import folded, variables_table
from engine.analyses.learners import LEARNERS
from engine.analyses.validate.folds import Tried
from engine.analyses.validate.methods_text import validation_methods
from engine.analyses.validate.result import Validation
from engine.data.binning import Coder
from engine.data.type_inference import looks_like_group
from engine.errors import shorten
from engine.prediction import metric_blocks
from engine.prediction.metrics import Measure, gains
from engine.report.blocks import Block, Column, Folded, Histogram, Kind, Note, Report, TableBlock
from engine.report.tables import Cells, table_of, titled_table

_BARS = 30


def validation_report(result: Validation) -> Report:
    outcome, held_out = result.model.outcome.name, result.held_out
    unseen = {"Held-out folds": held_out} | ({"Test set": result.test} if result.test else {})
    calibration, points = metric_blocks.calibration_blocks(outcome, held_out)
    examined = result.model.predictor.name if _gives(result) == "model" else ""
    blocks: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer", model=examined),
        Note("notices", tuple(_notices(result)), "notice"),
        metric_blocks.loss_table("losses", "Losses on held-out cases", held_out),
        metric_blocks.summary_table(unseen | {"Training (optimistic)": result.apparent}),
        calibration,
        *metric_blocks.roc_figure(unseen),
        *_shuffles(result),
        _chosen(result),
        metric_blocks.confusion_table("confusion", "Held-out cases", outcome, held_out),
    ]
    if result.test:
        blocks += [
            metric_blocks.loss_table("test_losses", "Losses on the test set", result.test),
            metric_blocks.confusion_table("test_confusion", "Test cases", outcome, result.test),
        ]
    keys = [block.key for block in blocks]
    blocks += [points, _final(result), _folds(result), _cuts(result), variables_table(result.data)]
    blocks.append(validation_methods(result))
    page: list[str | Folded] = [
        *keys,
        Folded("Each fold's model and cuts", ["final", "folds", "cuts"]),
        *folded(["methods", "variables"]),
    ]
    sheet = [key for key in keys if key not in ("calibration", "roc", "shuffles")]
    sheet += ["calibration_points", "folds", "cuts", "methods"]
    title = f"Validation of {result.data.name}"
    return Report("validate", title, blocks, page, sheet, result.complete)


def _notices(result: Validation) -> Iterator[str]:
    yield from result.data.notices
    study = result.study
    if not LEARNERS[result.options.analysis].chooses:
        yield (
            "The model is the same in every fold. If it was chosen by looking at these data, the "
            "result is optimistic: validate the search that chose it."
        )
    if not study.training.counted and not study.recipe.sampling_weight:
        yield "The weights are not whole numbers, so each row goes to one fold as a whole."
    mixed = result.method not in ("forward", "group")
    if mixed and study.recipe.time:
        yield "These folds mix the past with the future, which flatters the model."
    elif mixed and study.recipe.group:
        yield (
            f"These folds split the groups of {shorten(study.recipe.group)}, which "
            "flatters the model."
        )
    elif mixed:
        for name in (n for n, c in study.source.columns.items() if looks_like_group(n, c)):
            yield (
                f"{shorten(name)} may mark groups. If cases in one group are alike, these folds "
                "flatter the model: make it the group."
            )
    if result.test and (study.recipe.test_method or "").startswith("kennard"):
        yield (
            "Kennard–Stone keeps the unusual cases for training, so the test set "
            "flatters the model."
        )


def _gives(result: Validation) -> str:
    return LEARNERS[result.options.analysis].gives


def _answer(result: Validation) -> Iterator[str]:
    model, held_out = result.model, result.held_out
    measure: Measure = "RMSE" if metric_blocks.is_finely_binned(held_out) else "Brier score"
    gain = held_out.gain_in(measure)
    outcome, chooses = shorten(model.outcome.name), LEARNERS[result.options.analysis].chooses
    by = f" by {shorten(str(result.study.recipe.group))}" if result.method == "group" else ""
    by = " that run forward in time" if result.method == "forward" else by
    subject = "the search" if chooses and _gives(result) == "model" else f"the {_gives(result)}"
    better = metric_blocks.how_much_better(gain)
    yield f"On cases that it never saw, {subject} predicts {outcome} {better} than the empty model."
    yield (
        f"That is by the {measure}, in {len(result.folds):,} folds{by}: the gain is {gain:z.4f}, "
        f"against {result.apparent.gain_in(measure):z.4f} on the training cases themselves. "
        f"{metric_blocks.verdict(held_out)}"
    )
    if (p_value := result.p_value) is not None:
        yield f"Against {len(result.shuffled_gains):,} shuffles of the outcome, p = {p_value:.3g}."
    if result.test:
        tested = result.test.gain_in(measure)
        yield f"On the {result.test.cases:,.8g} test cases the gain is {tested:z.4f}."
    if _gives(result) == "tree" and held_out.ess is not None:
        yield (
            f"The ESS, which a tree maximises, is {held_out.ess:z.1f} on those cases and "
            f"{result.apparent.ess:z.1f} in training. An unclassified case counts as of "
            "the larger class."
        )
    if _gives(result) != "model":
        yield f"On all the training cases it is {shorten(model.predictor.name, 200)}."
    elif chooses:
        same = sum(each.model.predictor.name == model.predictor.name for each in result.folds)
        name = shorten(model.predictor.name, 200)
        yield f"On all the training cases it chooses {name}, as it does in {same:,} of the folds."
    if not result.complete:
        yield "Incomplete: the shuffles were not finished."


def _chosen(result: Validation) -> TableBlock:
    uses = Counter(name for each in result.folds for name in each.model.predictor.favoured)
    final = result.model.predictor.favoured
    of_average = "An average chooses the variables with a probability of 50% or more."
    of_smoothed = "A smoothed model chooses the variables whose effect is clear."
    caption = {"average": of_average, "smoothed model": of_smoothed}.get(_gives(result), "")
    columns = (
        Column("variable", "Variable"),
        Column("folds", "Folds", "integer", help="The folds whose model uses it."),
        Column("pct_folds", "% of folds", "number", ".0f"),
        Column("in_final_model", "In the final model", "state"),
    )
    rows = [
        (name, uses[name], 100 * uses[name] / len(result.folds), "yes" if name in final else "no")
        for name in sorted(dict.fromkeys([*final, *uses]), key=lambda name: -uses[name])
    ]
    return titled_table("chosen", "How often each variable was chosen", columns, rows, caption)


def _final(result: Validation) -> TableBlock:
    kind: Kind = "model" if _gives(result) == "model" else "name"
    columns = (Column("model", "Model", kind), Column("variables", "Variables"))
    predictor = result.model.predictor
    rows = [(predictor.name, ", ".join(predictor.favoured))]
    return TableBlock("final", "On all the training cases", columns, rows, sortable=False)


def _folds(result: Validation) -> TableBlock:
    cases = Column("cases", "Cases", "number", ".8g", help="Those held out.")
    model = Column("model", "Model", "name", help="What was learned from the other folds.")
    cells: Cells[Tried] = [
        (Column("fold", "Fold", "state"), lambda x: x.fold.name),
        (cases, lambda x: float(x.scored.weights.sum())),
        (
            Column("brier_gain", "Brier gain", "number", ".4f"),
            lambda x: gains(x.scored.losses).brier,
        ),
        (model, lambda x: x.model.predictor.name),
        (Column("variables", "Variables"), lambda x: ", ".join(x.model.predictor.favoured)),
    ]
    return table_of("folds", "Folds", cells, result.folds)


def _learned(coder: Coder) -> str:
    groups = dict.fromkeys(coder.merged.values())
    return ", ".join([*(f"{cut:.10g}" for cut in coder.cuts or ()), *groups])


def _cuts(result: Validation) -> TableBlock:
    recipe = result.study.recipe
    columns = (
        Column("variable", "Variable"),
        Column("fold", "Fold", "state"),
        Column("cuts", "Cuts", help="Or the groups of a range test."),
    )
    coders = {name: coder for each in result.folds for name, coder in each.coders.items()}
    rows = [
        (name, each.fold.name, _learned(each.coders[name]))
        for name, coder in coders.items()
        if name in recipe.range_groups
        or (coder.cuts is not None and name not in (result.study.numbers or ()))
        for each in result.folds
        if name in each.coders
    ]
    return titled_table("cuts", "Cuts", columns, rows)


def _shuffles(result: Validation) -> list[Histogram]:
    if not result.shuffled_gains:
        return []
    gain = result.held_out.gain.brier
    low, high = min(gain, *result.shuffled_gains), max(gain, *result.shuffled_gains)
    counts, edges = np.histogram(result.shuffled_gains, _BARS, (low - 1e-3, high + 1e-3))
    caption = (
        "The whole cross-validation, repeated with the outcome shuffled. A real effect lies to the "
        "right of nearly all the shuffles."
    )
    axes, bars = ("Cross-validated Brier gain", "Shuffles"), (edges.tolist(), counts.tolist())
    label = f"The data: p = {result.p_value:.3g}"
    return [Histogram("shuffles", "Permutation test", caption, *axes, *bars, gain, label)]
