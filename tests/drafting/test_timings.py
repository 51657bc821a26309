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


def test_an_exchange_rate_is_no_change(export, rng):
    rates = {"Exchange rate": rng.random(ROWS), "Changes": rng.integers(0, 3, ROWS)}
    assert late(innsight.describe(export.assign(**rates))) == {"Changes"}


@pytest.fixture
def other(rng):
    """A table that is no hotel's."""
    columns = {name: rng.integers(0, 9, ROWS) for name in "abcde"}
    return pd.DataFrame({**columns, "y": (rng.random(ROWS) < 0.4).astype(int)})


def test_a_hotels_late_names_withhold_nothing_elsewhere(other):
    table = other.rename(columns={"a": "balance", "b": "country", "c": "reason"})
    description = innsight.describe(table, target="y")
    assert late(description) == {"reason"} and '"balance" is not withheld' in str(description)


def leaning(event, rng, shares=(0.7, 0.12)):
    return np.where(rng.random(ROWS) < np.where(event, *shares), "north", "south")


def test_a_label_that_only_leans_stays_as_an_open_doubt_but_not_at_a_hotel(other, export, rng):
    table = other.assign(side=leaning(other["y"], rng))
    description = innsight.describe(table, target="y")
    study = innsight.Study(dataset=description, data=table, model="logistic")
    assert not late(description) and list(study.scores.provenance.doubts.columns) == ["side"]
    hotel = export.assign(side=leaning(export["Status"] == "Cancelled", rng))
    assert late(innsight.describe(hotel)) == {"side"}


def test_a_label_that_nearly_records_the_outcome_is_withheld_anywhere(other, rng):
    table = other.assign(side=leaning(other["y"], rng, (0.85, 0.06)))
    assert late(innsight.describe(table, target="y")) == {"side"}


@pytest.mark.parametrize(("share", "withheld"), [(0.18, set()), (0.7, {"gain"})])
def test_a_telling_range_is_withheld_if_it_holds_much_of_an_outcome(other, rng, share, withheld):
    table = pd.concat([other] * 4, ignore_index=True).assign(a=rng.random(4 * ROWS))
    high = rng.random(len(table)) < np.where(table["y"], share, share / 100)
    gain = rng.integers(1, 500, len(table)) + 500 * high
    description = innsight.describe(table.assign(gain=gain), target="y")
    assert "audit, suspect" in description.columns["gain"].reason and late(description) == withheld


def test_a_column_that_may_name_the_hotel_is_offered(export, rng):
    table = export.drop(columns="Meal")
    assert "--property" not in str(innsight.describe(table))
    said = str(innsight.describe(table.assign(Obiekt=rng.integers(1, 4, ROWS))))
    assert 'one hotel\'s, and share its rooms. Candidates: "Obiekt".' in said
