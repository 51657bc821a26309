from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from innsight.overbooking.backtest import followed
from innsight.overbooking.books import NEVER
from innsight.overbooking.practice import BASELINES, practise
from innsight.study.settings import Costs


@pytest.fixture(scope="module")
def hotel(by_hand):
    """Call with the share that does not show, when each guest's chance is said to be 0.3."""

    def market(no_shows):
        rng = np.random.default_rng(0)
        return by_hand(
            *(
                {"arrival": night, "booked": night - lead, "chance": 0.3}
                | ({"cancelled": night} if rng.random() < no_shows else {})
                for night in range(400, 640)
                for lead in rng.integers(1, 20, 40)
            )
        )

    return market


@pytest.fixture(scope="module")
def taught(hotel):
    market = hotel(0.3)
    return market, practise(market, range(400, 500), Costs(), None, BASELINES)


def test_overbooking_is_chosen_where_it_paid(taught):
    assert list(taught[1].shares) == ["forecast", "percentage", "horizon_rate"]
    assert min(taught[1].shares.values()) > 0


def test_never_overbooking_is_advised_where_nothing_beat_it(hotel):
    practice = practise(hotel(0), range(400, 500), Costs(), None)
    assert practice.shares == {"forecast": 0}
    nights = pd.DataFrame({"property": ["Inn", "Other"], "horizon": [0, 365]})
    assert not practice.later_walk(nights).any()


def test_a_short_history_advises_never_overbooking(taught):
    practice = practise(taught[0], range(400, 460), Costs(), None)
    assert (practice.shares, practice.nights) == ({"forecast": 0}, 0)


def test_dearer_walks_and_a_cap_make_the_rule_more_careful(hotel):
    market, nights = hotel(0.3), range(400, 500)
    usual = practise(market, nights, Costs(), None).shares["forecast"]
    assert practise(market, nights, Costs(walk=3000), None).shares["forecast"] < usual
    assert practise(market, nights, Costs(), 0.01).shares["forecast"] < usual


def test_nothing_after_the_day_changes_the_choice(taught):
    market, practice = taught
    known = market.requests[market.requests["booked"] < 501]
    known = known.assign(cancelled=known["cancelled"].where(known["cancelled"] < 501, NEVER))
    again = practise(replace(market, requests=known), range(400, 500), Costs(), None, BASELINES)
    assert again.shares == practice.shares
    np.testing.assert_array_equal(again.later_walks, practice.later_walks)


def test_followed_advice_lies_between_never_and_foresight(taught):
    market, practice = taught
    scores = followed(market, range(500, 640), practice, Costs(), None)[80]
    cost = {rule: score.cost.value for rule, score in scores.items()}
    assert cost["foresight"] < cost["forecast"] < cost["percentage"] < cost["never"]
    assert scores["forecast"].share_of_never.high < 1
    assert scores["never"].nights_with_a_walk == scores["foresight"].nights_with_a_walk == 0
    by_price = followed(market, range(500, 640), practice, Costs(basis="price"), None)[80]
    assert by_price["forecast"].cost.value == pytest.approx(0.8 * cost["forecast"])
