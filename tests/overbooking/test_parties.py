import numpy as np
import pandas as pd

from innsight.overbooking.parties import party_keys
from innsight.table import schema


def parties(booked, agent=None, group=None):
    """Return a number for each booking's party. No two bookings are twins."""
    bookings = pd.DataFrame(
        {
            schema.BOOKED: np.array(booked, "datetime64[D]"),
            schema.ARRIVAL: pd.Timestamp("1970-06-01"),
            schema.PROPERTY: pd.Categorical(["Inn"] * len(booked)),
            "agent": pd.Categorical(agent or ["a"] * len(booked)),
        }
    )
    group = group and pd.Series(group, dtype="category")
    keys = party_keys(bookings, ["agent"], np.arange(len(booked), dtype="uint64"), group)
    return pd.factorize(keys)[0].tolist()


def test_rooms_booked_together_are_one_party():
    assert parties([5, 5, 5, 6], agent=["a", "a", "b", "a"]) == [0, 0, 1, 2]


def test_a_busy_channels_usual_day_is_no_party():
    assert parties([1, 3, 5, 5]) == [0, 1, 2, 3]
    assert parties([1, 3, 5, 5, 5]) == [0, 1, 2, 2, 2]


def test_a_group_id_joins_and_parts_bookings():
    assert parties([1, 20, 20, 40], group=["x", "x", "y", None]) == [0, 0, 1, 2]
