import csv
from pathlib import Path

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.legacy import stamped


def saved(name, table):
    results = Results()
    results[name] = table
    results.save(Path())
    return Results(Path())[name]


def test_no_header_or_cell_of_a_csv_file_is_a_formula():
    cells = ["=1+1", "-3.5e-05", "-x", None, "@a"]
    kinds = {"=text": "str", "category": "category", "object": "object"}
    saved("t.csv", pd.DataFrame({name: pd.Series(cells, dtype=kinds[name]) for name in kinds}))
    header, *rows = csv.reader(Path("t.csv").read_text().splitlines())
    assert header == ["'=text", "category", "object"]
    assert rows == [[cell] * 3 for cell in ("'=1+1", "-3.5e-05", "'-x", "", "'@a")]


def test_a_parquet_file_comes_back_whole_and_can_be_edited():
    table = pd.DataFrame({"a": [1.5, 2], "a.b": pd.Categorical(["x", None]), "@c": ["y", "z"]})
    read = saved("t.parquet", stamped(table, {"format": 1, "dataset": "inn"}))
    pd.testing.assert_frame_equal(read, table)
    assert read.attrs == {"about": {"format": 1, "dataset": "inn"}}
    read.loc[0, "a"] = 7
    assert read["a"].tolist() == [7, 2]
