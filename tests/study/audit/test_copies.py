import numpy as np
import pandas as pd
import pytest

from innsight.study.audit import audit
from innsight.study.splits import Shuffled
from innsight.table.description import Description


def test_copies_twins_and_guests_are_counted_with_those_across_the_split():
    rows = [
        ("1", "g1", "2020-01-01", 10, 0, "n"),
        ("1", "g1", "2020-01-01", 10, 0, "n"),  # an exact copy
        ("2", "g2", "2020-01-02", 20, 0, "y"),
        ("3", "g2", "2020-01-02", 20, 0, "y"),  # a copy but for its id
        ("4", "g3", "2020-01-03", 30, 0, "y"),
        ("5", "g4", "2020-01-03", 30, 1, "n"),  # a twin who stayed
        ("6", "g4", "2021-01-01", 40, 0, "y"),  # the same guest, in the test period
        ("7", "", "2021-01-02", 50, 0, "n"),
        ("8", "", "2021-01-03", 60, 0, "n"),
    ]
    frame = pd.DataFrame(rows, columns=["ref", "guest", "day", "price", "late", "gone"])
    kinds = {"ref": "id", "day": "date", "price": "number"}
    columns = {name: {"kind": kind, "timing": "booking"} for name, kind in kinds.items()}
    description = Description(
        name="few",
        test_from="2021-01-01",
        roles={
            "outcome": {"column": "gone", "cancelled": ["y"]},
            "arrival": "day",
            "guest_id": "guest",
        },
        columns=columns | {"late": {"kind": "number", "timing": "check_in"}},
    )
    result = {f.code: f.numbers for f in audit(frame, description=description).table}
    assert {code: (n["rows"], n["groups"], n["straddling"]) for code, n in result.items()} == {
        "exact-copies": (2, 1, 0),
        "copies-but-for-id": (2, 1, 0),
        "conflicting-twins": (2, 1, 0),
        "repeated-guests": (6, 3, 1),
    }


def test_the_expected_straddling_matches_a_real_shuffle(table):
    (copies,) = audit(pd.concat([table] * 2), "y", splitter=Shuffled(0.25)).table
    assert copies.numbers["straddling_if_shuffled"] == 8000 * 0.25 * 0.75
    assert copies.numbers["straddling"] == pytest.approx(1500, rel=0.05)


def test_an_effect_that_lives_in_copies_is_noted_and_changes_no_verdict(table):
    table["x"] = (np.arange(len(table)) < 100) * 1
    blocks = table[(table["x"] == 1) & (table["y"] == 1)]
    column = audit(pd.concat([table, *[blocks] * 40]), "y").columns["x"]
    (finding,) = column.evidence
    assert (column.verdict, finding.code) == ("clear", "effect-in-copies")
    assert (finding.numbers["rows"], finding.numbers["distinct"]) == (100 + 40 * len(blocks), 100)
