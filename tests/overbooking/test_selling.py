from dataclasses import replace

import numpy as np
import pytest

from innsight.overbooking import selling
from innsight.overbooking.books import NEVER
from innsight.overbooking.limits import todays_limits
from innsight.overbooking.selling import Rule, Sales, requests_of

RULES = [Rule("never"), Rule("percentage", 0.1), Rule("horizon_rate", 1), Rule("forecast", 1)]


def sales(market, nights, rules, rooms):
    return Sales(market, nights, rules, np.tile(np.c_[rooms], len(rules)), 0.25, NEVER)


@pytest.mark.parametrize(("second_asks_on", "excess"), [(3, -1), (4, 0)])
def test_a_cancelled_room_is_sold_again_from_the_next_day(by_hand, second_asks_on, excess):
    market = by_hand({"arrival": 9, "cancelled": 3}, {"arrival": 9, "booked": second_asks_on})
    assert sales(market, range(10), [Rule("never")], [1]).excess()[9].item() == excess


def test_a_stay_needs_room_on_every_night_and_for_all_its_rooms(by_hand):
    market = by_hand(
        {"arrival": 6, "rooms": 2},
        {"arrival": 5, "nights": 3, "booked": 1},
        {"arrival": 7, "rooms": 3, "booked": 2},
        {"arrival": 7, "booked": 3},
    )
    assert sales(market, range(5, 8), [Rule("never")], [2]).excess().ravel().tolist() == [-2, 0, -1]


def test_overbooking_fills_the_room_of_a_no_show_and_walks_if_all_come(by_hand):
    doubtful = {"chance": 0.9}
    market = by_hand(
        {"arrival": 5, "cancelled": 5, **doubtful},
        {"arrival": 6, **doubtful},
        *({"arrival": night, "booked": 2} for night in (5, 6)),
    )
    rules = [Rule("never"), Rule("forecast", 1), Rule("foresight")]
    assert sales(market, range(7), rules, [1]).excess()[5:, 0].tolist() == [[-1, 0, 0], [0, 1, 0]]


def test_answering_a_day_at_once_is_answering_each_request_in_turn(two_hotels):
    _, day, market = two_hotels
    nights = range(day, day + 60)
    sold, limits = sales(market, nights, RULES, [12, 15]), {}
    for morning in nights:
        sold.sell_until(morning)
        limits[morning] = sold.limits()
    excess, asked = sold.excess(), sold.requests
    assert (excess != excess[..., :1]).any(axis=(0, 1))[1:].all()

    for rule in range(len(RULES)):
        accepted, guests = [], np.zeros((len(nights), 2))
        for request in asked.itertuples():
            stay = range(max(request.arrival, day), min(request.departure, nights.stop))
            today = max(request.booked, day - 365)
            held = [r for r in accepted if r.place == request.place and r.cancelled >= today]
            if all(
                sum(r.rooms for r in held if r.arrival <= night < r.departure) + request.rooms
                <= [12, 15][request.place]
                + (limits[today][night - today, request.place, rule] if today >= day else 0)
                for night in stay
            ):
                accepted.append(request)
                guests[np.array(stay) - day, request.place] += request.cancelled == NEVER
        assert len(accepted) < len(asked)
        np.testing.assert_array_equal(excess[..., rule], guests - [12, 15])


@pytest.mark.parametrize("days_in", [0, 17])
def test_a_mornings_limits_are_those_of_the_accepted_bookings_alone(two_hotels, only, days_in):
    model, day, market = two_hotels
    books, morning = model.books, day + days_in
    sold = sales(market, range(day, day + 100), [Rule("never"), Rule("forecast", 1)], [12, 15])
    sold.sell_until(morning)
    accepted = sold.requests.index[sold.sold[:, 1] > 0]
    known = only(books, np.union1d(accepted, np.arange(books.arrived(morning))))
    known = replace(known, cancelled=np.where(known.cancelled < morning, known.cancelled, NEVER))
    nights = range(morning, day + 100)
    limits = todays_limits(replace(model, books=known), np.ones(2, bool), nights, 1, 0.25)
    assert limits.max() >= 2
    np.testing.assert_array_equal(limits, sold.limits()[..., 1])


def test_a_huge_table_is_replayed_in_part_with_its_blocks_whole(two_hotels, monkeypatch):
    model, day, market = two_hotels
    monkeypatch.setattr(selling, "MOST_PROPERTIES", 2)
    monkeypatch.setattr(selling, "MOST_REQUESTS", 1000)
    part = requests_of(model.books, np.ones(2, bool), day)
    city = market.requests[market.requests["property"] == "Simulated City"]
    assert list(part["property"].cat.categories) == ["Simulated City"]
    assert 0.25 < len(part) / len(city) < 0.42
    assert part.index.equals(city.index[city["leader"].isin(part["leader"])])
