"""Write this release's files to stored/format-N: `python tests/teams/stored/make.py`.

Once a format is released its folder must never change, since it stands for what users hold.
"""

import contextlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml
from innsight.entry.summary import HEADLINE, headline

from innsight.base.artifacts import Results
from innsight.entry.config import configured
from innsight.entry.pipeline import STUDY, run_steps
from innsight.study.model_file import FORMAT, loaded_model
from innsight.table.simulate import simulate

FOLDER = Path(__file__).resolve().parent / f"format-{FORMAT}"
MODELS = {"logistic": {}, "lightgbm": {"model.n_estimators": "10"}}
KEPT = (HEADLINE, "metrics/scores.json", "metrics/threshold.json", "data/predictions.parquet")

shutil.rmtree(FOLDER, ignore_errors=True)
FOLDER.mkdir()
simulate(200, seed=9).table.head(20).to_csv(FOLDER / "bookings.csv", index=False)
rows, expected = pd.read_csv(FOLDER / "bookings.csv"), pd.DataFrame()
with TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
    for name, words in MODELS.items():
        config = configured({"dataset.simulate.rows": "1500", "model": name, **words})
        run_steps(STUDY, config, results := Results(), quiet=True)
        (FOLDER / f"{name}.skops").write_bytes(archive := results["data/model.skops"])
        expected[name] = loaded_model(archive, name).pipeline.predict_proba(rows)[:, 1]
results[HEADLINE] = headline(results)
results.save(FOLDER, KEPT)
expected.to_csv(FOLDER / "expected.csv", index=False)
description = config.dataset.model_dump(mode="json")
(FOLDER / "description.yaml").write_text(yaml.safe_dump(description, sort_keys=False))
