"""The look that all figures share."""

from matplotlib.axes import Axes

# Blue and orange stay apart for colour-blind readers (Okabe and Ito's palette).
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#b4bfc9", "#373c44"


def finish_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set_xlabel(x_label, color=INK)
    axes.set_ylabel(y_label, color=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#edf0f3")
    axes.set_axisbelow(True)
