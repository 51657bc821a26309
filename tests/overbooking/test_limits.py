import numpy as np
import pytest

from innsight.overbooking.limits import Blocks, demand_curves, morning_limits, tolerated_risk
from innsight.study.settings import Costs


@pytest.fixture
def limit(by_hand):
    """Call with requests, for the limit of night 110 on the morning of day 100."""

    def of(*rows, share=0.6, risk=0.25):
        market = by_hand(*rows)
        stays, blocks = market.requests, Blocks.of(market.chances, market.requests, 1)
        held = np.flatnonzero(blocks.arrival >= 100)
        rooms, curves = (
            stays["rooms"].to_numpy()[held, None],
            demand_curves(stays, range(100, 101), 1, 11),
        )
        return morning_limits(blocks, held, rooms, range(100, 111), curves, np.r_[share], risk)[
            10
        ].item()

    return of


SINGLES = [{"arrival": 110, "chance": 0.2}] * 100


def test_a_limit_is_a_share_of_the_expected_less_a_margin(limit):
    assert limit(*SINGLES) == round(0.6 * 20 - 0.75 * 0.674 * 4)
    assert limit(*SINGLES, share=0) == limit(*SINGLES, share=0, risk=0.9) == 0


def test_a_limit_never_passes_that_of_a_last_decision(limit):
    assert limit(*SINGLES, share=5) == round(20 - 0.674 * 4)
    assert limit(*SINGLES, share=5, risk=tolerated_risk(Costs(), 0.01)) == round(20 - 2.326 * 4)
    assert limit(*SINGLES, risk=tolerated_risk(Costs(), 0)) == 0


def test_late_demand_on_that_weekday_lowers_the_limit(limit):
    def late(weekday):
        return [{"arrival": n, "booked": n - 2, "rooms": 80} for n in range(weekday, 98, 7)]

    assert limit(*SINGLES, *late(110 % 7)) == limit(*SINGLES) - 2
    assert limit(*SINGLES, *late(111 % 7)) == limit(*SINGLES)


def test_a_block_that_will_probably_come_is_not_sold_twice(limit):
    assert limit({"arrival": 110, "chance": 0.2, "rooms": 12}) <= 1
    assert limit({"arrival": 110, "chance": 0.99, "rooms": 12}) == 7


def test_chances_between_knots_stay_near_the_models(two_hotels):
    model, day, market = two_hotels
    blocks = Blocks.of(market.chances[market.chances["refit"] == day], market.requests, 2)
    today = day + 40
    held = np.flatnonzero((blocks.arrival >= today) & model.books.on_books(blocks.leader, today))
    exact = model.chance(blocks.leader[held], blocks.arrival[held] - today)
    between = blocks.chance("forecast", held, today).ravel()
    assert between.mean() == pytest.approx(exact.mean(), rel=0.1)
    assert np.abs(between - exact).mean() < 0.03
