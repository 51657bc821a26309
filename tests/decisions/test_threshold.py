"""Costs, the threshold and its sensitivity."""

import numpy as np
import pandas as pd
import pytest

from innsight.base.settings import validated
from innsight.decisions.threshold import GRID, by_budget, by_ratio, decision, payoffs
from innsight.desk.pricing import room_costs, stakes, theory
from innsight.errors import UserError
from innsight.study.dedupe import COPIES
from innsight.study.settings import Costs
from innsight.table import schema

DAY = np.datetime64("2024-01-01", "s")
ORIGIN = schema.group_column("origin")


def tables(p, y, day=0, **columns):
    """Return predictions, of which the first half validates, and their bookings."""
    rows = np.arange(len(p))
    part = np.where(rows < len(p) / 2, "validation", "test")
    bookings = {
        schema.ROW: rows,
        schema.ARRIVAL: DAY + np.asarray(day) * np.timedelta64(1, "D"),
        schema.PROPERTY: pd.Categorical(["A"] * len(p)),
        schema.ROOMS: 1.0,
        COPIES: 1,
    }
    return pd.DataFrame({"row": rows, "part": part, "y": y, "p": p}), pd.DataFrame(
        bookings | columns
    )


def drawn(truth=lambda p: p, rows=20_000, seed=0, **columns):
    rng = np.random.default_rng(seed)
    p = rng.uniform(0.001, 0.999, rows)
    return tables(p, rng.random(rows) < truth(p), np.arange(rows) // 50, **columns)


@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ({}, 0.75),
        ({"walk": 150}, 0.6),
        ({"action": "call"}, 0.2),
        ({"action": "call", "call": 9}, 1),
    ],
)
def test_break_even(costs, expected):
    assert theory(Costs(**costs)) == expected


def test_totals_count_copies_and_rooms():
    given = tables(
        [0.9, 0.9, 0.1, 0.1], [1, 0, 1, 0], **{COPIES: [3, 1, 2, 4], schema.ROOMS: [1, 2, 1, 1]}
    )
    resold, called = payoffs(*given, Costs()), payoffs(*given, Costs(action="call"))
    assert resold.paid(0.75).tolist() == [0, 600, 200, 0]
    assert called.paid(0.2).tolist() == [3, 1, 10, 0]
    assert resold.costs(0.75).sum() == 80
    assert [count for _, count in resold.confusion(0.75)] == [4, 1, 2, 3]


def test_costs_follow_price_and_nights_and_take_the_median_for_no_price():
    stay = {
        schema.PRICE: [50, 200, 0, np.nan],
        schema.NIGHTS: [4, 0, 2, 2],
        schema.ROOMS: [1, 2, 1, 1],
    }
    _, bookings = tables([0.5] * 4, 0, **stay)
    resell = stakes(bookings, Costs(basis="price"))
    assert resell.missed.tolist() == [200, 400, 250, 250]
    assert resell.needless.tolist() == [600, 1200, 750, 750]
    assert (resell.break_even == 0.75).all()
    assert stakes(bookings, Costs(basis="price", action="call")).break_even.tolist() == [
        0.1,
        0.05,
        0.08,
        0.08,
    ]
    in_yen = bookings.assign(**{schema.PRICE: 160 * bookings[schema.PRICE]})
    assert stakes(in_yen, Costs(basis="price")).missed.tolist() == (160 * resell.missed).tolist()
    with pytest.raises(UserError, match="a price above zero"):
        stakes(bookings[2:], Costs(basis="price"))
    assert room_costs(Costs(basis="price"), 50) == (150, 50)
    assert room_costs(Costs(), 50) == (300, 100)


def test_a_budget_reaches_the_top_of_each_day_and_property_and_counts_copies():
    place = {schema.PROPERTY: pd.Categorical(list("AAAABA")), COPIES: [1, 4, 1, 1, 1, 1]}
    given = tables([0.9, 0.8, 0.7, 0.1, 0.3, 0.3], 1, [0, 0, 0, 1, 0, 1], **place)
    assert payoffs(*given, Costs(action="call", budget=3)).acts(0.2).tolist() == [
        1,
        0.5,
        0,
        0,
        1,
        1,
    ]
    assert payoffs(*given, Costs(budget=3)).acts(0.2).tolist() == [1, 1, 1, 0, 1, 1]


def test_a_budget_goes_to_the_greatest_expected_gain():
    given = tables([0.9, 0.5], 1, **{schema.PRICE: [50, 500], schema.NIGHTS: 1})
    assert payoffs(*given, Costs(action="call", basis="price", budget=1)).acts(0.2).tolist() == [
        0,
        1,
    ]


@pytest.mark.parametrize("costs", [Costs(), Costs(action="call", budget=7)])
def test_the_curve_agrees_with_each_threshold_priced_alone(costs):
    book = payoffs(*drawn(rows=500), costs)
    assert book.curve()["cost"].tolist() == pytest.approx([book.costs(at).sum() for at in GRID])


def test_right_probabilities_keep_the_theory_and_save_what_it_says():
    chosen, _ = decision(*drawn(), Costs())
    assert (chosen.rule, chosen.threshold, chosen.by_booking) == ("theory", 0.75, False)
    saving = chosen.test.saving
    assert saving.low < 12.5 < saving.high < saving.low + 5  # the mean of (400 p - 300)+
    assert saving.value == pytest.approx(chosen.test.cost["never"] - chosen.test.cost["chosen"])


def test_wrong_probabilities_move_the_threshold_or_stop_the_action():
    timid, _ = decision(*drawn(lambda p: p * 2), Costs())
    assert (timid.rule, timid.threshold) == ("cheapest", pytest.approx(0.375, abs=0.04))
    assert decision(*drawn(lambda p: 0.3), Costs())[0].rule == "never"


def test_no_test_outcome_moves_the_threshold():
    predictions, bookings = drawn(lambda p: p * 2)
    flipped = predictions.assign(y=predictions["y"] ^ (predictions["part"] == "test"))
    before, after = (dict(decision(each, bookings, Costs())[0]) for each in (predictions, flipped))
    assert before.pop("test") != after.pop("test")
    assert before == after


def test_a_group_gets_its_own_break_even_and_a_caution():
    predictions, bookings = drawn(**{ORIGIN: pd.Categorical(["no", "yes"] * 10_000)})
    costs = Costs(group="origin", group_values=False, group_walk=900)  # YAML reads `no` as False
    assert stakes(bookings[:2], costs).break_even.tolist() == [0.9, 0.75]
    chosen, _ = decision(predictions, bookings, costs)
    assert chosen.by_booking
    assert (
        chosen.test.cost["chosen"]
        < payoffs(predictions[10_000:], bookings, costs).costs(0.75).sum()
    )
    assert "unlawful" in costs.caution
    assert Costs().caution is None


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"group": "origin"}, "together"),
        ({"group": "orign", "group_values": "no", "group_walk": 1}, 'Did you mean "origin"'),
        (
            {"group": "origin", "group_values": "maybe", "group_walk": 1},
            'no booking has origin "maybe"',
        ),
        ({"basis": "price"}, "needs roles.price"),
        ({"budget": 0}, "budget"),
    ],
)
def test_costs_that_cannot_apply_are_refused(costs, message):
    given = drawn(rows=4, **{ORIGIN: pd.Categorical(["no", "yes"] * 2)})
    with pytest.raises(UserError, match=message):
        decision(*given, validated(Costs, costs, "costs"))


def test_dearer_walks_raise_the_threshold_and_shrink_the_saving():
    table = pd.DataFrame(map(dict, by_ratio(*drawn(), Costs(walk=250))))
    assert 2.5 in table["ratio"].tolist()
    assert table["theory"].tolist() == pytest.approx(
        (table["ratio"] / (1 + table["ratio"])).tolist()
    )
    assert table["saving"].tolist() == pytest.approx((50 / (1 + table["ratio"])).tolist(), abs=1.5)


def test_a_larger_budget_calls_more_and_less_precisely():
    table = pd.DataFrame(map(dict, by_budget(*drawn(), Costs(budget=7))))
    assert table["flagged"].tolist() == pytest.approx([n / 50 for n in (1, 2, 5, 7, 10, 20)])
    assert table["precision"].iloc[0] > 0.95 > 0.85 > table["precision"].iloc[-1]


def with_deposits(cancels_later):
    """Of 400 bookings on 40 days, every fourth paid a deposit. While validating, those cancel."""
    rows = np.arange(400)
    paid, month = rows % 4 == 0, rows // 100
    y = np.where(rows < 200, paid | (month == 1), cancels_later(rows))
    columns = {
        "month": month,
        "year": 2024,
        "created": np.datetime64("2024-01-01", "s") + np.where(y, 0, rows) * 86_400,
        "deposit": pd.Categorical(np.where(paid, "paid", None)),
    }
    return tables(np.full(400, 0.3), y, rows // 10, **columns)


@pytest.mark.parametrize(
    ("cancels_later", "cost"), [(lambda rows: rows % 4 == 0, 0), (lambda rows: rows % 4 > 0, 150)]
)
def test_the_one_value_rule_is_chosen_on_earlier_rows_and_is_no_date(cancels_later, cost):
    chosen, _ = decision(*with_deposits(cancels_later), Costs())
    assert dict(chosen.one_value) == {
        "column": "deposit",
        "value": "paid",
        "side": None,
        "clearly_beaten": cost > 0,
    }
    assert chosen.test.cost["one_value"] == pytest.approx(cost)


@pytest.mark.parametrize(("sign", "value", "side"), [(1, "40", "or more"), (-1, "-40", "or less")])
def test_a_continuous_number_gives_a_range_and_a_date_no_rule(sign, value, side):
    rows = np.arange(2000)
    lead, cancels = rows % 50, rows % 50 >= 40
    made = pd.Timestamp("2024-01-01") + pd.to_timedelta(cancels.astype(int), "D")
    given = tables(np.full(2000, 0.3), cancels, rows // 50, made=made, lead=sign * lead)
    chosen, _ = decision(*given, Costs())
    rule = chosen.one_value
    assert (rule.column, rule.value, rule.side) == ("lead", value, side)
    assert chosen.test.cost["one_value"] == 0


def test_the_one_value_rule_keeps_to_the_budget():
    chosen, _ = decision(*with_deposits(lambda rows: rows % 4 == 0), Costs(action="call", budget=1))
    assert chosen.test.cost["one_value"] == pytest.approx((20 * 1 + 30 * 5) / 200)


def test_where_no_value_pays_there_is_no_one_value_rule():
    chosen, _ = decision(*drawn(channel=np.arange(20_000) % 3), Costs())
    assert chosen.one_value is None
    assert "one_value" not in chosen.test.cost
