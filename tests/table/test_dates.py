from datetime import date, datetime

import pandas as pd
import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from innsight.errors import UserError
from innsight.table.values import as_dates

DECIDING = datetime(2019, 11, 23, 17, 5, 9)
MOMENTS = st.lists(st.datetimes(datetime(2018, 1, 1), datetime(2020, 12, 31)), max_size=6)
SPELLINGS = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%b %d, %Y",
    "%A, %d %B %Y", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.000+0530", "%d/%m/%Y %H:%M",
    "%m/%d/%Y %I:%M:%S %p", "%d %b %Y, %H:%M", "%d%b%Y:%H:%M:%S", "%d.%m.%y", "%d-%b-%y",
]  # fmt: skip


def read(*texts, spelling=None):
    return as_dates(pd.Series(texts, name="day", dtype="str"), spelling).tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_reads_as_strptime_reads_it(spelling):
    texts = [
        day.strftime(spelling)
        for day in (DECIDING, *pd.date_range("2019-01-01", periods=40, freq="77h"))
    ]
    assert read(*texts) == [datetime.strptime(text, spelling) for text in texts]


@given(MOMENTS, st.sampled_from([s for s in SPELLINGS if "%y" not in s]))
def test_any_dates_come_back_once_one_decides_the_order(moments, spelling):
    texts = [moment.strftime(spelling) for moment in (*moments, DECIDING)]
    assert read(*texts) == [datetime.strptime(text, spelling) for text in texts]


@pytest.mark.parametrize("locale", ["de", "es", "fr", "pt", "it", "nl", "pl", "el"])
@pytest.mark.parametrize("pattern", ["d MMM y", "EEEE, d MMMM y"])
def test_months_are_read_in_other_languages(locale, pattern):
    days = [date(2021, month, 5) for month in range(1, 13)]
    assert [day.date() for day in read(*(format_date(d, pattern, locale) for d in days))] == days


def test_an_order_that_no_value_decides_is_asked_for():
    with pytest.raises(UserError, match=r'"day" could be day-first or month-first \("03/04/2017"'):
        read("03/04/2017", "05/05/2017")
    assert read("03/04/2017", spelling="day-first") == [datetime(2017, 4, 3)]
    assert read("03/04/2017", spelling="%m/%d/%Y") == [datetime(2017, 3, 4)]
    assert read("2017-03-04", spelling="%d/%m/%Y") == [datetime(2017, 3, 4)]


def test_a_column_is_never_read_in_two_orders():
    with pytest.raises(UserError, match="day"):
        read("13/01/2017", "01/14/2017", "02/03/2017")


def test_short_years_stand_where_they_vary_least():
    days = list(pd.date_range("2015-07-01", periods=40))
    assert read(*(f"{day:%y-%m-%d}" for day in days)) == days
    assert read(*(f"{day:%d-%m-%y}" for day in days)) == days


def test_spreadsheet_and_server_counts_are_dates():
    noon = datetime(2015, 7, 1, 12)
    assert read("42186.5", "1435752000", "1435752000000") == [noon] * 3


def test_stand_ins_for_no_date_are_empty():
    blanks = ["", "NULL", "n/a", "0000-00-00 00:00:00", "1900-01-01", "30.12.1899", "12/31/9999"]
    assert pd.isna(read(*blanks)).all()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        *((text, f'"{text}"') for text in ("2018-02-29", "2018", "2018-02")),
        # These have room for a name or a phone number.
        ("today", 'text of the form "xxxxx"'),
        ("room 1 2", 'text of the form "xxxx 9 9"'),
        ("2018-02-03 25:00", 'text of the form "9999-99-99 99:99"'),
    ],
)
def test_what_is_no_date_is_named_with_its_row(text, shown):
    with pytest.raises(UserError, match=f"row 2 has {shown}"):
        read("2018-01-31", text)
