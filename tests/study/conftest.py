import pytest

from innsight.study.boundary import admitted, known
from innsight.study.dedupe import deduped
from innsight.study.settings import Boundary, Dedupe


@pytest.fixture(scope="session")
def columns(description):
    return admitted(description, Boundary())


@pytest.fixture(scope="session")
def every_row(bookings, description, columns):
    """The simulated bookings inside the default boundary, copies kept."""
    return known(
        bookings, deduped(bookings, description, Dedupe(name="keep")), description, columns
    )
