import shutil
import sys

import pytest

from innsight.base import workspace
from innsight.base.settings import refuse_idle
from innsight.entry import stage
from innsight.entry.config import configured, settings
from innsight.entry.pipelines import Config
from innsight.entry.scaffold import FIRST_PARAMS
from innsight.entry.sweep.grid import grid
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


NAMES = [
    "país",
    "Room Type",
    "Count (nights)",
    "Price [EUR]",
    "guest's",
    "# a: b",
    "${x}",
    "NO",
    "010",
]


@pytest.mark.parametrize("key", ["boundary.add", "boundary.drop", "ablation.without"])
def test_column_names_stay_text_when_typed_swept_or_in_params(params, key):
    group, leaf = key.split(".")

    def names(words):
        return list(getattr(getattr(configured(words), group), leaf))

    typed = f"[{','.join(NAMES)}, 'a, b', \"it's, too\", Room\\ Type]"
    assert names({key: typed}) == [*NAMES, "a, b", "it's, too", "Room Type"]
    cells = [
        point.settings for point in grid({key: "[],Room Type,[país,guest's],['a, b']"}, Config)
    ]
    assert list(map(names, cells)) == [[], ["Room Type"], ["país", "guest's"], ["a, b"]]
    params(f"set: {{{group}: {{{leaf}: [país, NO, 010, 1.10, '${{x}}', 'a, \"b\"']}}}}", "utf-8")
    assert names({}) == ["país", "NO", "010", "1.10", "${x}", 'a, "b"']


def test_a_groups_values_stay_text(params):
    params("costs: {group: país de origem, group_values: NO, group_walk: 400}", "utf-8")
    costs = configured({}).costs
    assert (costs.group, costs.group_values) == ("país de origem", ("NO",))
    assert configured({"costs.group_values": "[007,Österreich]"}).costs.group_values == (
        "007",
        "Österreich",
    )


def test_a_sweep_takes_a_key_that_names_a_column():
    key = "dataset.columns.Tipo de habitación.timing"
    assert grid({key: "booking,outcome", "dataset.simulate.rows": "range(5,7)"}, Config)[
        -1
    ].settings == {
        key: "outcome",
        "dataset.simulate.rows": "6",
    }


@pytest.mark.parametrize(
    ("words", "idle"),
    [
        ("run split=random +split.cutoff=2017-01-01", "split.cutoff"),
        ("run split=as_of +split.folds=3", "split.folds"),
        ("run split.cutoff=2017-01-01 split.test_share=0.4", "split.test_share"),
        ("run dataset.test_from=2017-01-01 split.test_share=0.4", "split.test_share"),
        ("run model=knn training.half_life=30", "training.half_life"),
        ("run features.fill=zero", "features.fill"),
        ("run training.trials=5 model.num_leaves=7", "model.num_leaves"),
        ("run boundary.add=[meal] boundary.drop=[meal]", "boundary.add"),
        ("sweep costs.catch=5,10", "costs.catch"),
        ("sweep books.refit_days=30,60", "books.refit_days"),
        ("recommend forest.depth=3", "forest.depth"),
        ("recommend model=popular,counts als.factors=4,8", "als.factors"),
        ("recommend cutoff=2014-10-01 test_share=0.5", "test_share"),
    ],
)
def test_a_setting_without_effect_is_refused_before_any_work(innsight, tmp_path, words, idle):
    done = innsight(*words.split())
    assert done.returncode == 2
    assert f"{idle} would have no effect" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_setting_without_effect_in_params_stops_a_run_and_the_pipeline(params, innsight, capsys):
    params("set: {features: {fill: zero}}")
    assert "features.fill would have no effect" in innsight("run").stderr
    with pytest.raises(SystemExit, match="2"):
        stage.configure()
    assert "features.fill would have no effect" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("_target_: sklearn.svm.SVC", "has no predict_proba"),
        ("max_depth: 3", "needs a family"),
    ],
)
def test_a_model_file_without_a_family_is_refused(params, tmp_path, text, message):
    params("model: mine")
    (tmp_path / "conf" / "model" / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        configured({})


def test_a_descriptions_names_and_values_stay_text(params, tmp_path):
    (tmp_path / "own.yaml").write_text(
        "roles: {outcome: {column: y, cancelled: [x]}}\ncolumns:\n"
        "  y: {kind: category, timing: outcome}\n  No. de país: {kind: number, timing: booking}",
        "utf-8",
    )
    params("dataset: own.yaml\nset: {dataset: {roles: {outcome: {stayed: [NO, 010]}}}}")
    words = {"columns.No. de país.timing": "lifetime", "roles.outcome.cancelled": "[#1, a: b]"}
    described = settings({f"dataset.{key}": word for key, word in words.items()}).dataset
    assert described.columns["No. de país"].timing == "lifetime"
    assert described.roles.outcome.cancelled == ("#1", "a: b")
    assert described.roles.outcome.stayed == ("NO", "010")


def test_a_bad_last_cell_stops_a_sweep_before_the_first_runs(innsight, tmp_path):
    done = innsight("sweep", "model.num_leaves=7,1")
    assert done.returncode == 2
    assert "num_leaves should be greater than or equal to 2" in done.stderr
    assert not (tmp_path / "data" / "sweep").exists()


def test_a_setting_that_acts_in_one_cell_of_a_sweep_stands():
    words = {"model": "lightgbm,logistic", "features.fill": "zero"}
    idle = [configured(cell.settings).idle() for cell in grid(words, Config)]
    refuse_idle(words, idle)
    with pytest.raises(UserError, match="fill would have no effect"):
        refuse_idle(words, idle[:1])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"modle": "forest"}, 'Unknown key "modle". Did you mean "model"'),
        ({"model.num_leafs": "7"}, 'Did you mean "num_leaves"'),
        ({"+model.num_leafs": "7"}, 'Did you mean "num_leaves"'),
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
