"""Roles and statuses that the rows show, in tables whose words are no help."""

import numpy as np
import pandas as pd
import pytest

from innsight import Study, UserError, describe
from innsight.table import schema
from innsight.table.ingest import ingest

DAY, TODAY = pd.Timedelta(days=1), pd.Timestamp("2024-06-01")


@pytest.fixture(scope="module")
def live():
    """A system's bookings on TODAY. `state` is gone, due, here or left."""
    rng, rows = np.random.default_rng(0), 900
    booked = pd.Series(TODAY - rng.integers(0, 500, rows) * DAY)
    lead, nights = rng.integers(1, 120, rows), rng.integers(1, 12, rows)
    arrival = booked + lead * DAY
    gone = (booked + (lead * rng.random(rows)).astype(int) * DAY).where(rng.random(rows) < 0.3)
    gone, departure = gone.where(gone <= TODAY), arrival + nights * DAY
    states = [gone.notna(), arrival >= TODAY, departure >= TODAY]
    days = {"Created": booked, "Arrival": arrival, "Departure": departure, "Cancelled on": gone}
    state = np.select(states, ["gone", "due", "here"], "left")
    return pd.DataFrame({**days, "Adults": rng.integers(1, 4, rows), "state": state})


def spelled(live, words):
    statuses = dict(zip(("gone", "due", "here", "left"), words.split(","), strict=True))
    return live.drop(columns="state").assign(Status=live["state"].map(statuses))


def meanings(table, **options):
    outcome = describe(table, target="Status", **options).roles.outcome
    return [set(outcome.cancelled), set(outcome.stayed), set(outcome.open)]


@pytest.mark.parametrize("header", ["Cancelled on", "Törlés napja"])
@pytest.mark.parametrize("words", ["Törölve,Várható,Lakó,Távozott", "4,1,2,3"])
def test_the_rows_tell_what_unknown_statuses_mean(live, words, header):
    gone, due, here, left = words.split(",")
    table = spelled(live, words).rename(columns={"Cancelled on": header})
    assert meanings(table) == [{gone}, {here, left}, {due}]


def test_a_cancellation_date_outweighs_a_word(live):
    table = spelled(live, "Cancelled,Confirmed,In house,Checked out")
    table.loc[table.index[live["state"] == "gone"][:60], "Status"] = "Option"
    assert meanings(table)[0] == {"Cancelled", "Option"}


def test_a_past_booking_that_still_stands_stayed_and_a_rare_status_did_not(live):
    table = spelled(live, "Cancelled,Confirmed,Confirmed,Confirmed")
    table.loc[table.index[live["state"] == "left"][:20], "Status"] = "Relocated"
    assert meanings(table) == [{"Cancelled"}, {"Confirmed"}, {"Relocated"}]
    bookings = ingest(table, describe(table)).bookings
    assert bookings[schema.OUTCOME][live["Arrival"] > TODAY].isna().all()


def test_without_booking_dates_the_cancellations_tell_which_stays_are_to_come(live):
    table = spelled(live, "Cancelled,Confirmed,Confirmed,Confirmed").drop(columns="Created")
    decided = ingest(table, describe(table)).bookings[schema.OUTCOME].notna()
    assert decided.equals(live["Arrival"] <= live["Cancelled on"].max())


@pytest.mark.parametrize("other", ["Pending", "Lejárt"])
def test_a_guess_never_decides_most_labels(live, other):
    table = spelled(live, "Cancelled,Confirmed,Confirmed,Confirmed")
    table.loc[table.index[live["state"] == "left"][::2], "Status"] = other
    with pytest.raises(UserError, match=f'"{other}".*would decide most labels'):
        describe(table)
    assert meanings(table, open=other) == [{"Cancelled"}, {"Confirmed"}, {other}]


@pytest.mark.parametrize(
    ("header", "cancelled"), [("No show", "yes"), ("Nicht angereist", "yes"), ("Showed up", "no")]
)
def test_a_yes_or_no_is_the_outcome(live, header, cancelled):
    other = {"yes": "no", "no": "yes"}[cancelled]
    table = live[["Created", "Arrival", "Adults"]].assign(
        **{header: np.where(live["state"] == "gone", cancelled, other)},
        **{"Non smoking": np.resize(["yes", "no"], len(live))},
    )
    outcome = describe(table).roles.outcome
    assert (outcome.column, outcome.cancelled) == (header, (cancelled,))


def test_the_arrival_follows_from_the_booking_and_its_lead_time(live):
    table = spelled(live, "Cancelled,Confirmed,In house,Checked out")
    lead = (table.pop("Arrival") - table["Created"]).dt.days
    table = table.drop(columns="Departure").assign(**{"Lead time": lead})
    described = describe(table)
    assert (ingest(table, described).bookings[schema.ARRIVAL] == live["Arrival"]).all()
    study = Study(dataset=described.save("hotel.yaml"), data=table, model="logistic")
    tested = study.predictions.query("part == 'test'")
    assert study.config.split.in_time
    scored = study.model.predict_proba(table)[tested["row"], 1]
    np.testing.assert_allclose(scored, tested["p"], atol=1e-6)


def test_the_hotel_the_nights_the_guest_and_the_block_are_found(live):
    rng, table = np.random.default_rng(1), spelled(live, "Cancelled,Confirmed,In house,Checked out")
    table["cod. albergo"] = rng.integers(1, 4, len(table))
    table["Éjszakák"] = (table["Departure"] - table["Arrival"]).dt.days
    table["traveller_key"] = rng.choice(rng.integers(10**7, 10**8, 400), len(table)).astype(str)
    table["Group"] = np.resize(["Leisure", "Business"], len(table))
    early = table["Arrival"].dt.day < 9
    table["Allotment"] = table["Arrival"].dt.strftime("Zzyzx %y%m").where(early)
    described = describe(table.rename(columns={"traveller_key": "traveller no"}))
    roles = described.roles
    assert (roles.property, roles.nights) == ("cod. albergo", ("Éjszakák",))
    assert (roles.guest_id, roles.group_id) == ("traveller no", "Allotment")
    assert 'each value of "traveller_key" recurs' in str(describe(table))

    table = table.rename(columns={"traveller_key": "traveller no"})
    blocks = ingest(table, described).bookings[schema.BLOCK_ID]
    assert (pd.factorize(blocks)[0] == pd.factorize(table["Allotment"])[0]).all()
    assert not blocks.str.contains("Zzyzx").any()


def test_a_table_saved_from_column_a_is_read(live):
    table = spelled(live, "Cancelled,Confirmed,In house,Checked out")
    pd.Series(table.to_csv(index=False).splitlines()).to_csv("a.csv", index=False, header=False)
    assert describe("a.csv").roles == describe(table).roles
