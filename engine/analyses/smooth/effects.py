"""Each component of a smoothed model as a figure, and all their cells as a table."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from engine.analyses.smooth.labels import level_labels
from engine.analyses.smooth.learning import Effect
from engine.analyses.smooth.predictor import Z_95, Smoothed
from engine.data.dataset import Variable
from engine.errors import shorten
from engine.report.blocks import (
    Column,
    Effects,
    Figure,
    HeatMap,
    Panel,
    Profile,
    Series,
    TableBlock,
)
from engine.report.prose import in_state
from engine.report.tables import titled_table
from engine.runtime.arrays import Floats
from engine.smoothing.axes import means_by

_MOST_SERIES, _MOST_BARS = 6, 60
_LONGEST_NAME = 120


class Reading(NamedTuple):
    """What a model's tables are shown for: these `states` of the outcome, or a rise in it."""

    model: Smoothed
    outcome: Variable
    states: Sequence[int]

    @classmethod
    def of(cls, model: Smoothed, outcome: Variable) -> "Reading":
        return cls(
            model, outcome, [model.event] if len(model.thresholds) else range(outcome.cardinality)
        )

    @property
    def unit(self) -> str:
        name = shorten(self.outcome.name, 26)
        if len(self.model.thresholds) == 1:
            return f"Log odds of {self.named(self.model.event)}"
        return (
            f"Log odds of a higher {name}" if len(self.model.thresholds) else f"Log odds of {name}"
        )

    def named(self, state: int) -> str:
        return in_state(shorten(self.outcome.name, 18), shorten(self.outcome.states[state], 18))

    def estimates(self, effect: Effect) -> dict[int, Floats]:
        """For each state, three rows: the cells' log odds, and the ends of their intervals."""
        component, found = effect.component, {}
        errors = component.errors
        for state in self.states:
            middle = self.model.toward(state, component.log_odds)
            width = Z_95 * np.linalg.norm(self.model.toward(state, errors), axis=1)
            found[state] = np.array([middle, middle - width, middle + width])
        return found


def effect_figure(key: str, effect: Effect, reading: Reading) -> Figure:
    estimates, caption = reading.estimates(effect), ""
    if len(estimates) > _MOST_SERIES:
        most = sorted(estimates, key=lambda x: -effect.sizes @ estimates[x][0] ** 2)[:_MOST_SERIES]
        estimates = {state: estimates[state] for state in sorted(most)}
        caption = f" It shows the {_MOST_SERIES} states of the outcome that it moves most."
    labels = list(map(level_labels, effect.scales, effect.levels))
    title = " × ".join(shorten(x.variable.name, _LONGEST_NAME) for x in effect.scales)
    caption += "" if effect.clear else " The evidence for it is not clear."
    if len(labels) > 1:
        return _heat_map(key, title, caption, effect, reading, estimates, labels)
    (scale,), (levels,), (names,) = effect.scales, effect.levels, labels
    ordered, shown = int(levels[: scale.axis.ordered].max(initial=-1)) + 1, np.arange(len(names))

    def series() -> list[Series]:
        return [
            Series(reading.outcome.states[state], *x[:, shown].tolist())
            for state, x in estimates.items()
        ]

    if scale.means is not None and ordered > 2:
        sizes = scale.axis.sizes[: scale.axis.ordered]
        xs = means_by(levels[: len(sizes)], scale.means, sizes / sizes.sum()).tolist()
        caption = f"{title}: what it adds to the log odds, with a 95% band.{caption}"
        return Profile(key, title, caption, title, reading.unit, xs, names[ordered:], series())
    if len(names) > _MOST_BARS:
        shown = np.sort(np.argsort(-effect.sizes, kind="stable")[:_MOST_BARS])
        caption = f" These are its {_MOST_BARS} commonest states.{caption}"
    if not ordered and len(names) > 2:
        shown = shown[np.argsort(-next(iter(estimates.values()))[0, shown], kind="stable")]
    caption = f"{title}: what each state adds to the log odds, with a 95% interval.{caption}"
    return Effects(key, title, caption, reading.unit, [names[at] for at in shown], series())


def _heat_map(
    key: str,
    title: str,
    caption: str,
    effect: Effect,
    reading: Reading,
    estimates: dict[int, Floats],
    labels: list[list[str]],
) -> HeatMap:
    """A pair has a panel for each state of the outcome, and a triple for each level of one side."""
    shape = [len(each) for each in labels]
    order = sorted(range(len(shape)), key=lambda at: shape[at])
    order[-2:] = order[-1], order[-2]  # long labels read best in rows
    names, unit = (
        [shorten(effect.scales[at].variable.name, _LONGEST_NAME) for at in order],
        reading.unit,
    )

    def cells(state: int) -> Any:
        values = np.where(effect.sizes > 0, estimates[state][0].astype(object), np.array(None))
        return values.reshape(shape).transpose(order).tolist()

    if len(shape) == 2:
        panels = [
            Panel(reading.named(x) if len(estimates) > 1 else "", cells(x)) for x in estimates
        ]
    else:
        state = max(estimates, key=lambda x: effect.sizes @ estimates[x][0] ** 2)
        unit = f"Log odds of {reading.named(state)}" if len(estimates) > 1 else unit
        slices = zip(labels[order[0]], cells(state), strict=True)
        panels = [Panel(in_state(shorten(names[0], 24), label), grid) for label, grid in slices]
    hatched = "" if effect.sizes.all() else " Hatched cells had no cases."
    caption = f"{title}: what they add together, beyond their smaller tables.{hatched}{caption}"
    return HeatMap(
        key,
        title,
        caption,
        names[-1],
        names[-2],
        unit,
        labels[order[-1]],
        labels[order[-2]],
        panels,
    )


def cells_table(effects: Sequence[Effect], reading: Reading) -> TableBlock:
    order = max((len(effect.scales) for effect in effects), default=1)
    several = len(reading.states) > 1
    columns = [
        Column("component", "Component"),
        *(
            Column(f"state_{at}", f"State {at}" if order > 1 else "State", "state")
            for at in range(1, order + 1)
        ),
        *[Column("outcome", shorten(reading.outcome.name), "state")] * several,
        Column("cases", "Cases", "number", ".8g"),
        Column("log_odds", "Log odds", "number", ".4f", "What the cell adds. Zero is the average."),
        Column("lower", "Lower", "number", ".4f", "The 95% interval."),
        Column("upper", "Upper", "number", ".4f"),
    ]

    def rows() -> Iterator[tuple[Any, ...]]:
        for effect in effects:
            cells = list(product(*map(level_labels, effect.scales, effect.levels)))
            label, blanks = effect.component.label, [""] * (order - len(effect.scales))
            for state, values in reading.estimates(effect).items():
                outcome = [reading.outcome.states[state]] * several
                for cell, cases, own in zip(
                    cells, effect.sizes.tolist(), values.T.tolist(), strict=True
                ):
                    yield label, *cell, *blanks, *outcome, cases, *own

    return titled_table("effects", reading.unit, columns, list(rows()))
