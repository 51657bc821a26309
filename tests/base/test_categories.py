import numpy as np
import pandas as pd
import pytest

from innsight.base.artifacts import Frame, Results

TABLE = Frame("table.parquet")


@pytest.mark.parametrize("rows", [3, 200_000])
def test_a_table_of_ids_comes_back_equal_and_can_be_edited(rows, tmp_path):
    ids = [f"BK-{number}" for number in range(rows, -1, -1)]  # one is unused
    codes = np.random.default_rng(0).permutation(rows) - 1
    results = Results()
    results[TABLE] = pd.DataFrame(
        {
            "id": pd.Categorical.from_codes(codes, pd.Index(ids, dtype="str")),
            "ordered": pd.Categorical(["b"] * rows, ["b", "a"], ordered=True),
            "empty": pd.Categorical([None] * rows, pd.Index([], dtype="str")),
            "number": codes / 2,
        }
    )
    results.save(tmp_path)
    pd.testing.assert_frame_equal(read := Results(tmp_path)[TABLE], results[TABLE])
    read.loc[:1, ["id", "number"]] = None
    assert read["id"].isna().sum() >= 2
    results[TABLE] = read[:0]
    results.save(tmp_path)
    assert Results(tmp_path)[TABLE].shape == (0, 4)
