"""What users store: files of an earlier release open, and newer or damaged ones are refused."""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest
import skops.io

from innsight.base.artifacts import Artifact, Results
from innsight.base.results import plain
from innsight.decisions.stages import THRESHOLD
from innsight.entry.pipelines import HEADLINE
from innsight.errors import UserError
from innsight.study.model_file import SavedModel
from innsight.study.stages import PREDICTIONS, SCORES
from innsight.table.source import load_description

STORED = Path(__file__).parent / "stored"
RELEASES = sorted(STORED.glob("format-*"))
NEWER = "format 99, and this innsight reads up to"


def loaded_model(archive, source):
    model = SavedModel.from_bytes(archive, source)
    return SavedModel(model.pipeline, model.provenance)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.fixture
def archive():
    return (RELEASES[-1] / "lightgbm.skops").read_bytes()


def test_stored_models_give_the_probabilities_that_they_gave(stored):
    rows, expected = pd.read_csv(stored / "bookings.csv"), pd.read_csv(stored / "expected.csv")
    assert len(expected.columns) >= 2
    for name, p in expected.items():
        model = loaded_model((stored / f"{name}.skops").read_bytes(), name)
        assert model.pipeline.predict_proba(rows)[:, 1] == pytest.approx(p.to_numpy(), abs=1e-9)


def test_a_stored_description_is_the_one_in_its_model(stored):
    model = loaded_model((stored / "lightgbm.skops").read_bytes(), "lightgbm")
    assert load_description(str(stored / "description.yaml")) == model.pipeline["rows"].described()


def test_stored_results_open_and_compare(stored, innsight):
    results = Results(stored)
    for artifact in (SCORES, THRESHOLD):
        assert plain(results[artifact]) == json.loads((stored / artifact).read_text())
    auc = results[SCORES].test.roc_auc
    assert results[HEADLINE]["test"]["roc_auc"] == round(auc, 5)
    assert f"| ROC AUC | {auc:.4f} | {auc:.4f} |" in innsight("compare", stored, stored).stdout


def test_an_equal_model_is_an_equal_file(archive):
    first, second = (loaded_model(archive, "model") for _ in range(2))
    assert bytes(first) == bytes(second)


class Planted:
    """Leaves a file if anything builds it."""

    def __init__(self):
        self.name = "built"

    def __setstate__(self, state):
        Path(state["name"]).touch()


@pytest.mark.parametrize("dumps", [skops.io.dumps, pickle.dumps])
def test_loading_a_model_runs_no_code_from_it(dumps):
    planted = dumps({"format": 1, "about": {}, "pipeline": Planted()})
    with pytest.raises(UserError, match="is no innsight model"):
        loaded_model(planted, "planted.skops")
    assert not Path("built").exists()
    pickle.loads(pickle.dumps(Planted()))
    assert Path("built").exists()


def test_a_newer_model_is_called_newer_whatever_it_holds():
    with pytest.raises(UserError, match=NEWER):
        loaded_model(skops.io.dumps({"format": 99, "pipeline": Planted()}), "model.skops")


def test_newer_results_and_descriptions_are_refused(stored):
    scores, table = stored / "metrics/scores.json", stored / "data/predictions.parquet"
    scores.write_text(json.dumps({"about": {"format": 99}}))
    rows = pd.read_parquet(table)
    rows.attrs["about"]["format"] = 99
    rows.to_parquet(table)
    for file in (scores, table):
        with pytest.raises(UserError, match=f"{file.name} is in {NEWER}"):
            Results(file.parent)[Artifact(file.name)]
    (stored / "new.yaml").write_text("format: 99\nsomething_new: 1\n")
    with pytest.raises(UserError, match=NEWER):
        load_description(str(stored / "new.yaml"))


def flipped(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 0xFF]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[: len(b) // 2], flipped])
def test_damaged_files_are_refused(stored, archive, damage):
    with pytest.raises(UserError, match=r"model\.skops is damaged"):
        loaded_model(damage(archive), "model.skops")
    for name in (SCORES, PREDICTIONS):
        (stored / name).write_bytes(damage((stored / name).read_bytes()))
        with pytest.raises(UserError, match=f"{name} is damaged"):
            Results(stored)[name]
