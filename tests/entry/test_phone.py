"""Every figure and table can be read on a phone, as a real browser shows it.

A figure is pixels. So each text is noted as matplotlib puts it on them, and its size is then
multiplied by the scale at which the browser shows those pixels.
"""

import itertools
from dataclasses import dataclass

import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from PIL import Image

from innsight import Recommender, Study
from innsight.base import figures
from innsight.base.page import fragment, whole_page
from innsight.base.panels import as_png
from innsight.base.sections import Drawing, Picture, Section
from innsight.entry.pipelines import CANCELLATIONS
from innsight.study import figures as scores

PHONE, LEAST = {"width": 390, "height": 844}, 9  # pixels
LONG = "Corporate accounts of the whole WESTERN MEDITERRANEAN region"
SHOWN = """all => all.map(figure => ({
    title: figure.querySelector("figcaption b").textContent,
    scales: [...figure.querySelectorAll("img")].map(
        image => image.getBoundingClientRect().width / image.naturalWidth),
    words: [...figure.querySelectorAll("figcaption, small")].map(
        text => parseFloat(getComputedStyle(text).fontSize)),
}))"""
BEYOND = """all => all.filter(part => part.getBoundingClientRect().right > innerWidth
    || part.getBoundingClientRect().left < 0
    || part.clientWidth && part.scrollWidth > part.clientWidth + 1
).map(part => part.outerHTML.slice(0, 100))"""


@dataclass
class Drawn:
    text: str
    size: float  # of its type, in the figure's pixels
    box: Bbox


@pytest.fixture(scope="module", autouse=True)
def _in_one_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("phone"))
        yield


@pytest.fixture(scope="module")
def drawn():
    """By its title, each figure that becomes a PNG file, with the text in its panels."""
    charts, texts, drawing = {}, [], []
    draw, put, encoded = Text.draw, RendererAgg.draw_text, figures.encoded

    def noted_draw(text, renderer):
        drawing[:] = [text]
        draw(text, renderer)

    def noted_put(renderer, context, x, y, line, font, *more, **options):
        [text] = drawing
        if text not in text.figure.texts and (not texts or texts[-1][0] is not text):
            size = renderer.points_to_pixels(font.get_size_in_points())
            texts.append((text, Drawn(text.get_text(), size, text.get_window_extent(renderer))))
        put(renderer, context, x, y, line, font, *more, **options)

    def noted_encoded(chart):
        charts[chart.layout.title] = (chart, [each for _, each in texts])
        texts.clear()
        scores._shared_axes.cache_clear()  # or the next scores would draw only a part of their text
        return encoded(chart)

    scores._shared_axes.cache_clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noted_draw)
        patch.setattr(RendererAgg, "draw_text", noted_put)
        patch.setattr(figures, "encoded", noted_encoded)
        yield charts


@pytest.fixture(scope="module")
def table(simulation):
    texts = {"market_segment": str, "hotel": str}
    return simulation.table.astype(texts).replace(
        {"Groups": LONG, "Simulated City": f"Hotel {LONG}"}
    )


@pytest.fixture(scope="module")
def hotel(table):
    quick = {"books": {"horizons": [7], "refit_days": 300}, "ablation": {"resamples": 40}}
    return Study(dataset="portugal", data=table, model="logistic", training={"trials": 2}, **quick)


@pytest.fixture(scope="module")
def cancellations(hotel, drawn):
    return hotel.run(*CANCELLATIONS.stages).report()


@pytest.fixture(scope="module")
def review(hotel, table, drawn):
    hotel.save()
    opened = Study.open(hotel.folder, hotel.folder / "data/model.skops")
    scored = opened.predict(table, reasons=0, as_of="2017-03-10")
    sheet = opened.overbook(table, "2017-06-01", books={"horizons": [7], "refit_days": 300})
    coming = fragment([Section("Nights", [], [Picture(sheet.chart, "")])])
    return opened.review([scored, sheet], table)._repr_html_() + coming


@pytest.fixture(scope="module")
def recommender(drawn):
    model = Recommender(simulate={"rows": 4000}, model="hybrid")
    model.ablate()
    return model.report()


@pytest.fixture
def phone(browser):
    """Show a page on a phone, with all that is folded open."""
    tab = browser.new_page(viewport=PHONE)

    def show(html):
        tab.set_content(html)
        tab.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
        return tab

    yield show
    tab.close()


def smallest_text(tab, drawn):
    """Return the size on the screen of the smallest text in each figure, by its title."""
    return {
        shown["title"]: min(
            min(shown["scales"]) * min(text.size for text in drawn[shown["title"]][1]),
            *shown["words"],
        )
        for shown in tab.eval_on_selector_all("figure", SHOWN)
    }


PAGES = {"cancellations": 14, "review": 2, "recommender": 3}  # and their figures


@pytest.mark.server
@pytest.mark.parametrize("name", PAGES)
def test_no_text_of_a_figure_is_under_nine_pixels(name, request, drawn, phone):
    sizes = smallest_text(phone(request.getfixturevalue(name)), drawn)
    assert len(sizes) == PAGES[name]
    assert {title: size for title, size in sizes.items() if size < LEAST} == {}


@pytest.mark.server
@pytest.mark.parametrize("name", ["cancellations", "recommender"])
def test_nothing_lies_off_the_screen_and_the_verdict_is_on_the_first(name, request, phone):
    tab = phone(request.getfixturevalue(name))
    assert tab.eval_on_selector_all("body *", BEYOND) == []
    answers = tab.locator(".answer strong")
    assert answers.count() == 3
    last = answers.last.bounding_box()
    assert last["y"] + last["height"] < PHONE["height"]


@pytest.mark.server
@pytest.mark.usefixtures(*PAGES)
def test_each_text_lies_whole_in_one_panel_and_on_no_other_text(drawn):
    faults = []
    for title, (chart, texts) in drawn.items():
        top = chart.bbox.height
        places = (place.box for place in chart.layout.panels)
        panels = [Bbox([[x0, top - y1], [x1, top - y0]]) for x0, y0, x1, y1 in places]
        for text in texts:
            if not any(panel.count_contains(text.box.corners()) == 4 for panel in panels):
                faults.append((title, text.text))
        for one, other in itertools.combinations(texts, 2):
            if one.box.padded(-1).overlaps(other.box.padded(-1)):
                faults.append((title, one.text, other.text))
        faults += [t for t in chart.texts if t.get_window_extent().x1 > chart.bbox.x1]
    assert faults == []


def test_the_measure_finds_the_small_text_of_a_wide_figure(drawn, phone, monkeypatch):
    provenance = Study().config.provenance()
    monkeypatch.setattr(figures, "PANEL", 10)
    with figures.drawing("Wide", provenance) as chart:
        chart.panel()
    section = Section("Part", [], [Picture(Drawing(lambda: chart), "")])
    sizes = smallest_text(phone(whole_page(provenance, [section])), drawn)
    del drawn["Wide"]
    assert sizes == {"Wide": pytest.approx(9 / 72 * 366 / 10, abs=0.01)}


def test_a_figure_that_was_stored_without_panels_scrolls_rather_than_shrinks(phone):
    stored = Drawing.from_bytes(as_png(Image.new("RGB", (1100, 420)), 100), "scores.png")
    section = Section("Part", [], [Picture(stored, "")])
    tab = phone(whole_page(Study().config.provenance(), [section]))
    assert tab.locator("img").bounding_box()["width"] / 1100 * 9 * 100 / 72 >= LEAST
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
