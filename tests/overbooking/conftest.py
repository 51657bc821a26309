import pandas as pd
import pytest

from innsight.table.description import Description
from innsight.table.ingest import scorable

DATE = {"kind": "date", "timing": "booking"}
NUMBER = {"kind": "number", "timing": "booking"}
CATEGORY = {"kind": "category", "timing": "booking"}


@pytest.fixture(scope="session")
def inn():
    """The description of a table that is small enough to write by hand."""
    return Description(
        name="inn",
        roles={
            "outcome": {
                "column": "status",
                "cancelled": ["x"],
                "stayed": ["ok", "out"],
                "open": ["?"],
            },
            **{role: role for role in ("booked", "arrival", "cancelled_on", "rooms", "property")},
            "nights": ["nights"],
            "groups": {"segment": {"column": "segment"}},
        },
        columns={
            "booked": DATE,
            "arrival": DATE,
            "nights": NUMBER,
            "rooms": NUMBER,
            "property": CATEGORY,
            "segment": CATEGORY,
            "cancelled_on": {"kind": "date", "timing": "outcome"},
        },
    )


@pytest.fixture(scope="session")
def written(inn):
    """Call with a dict for each booking, whose dates are days since 1 January 2020."""
    usual = {"booked": 0, "nights": 1, "rooms": 1, "property": "Inn", "segment": "web"}

    def bookings(*rows):
        table = pd.DataFrame(
            {"status": "x" if "cancelled_on" in row else "ok", "cancelled_on": None, **usual, **row}
            for row in rows
        )
        for name in ("booked", "arrival", "cancelled_on"):
            days = pd.to_timedelta(table[name].astype("float64"), "D")
            table[name] = (pd.Timestamp("2020-01-01") + days).dt.strftime("%Y-%m-%d")
        return scorable(table.fillna("").astype("str").astype("category"), inn, []).bookings

    return bookings
