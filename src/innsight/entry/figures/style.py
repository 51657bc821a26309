"""The look that all figures share. They read in grey, and use no red against green."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from innsight.entry.about import caption

BLUE, ORANGE, GREY, INK = "#17558c", "#e08a1e", "#8c8c8c", "#222222"
PALE = "#c5d6e6"
EDGE, TITLE_SIZE = 0.12, 12  # inches, points
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # left to itself, matplotlib lays out every tick again to place a title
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
        retitle(figure.text(EDGE / width, 1 - EDGE / height, "", weight="bold", va="top"), title)
        figure.text(EDGE / width, 0.08 / height, caption(origin), size=8, color="#555555")
        yield figure


def retitle(text: Text, title: str) -> None:
    """Set a figure's title, in smaller type if it would run off the edge."""
    text.set(text=title, size=TITLE_SIZE)
    room = text.figure.bbox.width - 2 * EDGE * text.figure.dpi
    while (width := text.get_window_extent().width) > room:
        text.set_fontsize(float(text.get_fontsize()) * 0.98 * room / width)


def shortened(label: str, letters: int) -> str:
    """Return a label that fits, keeping both its ends."""
    tail = letters // 3
    return label if len(label) <= letters else f"{label[: letters - tail - 1]}…{label[-tail:]}"


def in_percent(*scales: Axis) -> None:
    """Mark axes of shares in per cent."""
    for scale in scales:
        scale.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%")


def in_thousands(scale: Axis) -> None:
    """Mark an axis with commas between thousands."""
    scale.set_major_formatter("{x:,.10g}")


def key_above(axes: Axes, columns: int) -> None:
    """Put the legend over the axes, where no data can run through it."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), ncols=columns, borderaxespad=0)


def not_applicable(subject: str, reason: str, origin: dict[str, Any]) -> bytes:
    """Return what stands in for a figure that this table cannot give."""
    with drawing(f"{subject} is not applicable", origin, 9, 1.4) as figure:
        figure.text(EDGE / 9, 0.65, textwrap.fill(reason[0].upper() + reason[1:], 130), va="top")
        return png(figure)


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
