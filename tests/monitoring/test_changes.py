"""Two months' exports of the simulated hotels, the second with one planted fault."""

import numpy as np
import pandas as pd
import pytest

from innsight import Study
from innsight.monitoring.changes import (
    STOPPING,
    Written,
    as_written,
    broken_end,
    changes,
    new_leaks,
)
from innsight.monitoring.exports import Exports
from innsight.study import stages
from innsight.table.description import Description, Outcome
from tests.exports import arrivals, as_it_stood, booked

THEN, NOW = "2017-01-31", "2017-04-30"


@pytest.fixture(scope="module")
def tables(simulation):
    return [as_it_stood(simulation.table, day) for day in (THEN, NOW)]


def compared(old, new, accepted=(), dataset="portugal", **settings):
    before = Study(dataset=dataset, data=old)
    after = Study(dataset=dataset, data=new, **settings)
    bookings = (study.result(stages.BOOKINGS) for study in (before, after))
    exports, used = Exports(*bookings, after.config.dataset), after.result(stages.COLUMNS).features
    more = [*new_leaks(exports, used, after.result(stages.KNOWN))]
    return changes(exports, used, [*more, *broken_end(before.result, after.result)], accepted)


def stops(found):
    assert {change.code for change in found.findings if change.stops} <= {*STOPPING}
    return {change.code: change.finding for change in found.findings if change.stops}


def test_an_honest_month_passes_in_any_order_and_is_counted(tables):
    old, new = tables
    found = compared(old, new.sample(frac=1, random_state=0))
    assert not stops(found)
    assert (found.added, found.gone, found.outcomes_rewritten) == (len(new) - len(old), 0, 0)
    assert (found.before.matured_to, found.after.matured_to) == (THEN, NOW)
    assert found.newly_matured == arrivals(new).between(THEN, NOW, "right").sum()
    assert compared(new, new).findings == []


def past(table):
    return arrivals(table) <= THEN


def stayed(table):
    return (table["is_canceled"] == "0") & (arrivals(table) <= NOW)


def every(table, step):
    return np.arange(len(table)) % step == 0


def planted(name, value, where):
    return lambda table: table.assign(**{name: table[name].mask(where(table), value)})


FAULTS = {
    "cut off by arrival": (lambda t: t[arrivals(t) < "2017-02-10"], "bookings-lost"),
    "cut off by booking": (lambda t: t[booked(t) < "2017-02-10"], "cut-off"),
    "a hotel is missing": (lambda t: t[t["hotel"] == t["hotel"][0]], "bookings-lost"),
    "the last months alone": (lambda t: t[~past(t)], "history-dropped"),
    "old cancellations purged": (
        lambda t: t[~(past(t) & ~stayed(t) & every(t, 10))],
        "bookings-lost",
    ),
    "listed twice": (lambda t: pd.concat([t, t[past(t)][:500]]), "bookings-repeated"),
    "outcomes rewritten": (
        planted("is_canceled", "0", lambda t: past(t) & every(t, 10)),
        "outcomes-rewritten",
    ),
    "cancellations no longer recorded": (
        planted("is_canceled", "0", lambda t: ~past(t) & ~every(t, 50)),
        "cancel-rate",
    ),
    "filled for all who ever stayed": (planted("company", "77", stayed), "column-rewritten"),
    "filled at check-in from now on": (
        planted("company", "77", lambda t: stayed(t) & ~past(t)),
        "written-late",
    ),
    "filled at check-in, of new bookings": (
        planted("company", "77", lambda t: stayed(t) & (booked(t) > THEN)),
        "new-leak",
    ),
    "emptied from now on": (planted("adr", None, lambda t: ~past(t)), "column-changed"),
    "in cents from now on": (planted("adr", "9900", lambda t: ~past(t)), "column-changed"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_change_that_would_mislead_stops_it(tables, fault):
    (old, new), (plant, code) = tables, FAULTS[fault]
    assert code in stops(compared(old, plant(new).sample(frac=1, random_state=0)))


def test_a_rewritten_column_is_named_alone_and_can_be_accepted(tables):
    old, new = tables
    filled = planted("company", "77", lambda t: stayed(t) & t["company"].isna())(new)
    count = (past(new) & stayed(new) & new["company"].isna()).sum()
    found = compared(old, filled.sample(frac=1, random_state=0))
    assert (found.gone, found.outcomes_rewritten) == (0, 0)
    [rewritten] = [change for change in found.findings if change.code == "column-rewritten"]
    assert f'"company" is newly filled in {count:,} of' in rewritten.finding
    assert not stops(compared(old, filled, accepted=stops(found)))
    assert not stops(compared(old, filled, boundary={"drop": ["company"]}))  # the remedy


def test_what_is_harmless_is_only_told(tables):
    old, new = tables
    new = new[arrivals(new) > arrivals(new).min() + pd.Timedelta(days=30)].reset_index(drop=True)
    new = planted("country", "ESP", past)(planted("meal", "AI", lambda t: booked(t) > THEN)(new))
    new.loc[new.index[past(new) & stayed(new)][:3], "is_canceled"] = "1"
    found = compared(old, new)
    told = {change.code: change.finding for change in found.findings}
    assert not stops(found)
    assert "3 from stayed to cancelled" in told["outcomes-rewritten"]
    assert "No model reads it" in told["column-rewritten"]
    assert any('"AI"' in change.finding for change in found.findings)
    assert "history-dropped" in told


def test_an_older_export_and_an_outdated_day_of_export_stop_it(tables):
    old, new = tables
    assert "older" in stops(compared(new, old))
    assert "export-day" in stops(compared(old, new, **{"dataset.exported": THEN}))


def test_a_file_that_ends_within_a_line_stops_it(tables, tmp_path):
    old, new = tables
    (file := tmp_path / "cut.csv").write_text(new.to_csv(index=False)[:-60])
    assert "last row" in stops(compared(old, file))["cut-off"]


def test_headers_and_statuses_that_come_and_go_are_named():
    old = pd.DataFrame({"a b": 1, "status": ["OK", "CXL", "NS"]})
    new = pd.DataFrame({"A_B": 1, "status": ["ok", "CXL", "Void", "Void"], "new": 1})
    outcome = Outcome(column="status", cancelled=["CXL"])
    found = as_written(Written.of(old, outcome, ["name"]), Written.of(new, outcome), "status")
    assert [change.finding for change in found] == [
        'New, and ignored until described: "new".',
        'No longer in the export: "name".',
        '"status" has 1 new value, in 2 rows: "Void".',
        '"status" has 1 former value, in 1 rows: "NS".',
    ]


@pytest.mark.parametrize("with_ids", [True, False])
def test_without_dates_bookings_are_found_by_id_or_by_their_other_columns(with_ids):
    rng = np.random.default_rng(0)
    new = pd.DataFrame(rng.integers(0, 9, (900, 7)), columns=list("abcdefg"))
    columns = {name: {"kind": "number", "timing": "booking"} for name in new}
    roles = {"outcome": {"column": "y", "cancelled": ["1"], "stayed": ["0"]}}
    if with_ids:
        roles["booking_id"], columns["id"] = "id", {"kind": "id", "timing": "booking"}
    new = new.assign(y=rng.integers(0, 2, 900), id=range(900))
    ours = Description(name="ours", roles=roles, columns=columns)
    assert not stops(found := compared(new[:600], new[::-1], dataset=ours))
    assert (found.added, found.gone, found.newly_matured) == (300, 0, 300)
    found = compared(new[:600], new.assign(c=new["c"] + 100), dataset=ours)
    assert stops(found) == {"column-rewritten": '"c" is rewritten in 600 of 600 past bookings.'}
