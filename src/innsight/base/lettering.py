"""Text in figures: the fonts that have its letters, and how much of it fits."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.text import Text

FAMILY = "DejaVu Sans"  # comes with matplotlib
SIZE, SMALL = 9, 8  # points. No text is smaller
BOLD = 1.15  # times as wide
UNWRITABLE = "\N{WHITE SQUARE}"


@cache
def _own() -> FT2Font:
    """Return the font, from memory: forked workers would share an open file's position."""
    file = font_manager.findfont(font_manager.FontProperties(family=FAMILY))
    return FT2Font(BytesIO(Path(file).read_bytes()))


@cache
def _ems(letter: str) -> float:
    if not _own().get_char_index(ord(letter)):
        return 1.0  # as a Chinese letter is
    return _own().load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / _own().units_per_EM


def width(text: str, size: float = SIZE) -> float:
    """Return the width of its longest line in inches, with a little to spare for hinting."""
    return max(sum(map(_ems, line)) for line in text.split("\n")) * 1.02 * size / 72


def shortened(label: str, letters: int) -> str:
    """Return a label that fits, keeping both its ends."""
    tail = letters // 3
    end = label[len(label) - tail :]
    return label if len(label) <= letters else f"{label[: letters - tail - 1]}…{end}"


def fitted(label: str, inches: float, size: float = SIZE) -> str:
    """Return it on one line, shortened to that width."""
    label = " ".join(label.split())
    tries = (shortened(label, letters) for letters in range(min(len(label), 100), 0, -1))
    return next((text for text in tries if width(text, size) <= inches), "")


def wrapped(text: str, inches: float, size: float = SIZE) -> str:
    """Return it in lines of that width."""
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in paragraph.split():
            if width(longer := f"{lines[-1]} {word}".lstrip(), size) <= inches:
                lines[-1] = longer
            else:
                lines[-1:] = filter(None, [lines[-1], fitted(word, inches, size)])
    return "\n".join(lines)


@cache
def _installed() -> list[str]:
    """Return this machine's font files, plain ones first. matplotlib's own list may be old."""
    files = [file for file in font_manager.findSystemFonts() if "lastresort" not in file.lower()]
    return sorted(files, key=lambda file: ("Bold" in file, "Serif" in file, file))


@cache
def _family_with(letter: str) -> str | None:
    if _own().get_char_index(ord(letter)):
        return FAMILY
    for file in _installed():
        with suppress(OSError, RuntimeError):  # of a file that FreeType cannot read
            if FT2Font(file).get_char_index(ord(letter)):
                return _borrowed(file)
    return None


@cache
def _borrowed(file: str) -> str:
    """Let its one weight stand for plain and bold type, or matplotlib would complain of each."""
    entry = font_manager.ttfFontProperty(FT2Font(file))
    font_manager.fontManager.ttflist += [replace(entry, weight=weight) for weight in (400, 700)]
    return entry.name


@cache
def _advise() -> None:
    logging.getLogger("innsight").warning(
        f"No installed font has some of this table's letters, so figures show {UNWRITABLE} for "
        "them. Install one that has (for Chinese, Japanese and Korean: fonts-noto-cjk)."
    )


def find_fonts(text: Text) -> None:
    """Give a text the installed fonts that have its letters between them."""
    if (said := text.get_text()).isascii():
        return
    families = {letter: _family_with(letter) for letter in said.replace("\n", "")}
    if unwritable := {ord(letter): UNWRITABLE for letter in families if not families[letter]}:
        _advise()
        text.set_text(said.translate(unwritable))
    text.set_fontfamily(list(dict.fromkeys(filter(None, [FAMILY, *families.values()]))))
