"""Write this release's files to stored/format-N: `python tests/teams/stored/make.py`.

Once a format is released its folder must never change, since it stands for what users hold.
"""

import contextlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from innsight import Study
from innsight.decisions.stages import THRESHOLD
from innsight.entry.pipelines import HEADLINE
from innsight.study.model_file import FORMAT
from innsight.study.stages import MODEL, PREDICTIONS, SCORES
from innsight.table.simulate import simulate

FOLDER = Path(__file__).resolve().parent / f"format-{FORMAT}"
MODELS = {"logistic": {}, "lightgbm": {"n_estimators": 10}}

shutil.rmtree(FOLDER, ignore_errors=True)
FOLDER.mkdir()
simulate(200, seed=9).table.head(20).to_csv(FOLDER / "bookings.csv", index=False)
rows, expected = pd.read_csv(FOLDER / "bookings.csv"), pd.DataFrame()
with TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
    for name, parameters in MODELS.items():
        study = Study(dataset={"simulate": {"rows": 1500}}, model={"name": name, **parameters})
        shutil.copyfile(study.save() / MODEL, FOLDER / f"{name}.skops")
        expected[name] = study.model.predict_proba(rows)[:, 1]
    for artifact in (HEADLINE, SCORES, THRESHOLD, PREDICTIONS):
        (FOLDER / artifact).parent.mkdir(exist_ok=True)
        shutil.copyfile(artifact, FOLDER / artifact)
expected.to_csv(FOLDER / "expected.csv", index=False)
description = study.config.dataset.model_dump(mode="json")
(FOLDER / "description.yaml").write_text(yaml.safe_dump(description, sort_keys=False))
