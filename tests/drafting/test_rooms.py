import numpy as np
import pandas as pd
import pytest

from innsight.drafting.draft import drafted
from innsight.drafting.hints import Hints
from innsight.table import schema
from innsight.table.description import Reading
from innsight.table.roles import stands


@pytest.mark.parametrize(
    ("header", "values", "said", "rooms"),
    [
        ("Room Type", ["Double", "Suite", "Double, Double", "Suite, Double"], False, [1, 1, 2, 2]),
        ("Zimmernummer", ["101", "102", "101, 102", "103"], False, [1, 1, 2, 1]),
        ("Tipo de habitación", ["Doble", "Suite", "3 x Doble; Suite", ""], False, [1, 1, 4, 1]),
        ("Pokoje", ["Double", "Suite", "Double | Suite", "Twin"], True, [1, 1, 2, 1]),
        ("Room Type", ["Double", "Twin", "Double/Twin", "Suite, sea view"], False, [1, 1, 1, 1]),
        ("Room extras", ["Cot", "Wine", "Cot, Cot", "Cot, Wine"], False, [1, 1, 1, 1]),
    ],
)
def test_a_row_counts_as_the_rooms_that_it_lists(tmp_path, header, values, said, rooms):
    rng = np.random.default_rng(0)
    table = {
        "Arrival": pd.date_range("2023-01-01", periods=300),
        "Status": rng.choice(["Cancelled", "Checked out"], 300),
        header: values * 75,
    }
    pd.DataFrame(table).to_csv(path := tmp_path / "export.csv", index=False)
    draft = drafted([path], "inn", Reading(), Hints({"rooms": header} if said else {}))
    assert draft.ingested.bookings[schema.ROOMS].tolist() == rooms * 75


def test_room_types_are_preferred_to_numbers_that_may_be_given_late(tmp_path):
    numbers = [f"{n}, {n + 1}" if n % 3 == 0 else f"{n}" for n in range(100, 130)]
    numbers += [f"{n}" for n in range(100, 130)]
    table = {
        "Arrival": pd.date_range("2023-01-01", periods=300),
        "Status": np.random.default_rng(0).choice(["Cancelled", "Checked out"], 300),
        "Room Number": numbers * 5,
        "Room Type": ["Twin, Twin" if "," in each else "Twin" for each in numbers] * 5,
    }
    pd.DataFrame(table).to_csv(path := tmp_path / "export.csv", index=False)
    roles = drafted([path], "inn", Reading(), Hints()).description.roles
    assert roles.room_list.column == "Room Type"


def test_a_waiting_list_is_never_taken_for_the_guests_who_stayed(tmp_path):
    statuses = np.random.default_rng(0).choice(["Storniert", "Bestätigt", "Warteliste"], 300)
    table = {"Anreise": pd.date_range("2023-01-01", periods=300), "Status": statuses}
    pd.DataFrame(table).to_csv(path := tmp_path / "export.csv", index=False)
    draft = drafted([path], "inn", Reading(), Hints())
    assert draft.description.roles.outcome.open == ("Warteliste",)
    waiting = stands(draft.ingested.bookings, schema.WAITING)
    assert waiting.tolist() == (statuses == "Warteliste").tolist()
