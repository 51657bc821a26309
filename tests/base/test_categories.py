import numpy as np
import pandas as pd
import pytest

from innsight.base.artifacts import Frame, Results

TABLE = Frame("table.parquet")


@pytest.mark.parametrize("rows", [0, 3, 200_000])
def test_a_table_of_ids_is_read_as_pandas_reads_it(rows, tmp_path):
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
    read, plain = Results(tmp_path)[TABLE], pd.read_parquet(tmp_path / TABLE)
    pd.testing.assert_frame_equal(read, plain)
    read.loc[:1, ["id", "number"]] = None
    assert read["id"].isna().sum() >= min(rows, 2)
