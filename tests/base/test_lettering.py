"""Text in figures fits, and has its letters."""

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from innsight.base import lettering
from innsight.base.figures import drawing, name_rows, png
from innsight.base.results import Provenance

MADE = Provenance(format=1, dataset="made", simulated=False)


@pytest.fixture
def installed(monkeypatch):
    """The font files of a machine that has none at first."""
    files = []
    monkeypatch.setattr(lettering, "_installed", lambda: files)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    for cached in (remembered := (lettering._family_with, lettering._advise)):
        cached.cache_clear()
    yield files
    for cached in remembered:
        cached.cache_clear()


def font_of(letters, file):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 800), (800, 0)):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(dict.fromkeys(map(ord, letters), "triangle"))
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Triangles", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(file)
    return str(file)


def drawn_name(name):
    """Return a row's name as it is drawn. A letter that its fonts lack would raise a warning."""
    with drawing(f"By {name}", MADE) as chart:
        [text] = name_rows(chart.panel(), [name])
    png(chart)
    assert chart.layout.title == f"By {name}"  # which a browser sets in its own fonts
    return text.get_text()


def test_an_installed_font_lends_the_letters_that_it_has(installed, tmp_path, caplog):
    (tmp_path / "broken.ttf").write_text("no font")
    installed += [str(tmp_path / "broken.ttf"), font_of("价格", tmp_path / "triangles.ttf")]
    assert drawn_name("价格 (é)") == "价格 (é)"
    assert caplog.text == ""


@pytest.mark.usefixtures("installed")
def test_without_such_a_font_it_says_once_what_to_install(caplog):
    assert drawn_name("价格 (é)") == "□□ (é)"
    assert caplog.text.count("fonts-noto-cjk") == 1


@pytest.mark.parametrize(
    "text", ["W" * 90, "i" * 300, "one two three " * 9, "two rather long\nlines " * 9]
)
def test_fitted_and_wrapped_text_is_no_wider_as_it_is_drawn(text):
    with drawing("Widths", MADE) as chart:
        axes = chart.panel()
        texts = [axes.text(0, 0, fit(text, 1.5)) for fit in (lettering.fitted, lettering.wrapped)]
    for each in texts:
        assert 1 < each.get_window_extent().width / chart.dpi <= 1.5
