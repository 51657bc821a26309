import numpy as np
import pandas as pd
import pytest

from innsight.errors import NotApplicableError
from innsight.overbooking.backtest import backtested
from innsight.overbooking.books import books_of, day_number
from innsight.overbooking.forecasts import replayed
from innsight.overbooking.model import fitted
from innsight.overbooking.nights import Window, tallied
from innsight.overbooking.policy import Shortfall, quantiles
from innsight.overbooking.stages import Forecasting
from innsight.study.settings import Costs
from innsight.table import schema
from innsight.table.ingest import ingest
from innsight.table.simulate import simulate

START = int(day_number("2017-01-01"))
CHEAP_WALKS = Costs(walk=50)  # so that even these small hotels overbook
SETTINGS = Forecasting(horizons=(1, 30), refit_days=150)


@pytest.fixture(scope="module")
def replay(bookings, description):
    return replayed(books_of(bookings, description), START, SETTINGS)


@pytest.fixture(scope="module")
def forecasts(replay):
    return replay[0]


def test_nothing_after_its_day_changes_a_forecast_or_a_limit(bookings, description, replay):
    day, rng = pd.Timestamp("2017-06-05"), np.random.default_rng(0)
    changed = bookings[(bookings[schema.BOOKED] <= day) | (rng.random(len(bookings)) < 0.5)].copy()
    changed.loc[changed[schema.BOOKED] > day, "adr"] *= 3
    # Even guests in the house turn out to be no-shows that were entered late.
    free = ~(changed[schema.CANCELLED_ON] < day) & (
        changed[schema.ARRIVAL] > day - pd.Timedelta("9D")
    )
    cancels = rng.random(free.sum()) < 0.6
    changed.loc[free, schema.OUTCOME] = cancels.astype(float)
    changed.loc[free, schema.CANCELLED_ON] = changed[schema.ARRIVAL].clip(lower=day)[free][cancels]
    changed["total_of_special_requests"] = changed[schema.OUTCOME]
    again = replayed(
        books_of(changed.sample(frac=1, random_state=0), description), START, SETTINGS, cores=2
    )

    before, after = (backtested(*each[:2], START, CHEAP_WALKS)[0] for each in (replay, again))
    before, after = (
        t.set_index(["scope", "horizon", "night", "property"]) for t in (before, after)
    )
    before = before.loc[after.index]
    cells = after.index.to_frame()
    made = cells["night"] - pd.to_timedelta(cells["horizon"], "D") <= day
    pd.testing.assert_frame_equal(
        *(t[made].drop(columns=["actual", "occupied"]) for t in (before, after))
    )
    assert before["overbook"][made].max() > 0
    assert (before["actual"] != after["actual"])[made].sum() > 50
    assert (before["forecast"] != after["forecast"])[~made].mean() > 0.9


def test_the_books_and_their_losses_match_a_plain_count(bookings, forecasts):
    arrival, nights = bookings[schema.ARRIVAL], pd.to_timedelta(bookings[schema.NIGHTS], "D")
    for row in forecasts.sample(40, random_state=0).itertuples():
        day = row.night - pd.Timedelta(days=row.horizon)
        staying = (arrival <= row.night) & (row.night < arrival + nights)
        held = bookings[
            (staying if row.scope == "stays" else arrival == row.night)
            & (bookings[schema.PROPERTY] == row.property)
            & (bookings[schema.BOOKED] <= day)
            & ~(bookings[schema.CANCELLED_ON] < day)
        ]
        assert (row.on_books, row.actual) == (len(held), held[schema.OUTCOME].sum())


def test_a_chance_falls_as_arrival_nears(bookings, description):
    books = books_of(bookings, description)
    model, entries = (
        fitted(books, START, 60, 0),
        np.flatnonzero(books.arrival - books.booked > 60),
    )
    chances = np.array([model.chance(entries, np.full(len(entries), d)) for d in (0, 7, 30, 60)])
    assert (np.diff(chances, axis=0) >= 0).all()
    assert 0 < 3 * chances[0].mean() < chances[-1].mean() < 1


def against_the_truth(rows, description):
    """Return how far the forecast is from the truth, and the expected costs of its limits."""
    simulation, horizon = simulate(rows, seed=2), 30
    books = books_of(ingest(simulation.table, description).bookings, description)
    nights = replayed(books, START, Forecasting(horizons=(horizon,), refit_days=180))[0]
    nights = nights[nights["scope"] == "arrivals"]
    entries = np.arange(books.arrived(START), books.arrived(books.ended + 1))
    entries = entries[books.on_books(entries, books.arrival[entries] - horizon)]
    _, first, size = np.unique(
        simulation.party[books.position[entries]], return_index=True, return_counts=True
    )
    entries = entries[first]
    truth = Shortfall.of(
        2 * (books.arrival[entries] - START) + books.property[entries],
        size.astype(float),
        simulation.still_cancels(horizon)[books.position[entries]],
        len(nights),
    )
    ours, best = quantiles(Shortfall.from_columns(nights), 0.25), quantiles(truth, 0.25)
    expected = np.zeros(3)
    for at, mass in truth.distributions():
        for rule, resold in enumerate((ours["safe"], best["safe"], 0 * best["safe"])):
            over = resold.to_numpy()[at, None] - np.arange(mass.shape[1])
            expected[rule] += (np.where(over > 0, 300 * over, -100 * over) * mass).sum()
    gap = (ours["forecast"] - best["forecast"]).abs().sum() / best["forecast"].sum()
    return gap, (expected[2] - expected[0]) / (expected[2] - expected[1])


def test_forecasts_and_limits_approach_the_simulators_optimum(description):
    few, many = (against_the_truth(rows, description) for rows in (15_000, 150_000))
    assert many[0] < min(0.15, few[0])
    assert max(0.9, few[1]) < many[1] <= 1  # the seed alone moves it between 0.91 and 0.95


@pytest.mark.parametrize(
    ("start", "settings", "reason"),
    [
        ("2015-07-20", Forecasting(), "needs 28 days of past arrivals"),
        ("2017-09-01", Forecasting(refit_days=400), "No night from 2017-09-01 on"),
        ("2017-01-01", Forecasting(min_rooms=50), "No property has 50 rooms"),
    ],
)
def test_too_little_to_go_on_is_not_applicable(bookings, description, start, settings, reason):
    with pytest.raises(NotApplicableError, match=reason):
        replayed(books_of(bookings, description), int(day_number(start)), settings)


@pytest.mark.parametrize(("named", "together"), [(False, 12), (True, 13)])
def test_a_party_at_differing_rates_falls_through_whole(bookings, description, named, together):
    day = pd.Timestamp("2017-03-01")
    due = bookings[(bookings[schema.ARRIVAL] == day) & (bookings[schema.LEAD] > 40)].iloc[[0] * 13]
    party = due.assign(
        adr=np.arange(13.0) + 100, **{schema.CANCELLED_ON: pd.NaT, schema.OUTCOME: 0.0}
    )
    party[schema.BOOKED] -= pd.to_timedelta([20] * 12 + [60], "D")
    table = pd.concat([bookings, party], ignore_index=True)
    if named:
        table[schema.BLOCK_ID] = pd.Categorical([None] * len(bookings) + ["wedding"] * 13)
    model, night = fitted(books_of(table, description), START, 60, 0), int(day_number(day))
    tally = tallied(model, Window(night, np.r_[night - 30], np.ones(2, bool)))
    assert (tally.query("scope == 'arrivals'").filter(like="size_") == together).any(axis=None)
