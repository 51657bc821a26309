import pytest

from innsight.errors import UserError
from innsight.study.boundary import admitted, late_among, source_columns, withheld
from innsight.study.features import RawRows
from innsight.study.settings import Boundary

LATE = {
    "days_in_waiting_list",
    "booking_changes",
    "total_of_special_requests",
    "assigned_room_type",
    "required_car_parking_spaces",
    "country",
}
OUTCOME = {"reservation_status", "reservation_status_date"}


def test_the_default_withholds_every_late_column_with_a_reason(description):
    table = withheld(description, Boundary())
    assert set(table["column"]) == LATE | OUTCOME
    assert table["why"].str.len().min() > 10
    assert late_among(description, admitted(description, Boundary())) == []


def test_wider_boundaries_admit_late_columns_but_never_the_outcome_itself(description):
    columns = admitted(description, Boundary(timings=["booking", "lifetime", "check_in"]))
    assert set(late_among(description, columns)) == LATE
    everything = Boundary(timings=["booking", "lifetime", "check_in", "outcome"])
    assert set(admitted(description, everything)) >= OUTCOME
    assert "is_canceled" not in admitted(description, everything)


def test_a_grouping_is_as_late_as_its_column(description):
    columns = admitted(description, Boundary(add=["domestic"]))
    assert late_among(description, columns) == ["domestic"]
    assert "country" in source_columns(description, columns)


def test_nothing_is_derived_from_a_withheld_column(description, simulation):
    def features(boundary, table):
        rows = RawRows(description.model_dump_json(), admitted(description, boundary))
        return rows.fit_transform(table)

    assert "@price a head" in features(Boundary(), simulation.table)
    without = Boundary(drop=["adr"])
    assert features(without, simulation.table).equals(
        features(without, simulation.table.assign(adr=1.0))
    )


def test_an_unknown_column_is_named(description):
    with pytest.raises(UserError, match=r'"lead_tim".*"lead_time"'):
        admitted(description, Boundary(drop=["lead_tim"]))
