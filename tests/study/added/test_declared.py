"""Declared features, held to their definitions row by row."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from innsight.errors import UserError
from innsight.study.added.columns import as_given
from innsight.study.added.declared import Declaration
from innsight.study.added.side_tables import side_lines
from innsight.study.added.time_travel import Trial
from innsight.table.description import Description
from innsight.table.ingest import scorable
from innsight.table.source import load_description

START, DAY = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1)
KINDS = {"arrival": "date", "made": "date", "stay": "number", "rate": "number"}
KINDS |= {"hotel": "category", "agent": "category"}
PLAIN = Description(
    name="plain",
    roles={
        "outcome": {"column": "status", "cancelled": ["c"], "stayed": ["s"], "open": ["o"]},
        "arrival": "arrival", "booked": "made", "cancelled_on": "ended", "nights": ["stay"],
        "price": {"column": "rate"}, "property": "hotel", "guest_id": "email",
    },
    columns={name: {"kind": kind, "timing": "booking"} for name, kind in KINDS.items()}
    | {
        "company": {"kind": "category", "timing": "booking", "empty": "no company"},
        "changes": {"kind": "number", "timing": "lifetime"},
        "ended": {"kind": "date", "timing": "outcome"},
    },
)  # fmt: skip


def declaring(**features):
    return Description.model_validate(PLAIN.model_dump() | {"features": features})


def table(seed, rows=60):
    """Return raw rows with gaps, open bookings, and cancellations before and after arrival."""
    rng = np.random.default_rng(seed)
    made = START + DAY * rng.integers(0, 20, rows)
    arrival = made + DAY * rng.integers(0, 8, rows)
    status = rng.choice(list("ccssso"), rows)
    ended = pd.Series(made + DAY * rng.integers(0, 10, rows))
    return pd.DataFrame(
        {
            "status": status,
            "arrival": arrival,
            "made": pd.Series(made).where(rng.random(rows) > 0.03),
            "ended": ended.where((status == "c") & (rng.random(rows) > 0.2)),
            "stay": rng.choice([0, 1, 2, 5, np.nan], rows),
            "rate": pd.Series(rng.uniform(40, 200, rows)).where(rng.random(rows) > 0.1),
            "changes": rng.integers(0, 4, rows),
            "hotel": rng.choice(["city", "resort"], rows),
            "agent": rng.choice(["a", "b", None], rows),
            "company": rng.choice(["x", None], rows),
            "email": rng.choice([*"pqrstu", None], rows),
        }
    )


def computed(raw, description):
    bookings = scorable(raw, description, description.needed()).bookings
    maker = Declaration("f", description, side_lines(description, "f"))
    return maker(as_given(bookings, description))["f"]


def nights(row):
    return row.stay if row.stay >= 1 else 1


def fact(other, feature):
    """Return the day on which another booking's fact was settled, and its value."""
    past, of = feature["past"], feature.get("of")
    if past in ("count", "price") or of == "rate":
        return other.made, 1 if past == "count" else other.rate
    if past == "cancellations":
        day = other.arrival if pd.isna(other.ended) else other.ended
        return max(other.made, day), 1 if other.status == "c" else np.nan
    over = other.arrival + DAY * (nights(other) if of else 0)
    value = np.nan if other.status == "o" else other.changes if of else other.status == "c"
    return max(other.made, over, other.ended), value


def by_definition(row, rows, feature):
    def values(keys):
        return [
            value
            for other, (day, value) in ((other, fact(other, feature)) for other in rows)
            if pd.notna(value)
            and 1 <= (row.made - day) / DAY <= (feature.get("days") or np.inf)
            and all(str(getattr(other, key)) == str(getattr(row, key)) for key in keys)
            and (
                feature["past"] != "price"
                or other.arrival <= row.arrival < other.arrival + DAY * nights(other)
            )
        ]

    keys = feature["by"] + ["hotel"] * (feature["past"] == "price")
    if pd.isna(row.made) or any(pd.isna(getattr(row, k)) for k in keys if k != "company"):
        return np.nan
    own = values(keys)
    if feature["past"] in ("count", "cancellations"):
        return len(own)
    if feature.get("shrink") and (everyone := values([])):
        own += [np.mean(everyone)] * feature["shrink"]
    mean = np.mean(own) if own else np.nan
    return row.rate / mean if feature["past"] == "price" else mean


FORMS = [
    {"past": "rate"}, {"past": "rate", "shrink": 3}, {"past": "count"}, {"past": "cancellations"},
    {"past": "mean", "of": "rate", "shrink": 2}, {"past": "mean", "of": "changes"},
    {"past": "price"},
]  # fmt: skip
KEYS = st.lists(st.sampled_from(["agent", "company", "email", "hotel", "arrival"]), max_size=2)


@pytest.mark.parametrize("form", FORMS, ids=str)
@settings(max_examples=20)
@given(seed=st.integers(0, 999), by=KEYS, days=st.sampled_from([None, 1, 4]))
def test_a_past_feature_is_its_definition(form, seed, by, days):
    feature, raw = form | {"by": by, "days": days}, table(seed, 40)
    rows = list(raw.itertuples())
    expected = [by_definition(row, rows, feature) for row in rows]
    np.testing.assert_allclose(computed(raw, declaring(f=feature)), expected, 1e-6, 1e-9)


@pytest.mark.parametrize("form", FORMS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_booking_alone_on_its_own_morning_gets_the_same_value(form, seed):
    description, raw = declaring(f=form | {"by": ["company"], "days": 9}), table(seed, 150)
    values = computed(raw, description)
    row = raw["made"][values > 0].sort_values().index[-20]
    day = raw["made"][row]
    then = raw[(raw["made"] < day) | (raw.index == row)].copy()
    settled = (then["ended"] < day) | (then["arrival"] < day) & then["ended"].isna()
    then.loc[~settled, ["status", "ended", "changes"]] = ["o", pd.NaT, 0]
    assert computed(then, description)[then.index.get_loc(row)] == values[row]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_a_large_table_taken_in_parts_gives_the_same_values(form, monkeypatch):
    description, raw = declaring(f=form | {"by": ["email"]}), table(0, 200)
    at_once = computed(raw, description)
    monkeypatch.setattr("innsight.study.added.declared.ROWS_AT_ONCE", 30)
    pd.testing.assert_series_equal(computed(raw, description), at_once, check_exact=True)


@pytest.mark.parametrize(
    "feature",
    [form | {"by": by, "days": 9} for form in FORMS for by in ([], ["email"], ["agent", "hotel"])]
    + [{"join": "side.csv", "match": {"night": "arrival"}, "known": "seen"}],
    ids=str,
)
def test_the_time_travel_check_passes_it(feature):
    description, raw = declaring(f=feature), table(1, 300)
    pd.DataFrame({"night": raw["arrival"], "seen": raw["made"]}).dropna().to_csv("side.csv")
    maker = Declaration("f", description, side_lines(description, "f"))
    bookings = as_given(scorable(raw, description, description.needed()).bookings, description)
    trial = Trial(maker, bookings, description, maker(bookings))
    trial.check(maker.inputs())
    assert trial.is_narrow
    assert len(trial.days) > 3
    assert not trial.late


def test_early_cancellations_do_not_inflate_a_rate():
    raw = table(0, 5).assign(
        status=list("cscco"),
        made=START + DAY * np.array([0, 0, 0, 0, 9]),
        arrival=START + DAY * np.array([5, 5, 30, 30, 30]),
        ended=[START, pd.NaT, START, START, pd.NaT],
    )
    assert computed(raw, declaring(f={"past": "rate"}))[4] == 0.5
    assert computed(raw, declaring(f={"past": "cancellations"}))[4] == 3


RIVALS = {"join": "rivals.csv", "match": {"night": "arrival", "house": "property"}, "known": "seen"}


@given(seed=st.integers(0, 999), take=st.sampled_from(["rate", None]), dated=st.booleans())
def test_a_join_is_its_definition(tmp_path_factory, seed, take, dated):
    rng, raw, path = np.random.default_rng(seed), table(seed), tmp_path_factory.mktemp("side")
    side = pd.DataFrame(
        {
            "night": START + DAY * rng.integers(0, 28, 80),
            "house": rng.choice(["City", "resort ", "inn"], 80),
            "seen": START + DAY * rng.integers(0, 40, 80) / 2,
            "rate": rng.integers(50, 300, 80),
        }
    ).drop_duplicates(["night", "house", "seen"] if dated else ["night", "house"])
    side.to_csv(path / "rivals.csv", index=False)
    join = {"join": str(path / "rivals.csv"), "take": take, "known": "seen" if dated else "always"}
    lines = list(side.sort_values("seen").itertuples())

    def expected(row):
        rates = [
            line.rate
            for line in lines
            if (line.night, line.house.strip().lower()) == (row.arrival, row.hotel)
            and (not dated or line.seen <= row.made)
        ]
        if dated and pd.isna(row.made):
            return np.nan
        return [np.nan, *rates][-1] if take else len(rates)

    values = computed(raw, declaring(f=RIVALS | join))
    np.testing.assert_array_equal(values, [expected(row) for row in raw.itertuples()])


def test_a_workbook_of_holidays_gives_categories():
    pd.DataFrame({"Day": [START, START + DAY], "Name": ["New Year", "NA"]}).to_excel("days.xlsx")
    join = {"join": "days.xlsx", "match": {"day": "arrival"}, "known": "always", "take": "name"}
    raw = table(0, 3).assign(arrival=START + DAY * np.arange(3))
    values = computed(raw, declaring(f=join | {"kind": "category"}))
    assert values.cat.add_categories("").fillna("").tolist() == ["New Year", "NA", ""]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("2024-01-05,city,,90", 'rivals.csv: column "seen" is empty in row 2'),
        ("2024-01-05,city,2024-01-01,cheap", 'column "rate" should hold numbers, but row 2'),
        ("2024-01-04,City,2024-01-01,90", 'row 2 gives another "rate"'),
        ("03/04/2024,city,2024-01-01,90", "Give features.f a `format`"),
    ],
)
def test_a_faulty_side_table_is_named_with_its_row(lines, message):
    Path("rivals.csv").write_text(
        f"night,house,seen,rate\n2024-01-04,city,2024-01-01,80\n{lines}\n"
    )
    with pytest.raises(UserError, match=message):
        side_lines(declaring(f=RIVALS | {"take": "rate"}), "f")


@pytest.mark.parametrize(
    ("name", "word", "message"),
    [
        ("f", "{past: rate, by: agnet}", 'Did you mean "agent"'),
        ("f", "{past: rate, by: country}", '"country" is not known at booking'),
        ("f", "{past: rate, by: guest_id}", '"guest_id" is no described column or role'),
        ("f", "{past: mean, of: meal}", "a mean needs a number"),
        ("f", "{past: mean}", "needs `of`"),
        ("f", "{past: count, shrink: 2}", "only a rate or a mean"),
        ("f", "{join: a.csv, match: {day: arrival}}", "known: Field required"),
        ("f", "{join: a.csv, match: {a: booking_changes}, known: always}", "not known at booking"),
        ("adr", "{past: price}", "that name is taken"),
    ],
)
def test_a_faulty_declaration_is_refused(name, word, message):
    with pytest.raises(UserError, match=message):
        load_description("portugal", {f"features.{name}": word})
