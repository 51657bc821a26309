import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from innsight import Study, sweep
from innsight.entry.pipelines import Config
from innsight.entry.sweep.grid import grid
from innsight.errors import UserError
from innsight.table.simulate import simulate

pytestmark = pytest.mark.slow

WORDS = ["dataset.simulate.rows=4000", "model=logistic,lightgbm", "boundary=booking,check_in"]


def runs(folder):
    query = (
        "select name, status, (select value from tags t where t.run_uuid = r.run_uuid and "
        "key = 'mlflow.parentRunId') as parent, (select value from tags t where t.run_uuid = "
        "r.run_uuid and key = 'mlflow.note.content') as note, run_uuid from runs r"
    )
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        return pd.read_sql(query, store)


@pytest.fixture(scope="module")
def swept(shell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return folder, shell(folder, "innsight", "sweep", *WORDS).stdout


def test_the_grid_follows_hydras_grammar():
    cells = grid({"seed": "range(0,2)", "boundary.drop": "[a,b],[]", "model": "knn"}, Config)
    assert cells[0].choices == {"seed": "0", "boundary.drop": "[a,b]"}
    assert cells[0].settings == {"seed": "0", "boundary.drop": "[a,b]", "model": "knn"}
    assert len(cells) == 4
    with pytest.raises(UserError, match="cells"):
        grid({"seed": "range(0,100000000)"}, Config)


def test_python_lists_are_swept_unless_the_key_takes_one():
    settings = {"seed": range(2), "boundary": {"drop": ["a", "b,c"], "add": [["x"], []]}}
    cells = grid(settings | {"books.horizons": [1, 7]}, Config)
    assert [list(cell.choices) for cell in cells] == [["seed", "boundary.add"]] * 4
    assert list(cells[-1].settings.values()) == [1, ["a", "b,c"], [], [1, 7]]
    with pytest.raises(UserError, match="cells"):
        grid({"seed": range(10**9)}, Config)


def test_python_gets_the_commands_table_and_writes_nothing(swept, innsight):
    lists = {"model": ["logistic", "lightgbm"], "boundary": ["booking", "check_in"]}
    table = sweep(dataset={"simulate": {"rows": 4000}}, **lists)
    assert table.to_csv(index=False) == (swept[0] / "metrics" / "sweep.csv").read_text()
    assert not list(Path().iterdir())


def test_python_sweeps_a_dataframe_and_keeps_the_cells_that_finish(innsight):
    described = Study().config.dataset.model_copy(update={"simulate": None})
    settings = {"dataset": described, "data": simulate(3000, 0).table, "model": "logistic"}
    table = sweep(**settings, seed=range(2), split={"cutoff": ["2031-01-01", None]}, out="kept")
    assert sorted(table["seed"][:2]) == [0, 1]
    assert table["roc_auc"][0] == Study(**settings, seed=table["seed"][0]).scores.test.roc_auc
    assert table["error"].str.contains("test period is empty").tolist() == [0, 0, 1, 1]
    assert [path.name for path in Path().iterdir()] == ["kept"]
    with pytest.raises(UserError, match="2 of 2 cells failed"):
        sweep(**settings, seed=range(2), split={"cutoff": "2031-01-01"})


def test_a_sweep_ends_after_its_process_has_used_threads(shell, tmp_path):
    program = (
        "import innsight; from innsight.study import estimators; estimators.ROWS_FOR_THREADS = 0; "
        "small = {'dataset.simulate.rows': 3000}; innsight.Study(**small).run(); "
        "print(len(innsight.sweep(small)))"
    )
    assert shell(tmp_path, "timeout", "120", "python", "-c", program).stdout == "1\n"


def test_honest_cells_rank_apart_by_validation_score(swept):
    folder, printed = swept
    table = pd.read_csv(folder / "metrics" / "sweep.csv")
    assert table["boundary"].tolist() == ["booking", "booking", "check_in", "check_in"]
    assert table["leaky"].tolist() == [False, False, True, True]
    assert table["validation_roc_auc"][0] >= table["validation_roc_auc"][1]
    assert printed.index("Honest") < printed.index("Leaky") < printed.index("check_in")


def test_only_cells_scored_on_the_same_rows_are_ranked_together(shell, innsight, tmp_path):
    words = [WORDS[0], "model=logistic,lda", "dedupe=drop,keep", "features.min_count=20"]
    printed = shell(tmp_path, "innsight", "sweep", *words).stdout
    table = pd.read_csv("metrics/sweep.csv")
    assert table["dedupe"].tolist() == ["drop", "drop", "keep", "keep"]
    assert table["rank"].tolist() == [1, 2, 1, 2]
    assert "Honest" not in printed
    assert f"Cells with dedupe=keep, on the same {table['test_rows'][2]:,} test rows" in printed
    fixed = (
        "Fixed in every cell: dataset=simulated boundary=booking split=chronological "
        "dataset.simulate.rows=4000 features.min_count=20."
    )
    assert fixed in printed
    assert runs(tmp_path)["note"].str.contains(fixed, regex=False).sum() == 1
    with closing(sqlite3.connect("mlflow.db")) as store:
        tagged = pd.read_sql("select value from tags where key = 'scored_rows'", store)
    assert sorted(tagged["value"]) == sorted(table["scored_rows"])

    shell(tmp_path, "innsight", "run", WORDS[0], "model=naive_bayes")
    assert innsight("report").returncode == 0
    page = (tmp_path / "metrics" / "report.html").read_text()
    findings = " ".join(
        re.findall('<p class="finding">(.*)', page.partition("<h2>The sweep")[2])[:2]
    )
    assert f"model={table['model'][0]} dedupe=drop does best" in findings
    assert f"Its test AUC is {table['roc_auc'][0]:.3f}." in findings
    assert "dedupe=keep" not in findings
    assert fixed in findings


def test_as_many_rows_are_not_the_same_rows(shell, tmp_path):
    words = [WORDS[0], "model=lda", "split=random", "seed=0,1"]
    assert "not ranked" in shell(tmp_path, "innsight", "sweep", *words).stdout
    table = pd.read_csv("metrics/sweep.csv")
    assert table["test_rows"].nunique() == 1
    assert table["rank"].isna().all()


def test_mlflow_gets_a_parent_and_a_child_for_each_cell(swept):
    logged = runs(swept[0])
    [parent] = logged[logged["parent"].isna()]["run_uuid"]
    assert sorted(logged[logged["parent"] == parent]["name"]) == [
        "lightgbm booking",
        "lightgbm check_in (leaky)",
        "logistic booking",
        "logistic check_in (leaky)",
    ]
    assert set(logged["status"]) == {"FINISHED"}
    assert logged["note"].str.contains("LEAKY").equals(logged["name"].str.endswith("(leaky)"))
    assert logged["note"].str.contains("scores AUC").sum() == 4


def test_a_repeat_redoes_only_what_is_missing_and_adds_no_run(swept, shell):
    folder, _ = swept
    before = (folder / "metrics" / "sweep.csv").read_text()
    lost, *kept = sorted(folder.glob("data/sweep/*/data/predictions.parquet"))
    times = [path.stat().st_mtime_ns for path in kept]
    lost.unlink()
    shell(folder, "innsight", "sweep", *WORDS)
    assert lost.exists()
    assert [path.stat().st_mtime_ns for path in kept] == times
    assert (folder / "metrics" / "sweep.csv").read_text() == before
    assert len(runs(folder)) == 5


def test_cells_too_large_to_prepare_together_give_the_same_table(swept, shell, tmp_path):
    program = "from innsight.entry.sweep import engine; engine.MOST_HELD = 0; "
    program += "from innsight.entry.cli import main; main()"
    shell(tmp_path, "python", "-c", program, "sweep", *WORDS)
    table = "metrics/sweep.csv"
    assert (tmp_path / table).read_text() == (swept[0] / table).read_text()


def test_a_failed_cell_is_reported_and_the_rest_finish(swept, shell):
    words = [WORDS[0], "model.num_leaves=3,7", "split.cutoff=2031-01-01,2017-01-01", "out=failing"]
    done = shell(
        swept[0], "innsight", "sweep", *words, check=False, MLFLOW_TRACKING_URI="sqlite:///other.db"
    )
    assert done.returncode == 2
    assert "2 of 4 cells failed" in done.stderr
    assert "Traceback" not in done.stderr
    table = pd.read_csv(swept[0] / "failing" / "metrics" / "sweep.csv")
    assert table["roc_auc"].notna().tolist() == [True, True, False, False]
    assert table["error"].str.contains("test period is empty").sum() == 2
