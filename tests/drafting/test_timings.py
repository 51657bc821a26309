import numpy as np
import pandas as pd
import pytest

import innsight

ROWS = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def export(rng):
    arrival = pd.Timestamp("2022") + pd.to_timedelta(rng.integers(0, 700, ROWS), "D")
    return pd.DataFrame(
        {
            "Booking date": arrival - pd.to_timedelta(rng.integers(0, 200, ROWS), "D"),
            "Arrival": arrival,
            "Nights": rng.integers(1, 8, ROWS),
            "Adults": rng.integers(1, 4, ROWS),
            "Channel": rng.choice(["Direct", "Agency", "Web"], ROWS),
            "Meal": rng.choice(["BB", "HB"], ROWS),
            "Status": np.where(rng.random(ROWS) < 0.3, "Cancelled", "Checked out"),
        }
    )


def late(description):
    return {name for name, c in description.candidates().items() if c.timing != "booking"}


def test_a_price_zeroed_on_cancelling_is_withheld_with_its_tax_and_loses_its_role(export, rng):
    zeroed = rng.random(ROWS) < np.where(export["Status"] == "Cancelled", 0.7, 0.02)
    price = (rng.lognormal(5, 0.4, ROWS) * ~zeroed).round(2)
    description = innsight.describe(export.assign(Price=price, Levy=price / 8), target="Status")
    assert late(description) == {"Price", "Levy"} and description.roles.price is None


def test_a_suspect_is_withheld_though_it_plays_the_nights(export, rng):
    nights = 1 + rng.poisson(np.where(export["Status"] == "Cancelled", 2, 5))
    assert late(innsight.describe(export.assign(Nights=nights), target="Status")) == {"Nights"}


def test_how_a_guest_checked_in_is_late_and_the_month_of_it_is_not(export, rng):
    more = {"Self check-in": rng.integers(0, 2, ROWS), "CheckInMonth": export["Arrival"].dt.month}
    assert late(innsight.describe(export.assign(**more), target="Status")) == {"Self check-in"}
