import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from innsight.base.results import plain
from innsight.errors import UserError
from innsight.study.audit import audit, sample
from innsight.study.audit.findings import CHECKS
from innsight.table.description import Description
from innsight.table.read import read_table
from innsight.table.simulate import simulate
from innsight.table.source import load_description

STATUS = ["reservation_status", "reservation_status_date"]
LATE = {*STATUS, "required_car_parking_spaces", "assigned_room_type"}
LATE |= {"booking_changes", "total_of_special_requests"}


def verdicts(result, *wanted):
    return {name for name, column in result.columns.items() if column.verdict in wanted}


@pytest.mark.real
def test_portugal_whatever_its_columns_are_called_or_declared(real_data):
    raw = read_table(real_data / "portugal/hotel_bookings.csv")
    description = load_description("portugal")
    result = audit(raw, description=description)
    assert verdicts(result, "leak", "suspect") >= LATE
    assert len(verdicts(result, "leak", "suspect") - LATE) <= 4
    assert all(description.columns[name].timing != "booking" for name in verdicts(result, "leak"))
    parking = result.columns["required_car_parking_spaces"].evidence[0].numbers
    assert (parking["observed"], parking["with_copies"]) == (0, 7416)
    assert [f.code for f in result.columns["deposit_type"].evidence] == ["effect-in-copies"]
    assert [f.code for f in result.columns["previous_cancellations"].evidence] == ["effect-flips"]
    assert "31,994 repeat" in result.table[0].finding

    opaque = {name: f"c{99 - number}" for number, name in enumerate(raw)}
    text = description.model_dump_json()
    for name in opaque:
        text = text.replace(f'"{name}"', f'"{opaque[name]}"')
    values = json.loads(text)
    values["roles"]["lead_time"] = values["roles"].pop(opaque["lead_time"])  # a role's own name
    for name, column in values["columns"].items():
        column["timing"] = "outcome" if name == opaque[STATUS[1]] else "booking"
    again = audit(raw.rename(columns=opaque), description=Description(**values))
    assert {opaque[name]: column.verdict for name, column in result.columns.items()} == {
        name: column.verdict for name, column in again.columns.items()
    }


@pytest.mark.real
@pytest.mark.parametrize(
    ("file", "target", "flagged"),
    [("titanic.csv", "survived", {"boat", "body"}), ("bank.csv.gz", "y", {"duration"})],
)
def test_known_leaks_are_found_without_a_description(real_data, file, target, flagged):
    result = audit(read_table(real_data / "leaks" / file), target)
    assert flagged <= verdicts(result, "leak", "suspect")
    assert verdicts(result, "leak") <= flagged


@pytest.mark.real
def test_adult_has_no_leak(real_data):
    result = audit(read_table(real_data / "leaks/adult.csv.gz"), "income")
    assert not verdicts(result, "leak") and len(verdicts(result, "suspect")) <= 2


def test_the_simulator_is_flagged_just_where_it_leaks(simulation, description):
    assert verdicts(audit(simulation.table, description=description), "leak", "suspect") == LATE
    for seed in range(5):
        honest = simulate(3000, seed, late_signal=0).table.drop(columns=STATUS)
        assert not verdicts(audit(honest, "is_canceled"), "leak")


def test_text_cells_give_the_verdicts_of_typed_ones(simulation, export):
    typed, text = (audit(frame, "is_canceled") for frame in (simulation.table, read_table(export)))
    assert typed.columns == text.columns


def test_a_sampled_table_still_counts_all_its_copies(table, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 1000)
    result = audit(pd.concat([table.assign(x=table["y"])] * 2).sort_values("y"), "y")
    assert result.rows == {"read": 8000, "decided": 8000, "examined": 1000}
    assert verdicts(result, "leak") == {"x"} and result.table[0].numbers["rows"] == 8000


def test_no_value_of_an_id_or_an_undescribed_column_is_quoted(simulation, description):
    table, rows = simulation.table, np.arange(len(simulation.table))
    private = table.assign(
        name=np.where(table["required_car_parking_spaces"], "Secret Smith", "Secret Jones"),
        card=777_000_000 + rows + 100_000 * table["is_canceled"],
        mail=[f"secret{n}@example.invalid" for n in rows + 100_000 * table["is_canceled"]],
    )
    for result in (audit(private, description=description), audit(private, "is_canceled")):
        assert {"name", "card", "mail"} <= verdicts(result, "leak", "suspect")
        text = json.dumps(plain(asdict(result))).lower()
        assert "secret" not in text and "777000" not in text and "777100" not in text


def test_noise_in_a_wide_short_table_is_clear(rng, flags):
    wide = pd.DataFrame(np.hstack([rng.random((60, 150)), rng.random((60, 150)) < 0.3]))
    assert flags(wide.assign(y=np.arange(60) % 2)) == {}


CELLS = [st.none(), st.integers(0, 3), st.floats(), st.sampled_from(["", "a", "2020-01-02", "1"])]


@given(st.integers(2, 40).flatmap(lambda n: st.lists(
    st.sampled_from(CELLS).flatmap(lambda cell: st.lists(st.none() | cell, min_size=n, max_size=n)),
    min_size=1, max_size=4,
)))  # fmt: skip
def test_any_small_table_gets_a_verdict_for_every_column(columns):
    frame = pd.DataFrame(dict(enumerate(columns)))
    result = audit(frame.assign(y=np.arange(len(frame)) % 2), "y")
    assert list(result.columns) == [str(name) for name in frame]
    assert ("disguised-outcome" in result.not_checked) or result.rows["examined"] >= 20


def test_a_date_that_is_filled_or_empty_serves_as_the_target(table):
    days = (pd.Timestamp("2020") + pd.to_timedelta(table.index % 50, "D")).where(table["y"] == 1)
    assert verdicts(audit(table.assign(gone=days), "gone"), "leak") == {"y"}


@pytest.mark.parametrize(
    ("change", "target", "words"),
    [
        (lambda t: t, "yy", 'Did you mean "y"'),
        (lambda t: t, "a", "an audit needs two"),
        (lambda t: t.assign(y=1), "y", "an audit needs two"),
        (lambda t: t.head(0), "y", "an audit needs two"),
        (lambda t: t[["y"]], "y", "from 2 to"),
        (lambda t: t[["y", "a", "a"]], "y", 'two columns named "a"'),
        (lambda t: t, None, "either a target or a description"),
    ],
)
def test_a_table_that_cannot_be_audited_is_refused(table, change, target, words):
    with pytest.raises(UserError, match=words):
        audit(change(table), target)


def test_the_manual_explains_every_code():
    manual = (Path(__file__).parents[3] / "docs" / "audit.md").read_text()
    assert [code for code in CHECKS if f"| `{code}` |" not in manual] == []
