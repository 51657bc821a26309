import pandas as pd
from matplotlib.text import Text

from innsight.monitoring.report import review_figure
from innsight.monitoring.results import Review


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
    bookings = {
        "counts": {"saved": 9, "not_found": 0, "undecided": 0, "learnt_from": 0},
        "rows": 9,
        "enough": True,
        "roc_auc": {"value": 0.7, "low": 0.6, "high": 0.75},
        "expected_roc_auc": 0.8,
        "deciles": [tenth],
        "faults": faults,
    }
    review = Review(
        provenance={"format": 1, "dataset": "made", "simulated": False},
        later="later.csv",
        nights={},
        bookings=bookings,
        verdict="refit",
        faults=faults,
    )
    nights = pd.DataFrame({"actual": [1, 2, 3, 9], "forecast": 2, "low": 1, "high": 3})
    figure = review_figure(review, {"stays": nights})
    figure.canvas.draw()
    assert figure.texts[0].get_text().count(faults[0]) == 3
    assert [axes.get_title("left").splitlines()[1] for axes in figure.axes] == [
        "AUC 0.700; in the evaluation, 0.800",
        "75% within their interval",
    ]
    assert cut_off(figure) == []
