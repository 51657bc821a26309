import numpy as np
import pandas as pd

from innsight.recommend.counts import Tally


def tally(rows):
    return Tally(rows, rows.columns, np.arange(len(rows)), np.ones(len(rows)), len(rows))


def test_a_number_below_zero_is_a_key_and_an_empty_label_or_number_is_none():
    rows = pd.DataFrame({"longitude": [-9.1, 2.3, np.nan], "city": [4, -1, 4]})
    assert tally(rows).at(rows).tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, 0]]


def test_a_row_without_a_key_is_the_first_of_none():
    rows = pd.DataFrame({"destination": [-1, 0, 0, 3]})
    assert tally(rows).first_rows(rows).tolist() == [1, 3]
