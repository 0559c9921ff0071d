"""The look that all figures share."""

from collections.abc import Sequence

from matplotlib.axes import Axes

# Blue and orange stay apart for colour-blind readers (Okabe and Ito's palette).
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#b4bfc9", "#373c44"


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
