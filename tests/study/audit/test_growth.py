import numpy as np

from innsight.study.audit import audit
from innsight.table.simulate import simulate


def growing(table, description):
    columns = audit(table, description=description).columns
    return {name for name, column in columns.items() if column.timing == "lifetime"}


def test_counts_that_grow_are_found_and_noise_is_not(simulation, description):
    assert growing(simulation.table, description) == {
        "booking_changes",
        "total_of_special_requests",
    }
    assert growing(simulate(8000, 1, late_signal=0).table, description) == set()


def test_a_flag_or_a_note_that_comes_with_time_is_found(simulation, description):
    asked = simulation.table["total_of_special_requests"] > 0
    table = simulation.table.assign(flag=np.where(asked, "Y", "N"), note=np.where(asked, "x", ""))
    assert {"flag", "note"} <= growing(table, description)


def test_without_the_date_of_cancelling_it_is_not_checked(simulation, description):
    roles = description.roles.model_copy(update={"cancelled_on": None})
    found = audit(simulation.table, description=description.model_copy(update={"roles": roles}))
    assert "cancellation" in found.not_checked["grows-with-life"]
