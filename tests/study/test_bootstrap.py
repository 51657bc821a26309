import numpy as np
import pytest

from innsight.study.bootstrap import SCORES, Bootstrap
from innsight.study.scores import scores


def _predictions(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    p = rng.uniform(0.05, 0.95, rows)
    return (rng.random(rows) < p).astype(int), p


def _width(estimate):
    return estimate.summary()["high"] - estimate.summary()["low"]


def test_values_are_the_plain_scores_and_lie_inside_their_intervals():
    y, p = _predictions()
    estimated = Bootstrap(np.arange(600) // 5).scores(y, p)
    for name in SCORES:
        summary = estimated[name].summary()
        assert summary["value"] == pytest.approx(getattr(scores(y, p), name))
        assert summary["low"] < summary["value"] < summary["high"]


def test_copies_within_a_cluster_do_not_narrow_the_interval():
    y, p = _predictions()
    once = Bootstrap(np.arange(600)).roc_auc(y, p)
    tenfold = Bootstrap(np.arange(6000) // 10).roc_auc(y.repeat(10), p.repeat(10))
    assert tenfold.summary() == pytest.approx(once.summary())


def test_a_paired_difference_is_far_sharper_than_either_score():
    y, p = _predictions()
    bootstrap = Bootstrap(np.arange(600))
    first, second = bootstrap.roc_auc(y, p), bootstrap.roc_auc(y, p + 0.01 * y)
    assert (second - first).summary()["low"] > 0
    assert _width(second - first) < _width(first) / 10


def test_statistics_of_different_rows_share_their_resamples():
    values, some = np.arange(100.0), np.arange(100) % 3 == 0
    bootstrap = Bootstrap(np.arange(100) // 4)
    rest = bootstrap.total(values) - bootstrap.total(values[some], some)
    assert rest.draws == pytest.approx(bootstrap.total(values[~some], ~some).draws)


def test_a_mean_of_clustered_values_is_covered_as_often_as_claimed():
    rng, day = np.random.default_rng(0), np.arange(1000) // 10
    covered = 0
    for seed in range(200):
        values = rng.normal(size=100)[day] + rng.normal(size=1000)
        estimated = Bootstrap(day, 100, seed).mean(values).summary()
        covered += estimated["low"] <= 0 <= estimated["high"]
    assert 180 <= covered <= 198


def test_one_cluster_gives_a_value_and_no_interval():
    estimated = Bootstrap(np.zeros(4)).mean(np.arange(4.0)).summary()
    assert estimated["value"] == 1.5
    assert np.isnan([estimated["low"], estimated["high"]]).all()
