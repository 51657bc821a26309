from decimal import Decimal

import pandas as pd
import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from innsight.errors import UserError
from innsight.table.description import Column
from innsight.table.values import as_kind


def read(*texts, decimal=None):
    column = Column(kind="number", timing="booking", decimal=decimal)
    return as_kind(pd.Series(texts, name="price", dtype="str"), column).tolist()


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from(["en_US", "de_DE", "de_CH", "fr_FR", "pt_BR", "es_ES", "nl_NL", "en_IN"]),
    st.sampled_from(["EUR", "USD", "BRL", "CHF"]),
)
def test_money_reads_as_any_country_writes_it(cents, locale, currency):
    texts = [format_currency(Decimal(c) / 100, currency, locale=locale) for c in cents]
    assert read(*texts) == [c / 100 for c in cents]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("(12.5)", -12.5),
        ("12.5-", -12.5),
        ("\u221212", -12),
        ("1.5E+2", 150),
        ("120,-", 120),
        ("TRUE", 1),
        (" 7 ", 7),
        ("15%", 15),
    ],
)
def test_other_spellings(text, number):
    assert read(text) == [number]


def test_other_values_decide_what_a_mark_before_three_digits_means():
    assert read("1.234", "7,5") == [1234, 7.5]
    assert read("1.234", "7.5") == [1.234, 7.5]
    assert read("1,234", "1,234,567") == [1234, 1234567]
    assert read("1.234", "7.500") == [1.234, 7.5]


@pytest.mark.parametrize("texts", [("1,234", "12"), ("1.234", "950")])
def test_a_mark_that_no_value_decides_is_asked_for(texts):
    with pytest.raises(UserError, match=r'"price" has "1.234".*`decimal: ","`'):
        read(*texts)
    assert {read(*texts, decimal=mark)[0] for mark in ".,"} == {1.234, 1234}


def test_two_currencies_are_refused():
    with pytest.raises(UserError, match="mixes"):
        read("$10", "€10")


@pytest.mark.parametrize("text", ["inf", "1.2.3", "12,34,5", "INN001", "2 DBL", "1e999"])
def test_what_is_no_number_is_named_with_its_row(text):
    with pytest.raises(UserError, match=f'row 2 has "{text}"'):
        read("1", text)


def test_a_stray_text_that_could_be_a_name_shows_only_its_form():
    with pytest.raises(UserError, match='row 2 has text of the form "xxxxx 99"'):
        read("1", "about 12")
