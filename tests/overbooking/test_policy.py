import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from innsight.overbooking.limits import tolerated_risk
from innsight.overbooking.policy import BLOCKS, Shortfall, quantiles
from innsight.study.settings import Costs


def night(sizes, chances):
    return Shortfall.of(np.zeros(len(sizes), int), np.array(sizes, float), np.array(chances), 1)


def mass(shortfall, length):
    ((_, chances),) = shortfall.distributions()
    return np.pad(chances[0], (0, length))[:length]


def convolved(sizes, chances):
    exact = np.ones(1)
    for size, chance in zip(sizes, chances, strict=True):
        exact = np.convolve(exact, [1 - chance, *[0] * (size - 1), chance])
    return exact


@pytest.mark.parametrize(("rooms", "chance"), [(1, 0.97), (40, 0.2), (20000, 0.4)])
def test_equal_single_rooms_are_binomial(rooms, chance):
    chances = mass(night([1] * rooms, [chance] * rooms), rooms + 1)
    assert chances == pytest.approx(stats.binom.pmf(np.arange(rooms + 1), rooms, chance), abs=1e-9)


@given(
    st.lists(st.tuples(st.integers(2, 60), st.floats(0.001, 0.999)), min_size=1, max_size=BLOCKS)
)
def test_a_few_blocks_fail_whole(blocks):
    exact = convolved(*zip(*blocks, strict=True))
    assert mass(night(*zip(*blocks, strict=True)), len(exact)) == pytest.approx(exact, abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_busy_night_is_close_to_the_exact_convolution(seed):
    rng = np.random.default_rng(seed)
    sizes, chances = rng.zipf(2.5, 150).clip(1, 40), rng.beta(1, 5, 150)
    exact = convolved(sizes, chances)
    assert np.abs((mass(night(sizes, chances), len(exact)) - exact).cumsum()).max() < 0.01


def test_a_shock_widens_a_night_as_one_shared_by_its_rooms_would():
    rng = np.random.default_rng(0)
    drawn = rng.binomial(400, 1 / (1 + 9 * np.exp(rng.normal(0, 0.2, 50_000))))
    chances = mass(night([1] * 400, [0.1] * 400).adjusted(0, 0.2), 401)
    counts = stats.rv_discrete(values=(np.arange(401), chances))
    assert counts.mean() == pytest.approx(40)
    assert counts.std() == pytest.approx(drawn.std(), rel=0.04)


def test_nights_of_any_size_come_back_in_their_places():
    nights = Shortfall.of(np.array([2, 0]), np.array([1.0, 300.0]), np.array([0.25, 0.5]), 3)
    assert nights.chance(np.equal, np.array([300, 0, 1])) == pytest.approx([0.5, 1, 0.25])


def count(mean, variance):
    return Shortfall(*np.array([[1e7], [mean], [variance], [0.0]]), *np.zeros((2, 1, BLOCKS)))


def test_the_textbook_case():
    break_even = tolerated_risk(Costs(walk=200, empty=80), None)
    assert stats.norm(5, 3).ppf(break_even) == pytest.approx(3.3, abs=0.005)
    assert quantiles(count(5, 9), break_even)["safe"].item() == 3
    # Counted in hundredths of a room and far from zero, the shortfall is all but normal.
    fine = quantiles(count(100_000 + 500, 300**2), break_even)["safe"].item()
    assert (fine - 100_000) / 100 == pytest.approx(3.3, abs=0.015)


@given(
    st.lists(st.tuples(st.integers(1, 12), st.floats(0.01, 0.99)), min_size=1, max_size=25),
    st.floats(0.001, 0.5),
)
def test_no_more_rooms_are_safe_and_the_interval_holds(blocks, cap):
    sizes, chances = np.array(blocks).T
    shortfall = Shortfall.of(np.zeros(len(sizes), int), sizes, chances, 1).adjusted(0, 0.3)
    ((_, (mass,)),) = shortfall.distributions()
    advice = quantiles(shortfall, cap).iloc[0]
    limit = int(advice["safe"])
    assert mass[:limit].sum() <= cap + 1e-9
    assert mass[: limit + 1].sum() >= cap - 1e-9
    assert mass[int(advice["low"]) : int(advice["high"]) + 1].sum() >= 0.9 - 1e-9
    assert limit <= sizes.sum()


def test_one_uncertain_block_is_not_resold_but_as_many_single_rooms_are():
    sizes, night = np.array([40.0] + [1.0] * 40), np.array([0] + [1] * 40)
    advice = quantiles(Shortfall.of(night, sizes, np.full(41, 0.5), 2), 0.25)
    assert advice["forecast"].tolist() == [20, 20]
    assert advice["safe"].tolist() == [0, stats.binom.ppf(0.25, 40, 0.5)]
