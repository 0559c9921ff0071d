"""The look that all figures share."""

import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

# Blue and orange stay apart for colour-blind readers (Okabe and Ito's palette).
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#b4bfc9", "#373c44"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def finish_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set_xlabel(x_label, color=INK)
    axes.set_ylabel(y_label, color=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#edf0f3")
    axes.set_axisbelow(True)


def name_rows(axes: Axes, labels: Sequence[str], x_label: str) -> None:
    """Label the rows of a horizontal chart, from the top down."""
    axes.set_yticks(range(len(labels)), labels, color=INK)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params("y", length=0)
    axes.set_xlabel(x_label, color=INK)
    axes.spines[["top", "right", "left"]].set_visible(False)


def wrapped(label: str, width: int) -> str:
    """A label in at most two lines. A longer one keeps its end, where labels tend to differ."""
    if len(label) > 2 * width - 8:
        label = f"{label[: width - 4]}… {label[-(width - 8) :]}"
    return "\n".join(textwrap.wrap(label, width))


def name_series(figure: Figure, labels: Sequence[str]) -> None:
    """Give a key to the colours, if there are several."""
    if len(labels) > 1:
        across = len(labels) if sum(map(len, labels)) <= 30 else 3
        pairs = zip(labels, COLOURS, strict=False)
        keys = [Patch(color=colour, label=wrapped(label, 26)) for label, colour in pairs]
        figure.legend(
            handles=keys, loc="outside upper right", ncols=across, frameon=False, fontsize=9
        )
