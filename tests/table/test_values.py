import pandas as pd
import pytest

from innsight.table import values
from innsight.table.description import Column
from innsight.table.values import among, as_categories, as_kind, as_numbers, guessed_kind


def test_spellings_of_one_category_are_one():
    cells = pd.Series(["Café", " CAFE\u0301 ", "café.", "9", "9.0", "NULL", "", None])
    assert as_categories(cells).tolist()[:5] == ["Café"] * 3 + ["9"] * 2
    assert as_categories(cells).isna().tolist() == [False] * 5 + [True] * 3
    assert among(as_categories(cells), ("CAFÉ",)).sum() == 3


def test_na_is_namibia_among_categories_and_empty_among_numbers():
    assert as_categories(pd.Series(["NA", "None"])).tolist() == ["NA", "None"]
    assert as_numbers(pd.Series(["NA", "1"])).isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", ["1", "2.5", "", "NULL"]),
        ("number", ["1.234,50 €", "7,00 €"]),
        ("number", ["42186", "42187"]),
        ("date", ["2017-01-31 10:00", ""]),
        ("date", ["31/01/2017", "1 févr. 2017"]),
        ("category", ["03/04/2017"]),
        ("category", ["yes", "no"]),
        ("category", ["007", "012"]),
        ("category", ["1", "2", "C"]),
        ("category", ["", ""]),
        ("id", [f"INN{n}" for n in range(30)]),
        ("id", [str(10**18 + 7 * n) for n in range(30)]),
        ("id", [str(n) for n in range(200)]),
        ("id", [f"{n}.0" for n in range(200)]),
    ],
)
def test_the_guessed_kind_reads_every_cell_and_reads_its_own_result_alike(kind, cells):
    cells, column = pd.Series(cells, dtype="category"), Column(kind=kind, timing="booking")
    assert guessed_kind(cells) == kind
    typed = as_kind(cells, column)
    pd.testing.assert_series_equal(as_kind(typed, column), typed)


def test_a_column_of_ids_keeps_no_hash_table():
    ids = as_categories(pd.Series([f"INN{n * 7919 % 50_000}" for n in range(50_000)]))
    assert ids.cat.categories.memory_usage() == ids.cat.categories.nbytes


@pytest.mark.parametrize(
    "texts", [["A", "b", "C"], ["b", "A"], ["A", "a", "b"], ["", "a"], [" a", "b"], [1, 2], ["1"]]
)
@pytest.mark.parametrize("codes", [[0, 1, 2, 1], [2, -1, 2, 0], [1, 1], [-1], []])
def test_a_categorical_gives_the_categories_of_its_text(texts, codes):
    codes = [min(code, len(texts) - 1) for code in codes]
    cells = pd.Series(pd.Categorical.from_codes(codes, texts), range(5, 5 + len(codes)), name="n")
    pd.testing.assert_series_equal(as_categories(cells), as_categories(cells.astype(object)))


def test_many_identities_are_those_of_each(monkeypatch):
    monkeypatch.setattr(values, "TEXTS_AT_ONCE", 700)
    texts = pd.Index([f"Guest {n}" for n in range(2000)])
    assert values.identities(texts)[[0, 700, 1999]].tolist() == [
        values.identities(texts[[at]])[0] for at in (0, 700, 1999)
    ]
