"""What the figures say. That all of it can be read is tested in entry/test_phone.py."""

import pytest

from innsight.base.artifacts import Results
from innsight.base.results import Interval, Provenance
from innsight.decisions import stages
from innsight.decisions.figures import (
    base_rate_figure,
    groups_figure,
    sensitivity_figure,
    threshold_figure,
)
from innsight.decisions.results import Gap
from innsight.study.settings import Costs


@pytest.fixture(scope="module")
def results(study):
    return Results(study)


def changed(value, **fields):
    return value.model_copy(update=fields)


def title(figure):
    return figure.layout.title


def test_keys_lie_clear_of_the_data_and_the_title(results):
    curve = results[stages.THRESHOLD_CURVE]
    figures = [
        threshold_figure(results[stages.THRESHOLD], curve),
        sensitivity_figure(results[stages.SENSITIVITY]),
        base_rate_figure(results[stages.BASE_RATE]),
    ]
    for figure in figures:
        figure.canvas.draw()
        taken = [figure.texts[0].get_window_extent(), *(axes.bbox for axes in figure.axes)]
        keys = [axes.get_legend().get_window_extent() for axes in figure.axes if axes.get_legend()]
        assert {key.count_overlaps(taken) for key in keys} == {0}


@pytest.mark.parametrize(("action", "verb"), [("resell", "Reselling"), ("call", "Calling")])
def test_the_threshold_names_its_action(results, action, verb):
    chosen = changed(results[stages.THRESHOLD], threshold=0.2, costs=Costs(action=action))
    figure = threshold_figure(chosen, results[stages.THRESHOLD_CURVE])
    assert title(figure).startswith(f"{verb} from a risk of 20% up costs ")


def test_long_names_of_groups_keep_their_ends(results):
    compared = results[stages.GROUPS]
    north, south = (f"Corporate accounts of the region {side}" for side in ("North", "South"))
    segment = compared.groupings["segment"]
    line = changed(segment.groups[0], bookings=1_200_000)
    lines = [changed(line, group=north, missed=0.9), changed(line, group=south, missed=0.2)]
    gap = Gap(most=north, least=south, gap=Interval(value=0.7, low=0.6, high=0.8))
    grouping = changed(segment, groups=lines, gaps={"missed": gap})
    figure = groups_figure(changed(compared, groupings={"distribution channel": grouping}))
    assert title(figure).endswith('… North", and 20% in "Corporate acc… South"')
    assert title(figure).startswith("The rule misses 90% of cancellations")


def test_a_figure_that_cannot_be_drawn_says_which_and_why(results):
    made = Provenance(format=1, dataset="made", simulated=False)
    rates = changed(results[stages.BASE_RATE], provenance=made, not_applicable="there are no dates")
    figure = base_rate_figure(rates)
    said = [figure.layout.title, figure.layout.foot, figure.layout.note]
    assert said == ["Drift by month is not applicable", "made data", "There are no dates"]
