import numpy as np
import pandas as pd
import pytest

from innsight.overbooking.occupancy import coming_occupancy, replayed_occupancy
from innsight.overbooking.policy import Shortfall
from innsight.overbooking.stays import booking_curves

NOBODY = Shortfall.of(np.zeros(0, int), np.zeros(0), np.zeros(0), 700)
SERIES = pd.DataFrame({"night": range(200, 900), "horizon": 14, **NOBODY.columns()})


@pytest.fixture(scope="module")
def stays(by_hand):
    """A hotel of 60 rooms, which often fills, and where nobody cancels."""
    rng = np.random.default_rng(0)
    leads = [
        np.sort(rng.geometric(0.05, rng.poisson(rng.uniform(35, 90))))[::-1][:60]
        for _ in range(900)
    ]
    rows = ({"arrival": n, "booked": n - lead} for n in range(900) for lead in leads[n])
    return by_hand(*rows).requests


def curves_of(stays):
    return booking_curves(stays, range(900), 1, 60)


def test_curves_count_each_day_of_a_bookings_life(by_hand):
    gone = {"arrival": 9, "booked": 5, "cancelled": 7, "rooms": 2}
    stays = by_hand(gone, {"arrival": 8, "nights": 2, "booked": 8}).requests
    curves = booking_curves(stays, range(9, 10), 1, 5)
    assert curves.made.ravel().tolist() == [3, 3, 2, 2, 2, 0]
    assert curves.held.ravel().tolist() == [1, 1, 2, 2, 2, 0]
    assert curves.kept.ravel().tolist() == [1, 1, 0, 0, 0, 0]


def test_the_forecast_beats_pickup_and_its_interval_holds(stays):
    replayed = replayed_occupancy(curves_of(stays), SERIES, [180, 280])
    forecast, actual = replayed.forecast, replayed.actual
    error = np.abs(forecast.expected - actual).mean()
    assert error < 0.85 * np.abs(replayed.capped_pickup - actual).mean()
    assert 0.85 < ((forecast.low <= actual) & (actual <= forecast.high)).mean() < 0.96
    assert forecast.high.max() == 60


def test_a_morning_gives_the_replays_forecast_without_seeing_later_bookings(stays):
    replayed = replayed_occupancy(curves_of(stays), SERIES, [180, 280])
    curves, ahead = curves_of(stays[stays["booked"] <= 280]), np.arange(15)
    net = curves.held[280 + ahead, :, ahead]
    coming = coming_occupancy(curves, range(280, 295), 280, net, 0 * net, np.r_[np.nan], {})
    assert coming.expected[14] == pytest.approx(replayed.forecast.expected[94])


def test_occupancy_lies_between_the_sure_guests_and_the_capacity(stays):
    curves, ahead = curves_of(stays[stays["booked"] < 280]), np.arange(30)
    net = curves.held[280 + ahead, :, ahead]
    coming = coming_occupancy(curves, range(280, 310), 280, net, 0 * net, np.r_[50.0], {})
    assert (np.minimum(net, 50) <= coming.expected).all()
    assert (coming.low <= coming.high).all()
    assert coming.high.max() == 50
