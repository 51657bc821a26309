import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate, selection_rate
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from innsight.decisions.groups import MOST_GROUPS, Ruling, added_cost, by_group, gaps, members
from innsight.decisions.threshold import Payoffs, payoffs
from innsight.study.bootstrap import Bootstrap
from innsight.study.dedupe import COPIES
from innsight.study.rates import monthly
from innsight.study.settings import Costs
from innsight.table import schema

SEGMENT = schema.group_column("segment")


@pytest.fixture(scope="module")
def known(bookings):
    return bookings.assign(**{COPIES: 1 + bookings[schema.ROW] % 3})


@pytest.fixture(scope="module")
def predictions(known, simulation):
    return pd.DataFrame(
        {"row": known[schema.ROW], "y": known[schema.OUTCOME], "p": simulation.probability}
    )


def test_each_measure_is_fairlearns(predictions, known):
    table = by_group(predictions, known, "segment", 0.4, Costs()).set_index("group")
    given = {"y_true": predictions["y"], "sensitive_features": known[SEGMENT].astype(str)}
    rates = {"resold": selection_rate, "walked": false_positive_rate, "missed": false_negative_rate}
    weights = {name: {"sample_weight": known[COPIES]} for name in rates}
    expected = MetricFrame(
        metrics=rates, y_pred=predictions["p"] >= 0.4, sample_params=weights, **given
    ).by_group
    expected["roc_auc"] = MetricFrame(
        metrics=roc_auc_score, y_pred=predictions["p"], **given
    ).by_group
    assert table.loc[expected.index, expected.columns].to_numpy() == pytest.approx(
        expected.to_numpy()
    )
    assert table["bookings"].sum() == known[COPIES].sum()


def test_a_group_that_is_overestimated_shows_it(predictions, known):
    skewed = predictions.assign(p=predictions["p"] + 0.1 * (known[SEGMENT] == "Direct"))
    table = by_group(skewed, known, "segment", 0.75, Costs()).set_index("group")
    low, high = table["calibration_error_low"], table["calibration_error_high"]
    assert 0 < low["Direct"] < 0.1 < high["Direct"]
    assert low["Online TA"] < 0 < high["Online TA"]


def test_empty_cells_are_a_group_and_a_long_tail_is_pooled(predictions, known):
    groups = members(predictions, known.assign(**{SEGMENT: known["agent"]}), "segment")
    assert len(groups) == MOST_GROUPS
    assert len(groups["(empty)"]) == known["agent"].isna().sum()
    assert sorted(np.concatenate(list(groups.values()))) == list(range(len(known)))


def test_a_model_that_never_acts_closes_the_gap_and_loses_the_saving(predictions, known):
    test = payoffs(predictions, known, Costs(walk=100))
    bootstrap, groups = Bootstrap(test.cluster), members(predictions, known, "segment")
    ruling, idle = Ruling(test, 0.5, bootstrap), Ruling(test, 1.0, bootstrap)
    table = ruling.table(groups)
    gap = gaps(table, groups, ruling, idle)["resold"]
    assert gap.gap.value == pytest.approx(np.ptp(table["resold"]))
    assert (gap.without.value, gap.change.value) == (0, -gap.gap.value)
    assert dict(added_cost(ruling, idle)) == pytest.approx(
        dict(test.saving(0.5, bootstrap).interval())
    )


def _days(copies):
    """Twenty days with one row each of two groups: the first never cancels, the second always."""
    y, same = np.repeat([0, 1], 20), np.ones(40)
    test = Payoffs(0.5 * same, y, copies * same, same, same, np.tile(np.arange(20), 2), same, same)
    return Ruling(test, 0.9, Bootstrap(test.cluster)), {"a": np.arange(20), "b": np.arange(20, 40)}


@pytest.mark.parametrize("copies", [1, 5])
def test_a_share_of_none_or_all_gets_wilsons_interval_on_its_days(copies):
    ruling, groups = _days(copies)
    table = ruling.table(groups).set_index("group")
    margin = binomtest(0, 20).proportion_ci(method="wilson").high
    for name in ("cancel_rate", "resold", "walked"):
        assert table.loc["a", [f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(
            [0, margin]
        )
    assert table.loc["b", ["missed_low", "missed_high"]].tolist() == pytest.approx([1 - margin, 1])
    assert table.loc["a", "calibration_error_low"] == pytest.approx(0.5 - margin)
    assert table.loc["a", ["missed", "missed_low", "missed_high"]].isna().all()


def test_a_gap_between_shares_of_none_gets_newcombes_interval():
    ruling, groups = _days(5)
    margin = binomtest(0, 20).proportion_ci(method="wilson").high
    gap = gaps(ruling.table(groups), groups, ruling, None)["resold"].gap
    assert dict(gap) == pytest.approx({"value": 0, "low": -margin, "high": margin})


def test_monthly_rates_show_a_planted_drift(known):
    late = (known[schema.ARRIVAL] >= "2017-01-01").to_numpy()
    drifted = known.assign(**{schema.OUTCOME: np.where(late, 1.0, known[schema.OUTCOME])})
    table = monthly(drifted, np.where(late, 0.25, np.nan)).set_index("month")
    assert len(table) == 26
    assert (table.loc["2017-01":, ["observed", "high", "predicted"]] == [1, 1, 0.25]).all(axis=None)
    assert table.loc["2017-01":, "low"].between(0.8, 0.9).all()  # some 25 days, each moving as one
    assert table.loc[:"2016-12", "high"].max() < 0.7
    assert table.loc[:"2016-12", "predicted"].isna().all()
