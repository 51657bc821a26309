import sys

import pytest

from innsight import Study
from innsight.base.artifacts import Results
from innsight.entry.report import page
from innsight.errors import UserError
from innsight.study.stages import GATE, KNOWN, PARTS, gate
from innsight.table import schema
from innsight.table.simulate import simulate

PARKING = "dataset.columns.required_car_parking_spaces"
SMALL = {"dataset.simulate.rows": "20000"}


def gated(overrides):
    return Study(**overrides).result(GATE)


@pytest.mark.parametrize("name", ["required_car_parking_spaces", "reservation_status"])
def test_a_leak_declared_booking_stops_a_run_before_training(innsight, tmp_path, name):
    done = innsight("run", "dataset.simulate.rows=20000", f"dataset.columns.{name}.timing=booking")
    assert done.returncode == 2
    assert f'"{name}"' in done.stderr and "keep:" in done.stderr and "train..." not in done.stderr
    assert not (tmp_path / "metrics").exists()


def test_a_date_that_leaks_by_its_relation_to_arrival_is_stopped():
    overrides = {"dataset.roles.cancelled_on": "null"}
    with pytest.raises(UserError, match=r'"reservation_status_date" \[telling-relation\]'):
        gated(SMALL | overrides | {"dataset.columns.reservation_status_date.timing": "booking"})


def test_a_reason_keeps_a_leak_and_is_recorded_but_a_blank_one_does_not():
    overrides = SMALL | {f"{PARKING}.timing": "booking"}
    kept = gated(overrides | {f"{PARKING}.keep": "asked in the form"}).kept
    assert kept["required_car_parking_spaces"].reason == "asked in the form"
    assert kept["required_car_parking_spaces"].evidence.numbers["observed"] == 0
    with pytest.raises(UserError, match="Nothing was trained"):
        gated(overrides | {f"{PARKING}.keep": "' '"})


def test_columns_declared_late_or_dropped_are_not_examined():
    honest = gated(SMALL).columns
    assert gated(SMALL | {"boundary": "outcome"}).columns == honest
    dropped = {f"{PARKING}.timing": "booking", "boundary.drop": "[required_car_parking_spaces]"}
    assert gated(SMALL | dropped).columns == honest


def test_outcomes_of_the_test_part_sway_no_other_check():
    study = Study(**SMALL | {f"{PARKING}.timing": "booking", f"{PARKING}.keep": "why not"})
    results = Results()
    study.pipeline.run([gate], study.config, results)
    before = results[GATE]
    results[KNOWN].loc[results[PARTS].iloc[:, 0] == "test", schema.OUTCOME] = 1.0
    gate.run(study.config, results)
    assert results[GATE] == before and results[GATE] is not before


def test_a_groups_mean_over_all_rows_is_stopped_though_rates_drift():
    table = simulate(6000).table
    later = table["arrival_date_year"] == 2017
    table["is_canceled"] |= later & (table["lead_time"] % 20 < 10)
    table["score"] = table["is_canceled"].groupby(table["lead_time"] % 20).transform("mean")
    described = {"dataset.columns.score": {"kind": "number", "timing": "booking"}}
    undated = {"dataset": "portugal", "dataset.roles.cancelled_on": "null"}
    with pytest.raises(UserError, match=r'"score" \[encoded-outcome\]'):
        gated({"data": table} | undated | described)


def test_the_gate_loads_no_learning_library(shell, tmp_path):
    learning = "{'sklearn', 'lightgbm'}"
    code = f"import sys, innsight.study.audit.running; print({learning} & set(sys.modules))"
    assert shell(tmp_path, sys.executable, "-c", code).stdout.strip() == "set()"


@pytest.mark.real
@pytest.mark.parametrize("dataset", ["portugal", "reservations", "agoda"])
def test_the_shipped_descriptions_pass(real_data, dataset):
    study = Study(dataset=dataset)
    assert study.result(GATE).kept == study.result(GATE).doubts == {}
    assert study.vary(dedupe="keep", split="random").result(GATE).kept == {}


@pytest.mark.real
def test_portugal_with_parking_declared_booking_is_stopped(real_data):
    with pytest.raises(UserError, match=r"required_car_parking_spaces.* 0 of "):
        gated({"dataset": "portugal", f"{PARKING}.timing": "booking"})


REQUESTS = "total_of_special_requests"
DOUBTED = SMALL | {f"dataset.columns.{REQUESTS}.timing": "booking", "model": "logistic"}


def test_an_open_doubt_is_named_first_with_the_score_without_it():
    study = Study(**DOUBTED).run()
    doubts, without = study.scores.provenance.doubts, study.vary(**{"boundary.drop": [REQUESTS]})
    assert doubts.columns == [REQUESTS] and without.scores.provenance.doubts is None
    assert doubts.roc_auc_without == pytest.approx(without.scores.test.roc_auc)
    assert doubts.roc_auc_without < study.scores.test.roc_auc

    results = Results()
    study.pipeline.run(study.pipeline.main, study.config, results)
    score = f"{doubts.roc_auc_without:.3f}"
    first_screen = page(results).html.partition("<nav")[0]
    for text in (study.pipeline.summary(results).verdict[1], first_screen):
        assert "OPEN DOUBT" in text and REQUESTS in text and score in text
    tags = study.pipeline.main_run(study.config, results).tags
    assert (tags["doubts"], tags["roc_auc_without_doubts"]) == (REQUESTS, score)


def test_a_recorded_reason_closes_the_doubt():
    study = Study(**DOUBTED | {f"dataset.columns.{REQUESTS}.keep": "asked in the form"})
    assert study.scores.provenance.doubts is None
    assert study.result(GATE).kept[REQUESTS].evidence.code == "grows-with-life"


def test_an_ablation_calls_no_study_honest_beside_an_open_doubt():
    text = str(Study(**DOUBTED | {"dataset.simulate.rows": "6000"}).ablate())
    assert "OPEN DOUBT" in text and "an honest one" not in text
