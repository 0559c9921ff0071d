"""Drawing any figure, by the module that is named after its kind."""

import io
import threading
import warnings
from pkgutil import resolve_name
from typing import Literal

from engine.report.blocks import (
    Bars,
    Effects,
    Figure,
    Forest,
    Graph,
    HeatMap,
    Map,
    Mosaic,
    Outline,
    Profile,
)

# Their text stays text, so that any alphabet shows.
_WITH_NAMES = Graph | Bars | Map | Outline | Profile | Effects | Forest | Mosaic | HeatMap
_DOTS_PER_INCH, _MOST_DOTS = 300, 6000
_NARROW = 4.6  # inches
_matplotlib = threading.Lock()  # its settings are global


def draw(block: Figure, file_format: Literal["svg", "pdf", "png"], narrow: bool = False) -> bytes:
    """A `narrow` figure is laid out for a phone, with text of the same size."""
    import matplotlib.style  # slow to import, and only figures need it

    from engine.report.figures import style

    settings = {
        "svg.hashsalt": "occamweb",
        "svg.fonttype": "none" if isinstance(block, _WITH_NAMES) else "path",
        "pdf.fonttype": 42,  # TrueType, as journals ask
        "text.parse_math": False,
        "text.color": style.INK,
    }
    with _matplotlib, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = resolve_name(f"engine.report.figures.{block.kind}:{block.kind}_figure")(block)
        width, height = figure.get_size_inches()
        if narrow and width > _NARROW and not isinstance(block, Graph | Outline):
            figure.set_size_inches(_NARROW, height)
            figure.set_layout_engine("constrained")
        drawn = io.BytesIO()
        undated = {"Date" if file_format == "svg" else "CreationDate": None}
        dots = (
            min(_DOTS_PER_INCH, _MOST_DOTS / max(figure.get_size_inches()))
            if file_format == "png"
            else "figure"
        )
        figure.savefig(drawn, format=file_format, metadata=undated, dpi=dots)
    return drawn.getvalue()
