"""The look that all figures share. They read in grey, and use no red against green."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from innsight.base.results import Line, Provenance
from innsight.base.wording import Wording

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


class Chart(Figure):
    """A figure that keeps the style wherever it is drawn, and that a notebook displays."""

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return png(self)


@contextmanager
def drawing(title: str, provenance: Provenance, width: float, height: float) -> Iterator[Figure]:
    """Yield a figure, sized in inches, with its finding on top and its provenance at the foot."""
    with matplotlib.rc_context(STYLE):
        figure = Chart((width, height))
        FigureCanvasAgg(figure)
        retitle(figure.text(EDGE / width, 1 - EDGE / height, "", weight="bold", va="top"), title)
        foot = provenance.caption()
        figure.text(EDGE / width, 0.08 / height, foot, size=8, color="#555555")
        yield figure
        if provenance.event:
            _reword(figure, provenance.wording)


def _reword(figure: Figure, wording: Wording) -> None:
    values = {text for axes in figure.axes for text in axes.texts}
    for text in figure.findobj(Text):
        text.set_text((wording.label if text in values else wording.phrase)(text.get_text()))
    retitle(figure.texts[0], figure.texts[0].get_text())


def image_figure(file: bytes) -> Figure:
    """Return a figure that shows a saved PNG file."""
    pixels = np.asarray(Image.open(BytesIO(file)))
    figure = Chart((pixels.shape[1] / 100, pixels.shape[0] / 100), dpi=100)
    FigureCanvasAgg(figure)
    figure.figimage(pixels)
    return figure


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


def not_applicable(subject: str, reason: str, provenance: Provenance) -> Figure:
    """Return what stands in for a figure that this table cannot give."""
    with drawing(f"{subject} is not applicable", provenance, 9, 1.4) as figure:
        figure.text(EDGE / 9, 0.65, textwrap.fill(reason[0].upper() + reason[1:], 130), va="top")
        return figure


def png(figure: Figure) -> bytes:
    """Return the figure as a PNG file."""
    figure.canvas.draw()
    return encoded(figure.canvas)


def encoded(canvas: Any) -> bytes:
    """Return what has been drawn on an Agg canvas as PNG."""
    file = BytesIO()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    pixels.convert("RGB").save(file, "PNG", compress_level=2)
    return file.getvalue()


LINE = 0.3  # inches
HATCHED: dict[str, Any] = {"color": ORANGE, "hatch": "//", "edgecolor": "white"}


def bars(
    axes: Axes, lines: list[Line], floor: float = 0.0, leaky: Sequence[bool] = (), letters: int = 42
) -> None:
    """Draw scores as bars from `floor`, and changes as bars from their start.

    Leaky scores are hatched. Among changes, scores are in bold.
    """
    changes = any(line.start is not None for line in lines)
    for at, line in enumerate(lines):
        start, estimate = line.start or 0.0, line.estimate
        if line.start is not None:
            axes.barh(at, estimate.value, 0.62, start, color=ORANGE, alpha=0.75)
        elif not np.isnan(estimate.value):
            look = HATCHED if leaky and leaky[at] else {"color": BLUE}
            axes.barh(at, estimate.value - floor, 0.62, floor, alpha=0.75, **look)
        if not np.isnan(estimate.low):
            ends = [start + estimate.low, start + estimate.high]
            axes.plot(ends, [at, at], "|-", color=INK, lw=1)
        weight = "bold" if changes and line.start is None else "normal"
        beside = axes.get_yaxis_transform()
        for across, side, text in (
            (-0.015, "right", shortened(line.label, letters)),
            (1.02, "left", line.text),
        ):
            axes.text(across, at, text, ha=side, va="center", weight=weight, transform=beside)
    axes.set(ylim=(len(lines) - 0.5, -0.5), yticks=[])
    axes.use_sticky_edges = False
    axes.locator_params("x", nbins=6)
