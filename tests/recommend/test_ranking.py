import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score

from innsight.recommend.ranking import by_user, estimates, gains, scored, weighted
from innsight.recommend.results import RankingScores


def test_a_hit_is_worth_less_the_lower_it_stands():
    scores = gains(np.tile([7, 8, 9, 1, 2], (3, 1)), np.array([7, 9, -1]))
    assert scores["map_at_5"].tolist() == pytest.approx([1, 1 / 3, 0])
    assert scores["ndcg_at_5"].tolist() == pytest.approx([1, 0.5, 0])
    assert scores["recall_at_5"].tolist() == [1, 1, 0]
    assert scores["accuracy"].tolist() == [1, 0, 0]


def test_weighted_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    first, booked, weights = rng.integers(0, 8, 300), rng.integers(-1, 10, 300), rng.poisson(1, 300)
    options = {"average": "weighted", "sample_weight": weights, "zero_division": 0}
    assert weighted(first, booked, weights) == pytest.approx(
        {
            "f1": f1_score(booked, first, **options),
            "precision": precision_score(booked, first, **options),
        }
    )


def test_one_users_repeats_do_not_narrow_the_interval():
    def width(repeats):
        user = np.repeat(np.arange(50), repeats)
        best = np.tile(np.arange(5), (len(user), 1))
        scores = scored(RankingScores, estimates(by_user(user, 0), best, user % 7))
        return np.ptp(scores.intervals["map_at_5"])

    assert width(20) == pytest.approx(width(1))
