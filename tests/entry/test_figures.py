"""What the figures say, and that all of it can be read."""

import pandas as pd
import pytest
from matplotlib.text import Text

from innsight.base import figures as style
from innsight.base.artifacts import Results
from innsight.decisions.figures import (
    base_rate_figure,
    groups_figure,
    sensitivity_figure,
    threshold_figure,
)
from innsight.entry.config import configured
from innsight.entry.pipeline import STUDY, run_steps
from innsight.monitoring.report import review_figure

ORIGIN = {"dataset": "made"}


@pytest.fixture(scope="module")
def results():
    found, words = Results(), {"dataset.simulate.rows": "3000", "model": "logistic"}
    run_steps((*STUDY, "blind", "groups"), configured(words), found, quiet=True)
    return found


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


def test_keys_lie_clear_of_the_data_and_the_title(results):
    curve = results["metrics/threshold_curve.csv"]
    figures = [
        threshold_figure(results["metrics/threshold.json"], curve),
        sensitivity_figure(results["metrics/costs.json"]),
        base_rate_figure(results["metrics/base_rate.json"]),
    ]
    for figure in figures:
        taken = [figure.texts[0].get_window_extent(), *(axes.bbox for axes in figure.axes)]
        keys = [axes.get_legend().get_window_extent() for axes in figure.axes if axes.get_legend()]
        assert {key.count_overlaps(taken) for key in keys} == {0}
        assert cut_off(figure) == []


@pytest.mark.parametrize(("action", "verb"), [("resell", "Reselling"), ("call", "Calling")])
def test_the_threshold_names_its_action(results, action, verb):
    found = results["metrics/threshold.json"] | {"threshold": 0.2, "costs": {"action": action}}
    figure = threshold_figure(found, results["metrics/threshold_curve.csv"])
    assert title(figure).startswith(f"{verb} from a risk of 20% up costs ")


def test_long_names_of_groups_keep_their_ends_and_fit(results):
    found = results["metrics/groups.json"]
    north, south = (f"Corporate accounts of the region {side}" for side in ("North", "South"))
    line = found["groupings"]["segment"]["groups"][0] | {"bookings": 1_200_000}
    grouping = {
        "groups": [line | {"group": north, "missed": 0.9}, line | {"group": south, "missed": 0.2}],
        "gaps": {"missed": {"most": north, "least": south, "gap": {"value": 0.7}}},
    }
    figure = groups_figure(found | {"groupings": {"distribution channel": grouping}})
    assert title(figure).endswith('… North", and 20% in "Corporate acc… South"')
    assert title(figure).startswith("The rule misses 90% of cancellations")
    assert cut_off(figure) == []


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


def test_a_figure_that_cannot_be_drawn_says_which_and_why():
    figure = base_rate_figure({"about": ORIGIN, "not_applicable": "there are no dates"})
    said = [text.get_text() for text in figure.texts]
    assert said == ["Drift by month is not applicable", "made data", "There are no dates"]
