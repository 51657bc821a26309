"""The check against functions whose honesty is known."""

import os
import re
from contextlib import nullcontext
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from innsight import Study, UserError
from innsight.study import stages
from innsight.table.description import Column
from innsight.table.simulate import simulate

DAY = pd.Timedelta(days=1)


def past_mean(b, key, known_from, values):
    """The mean of a group's values that count from `known_from` on, on each day of booking."""
    facts = pd.DataFrame({"key": b[key].cat.codes, "day": known_from, "value": values}).dropna()
    daily = facts.groupby(["key", "day"])["value"].agg(["sum", "count"])
    totals = daily.groupby("key").cumsum().reset_index().astype({"day": "datetime64[s]"})
    made = pd.DataFrame({"key": b[key].cat.codes, "day": b["@booked"]}).dropna().sort_values("day")
    known = pd.merge_asof(made, totals.sort_values("day"), on="day", by="key")
    return (known["sum"] / known["count"]).set_axis(made.index).reindex(b.index)


def finished_rate(b):
    return past_mean(b, "agent", b["@arrival"] + DAY, b["@cancelled"])


def last_twenty(b):
    ordered = b.sort_values("@booked", kind="stable").groupby("agent")["@cancelled"]
    return ordered.transform(lambda y: y.shift().rolling(20, min_periods=1).mean())


def is_rare(b):
    return b["lead_time"].between(1, 5) & (b["adults"] == 1)


HONEST = {
    "finished arrivals": finished_rate,
    "dated cancellations": lambda b: past_mean(b, "hotel", b["@cancelled on"] + DAY, b["adr"]),
    "late columns of the past": lambda b: past_mean(
        b, "meal", b["@arrival"] + DAY, b["booking_changes"]
    ),
    "the same day": lambda b: b.groupby(["@booked", "hotel"])["adr"].transform("size"),
    "a running count": lambda b: b.sort_values(["@booked", "@row"]).groupby("hotel").cumcount(),
    "rounding": lambda b: b["adr"] - b["adr"].mean() + b["adr"].mean(),
    "single precision": lambda b: (b["adr"].astype("float32") * len(b)) / len(b),
    "text": lambda b: b["hotel"].astype(str) + b["meal"].astype(str),
    "bins": lambda b: pd.cut(b["lead_time"], [-1, 7, 30, 1000]),
    "dummies": lambda b: pd.get_dummies(b["meal"].astype(str)),
    "a built name": lambda b: sum(b[f"stays_in_{part}_nights"] for part in ("week", "weekend")),
    "a duration": lambda b: b["@arrival"] - b["@booked"],
}
LATER, OUTCOMES, LATE = "made later", "not yet known", "written after booking"
PEEKING = {
    "target encoding": (lambda b: b.groupby("agent")["@cancelled"].transform("mean"), LATER),
    "unresolved outcomes": (last_twenty, OUTCOMES),
    "later prices": (lambda b: b["adr"] / b.groupby("@arrival")["adr"].transform("mean"), LATER),
    "a late column": (lambda b: b["total_of_special_requests"] > 0, LATE),
    "behind a grouping": (lambda b: b["@group domestic"], f'{LATE}, in "country"'),
    "rare rows": (lambda b: b["@cancelled"].where(is_rare(b), 0).fillna(0), OUTCOMES),
    "rare and late": (lambda b: b["booking_changes"].where(is_rare(b), -1), LATE),
    "row order": (lambda b: b["@row"], LATER),
    "length": (lambda b: b["adr"] / len(b), LATER),
    "the day of cancelling": (lambda b: b["@cancelled on"] == b["@booked"], OUTCOMES),
    "a day early": (lambda b: past_mean(b, "hotel", b["@arrival"], b["@cancelled"]), OUTCOMES),
    "faintly": (lambda b: 1e-6 * b["@cancelled"].fillna(0), OUTCOMES),
    "on a large number": (lambda b: 1e7 + b["@cancelled"].fillna(0), OUTCOMES),
    "late, and an outcome": (lambda b: b["booking_changes"].fillna(0) + last_twenty(b), OUTCOMES),
}


@pytest.fixture(scope="module")
def base():
    table = simulate(5000, seed=2).table.sample(frac=1, random_state=0)
    return Study(dataset="portugal", data=table).run(stages.dedupe)


def checked(base, function, **more):
    """Return the function's record, unless it is stopped. It is called ten times at most."""
    os.environ["CALLS"] = ""  # which the function's copies share

    def counted(bookings):
        os.environ["CALLS"] = os.environ.get("CALLS", "") + "."
        return function(bookings)

    study = base.vary(features={"own": [counted]}, **more)
    try:
        if study.result(stages.COLUMNS).too_late or not study.config.dataset.roles.arrival:
            study.run(stages.gate)
        return study
    finally:
        assert 0 < len(os.environ.pop("CALLS")) <= 10


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_function_passes(base, name):
    columns = checked(base, HONEST[name]).result(stages.COLUMNS)
    assert columns.added and not columns.late


@pytest.mark.parametrize("name", PEEKING)
def test_a_peeking_function_is_stopped_with_a_booking_and_the_cause(base, name):
    function, cause = PEEKING[name]
    with pytest.raises(UserError, match=rf"sees the future.*in row \d+.*but .*{cause}"):
        checked(base, function)


def test_a_bookings_place_among_its_days_does_not_tell_its_outcome(base):
    def place(b):
        return b.sort_values(["@booked", "@row"]).groupby("@booked").cumcount()

    by_status = base.config.data.frame.sort_values("is_canceled", kind="stable")
    study = checked(base.vary(data=by_status, model="baseline"), place)
    values = study.result(stages.ADDED)["counted"]
    assert roc_auc_score(by_status["is_canceled"], values) == pytest.approx(0.5, abs=0.05)
    np.testing.assert_array_equal(study.model["rows"].transform(by_status)["counted"], values)


def test_the_booking_that_is_shown_is_the_files(base):
    with pytest.raises(UserError) as stopped:
        checked(base, lambda b: b["adr"] + b["@cancelled"])
    row, value = re.search(r"in row (\d+).* is ([\d.]+) in", str(stopped.value)).groups()
    booking = base.config.data.frame.iloc[int(row) - 1]
    assert float(value) == pytest.approx(booking["adr"] + booking["is_canceled"])


def test_portugal_stops_the_peeking_and_passes_the_honest(real_data):
    portugal = Study(dataset="portugal", data=real_data / "portugal/hotel_bookings.csv")
    portugal.run(stages.dedupe)
    for name in ("target encoding", "unresolved outcomes", "later prices", "a late column"):
        with pytest.raises(UserError, match=PEEKING[name][1]):
            checked(portugal, PEEKING[name][0])
    assert checked(portugal, finished_rate).result(stages.COLUMNS).added == ["counted"]


@settings(max_examples=25)
@given(
    key=st.sampled_from(["hotel", "meal", "market_segment"]),
    column=st.sampled_from(["@cancelled", "total_of_special_requests", "adr"]),
    delay=st.integers(-20, 20),
)
def test_a_mean_passes_just_if_its_facts_count_once_they_are_known(base, key, column, delay):
    def mean(b):
        first = b["@booked"] if column == "adr" else b["@arrival"] + DAY
        return past_mean(b, key, first + delay * DAY, b[column])

    with pytest.raises(UserError, match="sees the future") if delay < 0 else nullcontext():
        checked(base, mean)


def test_check_in_allows_a_late_input_and_is_leaky_but_allows_no_outcome(base):
    study = checked(base, PEEKING["a late column"][0], boundary="check_in", model="baseline")
    assert study.scores.leaky and "counted" in study.result(stages.COLUMNS).late
    with pytest.raises(UserError, match=OUTCOMES):
        checked(base, last_twenty, boundary="check_in")


def test_outcomes_from_outside_the_argument_are_refused(base):
    rates = base.config.data.frame.groupby("hotel")["is_canceled"].mean()
    with pytest.raises(UserError, match="from outside its argument"):
        base.vary(features={"own": [lambda b: b["hotel"].map(rates)]}).run()


def mutating(b):
    b["new"] = b["adr"]
    return b["new"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda b: b["agnet"], r"failed in line \d+ of test_time_travel.py: KeyError.*\"agent\""),
        (lambda b: b["agent"].astype(float), "comes as an opaque code"),
        (mutating, "changes the bookings"),
        (lambda b: b["adr"].to_numpy(), "returns ndarray"),
        (lambda b: b.groupby("hotel")["adr"].mean(), "2 rows that are not on the index"),
        (lambda b: b["@arrival"], "returns datetime64 values"),
        (lambda b: b["adr"] + np.random.default_rng().random(), "not deterministic"),
    ],
)
def test_a_faulty_function_is_told_what_is_wrong(base, function, message):
    with pytest.raises(UserError, match=message):
        checked(base, function)


def test_without_dates_outcomes_are_reversed_and_the_rest_is_said_to_be_unchecked(base):
    description = base.config.dataset
    roles = description.roles.model_copy(update={"arrival": None, "cancelled_on": None})
    undated = base.vary(dataset=description.model_copy(update={"roles": roles}), model="baseline")

    def others(b):
        group = b.groupby("hotel")["@cancelled"]
        return (group.transform("sum") - b["@cancelled"]) / group.transform("size")

    with pytest.raises(UserError, match="test rows' outcomes reversed"):
        checked(undated, others)
    trained = undated.result(stages.KNOWN)["@row"][
        undated.result(stages.PARTS).iloc[:, 0] != "test"
    ]
    with pytest.raises(UserError, match="its own outcome reversed"):
        checked(undated, lambda b: b["@cancelled"].where(b["@row"].isin(trained)))
    with pytest.raises(UserError, match=LATE):
        checked(undated, PEEKING["a late column"][0])
    assert "Not checked: whether it reads later" in checked(undated, HONEST["text"]).summary()
    no_hotel = undated.vary(dataset=undated.config.dataset.model_copy(update={"event": "churn"}))
    assert "Not checked: whether it reads later rows" in checked(no_hotel, HONEST["text"]).summary()


def remembering(compute):
    kept = {}

    def feature(b):
        if not kept:
            kept.update(compute(b).groupby(b["hotel"]).mean())
        return b["hotel"].astype(str).map(kept)

    return feature


latest = {}


@cache
def hotels_price(hotel):
    return latest["table"].query("hotel == @hotel")["adr"].mean()


def through_a_cache(b):
    latest["table"] = b
    return b["hotel"].map(hotels_price).astype(float)


@pytest.mark.parametrize(
    "function",
    [remembering(lambda b: b["@cancelled"]), remembering(lambda b: b["adr"]), through_a_cache],
)
def test_a_function_that_remembers_an_earlier_table_is_stopped_each_time(base, function):
    for _ in range(2):
        with pytest.raises(UserError, match="keeps something from an earlier call"):
            base.vary(features={"own": [function]}).run(stages.boundary)


def test_a_cache_of_what_no_table_changes_passes_within_ten_calls(base):
    lengths = {}

    def length(b):
        return b["meal"].astype(str).map(lambda meal: lengths.setdefault(meal, len(meal)))

    assert checked(base, length).result(stages.COLUMNS).added


def test_rates_that_were_worked_out_beforehand_are_told_by_their_values(base):
    frame = base.config.data.frame
    rates = frame["is_canceled"].groupby(frame["lead_time"] // 10).mean().to_dict()
    with pytest.raises(UserError, match=r"sees the future.*worked out beforehand"):
        base.vary(features={"own": [lambda b: (b["lead_time"] // 10).map(rates)]}).run(stages.gate)
    assert base.vary(features={"own": [finished_rate]}).result(stages.GATE).features


def test_an_id_may_be_read_for_its_own_booking_and_not_for_others(base):
    frame, usual = base.config.data.frame, base.config.dataset
    columns = usual.columns | {"ref": Column(kind="id", timing="booking")}
    table = frame.assign(ref=[f"{'WT'[n % 2]}-{n}" for n in range(len(frame))])
    study = base.vary(data=table, dataset=usual.model_copy(update={"columns": columns}))
    assert checked(study, lambda b: b["ref"].str.startswith("W")).result(stages.COLUMNS).added
    with pytest.raises(UserError, match="would differ on new bookings"):
        checked(study, lambda b: b.groupby([b["ref"].str[0], "@booked"])["adr"].transform("size"))
