import numpy as np
import pandas as pd
import pytest

from innsight.monitoring.results import Counts
from innsight.monitoring.review import booking_review, nightly_review, verdict
from innsight.study.keys import matched


def reviewed(truth, rows=3000, absent=0, seed=0):
    rng = np.random.default_rng(seed)
    p = rng.uniform(0.15, 0.85, rows)
    y = (rng.random(rows) < truth(p)).astype(float)
    counts = Counts(saved=rows, not_found=0, undecided=0, learnt_from=0)
    return verdict([booking_review(y, p, np.arange(rows) // 20, 0.73, absent, counts)])


def test_rooms_that_share_a_key_pair_off_in_order_and_an_empty_key_finds_nothing():
    wanted, among = pd.Series(["b", "a", "b", None, "b", "c"]), pd.Series([None, "b", "a", "b"])
    assert matched(wanted, among).tolist() == [1, 2, 3, -1, -1, -1]


def test_a_sound_model_is_seldom_sent_for_refitting():
    verdicts = [reviewed(lambda p: p, 600, seed=seed)[0] for seed in range(30)]
    assert verdicts.count("keep") >= 27


@pytest.mark.parametrize(
    ("truth", "fault"),
    [(lambda p: p + 0.1, "run low"), (lambda p: p - 0.1, "run high"), (lambda p: 0.5, "ranking")],
)
def test_a_clear_slip_is_named(truth, fault):
    word, faults = reviewed(truth)
    assert (word, len(faults)) == ("refit", 1)
    assert fault in faults[0]


def test_survivors_and_small_samples_neither_condemn_a_model_nor_clear_it():
    word, (doubt,) = reviewed(lambda p: p / 2, absent=500)
    assert (word, "early cancellers were missing" in doubt) == ("wait", True)
    word, (doubt,) = reviewed(lambda p: p / 10, rows=100)
    assert (word, "may be chance" in doubt) == ("wait", True)


@pytest.mark.parametrize(("actual", "word", "error"), [(6, "keep", 1), (9, "refit", 4)])
def test_nights_are_judged_by_their_intervals(actual, word, error):
    nights = pd.DataFrame({"night": pd.date_range("2024-01-01", periods=30), "actual": actual})
    result = nightly_review(nights.assign(forecast=5.0, low=2, high=8))
    assert verdict([result])[0] == word
    assert (result.absolute_error.value, result.bias.value) == (error, -error)
