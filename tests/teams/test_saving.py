"""A sweep's later models are saved by a short cut, which must give what MLflow itself writes."""

from pathlib import Path

import mlflow.pyfunc
from mlflow.models import Model

from innsight.entry.tracking import models

STORED = Path(__file__).parent / "stored" / "format-1"


def saved(family, folder):
    archive = Path("model.skops")
    archive.write_bytes((STORED / f"{family}.skops").read_bytes())
    about = Model(
        run_id=family,
        model_id=f"m-{family}",
        model_uuid=family,
        metadata={"family": family},
    )
    about.utc_time_created = family
    models.save_model(folder, archive, about)
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_a_second_model_is_saved_as_a_first_one_is(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "_SAVED", {})
    plain = saved("lightgbm", tmp_path / "plain")
    models._SAVED.clear()
    saved("logistic", tmp_path / "first")
    monkeypatch.setattr(mlflow.pyfunc, "save_model", print)  # so only the short cut can save it
    assert saved("lightgbm", tmp_path / "second") == plain
