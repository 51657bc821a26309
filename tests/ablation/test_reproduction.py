import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from innsight import Study
from innsight.base import workspace
from innsight.study.stages import FOLDS

pytestmark = pytest.mark.slow

ROWS = {"measure": ["fact", "ingest", "rows", "read"], "published": 500}


def publish(**protocols):
    """Make this folder a workspace whose reference holds one study for each protocol."""
    shutil.copytree(workspace.template() / "conf", "conf")
    Path("params.yaml").write_text("seed: 0\n")
    studies = {name: [{"study": "s", "allow": 1, **study}] for name, study in protocols.items()}
    Path("conf/reference.yaml").write_text(yaml.safe_dump(studies))


def simulated(**figures):
    settings = {"experiment": "protocol_b", "dataset": "simulated", "dataset.simulate.rows": 500}
    return {"settings": settings, "figures": figures}


@pytest.mark.real
def test_all_figures_agree_but_the_two_known_not_to(innsight, real_data):
    done = innsight("reproduce")
    assert done.returncode == 0, done.stdout + done.stderr
    table = pd.read_csv("metrics/reference.csv")
    assert list(table)[:4] == ["figure", "published", "measured", "agrees"]
    assert table["protocol"].value_counts().to_dict() == {"A": 44, "B": 38, "C": 9}
    chi_square, discriminant = table.loc[~table["agrees"], "measured"]
    assert chi_square == pytest.approx(25.76, abs=0.005)
    assert discriminant == pytest.approx(0.617, abs=0.01)


@pytest.mark.parametrize(("preset", "numbers", "categories"), [("a", 12, 8), ("b", 18, 8)])
def test_a_preset_is_an_ordinary_study_of_the_published_columns(
    export, preset, numbers, categories
):
    study = Study(experiment=f"protocol_{preset}", data=export, model="logistic")
    kinds = study.result(FOLDS)[0].codes.dtypes.astype(str).value_counts().to_dict()
    assert kinds == {"float32": numbers, "uint8": categories}
    assert study.scores.leaky


def test_a_figure_past_its_allowance_disagrees_and_fails_the_command(innsight):
    publish(A=simulated(near=ROWS | {"published": 501}, off=ROWS | {"published": 502}))
    done = innsight("reproduce")
    assert done.returncode == 1
    assert "Does not reproduce: A, s: off" in done.stdout
    table = pd.read_csv("metrics/reference.csv")
    assert table[["measured", "agrees"]].to_numpy().tolist() == [[500, True], [500, False]]


def test_a_protocol_without_its_table_is_named_and_the_others_run(innsight, monkeypatch):
    monkeypatch.delenv("INNSIGHT_DATA", raising=False)
    publish(A=simulated(rows=ROWS), C={"settings": {"experiment": "protocol_c"}, "figures": {}})
    done = innsight("reproduce")
    assert done.returncode == 0
    assert "Protocol C cannot run" in done.stderr
    assert "1 of 1 figures agree" in done.stdout
    assert innsight("reproduce", "protocol=A,C").returncode == 2


@pytest.mark.parametrize(
    ("word", "remedy"),
    [
        ("protocol=Z", "Choose among A, B, C"),
        ("model=knn", "The keys are"),
        ("data=x", "protocol="),
    ],
)
def test_a_mistaken_word_gets_its_remedy(innsight, word, remedy):
    done = innsight("reproduce", word)
    assert done.returncode == 2
    assert remedy in done.stderr
