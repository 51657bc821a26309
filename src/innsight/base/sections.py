"""What a stage contributes to the report. Every string is plain text, and is escaped on a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, ParamSpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure

P = ParamSpec("P")
# The page's parts, in the order of the verdict's answers.
Topic = Literal["trust", "quality", "worth", "other"]
TOPICS: dict[Topic, str] = {
    "trust": "Evidence on trust",
    "quality": "Evidence on the model",
    "worth": "Evidence on acting",
    "other": "More",
}


class Drawing:
    """A figure that is drawn only when it is asked for. As bytes, it is a PNG file."""

    def __init__(self, draw: Callable[P, "Figure"], *args: P.args, **kwargs: P.kwargs) -> None:
        self.figure: Callable[[], Figure] = partial(draw, *args, **kwargs)
        self.png: bytes | None = None

    @classmethod
    def from_bytes(cls, png: bytes, source: str) -> "Drawing":
        if not png.endswith(b"IEND\xaeB`\x82"):
            raise ValueError("it is not a whole PNG file")

        def draw() -> "Figure":
            from innsight.base.figures import image_figure

            return image_figure(png)

        drawing = Drawing(draw)
        drawing.png = png
        return drawing

    def __bytes__(self) -> bytes:
        if self.png is None:
            from innsight.base.figures import png

            self.png = png(self.figure())
        return self.png


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # already formatted


@dataclass(frozen=True)
class Picture:
    drawing: Drawing
    description: str  # for those who cannot see it


@dataclass(frozen=True)
class Section:
    title: str
    findings: Sequence[str]  # a sentence or two that open it, or none
    evidence: Sequence[str | Table | Picture]  # a string is a paragraph
    topic: Topic = "other"

    def drawings(self) -> list[Drawing]:
        return [part.drawing for part in self.evidence if isinstance(part, Picture)]


def table_text(table: Table) -> str:
    """Return the table with its first column to the left, and the others to the right."""
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (
        [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])] for first, *others in lines
    )
    return "\n".join([f"{table.caption}:", *("  " + "  ".join(cells) for cells in padded)])


def section_text(section: Section | None) -> str:
    """Return the tables and paragraphs, and last the findings, where a terminal leaves the eye."""
    parts = [*section.evidence, *section.findings] if section else []
    texts = [table_text(part) if isinstance(part, Table) else part for part in parts]
    return "\n\n".join(text for text in texts if isinstance(text, str))
