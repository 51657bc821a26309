"""The shipped descriptions on the public tables, in each form that people saved them in."""

import pandas as pd
import pytest

from innsight.table import schema
from innsight.table.ingest import ingest
from innsight.table.read import read_table, read_tables
from innsight.table.source import load_description, table_files

pytestmark = pytest.mark.real


@pytest.fixture
def ingested(real_data):
    def read(dataset, file=None):
        description = load_description(dataset)
        files = table_files(description, file and str(real_data / dataset / file))
        return ingest(read_tables(files, description.read), description)

    return read


def test_every_form_of_portugal_gives_the_same_bookings(ingested):
    tidy = ingested("portugal").bookings
    assert tidy[schema.OUTCOME].count() == 119_390
    for form in ("H?.csv.gz", "resaved_by_excel.zip", "all_in_column_a.xlsx"):
        assert ingested("portugal", form).bookings.equals(tidy), form


def test_reservations_lose_only_the_day_that_never_was(ingested):
    plain = ingested("reservations")
    assert (plain.bookings[schema.OUTCOME].count(), len(plain.set_aside)) == (36_238, 37)
    assert ingested("reservations", "workbook.xlsx").bookings.equals(plain.bookings)
    first = ingested("reservations", "first_3000_semicolon.csv").bookings
    roles = [schema.OUTCOME, schema.ARRIVAL, schema.PRICE]
    pd.testing.assert_frame_equal(first[roles], plain.bookings[roles].head(len(first)))
    blanks = ingested("reservations", "with_blanks.csv.gz")
    assert len(blanks.bookings) == 36_238
    assert 'empty "avg_price_per_room"' in [odd.what for odd in blanks.oddities]


def test_agoda_keeps_its_same_day_cancellations_and_its_long_ids(ingested):
    bookings = ingested("agoda").bookings
    assert bookings[schema.OUTCOME].count() == bookings["h_booking_id"].nunique() == 58_656
    assert (bookings["cancellation_datetime"] < bookings["booking_datetime"]).sum() == 4_154


def test_titanic_has_old_line_ends_and_short_rows(real_data):
    assert read_table(real_data / "leaks" / "titanic.csv").shape == (1309, 14)
