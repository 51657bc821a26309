import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from innsight.study.baselines import best_column, rate_by
from innsight.study.noise import beats_noise
from innsight.study.scores import Ranking, pr_auc_of, roc_auc_of, scores

ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(1, 9), st.integers(0, 3)), max_size=40)


@given(ROWS)
def test_scores_are_scikit_learns_with_ties_and_weights(rows):
    y, tenths, weights = np.array([(0, 5, 1), (1, 5, 1), *rows]).T
    p = tenths / 10
    ours = scores(y, p)
    assert ours.log_loss == pytest.approx(metrics.log_loss(y, p))
    assert ours.brier == pytest.approx(metrics.brier_score_loss(y, p))
    assert ours.roc_auc == pytest.approx(metrics.roc_auc_score(y, p))
    assert roc_auc_of(Ranking(y, p).counts(weights)) == pytest.approx(
        metrics.roc_auc_score(y, p, sample_weight=weights)
    )
    assert pr_auc_of(Ranking(y, p).counts(weights)) == pytest.approx(
        metrics.average_precision_score(y, p, sample_weight=weights)
    )


def test_the_single_column_is_chosen_on_rows_that_did_not_fit_it():
    rng = np.random.default_rng(0)
    signal = rng.random(1500).astype("float32")
    y = (rng.random(1500) < 0.3 + 0.4 * signal).astype(float)
    codes = pd.DataFrame({"many": rng.integers(0, 250, 1500, "uint8"), "signal": signal})
    fit, held = np.arange(700), np.arange(700, 1500)
    memorised, honest = (Ranking(y[fit], rate_by(codes, c, y, fit)[fit]).roc_auc() for c in codes)
    assert memorised > honest
    assert best_column(codes, y, fit, held) == "signal"


def test_a_gain_from_one_day_is_noise():
    gains = np.r_[np.ones(100), np.zeros(900)]
    assert beats_noise(gains, np.arange(1000))
    assert not beats_noise(gains, np.arange(1000) // 100)
