"""What the figures say, and that all of it can be read."""

import pandas as pd
import pytest
from matplotlib.text import Text

from innsight.base import figures as style
from innsight.monitoring.report import review_figure

ORIGIN = {"dataset": "made"}


@pytest.fixture(autouse=True)
def figures_for_pngs(monkeypatch):
    """Make each function return the figure that it drew, in place of its PNG."""
    monkeypatch.setattr(style, "encoded", lambda canvas: canvas.figure)


def title(figure):
    return figure.texts[0].get_text()


def cut_off(figure):
    """Return the titles, labels and keys that run over the figure's edge."""
    texts = [*figure.texts]
    for axes in figure.axes:
        texts += [axes.xaxis.label, axes.yaxis.label, *axes.get_yticklabels()]
        texts += [child for child in axes.get_children() if isinstance(child, Text)]
        texts += axes.get_legend().texts if axes.get_legend() else []
    spans = {text.get_text(): text.get_window_extent().intervalx for text in texts}
    return [text for text, (left, right) in spans.items() if left < 0 or right > figure.bbox.x1]


def test_a_review_shows_every_fault_and_the_numbers_behind_them():
    faults = ["the ranking is worse than in the evaluation"] * 3
    tenth = {"predicted": 0.3, "observed": 0.4, "low": 0.3, "high": 0.5}
    bookings = {"deciles": [tenth], "roc_auc": {"value": 0.7}, "expected_roc_auc": 0.8}
    found = {"about": ORIGIN, "verdict": "refit", "faults": faults, "bookings": bookings}
    nights = pd.DataFrame({"scope": "stays", "actual": [1, 2, 3, 9], "forecast": 2, "low": 1})
    figure = review_figure(found, nights.assign(high=3))
    assert title(figure).count(faults[0]) == 3
    assert [axes.get_title("left").splitlines()[1] for axes in figure.axes] == [
        "AUC 0.700; in the evaluation, 0.800",
        "75% within their interval",
    ]
    assert cut_off(figure) == []
