import pandas as pd
import pytest

from innsight.study.novelty import out_of_range, profile, shifts, unseen


@pytest.fixture(scope="module")
def known(bookings, description):
    return profile(bookings[:4000], description, ["meal", "adr", "adults", "arrival_date_year"])


def test_more_of_the_same_is_no_news(bookings, known):
    assert "arrival_date_year" not in known
    for start in range(4000, 8000, 200):
        assert shifts(bookings[start : start + 200], known) == []
    assert unseen(bookings, known) == {}


def test_a_shift_is_named_with_its_size(bookings, known):
    rows = bookings[4000:].assign(
        meal=pd.Categorical(["HB"] * 4000), adr=1000.0, adults=float("nan")
    )
    assert [words.split(",")[0] for words in shifts(rows, known)] == [
        "adults is empty in 100% of rows",
        "adr averages 1",
        'meal is "HB" in 100% of rows',
    ]


def test_another_spelling_is_no_new_category(bookings, known):
    rows = bookings[:3].assign(meal=pd.Categorical(["bb", "Brunch", None]))
    assert unseen(rows, known)["meal"].tolist() == [False, True, False]


def test_a_rate_in_another_currency_is_out_of_range_in_however_few_rows(bookings, known):
    assert out_of_range(bookings[4000:], known) == {}
    rows = bookings[:4].assign(adr=[100, 40_000, 1.2, 0])
    assert out_of_range(rows, known)["adr"].tolist() == [False, True, True, False]
