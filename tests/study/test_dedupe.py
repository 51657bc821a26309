import numpy as np
import pandas as pd
import pytest

from innsight.study.boundary import admitted, known
from innsight.study.dedupe import BLOCK, COPIES, PARTY, TWIN, deduped, twin_profile
from innsight.study.settings import Boundary, Dedupe
from innsight.table import schema
from innsight.table.description import Description
from innsight.table.ingest import ingest

DESCRIPTION = Description(
    name="tiny",
    roles={
        "outcome": {"column": "gone", "cancelled": ["1"]},
        "arrival": "day",
        "lead_time": "lead",
        "booking_id": "id",
    },
    columns={
        "id": {"kind": "id", "timing": "booking"},
        "day": {"kind": "date", "timing": "booking"},
        "lead": {"kind": "number", "timing": "booking"},
        "room": {"kind": "category", "timing": "booking"},
        "wishes": {"kind": "number", "timing": "lifetime"},
    },
)


@pytest.fixture
def tiny():
    raw = pd.DataFrame(
        {
            "id": list("abcdef"),
            "day": "2020-01-05",
            "lead": [3, 3, 3, 3, 3, 9],
            "room": ["A", "a ", "A", "A", "B", "A"],
            "wishes": [0, 0, 1, 0, 0, 0],
            "gone": [1, 1, 1, 0, 0, 0],
        }
    )
    return ingest(raw, DESCRIPTION).bookings


def test_drop_keeps_the_first_of_each_set_of_copies_ids_aside(tiny):
    kept = deduped(tiny, DESCRIPTION, Dedupe(name="drop"))
    assert kept[schema.ROW].tolist() == [0, 2, 3, 4, 5]
    assert kept[COPIES].tolist() == [2, 1, 1, 1, 1]


@pytest.mark.parametrize("name", ["keep", "group"])
def test_twins_agree_at_booking_whatever_came_later(tiny, name):
    kept = deduped(tiny, DESCRIPTION, Dedupe(name=name))
    assert kept[TWIN].tolist() == [0, 0, 0, 0, 1, 2]
    assert kept[COPIES].sum() == 6


def test_an_undecided_booking_is_not_studied(tiny):
    tiny.loc[5, schema.OUTCOME] = np.nan
    assert 5 not in deduped(tiny, DESCRIPTION, Dedupe(name="keep"))[schema.ROW].tolist()


def test_profile(tiny):
    profile = twin_profile(tiny, DESCRIPTION)
    assert (profile.later_copies, profile.rows_with_a_copy) == (1, 2)
    assert (profile.rows_with_a_twin, profile.largest_block) == (4, 4)
    assert (profile.cancel_rate_with_a_copy, profile.cancel_rate_without) == (1, 0.25)


def test_blocks_are_counted_before_dedupe(tiny):
    kept = deduped(tiny, DESCRIPTION, Dedupe(name="drop"))
    rows = known(tiny, kept, DESCRIPTION, admitted(DESCRIPTION, Boundary()))
    assert rows[BLOCK].tolist() == [4, 4, 4, 1, 1]
    assert rows[PARTY].tolist() == [5, 5, 5, 5, 1]
