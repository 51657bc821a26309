"""No command writes over what it reads, or into it."""

from pathlib import Path

import pytest

from innsight.base.artifacts import Results
from innsight.errors import UserError
from innsight.recommend.stages import SUBMISSION
from innsight.table.source import given

RUN = ("run", "dataset=portugal", "model=logistic")


@pytest.fixture
def table(simulation):
    Path("data").mkdir()
    return simulation.table[::4]


@pytest.mark.parametrize(
    ("name", "data"),
    [("bookings", "data/bookings.parquet"), ("a", "data"), ("a", "data/*.parquet")],
)
def test_a_study_neither_replaces_nor_joins_its_table(innsight, table, name, data):
    table.to_parquet(path := Path(f"data/{name}.parquet"))
    before = path.read_bytes()
    done = innsight(*RUN, f"data={data}")
    assert (done.returncode, "data/bookings.parquet would" in done.stderr) == (2, True)
    assert (list(Path("data").iterdir()), path.read_bytes()) == ([path], before)


def test_a_sheet_does_not_join_the_studys_folder_of_tables(innsight, table):
    Path("exports").mkdir()
    table.to_csv("exports/a.csv", index=False)
    table[:5].to_csv("new.csv", index=False)
    assert innsight(*RUN, "data=exports").returncode == 0
    done = innsight("predict", "new.csv", "--out", "exports/scored.csv")
    assert (done.returncode, "would be read as the table" in done.stderr) == (2, True)


def test_the_pipeline_stops_before_dvc_clears_the_table(innsight, shell, table):
    innsight("init", "hotel")
    Path("hotel/data").mkdir()
    table.to_parquet("hotel/data/kept.parquet")
    Path("hotel/params.yaml").write_text("dataset: portugal\ndata: data/kept.parquet\n")
    assert "would replace" in shell("hotel", "dvc", "repro", check=False).stderr
    assert Path("hotel/data/kept.parquet").exists()


def test_a_submission_does_not_replace_its_searches():
    Path(SUBMISSION).parent.mkdir(parents=True)
    Path(SUBMISSION).write_text("searches")
    given("--submit", SUBMISSION)
    results = Results()
    results[SUBMISSION] = None
    with pytest.raises(UserError, match="would replace"):
        results.save(Path())
