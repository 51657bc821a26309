import pandas as pd

from innsight.monitoring.report import review_figure
from innsight.monitoring.results import Review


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
    assert figure.layout.title.count(faults[0]) == 3
    assert [axes.get_title("left").splitlines()[1] for axes in figure.axes] == [
        "AUC 0.700; in the evaluation, 0.800",
        "75% within their interval",
    ]
