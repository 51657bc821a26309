"""A study from a DataFrame is the study from its file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from innsight import Study, UserError
from innsight.base.results import plain
from innsight.table.source import load_description, table_files

SCORED = ("rows", "features", "test", "validation", "baselines")


def numbers(scores):
    return {key: plain(scores)[key] for key in SCORED}


@pytest.mark.real
@pytest.mark.parametrize("dataset", ["portugal", "reservations", "agoda"])
def test_a_frame_of_a_real_table_gives_the_commands_scores(real_data, innsight, dataset):
    files = table_files(load_description(dataset), None)
    scores = Study(dataset=dataset, data=pd.concat(map(pd.read_csv, files))).run().scores
    assert not list(Path().iterdir())
    assert innsight("run", f"dataset={dataset}").returncode == 0
    assert numbers(scores) == numbers(json.loads(Path("metrics/scores.json").read_text()))


@pytest.fixture(scope="module")
def of_file(export):
    return numbers(Study(dataset="portugal", data=export, model="logistic").scores)


@pytest.mark.parametrize(
    "changed",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("category"),
        lambda frame: frame.astype(
            {"is_canceled": bool, "lead_time": "int16", "reservation_status_date": "datetime64[ns]"}
        ),
        lambda frame: frame.set_index(["hotel", "meal"], drop=False),
    ],
    ids=["as read", "nullable", "arrow", "object", "category", "typed", "indexed"],
)
def test_dtypes_and_index_change_no_score(export, of_file, changed):
    frame = changed(pd.read_csv(export))
    study = Study(dataset="portugal", data=frame, model="logistic")
    assert numbers(study.scores) == of_file
    test = study.predictions.query("part == 'test'")
    assert study.model.predict_proba(frame)[test["row"], 1] == pytest.approx(test["p"])
    assert not list(Path().iterdir())


def test_predictions_carry_the_users_ids(simulation):
    table = simulation.table.assign(ref=np.arange(8000) + 500)
    settings = {"dataset": "portugal", "dataset.roles.booking_id": "ref", "model": "baseline"}
    predictions = Study(data=table, **settings).predictions
    assert list(predictions) == ["row", "part", "y", "p", "ref"]
    assert (predictions["ref"] == predictions["row"] + 500).all()
    table.to_csv("a.csv", index=False)
    assert Study(data="a.csv", **settings).predictions["ref"].astype(int).equals(predictions["ref"])
    study = Study(data="a.csv", **settings).run()
    table[::-1].to_csv("a.csv", index=False)
    with pytest.raises(UserError, match="has changed"):
        _ = study.predictions
