import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from innsight.overbooking.policy import BLOCKS, RoomCosts, Shortfall, best_share, limits
from innsight.study.settings import Costs


def costs(walk, empty, nights=1):
    return RoomCosts(np.full(nights, float(walk)), np.full(nights, float(empty)))


def count(mean, variance):
    return Shortfall(*np.array([[1e7], [mean], [variance], [0.0]]), *np.zeros((2, 1, BLOCKS)))


def test_the_textbook_case():
    textbook = costs(walk=200, empty=80)
    assert stats.norm(5, 3).ppf(textbook.break_even()) == pytest.approx(3.3, abs=0.005)
    assert limits(count(5, 9), textbook)["overbook"].item() == 3
    # Counted in hundredths of a room and far from zero, the shortfall is all but normal.
    fine = limits(count(100_000 + 500, 300**2), textbook)["overbook"].item()
    assert (fine - 100_000) / 100 == pytest.approx(3.3, abs=0.015)


@given(
    st.lists(st.tuples(st.integers(1, 12), st.floats(0.01, 0.99)), min_size=1, max_size=25),
    st.integers(10, 900),
    st.none() | st.floats(0.001, 0.5),
)
def test_no_limit_within_the_cap_is_cheaper(blocks, walk, cap):
    sizes, chances = np.array(blocks).T
    shortfall = Shortfall.of(np.zeros(len(sizes), int), sizes, chances, 1).adjusted(0, 0.3)
    ((_, (mass,)),) = shortfall.distributions()
    rooms, found = np.arange(len(mass)), limits(shortfall, costs(walk, 100), cap).iloc[0]
    expected = costs(walk, 100).cost(rooms[:, None], rooms) @ mass
    walking = (rooms < rooms[:, None]) @ mass
    limit = int(found["overbook"])
    assert expected[limit] == pytest.approx(expected[walking <= (cap or 1) + 1e-12].min())
    assert found["walk_chance"] == pytest.approx(walking[limit])
    assert mass[int(found["low"]) : int(found["high"]) + 1].sum() >= 0.9 - 1e-9
    assert limit <= sizes.sum()


def test_one_uncertain_block_is_not_resold_but_as_many_single_rooms_are():
    sizes, night = np.array([40.0] + [1.0] * 40), np.array([0] + [1] * 40)
    found = limits(Shortfall.of(night, sizes, np.full(41, 0.5), 2), costs(300, 100, 2))
    assert found["forecast"].tolist() == [20, 20]
    assert found["overbook"].tolist() == [0, stats.binom.ppf(0.25, 40, 0.5)]


@pytest.mark.parametrize("walk", [50, 300, 5000])
def test_no_share_of_a_baseline_is_cheaper_than_its_margin(walk):
    rng = np.random.default_rng(0)
    forecast = rng.gamma(3, 3, 200) * (rng.random(200) < 0.9)
    actual, at_stake = rng.poisson(0.7 * forecast), costs(walk, 100, 200)
    tried = [best_share(forecast, actual, at_stake), *np.linspace(0, 2, 401)]
    totals = [at_stake.cost(share * forecast, actual).sum() for share in tried]
    assert totals[0] <= min(totals) + 1e-6


def test_costs_can_follow_a_nights_price():
    found = RoomCosts.of(pd.DataFrame({"price": [50, np.nan]}), Costs(basis="price"))
    assert (found.walk.tolist(), found.empty.tolist()) == ([150, 300], [50, 100])
