from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from innsight.overbooking.books import NEVER, books_of, day_number
from innsight.overbooking.limits import KNOTS, block_chances
from innsight.overbooking.model import fitted
from innsight.overbooking.nights import rates
from innsight.overbooking.selling import Market, requests_of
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


@pytest.fixture(scope="session")
def by_hand():
    """Call with a dict for each request to one hotel. Its `chance` holds at every horizon."""
    usual = {"booked": 0, "nights": 1, "rooms": 1, "cancelled": NEVER, "price": 80, "chance": 0}

    def market(*rows):
        table = pd.DataFrame([usual | row for row in rows]).sort_values("arrival", kind="stable")
        table = table.reset_index(drop=True).astype({"rooms": "float32"})
        table = table.assign(departure=table["arrival"] + table["nights"], leader=table.index)
        table = table.assign(place=0, whole=True, property=pd.Categorical(["Inn"] * len(table)))
        knots = {f"{n}_{k}": table["chance"] for n in ("forecast", "horizon_rate") for k in KNOTS}
        return Market(table, pd.DataFrame({"refit": 0, "leader": table.index, **knots}))

    return market


@pytest.fixture(scope="session")
def two_hotels(bookings, description):
    """The simulation's books, a day in its second summer, and the market around that day."""
    books, day = books_of(bookings, description), int(day_number("2016-08-01"))
    requests = requests_of(books, np.ones(2, bool), day)
    models = {start: fitted(books, start, 60, 0) for start in (day - 120, day)}
    chances = [
        block_chances(model, requests, range(start, start + 120), rates(books, start, 365))
        for start, model in models.items()
    ]
    return models[day], day, Market(requests, pd.concat(chances))


@pytest.fixture(scope="session")
def only():
    """Call with books and some of its entries, for those of those alone."""

    def subset(books, entries):
        arrays = {name: a for name, a in vars(books).items() if isinstance(a, np.ndarray)}
        return replace(books, **{name: array[entries] for name, array in arrays.items()})

    return subset
