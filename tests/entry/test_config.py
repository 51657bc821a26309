import shutil
import sys

import pytest

from innsight.entry import workspace
from innsight.entry.config import configured
from innsight.entry.scaffold import FIRST_PARAMS
from innsight.errors import UserError


@pytest.fixture
def params(tmp_path):
    shutil.copytree(workspace.template() / "conf", tmp_path / "conf")
    return (tmp_path / "params.yaml").write_text


def test_params_yaml_repeats_the_defaults_of_conf(params):
    outside = configured({})
    params(FIRST_PARAMS.read_text())
    assert configured({}) == outside


def test_the_command_line_wins_over_params_yaml(params):
    params("model: lightgbm\ncosts: {walk: 150}\nset: {model: {num_leaves: 7}}")
    config = configured({"costs.empty": "80"})
    assert (config.model.num_leaves, config.costs.walk, config.costs.empty) == (7, 150, 80)
    assert configured({"model.num_leaves": "9"}).model.num_leaves == 9
    assert "num_leaves" not in configured({"model": "logistic"}).model.parameters


def test_another_dataset_does_not_inherit_the_file(params, export):
    params(f"dataset: portugal\ndata: {export}")
    assert configured({}).data == str(export)
    assert configured({"dataset": "simulated"}).data is None


def test_a_path_stays_text(params, export, tmp_path):
    name = "Buchungen (März), ${oc.env:HOME}=1.csv"
    shutil.copy(export, tmp_path / name)
    assert configured({"dataset": "portugal", "data": name}).data == name


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"modle": "forest"}, 'Unknown key "modle". Did you mean "model"'),
        ({"model.num_leafs": "7"}, 'Did you mean "model.num_leaves"'),
        ({"model": "forrest"}, 'Did you mean "forest"'),
        ({"dataset": "portgal"}, 'Did you mean "portugal"'),
        ({"costs.walk": "-3"}, "costs.walk"),
        ({"split.cutoff": "soon"}, "split.cutoff"),
        ({"dataset.simulate.rowz": "5"}, "simulate.rowz: unknown key"),
        ({"dataset": "portugal", "data": "absent.csv"}, "absent.csv: no such file"),
    ],
)
def test_a_mistake_is_named(words, message):
    with pytest.raises(UserError, match=message):
        configured(words)


@pytest.mark.parametrize("words", [["--help"], ["run", "modle=x"], ["sweep", "modle=a,b"]])
def test_help_and_typos_answer_without_pandas(shell, tmp_path, words):
    done = shell(
        tmp_path, sys.executable, "-X", "importtime", "-m", "innsight", *words, check=False
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "innsight.entry.cli" in imported
    assert "pandas" not in imported
    assert done.returncode == (0 if words == ["--help"] else 2)
