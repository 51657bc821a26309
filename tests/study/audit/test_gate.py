import sys

import pytest

from innsight.base.artifacts import Results
from innsight.entry.config import configured
from innsight.entry.pipeline import run_steps
from innsight.errors import UserError
from innsight.table import schema

PARKING = "dataset.columns.required_car_parking_spaces"
SMALL = {"dataset.simulate.rows": "20000"}


def gated(words):
    config, results = configured(words), Results()
    run_steps(["ingest", "dedupe", "boundary", "split", "gate"], config, results, quiet=True)
    return config, results


@pytest.mark.parametrize("name", ["required_car_parking_spaces", "reservation_status"])
def test_a_leak_declared_booking_stops_a_run_before_training(innsight, tmp_path, name):
    done = innsight("run", "dataset.simulate.rows=20000", f"dataset.columns.{name}.timing=booking")
    assert done.returncode == 2
    assert f'"{name}"' in done.stderr and "keep:" in done.stderr and "train..." not in done.stderr
    assert not (tmp_path / "metrics").exists()


def test_a_date_that_leaks_by_its_relation_to_arrival_is_stopped():
    words = {"dataset.roles.cancelled_on": "null"}
    with pytest.raises(UserError, match=r'"reservation_status_date" \[telling-relation\]'):
        gated(SMALL | words | {"dataset.columns.reservation_status_date.timing": "booking"})


def test_a_reason_keeps_a_leak_and_is_recorded_but_a_blank_one_does_not():
    words = SMALL | {f"{PARKING}.timing": "booking"}
    kept = gated(words | {f"{PARKING}.keep": "asked in the form"})[1]["metrics/gate.json"]["kept"]
    assert kept["required_car_parking_spaces"]["reason"] == "asked in the form"
    assert kept["required_car_parking_spaces"]["evidence"]["numbers"]["observed"] == 0
    with pytest.raises(UserError, match="Nothing was trained"):
        gated(words | {f"{PARKING}.keep": "' '"})


def test_columns_declared_late_or_dropped_are_not_examined():
    honest = gated(SMALL)[1]["metrics/gate.json"]["columns"]
    assert gated(SMALL | {"boundary": "outcome"})[1]["metrics/gate.json"]["columns"] == honest
    dropped = {f"{PARKING}.timing": "booking", "boundary.drop": "[required_car_parking_spaces]"}
    assert gated(SMALL | dropped)[1]["metrics/gate.json"]["columns"] == honest


def test_outcomes_of_the_test_part_are_not_read():
    config, results = gated(SMALL | {f"{PARKING}.timing": "booking", f"{PARKING}.keep": "why not"})
    before, known = results["metrics/gate.json"], results["data/known.parquet"]
    known.loc[results["data/parts.parquet"].iloc[:, 0] == "test", schema.OUTCOME] = 1.0
    run_steps(["gate"], config, results, quiet=True)
    assert results["metrics/gate.json"] == before


def test_the_gate_loads_no_learning_library(shell, tmp_path):
    code = (
        "import sys, innsight.entry.steps.gate; print({'sklearn', 'lightgbm'} & set(sys.modules))"
    )
    assert shell(tmp_path, sys.executable, "-c", code).stdout.strip() == "set()"


@pytest.mark.real
@pytest.mark.parametrize("dataset", ["portugal", "reservations", "agoda"])
def test_the_shipped_descriptions_pass(real_data, dataset):
    _, results = gated({"dataset": dataset})
    assert results["metrics/gate.json"]["kept"] == {}
    shuffled = configured({"dataset": dataset, "dedupe": "keep", "split": "random"})
    run_steps(["dedupe", "boundary", "split", "gate"], shuffled, results, quiet=True)
    assert results["metrics/gate.json"]["kept"] == {}


@pytest.mark.real
def test_portugal_with_parking_declared_booking_is_stopped(real_data):
    with pytest.raises(UserError, match=r"required_car_parking_spaces.* 0 of "):
        gated({"dataset": "portugal", f"{PARKING}.timing": "booking"})
