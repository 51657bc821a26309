"""The stages `refit`, `blind` and `groups`, and their sections of the report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from innsight.base.artifacts import Results
from innsight.base.sections import section_text
from innsight.decisions import report, stages
from innsight.entry.report import page
from innsight.study.stages import MODEL, MODEL_FOR_USE, PREDICTIONS
from innsight.table import schema


def models(folder):
    return [Results(folder)[artifact] for artifact in (MODEL, MODEL_FOR_USE)]


def test_the_model_for_use_learns_the_test_period_by_the_evaluated_recipe(
    studied, simulation, bookings
):
    table = simulation.table
    changed = (bookings[schema.ARRIVAL] >= "2017-01-01") & (table["meal"] == "HB")
    table.assign(is_canceled=table["is_canceled"].mask(changed, 1)).to_csv("x.csv", index=False)
    folder = studied(
        "refit", data=str(Path("x.csv").resolve()), **{"training.calibration": "sigmoid"}
    )
    evaluated, for_use = models(folder)
    before, after = (m.pipeline.predict_proba(table[changed])[:, 1].mean() for m in models(folder))
    assert before < 0.45 < 0.6 < after
    assert (
        evaluated.provenance.trained_on[1]
        < "2017-01"
        < "2017-08"
        < for_use.provenance.trained_on[1]
    )
    assert for_use.pipeline["codes"].columns_ == evaluated.pipeline["codes"].columns_
    assert not for_use.pipeline["codes"].seasons_
    assert for_use.pipeline["model"].calibration_ == evaluated.pipeline["model"].calibration_


def test_the_model_for_use_learns_no_cancellation_of_a_future_arrival(
    studied, simulation, bookings
):
    table, today = simulation.table, pd.Timestamp("2017-04-01")
    live = table.assign(
        is_canceled=table["is_canceled"].mask(table["reservation_status_date"] > today)
    )
    live[bookings[schema.BOOKED] <= today].to_csv("x.csv", index=False)
    _, for_use = models(studied("refit", data=str(Path("x.csv").resolve())))
    assert "2017-03-15" < for_use.provenance.trained_on[1] < "2017-04-01"


def test_a_blind_model_is_the_study_without_that_column(study, studied):
    blind = pd.read_parquet(study / "data/blind.parquet")
    dropped = Results(studied(**{"boundary.drop": "[market_segment]"}))[PREDICTIONS]
    assert set(blind["without"]) == {"hotel", "market_segment"}
    assert np.array_equal(blind.query("without == 'market_segment'")["p"], dropped["p"])


def test_groups_add_up_to_the_threshold_and_the_sections_say_so(study):
    results = Results(study)
    test, table = results[stages.THRESHOLD].test, results[stages.GROUPS_TABLE]
    for _, rows in table.groupby("grouping"):
        assert rows["bookings"].sum() == test.bookings
        assert np.average(rows["cost"], weights=rows["bookings"]) == pytest.approx(
            test.cost["chosen"]
        )
    sections = (report.calibration_section, report.costs_section, report.groups_section)
    text = "\n".join(section_text(section(results)) for section in sections)
    assert f"its saving a booking is {test.saving.value:+.2f}" in text
    assert "country is no feature" in text
    assert "Without market_segment, a booking's cost changes" in text
    without = page(results.branch(stages.threshold.inputs)).html
    assert not [section for section in sections if section(results).title in without]


def test_a_table_with_an_outcome_alone_is_not_applicable_yet_scored(
    studied, innsight, export, description
):
    columns = {
        name: description.columns[name].model_dump() for name in ("lead_time", "meal", "adr")
    }
    roles = {"outcome": {"column": "is_canceled", "cancelled": [1]}}
    Path("bare.yaml").write_text(yaml.safe_dump({"roles": roles, "columns": columns}))
    folder = studied(
        "refit", "blind", "groups", dataset=str(Path("bare.yaml").resolve()), split="grouped"
    )
    assert "no roles.groups" in section_text(report.groups_section(Results(folder)))
    assert "no roles.arrival" in section_text(report.calibration_section(Results(folder)))
    assert "Scored 8,000" in innsight("predict", export, "--out", "p.csv", f"out={folder}").stdout
    assert "8,000 lie within" in innsight("review", "p.csv", export, f"out={folder}").stdout
    refused = innsight("overbook", export, "--as-of", "2017-03-01", f"out={folder}")
    assert refused.returncode == 2
    assert "name them under roles" in refused.stderr
