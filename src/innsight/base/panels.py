"""A figure's PNG file says where its panels lie, so that a page can set them one under another.

So a figure is drawn once, for a desk and for a phone. Nothing here imports matplotlib.
"""

from dataclasses import dataclass
from io import BytesIO

from PIL import Image
from PIL.PngImagePlugin import PngInfo
from pydantic import BaseModel, ValidationError

KEYWORD = "innsight.layout"  # of the text chunk


class Place(BaseModel):
    box: tuple[int, int, int, int]  # left, top, right and bottom, in pixels
    description: str


class Layout(BaseModel):
    title: str = ""
    note: str = ""
    foot: str = ""
    across: int = 1
    panels: list[Place] = []


@dataclass(frozen=True)
class Panel:
    png: bytes
    size: tuple[int, int]
    description: str


def as_png(image: Image.Image, dpi: float, layout: Layout | None = None) -> bytes:
    file, notes = BytesIO(), PngInfo()
    if layout:
        notes.add_itxt(KEYWORD, layout.model_dump_json())
    image.save(file, "PNG", compress_level=2, pnginfo=notes, dpi=(dpi, dpi))
    return file.getvalue()


def cut_up(png: bytes) -> tuple[Layout | None, list[Panel]]:
    """Return a figure's words and its panels. A file that names none is one panel, whole."""
    image = Image.open(BytesIO(png), formats=["PNG"])
    try:
        layout = Layout.model_validate_json(image.info.get(KEYWORD, ""))
    except ValidationError:
        layout = Layout()
    if not layout.title:
        return None, [Panel(png, image.size, "")]
    crops = [(image.crop(place.box), place.description) for place in layout.panels]
    return layout, [
        Panel(as_png(crop, image.info["dpi"][0]), crop.size, said) for crop, said in crops
    ]
