"""What every model must do, and what is particular to some."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from innsight.errors import UserError
from innsight.recommend.hybrid import windows
from innsight.recommend.models import recommended, recommender
from innsight.recommend.preparation import Preparation, divided
from innsight.recommend.ranking import gains
from innsight.recommend.settings import Als, Family, Forest, Models, Preparing, Ranker
from innsight.recommend.view import oversampled, view_of

QUICK = Models(
    ranker=Ranker(trees=25, windows=2), forest=Forest(trees=8), als=Als(factors=8, iterations=4)
)


@pytest.fixture(scope="module")
def prepare(log, expedia):
    def prepared(events, boundary="in_view"):
        _, before, later = divided(events, expedia.roles, None, 0.3)
        preparation = Preparation(events, before, log[1], expedia, boundary, Preparing())
        view = view_of(expedia, boundary, preparation.trips)
        return view, preparation.trips, preparation.searches(events[later])

    return prepared


@pytest.fixture(scope="module")
def honest(prepare, log):
    return prepare(log[0])


def ranked(family, view, trips, searches):
    return recommended(recommender(family, view, QUICK).fit(trips), trips, searches)


def score(best, searches):
    return gains(best, searches["hotel_cluster"].to_numpy())["map_at_5"].mean()


@pytest.mark.parametrize("family", get_args(Family))
def test_a_model_learns_and_owes_nothing_to_what_follows_a_search(
    family, log, prepare, honest, expedia
):
    best = ranked(family, *honest)
    assert all(len(set(row)) == 5 for row in best.tolist())
    assert score(best, honest[2]) > 0.07  # five clusters at random score about 0.03

    events, rng = log[0].copy(), np.random.default_rng(0)
    after = ~divided(events, expedia.roles, None, 0.3)[1]
    for name in ("hotel_cluster", "cnt", "orig_destination_distance"):
        events.loc[after, name] = events.loc[after, name].array[rng.permutation(after.sum())]
    scrambled = prepare(events)
    assert (scrambled[2]["hotel_cluster"] != honest[2]["hotel_cluster"]).mean() > 0.8
    np.testing.assert_array_equal(ranked(family, *scrambled), best)


def test_the_hybrid_beats_the_destination_and_the_leak_beats_both(prepare, log, honest):
    scores = [
        score(ranked(family, *prepared), honest[2])
        for family, prepared in (
            ("popular", honest),
            ("destination", honest),
            ("hybrid", honest),
            ("hybrid", prepare(log[0], "distance")),
        )
    ]
    assert (np.diff(scores) > 0.015).all(), scores


def test_the_strict_boundary_ignores_the_place_of_the_hotel_in_view(prepare, log):
    view, trips, searches = prepare(log[0], "search")
    model = recommender("hybrid", view, QUICK).fit(trips)
    moved = searches.assign(hotel_market=0, hotel_country=0, hotel_continent=0)
    np.testing.assert_array_equal(*(recommended(model, trips, s) for s in (searches, moved)))


def test_a_log_without_markets_still_counts_by_destination(honest):
    view, *rows = honest
    blank = [each.assign(**dict.fromkeys(view.roles.places, -1)) for each in rows]
    expected = score(ranked("destination", view, *blank), rows[1])
    assert score(ranked("counts", view, *blank), rows[1]) == pytest.approx(expected, abs=0.02)


def test_the_hybrids_examples_follow_all_that_describes_them(honest):
    trips = honest[1].assign(date_time=honest[1]["date_time"].dt.floor("30D"))
    found = list(windows(trips, "date_time", 6))
    assert len(found) == 6
    assert all(past["date_time"].max() < later["date_time"].min() for past, later in found)
    assert pd.concat([later for _, later in found])["@row"].is_unique


def test_the_hybrid_says_when_there_is_too_little_to_learn_from(honest):
    with pytest.raises(UserError, match="model=counts"):
        recommender("hybrid", honest[0], QUICK).fit(honest[1].head(60))


@pytest.mark.parametrize("family", ["als", "als_destinations"])
def test_als_gives_a_new_user_what_is_popular_at_the_destination(honest, family):
    view, trips, searches = honest
    new = searches.assign(user_id=-1)
    expected = ranked("destination", view, trips, new)
    np.testing.assert_array_equal(ranked(family, view, trips, new), expected)


def test_als_recommends_what_a_user_has_booked_before(honest):
    view, trips, searches = honest
    user, rare = searches["user_id"].max(), trips["hotel_cluster"].value_counts().index[20]
    loyal = trips.copy()
    loyal.loc[loyal["user_id"] == user, ["hotel_cluster", "@relevance"]] = rare, 5
    settings = Models(als=Als(factors=32, regularization=1))
    model = recommender("als", view, settings).fit(loyal)
    assert recommended(model, loyal, searches[searches["user_id"] == user])[0, 0] == rare


def test_the_forest_finds_the_column_that_decides(honest):
    view, trips, _ = honest
    decided = trips.assign(hotel_cluster=trips["channel"])
    importance = recommender("forest", view, QUICK).fit(decided).importance()
    assert max(importance, key=importance.get) == "channel"


@pytest.mark.parametrize("depth", [3, None])
def test_the_forest_gives_scikit_learns_shares(honest, depth):
    view, trips, searches = honest
    ours = recommender("forest", view, Models(forest=Forest(trees=3, depth=depth))).fit(trips)
    past, later = (rows[view.columns].fillna(-1).to_numpy("float32") for rows in (trips, searches))
    theirs = RandomForestClassifier(3, max_depth=depth, random_state=0)
    expected = theirs.fit(past, trips["hotel_cluster"]).predict_proba(later)
    np.testing.assert_array_equal(ours.scores(searches), expected)


def test_oversampling_brings_rare_clusters_up_to_the_median():
    cluster = np.repeat([0, 1, 3], [9, 1, 4])
    assert np.bincount(cluster[oversampled(cluster, 0.5, 0)]).tolist() == [9, 4, 0, 4]
