"""Drawing any figure."""

import io
import threading
import warnings
from typing import Literal

from engine.report.blocks import Curves, Figure, Graph, Histogram

_matplotlib = threading.Lock()  # its settings are global


def draw(block: Figure, file_format: Literal["svg", "pdf"]) -> bytes:
    import matplotlib.style  # slow to import, and only figures need it

    from engine.report.figures import curves, graph, histogram, plot, style

    settings = {
        "svg.hashsalt": "occamweb",
        "svg.fonttype": "none" if isinstance(block, Graph) else "path",  # names in any script
        "pdf.fonttype": 42,  # TrueType, as journals ask
        "text.parse_math": False,
        "text.color": style.INK,
    }
    with _matplotlib, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if isinstance(block, Graph):
            figure = graph.graph_figure(block)
        elif isinstance(block, Curves):
            figure = curves.curves_figure(block)
        elif isinstance(block, Histogram):
            figure = histogram.histogram_figure(block)
        else:
            figure = plot.plot_figure(block)
        drawn = io.BytesIO()
        undated = {"Date" if file_format == "svg" else "CreationDate": None}
        figure.savefig(drawn, format=file_format, metadata=undated)
    return drawn.getvalue()
