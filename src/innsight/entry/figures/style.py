"""The look that all figures share. They read in grey, and use no red against green."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from innsight.entry.about import caption

BLUE, ORANGE, GREY, INK = "#17558c", "#e08a1e", "#8c8c8c", "#222222"
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.dpi": 100,
    "font.size": 9,
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,  # users' text stays text, dollar signs and all
}


@contextmanager
def drawing(title: str, origin: dict[str, Any], width: float, height: float) -> Iterator[Figure]:
    """Yield a figure, sized in inches, with its finding on top and its origin at the foot."""
    with matplotlib.rc_context(STYLE):
        figure = Figure((width, height))
        FigureCanvasAgg(figure)
        figure.text(0.12 / width, 1 - 0.12 / height, title, size=12, weight="bold", va="top")
        figure.text(0.12 / width, 0.08 / height, caption(origin), size=8, color="#555555")
        yield figure


def png(figure: Figure) -> bytes:
    """Return the figure as PNG. Call it inside `drawing`, where the style applies."""
    figure.canvas.draw()
    return encoded(figure.canvas)


def encoded(canvas: Any) -> bytes:
    """Return what has been drawn on an Agg canvas as PNG."""
    file = BytesIO()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    pixels.convert("RGB").save(file, "PNG", compress_level=2)
    return file.getvalue()
