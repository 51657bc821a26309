import numpy as np
import pandas as pd
import pytest

from innsight.overbooking.model import corrections
from innsight.overbooking.policy import Shortfall

NIGHTS, ROOMS = 300, 400


def series(chances):
    """One property whose rooms are forecast to fail at 10%, and fail at `chances`."""
    night = np.repeat(np.arange(NIGHTS), ROOMS)
    raw = Shortfall.of(night, np.ones(len(night)), np.full(len(night), 0.1), NIGHTS)
    recorded = np.random.default_rng(0).binomial(ROOMS, chances, NIGHTS)
    return pd.DataFrame(
        {"night": range(NIGHTS), "horizon": 1, "recorded": recorded} | raw.columns()
    )


def test_a_fall_in_cancelling_is_followed_but_never_foreseen():
    forecast = corrections(series(np.where(np.arange(NIGHTS) < 200, 0.1, 0.05))).corrected.mean
    assert forecast[150:203] == pytest.approx(40, abs=2.5)
    assert forecast[-1] == pytest.approx(20, abs=3)


@pytest.mark.parametrize("shock", [0.0, 0.2, 0.45])
def test_the_size_of_shared_shocks_is_recovered(shock):
    odds = 9 * np.exp(np.random.default_rng(1).normal(0, shock, NIGHTS))
    assert corrections(series(1 / (1 + odds))).shock[-1] == pytest.approx(shock, abs=0.06)
