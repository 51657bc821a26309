"""The look that all figures share. They read in grey, and use no red against green.

A figure is a grid of panels. Each is as wide as a phone can show with its text readable, and has
its own labels and key, so that the report can set the panels one under another.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation
from PIL import Image

from innsight.base.lettering import BOLD, SIZE, SMALL, find_fonts, fitted, width, wrapped
from innsight.base.panels import Layout, Place, as_png
from innsight.base.results import Line, Provenance
from innsight.base.wording import Wording

BLUE, ORANGE, GREY, INK = "#17558c", "#e08a1e", "#8c8c8c", "#222222"
PALE = "#c5d6e6"
DPI, SCREEN_DPI = 150, 100
TITLE_SIZE, HEADING_SIZE = 12, 10  # points
# In inches: a panel's width, its margins, the gap between its axes, and the widest name of a row.
PANEL, EDGE, RIGHT, GAP, NAME = 4.2, 0.06, 0.24, 0.22, 1.75
ROOM = PANEL - 2 * EDGE
TICK = 0.1  # inches from an axis to its numbers
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": HEADING_SIZE,
    "axes.titley": 1.0,  # left to itself, matplotlib lays out every tick again to place a title
    "figure.dpi": DPI,
    "font.size": SIZE,
    "legend.borderaxespad": 0.2,
    "legend.borderpad": 0,
    "legend.columnspacing": 1,
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "text.color": INK,
    "text.hinting": "no_hinting",  # a page scales the letters anyway, and hinting them is slow
    "text.parse_math": False,  # users' text stays text, dollar signs and all
}
KEY = (1.8 + 0.5 + 1) * SIZE / 72  # inches that an entry of a key takes beside its text


def _height(text: str, size: float = SIZE) -> float:
    """Return the inches that its lines take."""
    return len(text.splitlines()) * 1.3 * size / 72


@dataclass
class _Panel:
    """Axes side by side, and the margins in inches that their text needs."""

    axes: list[Axes]
    tall: float
    left: float = 0
    above: float = 0
    below: float = 0

    @property
    def wide(self) -> float:
        """The width of each axes."""
        return (PANEL - self.left - RIGHT + GAP) / len(self.axes) - GAP

    def fit(self) -> None:
        """Wrap and place the text. Measuring it here spares matplotlib's passes of layout."""
        first = self.axes[0]
        up = wrapped(first.get_ylabel(), self.tall + 0.2)
        marks = first.yaxis.get_major_formatter().format_ticks(list(first.get_yticks()))
        names = [width(text.get_text(), SMALL) for text in first.texts if text.get_gid() == "row"]
        beside = TICK + max([0.1, *names, *map(width, marks)])
        self.left = EDGE + _height(up) + 0.05 * bool(up) + beside
        first.set_ylabel(up)
        first.yaxis.set_label_coords(-(beside + 0.05) / self.wide, 0.5)
        alone, start = len(self.axes) == 1, (EDGE - self.left) / self.wide
        for axes in self.axes:
            key = _key_above(axes, (start, 1 + 0.07 / self.tall))
            room = ROOM if alone else self.wide + GAP / 2
            size = HEADING_SIZE if alone else SMALL
            title = wrapped(axes.get_title("left"), room, size)
            axes.set_title(title, x=start * alone, pad=72 * (key + 0.1), size=size)
            self.above = max(self.above, 0.16 + key + _height(title, size))

            across = wrapped(axes.get_xlabel(), room)
            overhang = max(0, (width(across) - self.wide) / 2 - (RIGHT - EDGE)) * alone
            axes.set_xlabel(across)
            axes.xaxis.set_label_coords(0.5 - overhang / self.wide, -0.29 / self.tall)
            self.below = max(self.below, 0.35 + _height(across))

    def description(self) -> str:
        texts = (
            t for a in self.axes for t in (a.get_title("left"), a.get_ylabel(), a.get_xlabel())
        )
        return "; ".join(dict.fromkeys(" ".join(text.split()) for text in texts if text.strip()))


def _key_above(axes: Axes, corner: tuple[float, float]) -> float:
    """Put any key over the axes, where no data can run through it, and return its height."""
    handles, labels = axes.get_legend_handles_labels()
    if axes.get_legend() or not labels:
        return 0
    entries = np.array([KEY + width(label) for label in labels])
    fitting = (
        columns
        for columns in range(len(labels), 1, -1)
        if sum(map(max, np.array_split(entries, columns))) <= ROOM + SIZE / 72
    )
    columns = next(fitting, 1)
    axes.legend(handles, labels, loc="lower left", bbox_to_anchor=corner, ncols=columns)
    return -(-len(labels) // columns) * 1.4 * SIZE / 72 + 0.05


class Chart(Figure):
    """A figure that keeps the style wherever it is drawn, and that a notebook displays."""

    def __init__(self, *size: Any, **options: Any) -> None:
        super().__init__(*size, **options)
        FigureCanvasAgg(self)
        self.panels: list[_Panel] = []
        self.layout = Layout()

    def panel(self, tall: float = 2.3, **labels: Any) -> Axes:
        """Add a panel whose axes are `tall` inches high. Whatever has a label gets into its key."""
        [axes] = self.split_panel(1, tall)
        axes.set(**labels)
        return axes

    def split_panel(self, parts: int, tall: float) -> list[Axes]:
        """Add a panel of several axes side by side, which share the names of their rows."""
        row = [self.add_axes((0, 0, 1, 1)) for _ in range(parts)]
        for axes in row:
            axes.locator_params(nbins=5 if parts == 1 else 3)
        self.panels.append(_Panel(row, tall))
        return row

    def arrange(self, across: int) -> None:
        """Size the figure, and set its panels in rows between the title and the foot."""
        title, foot, *notes = self.texts
        said = dict(zip(("title", "foot", "note"), map(Text.get_text, self.texts), strict=False))
        across = max(1, min(across, len(self.panels)))
        wide, down = PANEL * across, 0.12
        room = wide - 2 * EDGE
        tops = {}
        for text in (title, *notes):
            size = float(text.get_fontsize())
            text.set_text(wrapped(text.get_text(), room, size * (BOLD if text is title else 1)))
            tops[text], down = down, down + _height(text.get_text() or " ", size) + 0.06
        places, corners = [], []
        for start in range(0, len(self.panels), across):
            row = self.panels[start : start + across]
            for panel in row:
                panel.fit()
            start_of_row = down
            top = down + max(panel.above for panel in row)
            for column, panel in enumerate(row):
                left, bottom = PANEL * column, top + panel.tall
                box = (left, start_of_row, left + PANEL, bottom + panel.below)
                pixels: Any = tuple(round(edge * self.dpi) for edge in box)
                places.append(Place(box=pixels, description=panel.description()))
                corners.append((left + panel.left, bottom))
                down = max(down, bottom + panel.below + 0.04)
        foot.set_text(wrapped(foot.get_text(), room, SMALL))
        tops[foot], tall = down, down + _height(foot.get_text() or " ", SMALL) + 0.06
        self.set_size_inches(wide, tall)
        for text, top in tops.items():
            text.set_position((EDGE / wide, 1 - top / tall))
        for panel, (left, bottom) in zip(self.panels, corners, strict=True):
            for at, axes in enumerate(panel.axes):
                x = left + at * (panel.wide + GAP)
                axes.set_position(
                    (x / wide, 1 - bottom / tall, panel.wide / wide, panel.tall / tall)
                )
        self.layout = Layout(**said, across=across, panels=places)

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return png(self), {"width": round(self.get_figwidth() * SCREEN_DPI)}


@contextmanager
def drawing(title: str, provenance: Provenance, across: int = 2, note: str = "") -> Iterator[Chart]:
    """Yield a figure to add panels to. It gets its finding on top, its provenance at the foot."""
    with matplotlib.rc_context(STYLE):
        chart = Chart()
        chart.text(0, 0, title, size=TITLE_SIZE, weight="bold", va="top")
        chart.text(0, 0, provenance.caption(), size=SMALL, color="#555555", va="top")
        if note:
            chart.text(0, 0, note, va="top")
        yield chart
        if provenance.event:
            _reword(chart, provenance.wording)
        chart.arrange(across)
        for text in chart.findobj(Text):
            find_fonts(text)


def _reword(chart: Chart, wording: Wording) -> None:
    values = {text for axes in chart.axes for text in axes.texts}
    for text in chart.findobj(Text):
        text.set_text((wording.label if text in values else wording.phrase)(text.get_text()))
    for axes in chart.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handle.set_label(wording.phrase(label))


def image_figure(file: bytes) -> Figure:
    """Return a figure that shows a saved PNG file."""
    image = Image.open(BytesIO(file))
    dpi = round(image.info.get("dpi", [SCREEN_DPI])[0])
    figure = Chart((image.width / dpi, image.height / dpi), dpi=dpi)
    figure.figimage(np.asarray(image.convert("RGB")))
    return figure


def name_rows(
    axes: Axes, names: Sequence[str], places: Sequence[float] = (), inches: float = NAME
) -> list[Text]:
    """Name the rows of the axes, the first on top. Text is drawn much faster than ticks are."""
    places = places or range(len(names))
    axes.set(yticks=[], ylim=(places[-1] + 0.6, places[0] - 0.6))
    style = {"size": SMALL, "ha": "right", "va": "center", "gid": "row"}
    beside = axes.get_yaxis_transform() + ScaledTranslation(-0.05, 0, axes.figure.dpi_scale_trans)
    return [
        axes.text(0, place, fitted(name, inches, SMALL), style, transform=beside)
        for place, name in zip(places, names, strict=True)
    ]


def number_columns(axes: Axes, count: int) -> None:
    """Mark the columns of a heat map by the numbers that its rows bear."""
    marked = range(0, count, 1 + count // 12)
    axes.set_xticks(marked, [str(at + 1) for at in marked], size=SMALL)


def in_percent(*scales: Axis) -> None:
    """Mark axes of shares in per cent."""
    for scale in scales:
        scale.set_major_formatter(lambda share, _: f"{round(100 * share, 6):zg}%")


def in_thousands(scale: Axis) -> None:
    """Mark an axis with commas between thousands."""
    scale.set_major_formatter("{x:,.10g}")


def not_applicable(subject: str, reason: str, provenance: Provenance) -> Figure:
    """Return what stands in for a figure that this table cannot give."""
    note = reason[0].upper() + reason[1:]
    with drawing(f"{subject} is not applicable", provenance, note=note) as chart:
        return chart


def png(figure: Figure) -> bytes:
    """Return the figure as a PNG file."""
    figure.canvas.draw()
    return encoded(figure)


def encoded(figure: Any) -> bytes:
    """Return what has been drawn on a chart as PNG. With a palette it is small and quickly made."""
    canvas = figure.canvas
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    image: Any = pixels.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    palette, paper = image.getpalette(), 3 * image.getpixel((0, 0))
    palette[paper : paper + 3] = pixels.getpixel((0, 0))[:3]  # type: ignore[index]
    image.putpalette(palette)  # or white would be the mean of all that is nearly white
    return as_png(image, figure.dpi, figure.layout)


ROW = 0.33  # inches, of a bar with its name above it
HATCHED: dict[str, Any] = {"color": ORANGE, "hatch": "//", "edgecolor": "white"}


def bars(chart: Chart, lines: list[Line], floor: float = 0.0, leaky: Sequence[bool] = ()) -> Axes:
    """Add a panel of scores as bars from `floor`, and of changes as bars from their start.

    Leaky scores are hatched. Among changes, scores are in bold.
    """
    axes, changes = chart.panel(ROW * len(lines)), any(line.start is not None for line in lines)
    for at, line in enumerate(lines):
        start, estimate = line.start or 0.0, line.estimate
        if line.start is not None:
            axes.barh(at, estimate.value, 0.34, start, color=ORANGE, alpha=0.75)
        elif not np.isnan(estimate.value):
            look = HATCHED if leaky and leaky[at] else {"color": BLUE}
            axes.barh(at, estimate.value - floor, 0.34, floor, alpha=0.75, **look)
        bold = changes and line.start is None
        style = {"va": "baseline", "weight": "bold" if bold else "normal"}
        name = fitted(line.label, 3.15, SIZE * (BOLD if bold else 1))
        for side, text in enumerate((name, line.text.partition(" (")[0])):
            over = {"ha": ("left", "right")[side], "transform": axes.get_yaxis_transform()}
            axes.text(side, at - 0.3, text, style, **over)
    ends = np.array(
        [np.add(line.start or 0, (line.estimate.low, line.estimate.high)) for line in lines]
    )
    axes.hlines(range(len(lines)), *ends.T, color=INK, lw=1.2)
    axes.set(ylim=(len(lines) - 0.6, -0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.use_sticky_edges = False
    return axes
