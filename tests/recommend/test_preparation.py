import numpy as np
import pandas as pd
import pytest

from innsight.errors import UserError
from innsight.recommend.preparation import Preparation, divided
from innsight.recommend.settings import Preparing
from innsight.recommend.view import AHEAD, DERIVED, MERGED, MONTH, NIGHTS, YEAR, view_of
from innsight.table.searches.events import events

USUAL = {"srch_ci": "2014-03-10", "srch_co": "2014-03-12", "date_time": "2014-03-01 12:00:00"}
LATER = {"date_time": "2014-12-01 00:00:00", "srch_ci": "", "srch_co": ""}
OTHERS = [{"user_id": 90 + n, "hotel_cluster": n, "srch_destination_id": 9} for n in range(5)]
FIRST = "@destination component 1"


@pytest.fixture
def prepare(expedia):
    """Return the preparation of these events up to June, and the later ones as searches."""

    def prepared(rows, features=None, boundary="in_view"):
        usual = dict.fromkeys(expedia.columns, "1") | USUAL
        raw = pd.DataFrame([usual | row for row in (*rows, *OTHERS)]).astype("str")
        log = events([raw], expedia, "log")
        before = (log["date_time"] < "2014-06-01").to_numpy()
        preparation = Preparation(log, before, features, expedia, boundary, Preparing())
        trips = preparation.trips
        return trips[trips["@row"] < len(rows)], preparation.searches(log[~before])

    return prepared


def test_searches_for_one_trip_merge_and_take_the_time_of_the_last(prepare):
    click, last = {"is_booking": 0}, {"date_time": "2014-03-02 08:00:00"}
    trips, _ = prepare([last, click, click, click | {"hotel_cluster": 2}, {"user_id": 2}])
    assert trips["@row"].tolist() == [3, 4, 0]
    np.testing.assert_allclose(trips[list(MERGED)], [[0, 1, 0.1], [1, 0, 1], [1, 2, 1.2]], 1e-6)
    assert trips[[NIGHTS, AHEAD, MONTH, YEAR]].iloc[-1].tolist() == [2, 8, 3, 2014]


def test_events_without_a_user_are_not_one_trip(prepare):
    trips, _ = prepare([{"user_id": ""}, {"user_id": ""}])
    assert trips["@bookings"].tolist() == [1, 1]


def test_a_backward_stay_leaves_the_history_but_still_gets_a_recommendation(prepare):
    backward = {"srch_ci": "2014-12-20", "srch_co": "2014-12-18"}
    trips, searches = prepare([{}, backward, LATER | backward])
    assert trips["@row"].tolist() == [0]
    assert searches[["@row", NIGHTS]].to_numpy().tolist() == [[2, 2]]


def test_a_gap_takes_the_destinations_mode_in_the_training_period(prepare):
    week = [{"user_id": n, "srch_co": "2014-03-17", "srch_adults_cnt": 4} for n in (2, 3)]
    day = [LATER | {"srch_ci": "2014-12-05", "srch_co": "2014-12-06"}] * 9
    gap = LATER | {"srch_adults_cnt": ""}
    _, searches = prepare([gap, gap | {"srch_destination_id": 77}, {}, *week, *day])
    assert searches[[NIGHTS, "srch_adults_cnt"]].head(2).to_numpy().tolist() == [[7, 4], [2, 1]]


@pytest.mark.parametrize(("boundary", "expected"), [("in_view", 3), ("search", 12)])
def test_missing_features_take_the_mean_of_the_country_if_that_is_known(
    prepare, boundary, expected
):
    features = pd.DataFrame({"srch_destination_id": list("1234"), "pc1": [2.0, 4, 30, 1000]})
    rows = [{"srch_destination_id": n, "hotel_country": 1 + n // 3} for n in (1, 2, 3)]
    later = [LATER | {"srch_destination_id": n} for n in (5, 4)]
    _, searches = prepare([*rows, *later], features, boundary)
    assert searches[FIRST].tolist() == [expected, 1000]


def test_pca_is_fitted_on_the_training_destinations_alone(prepare):
    labels = [str(n) for n in range(1, 9)]
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 149))).add_prefix("d")
    rows = [{"srch_destination_id": label} for label in labels[:7]]
    trips, _ = prepare(rows, features.assign(srch_destination_id=labels))
    features.iloc[7] *= 100
    again, _ = prepare(rows, features.assign(srch_destination_id=labels))
    assert trips.filter(like="component").shape == (7, 5)
    pd.testing.assert_frame_equal(trips, again)


@pytest.mark.parametrize(
    ("boundary", "late"),
    [
        ("search", set()),
        ("in_view", {"hotel_market"}),
        ("distance", {"hotel_market", "orig_destination_distance"}),
    ],
)
def test_a_model_is_shown_only_what_the_boundary_admits(prepare, expedia, boundary, late):
    trips, _ = prepare([{}])
    shown = set(view_of(expedia, boundary, trips).shown(trips))
    watched = {"hotel_market", "orig_destination_distance", "is_booking", "cnt", "hotel_cluster"}
    assert shown & {*watched, *MERGED} == late
    assert shown >= {"user_id", "srch_destination_id", *DERIVED}


def test_a_cutoff_outside_the_log_names_its_dates(log, expedia):
    with pytest.raises(UserError, match=r"0 bookings after it.*runs from 2013-01"):
        divided(log[0], expedia.roles, pd.Timestamp("2020-01-01").date(), 0.2)
