from pathlib import Path

import pandas as pd
import pytest

from innsight import Study
from innsight.ablation import stages
from innsight.ablation.report import importance_section
from innsight.base.artifacts import Results
from innsight.base.results import plain
from innsight.study.stages import KNOWN, PARTS
from innsight.table import schema

FEW = "[lead_time,meal,arrival_date_year,arrival_date_month,arrival_date_day_of_month]"
SMALL = {"dataset.simulate.rows": "6000", "boundary.timings": "[]", "boundary.add": FEW}


@pytest.mark.parametrize("model", ["lightgbm", "logistic"])
def test_a_cause_matters_and_noise_does_not(innsight, model):
    done = innsight("importance", f"model={model}", *(f"{k}={v}" for k, v in SMALL.items()))
    assert done.returncode == 0, done.stderr
    table = pd.read_csv("metrics/importance.csv").set_index("column")
    assert table.index[0] == "lead_time"
    assert set(table.index) == {"lead_time", "meal", "(dates)", "(rooms booked together)"}
    assert table.loc["lead_time", ["roc_auc_lost_low", "log_loss_gained_low"]].min() > 0.01
    assert abs(table.loc["meal", "roc_auc_lost"]) < 0.01
    assert "leans most on lead_time" in importance_section(Results(Path())).findings[0]


def test_no_test_outcome_has_any_effect():
    study, flipped = Study(**SMALL), Results()
    for artifact in stages.importance.inputs:
        flipped[artifact] = study.result(artifact)
    tested, y = flipped[PARTS].iloc[:, 0] == "test", flipped[KNOWN][schema.OUTCOME]
    flipped[KNOWN] = flipped[KNOWN].assign(**{schema.OUTCOME: y.mask(tested, 1 - y)})
    stages.importance.run(study.config, flipped)
    assert plain(flipped[stages.IMPORTANCE]) == plain(study.importance())
