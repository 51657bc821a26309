import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from innsight.study.calibration import chosen, fitted

METHODS = ("none", "sigmoid", "isotonic")


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    p = expit(rng.normal(-0.5, 1.3, 20_000))
    return p, (rng.random(len(p)) < p).astype(float), np.arange(len(p)) // 100


def test_sigmoid_undoes_a_known_distortion(truth):
    p, y, _ = truth
    repair = fitted("sigmoid", expit(3 * logit(p) + 1.5), y)
    assert (repair.slope, repair.intercept) == pytest.approx((1 / 3, -0.5), abs=0.04)


def test_isotonic_undoes_any_rising_distortion(truth):
    p, y, _ = truth
    scores = p**4
    assert np.abs(fitted("isotonic", scores, y)(scores) - p).mean() < 0.015


@pytest.mark.parametrize(
    ("method", "distorted"),
    [
        ("none", lambda p: p),
        ("sigmoid", lambda p: expit(3 * logit(p))),
        ("isotonic", lambda p: np.where(p < 0.7, 0.5 + p / 100, 0.5 + 0.4999 * p**0.001)),
    ],
)
def test_the_simplest_sufficient_method_is_chosen(truth, method, distorted):
    p, y, day = truth
    assert chosen(distorted(p), y, day)[0] == method


def test_a_repair_is_judged_on_later_days_than_it_was_fitted_on(truth):
    p, y, day = truth
    wrong_at_first = np.where(day < 100, expit(logit(p) + 2), p)
    method, losses = chosen(wrong_at_first, y, day)
    assert method == "none"
    assert losses["sigmoid"] > losses["none"] + 0.1


def test_one_day_or_one_outcome_calibrates_nothing(truth):
    p, y, day = truth
    assert chosen(p, y, 0 * day) == ("none", {})
    assert fitted("isotonic", p, 0 * y).method == "none"


def test_a_sigmoid_never_reverses_the_ranking(truth):
    p, y, _ = truth
    assert fitted("sigmoid", 1 - p, y).method == "none"


@pytest.mark.parametrize("method", METHODS)
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=30))
def test_probabilities_rise_and_are_never_certain(method, rows):
    scores, y = np.array(rows, float).T
    p = fitted(method, scores, y)(np.linspace(0, 1, 101))
    assert ((p > 0) & (p < 1)).all()
    assert (np.diff(p) >= -1e-12).all()
