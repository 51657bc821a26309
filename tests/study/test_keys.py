import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from innsight.study.keys import ROWS_AT_ONCE, group_sizes, key_groups, row_keys


def test_row_keys_tell_columns_apart_and_ignore_representation():
    frame = pd.DataFrame({"a": [1, 2, 0.0, -0.0, np.nan, -np.nan], "b": [2, 1, 0, 0, 0, 0]})
    keys = row_keys(frame, ["a", "b"])
    assert pd.factorize(keys)[0].tolist() == [0, 1, 2, 2, 3, 3]
    flags = pd.DataFrame({"nullable": pd.array([True, None], "boolean"), "plain": [1, np.nan]})
    assert row_keys(flags, ["nullable"]).tolist() == row_keys(flags, ["plain"]).tolist()


def test_row_keys_are_those_that_saved_models_hold_at_any_place_in_a_table():
    frame = pd.DataFrame(
        {
            "room": pd.Categorical(["Suite ", None, "b"]),
            "price": [-0.0, np.nan, 99.5],
            "day": np.array(["2020-01-05", "NaT", "2021-02-03"], "datetime64[s]"),
        }
    )
    released = [0xE812C0CBB9DE6552, 0xA58F61A91B1A1419, 0x53331BF1D025AFE9]
    long = frame.take([0, 1, 2] * ROWS_AT_ONCE)
    assert row_keys(long, list(frame)).tolist() == released * ROWS_AT_ONCE


@given(st.lists(st.sampled_from([0, 1, 7, 2**63, 2**64 - 1])))
def test_groups_are_numbered_as_pandas_numbers_them(values):
    keys = np.array(values, "uint64")
    group, first = key_groups(keys)
    assert group.tolist() == pd.factorize(keys)[0].tolist()
    assert first.tolist() == [values.index(value) for value in dict.fromkeys(values)]
    assert group_sizes(keys).tolist() == [values.count(value) for value in values]
