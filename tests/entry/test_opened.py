"""Advice from Python: on a study in memory, and on one that was saved."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from innsight import Study, UserError
from innsight.study.models import Classifier


@pytest.fixture(scope="module")
def in_memory(export):
    return Study(dataset="portugal", data=export).run()


def test_python_gives_the_commands_sheet_and_notes(innsight, in_memory, study, new, caplog):
    rows = new[300:100:-1]
    sheet = in_memory.predict(rows, reasons=2, costs={"walk": 150})
    assert list(Path().iterdir()) == []
    assert sheet.index.equals(rows.index)
    assert "resell from 0.75" in caplog.text

    rows.to_csv("new.csv", index=False)
    words = ("--reasons", "2", "costs.walk=150", f"out={study}", "--out", "out.csv")
    printed = innsight("predict", "new.csv", *words).stdout.splitlines()
    assert sheet.to_csv(index=False) == Path("out.csv").read_text()
    assert sheet.attrs["notes"][1:] == printed[1:-1]
    opened = Study.open(study).predict("new.csv", reasons=2, costs={"walk": 150})
    assert opened.equals(sheet.reset_index(drop=True))


def test_an_opened_study_has_its_results_and_refits_nothing(in_memory, study, monkeypatch):
    monkeypatch.delattr(Classifier, "fit")
    opened = Study.open(study)
    assert opened.scores.test == in_memory.scores.test
    assert opened.threshold.test == in_memory.threshold.test
    assert "Scores by segment" in str(opened.groups())
    assert opened.threshold.plot().images
    assert "Threshold and costs" in opened.report()
    assert list(Path().iterdir()) == []


def test_an_opened_study_gives_no_result_of_another(study, studied):
    folder = studied(model="logistic")
    for file in (study / "metrics").glob("*"):
        if not (folder / "metrics" / file.name).exists():
            shutil.copy(file, folder / "metrics")
    with pytest.raises(UserError, match=r"groups\.json is missing, or comes from another study"):
        Study.open(folder).groups()
    with pytest.raises(UserError, match="does not hold the results of"):
        Study.open(folder, shutil.copy(study / "data/model.skops", ".")).report()


def test_a_model_alone_takes_a_history_in_memory(study, simulation, new):
    alone = Study.open(shutil.copy(study / "data/model_for_use.skops", "."))
    one = simulation.table[:1].assign(lead_time=77)
    block = pd.concat([one] * 12)
    past = pd.concat([simulation.table, block])
    single, among_its_block, by_history = (
        alone.predict(rows[list(new)], history)["probability_at_booking"].iloc[0]
        for rows, history in ((one, None), (block, None), (one, past))
    )
    assert single != among_its_block == by_history


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"costs": {"walk": -150}}, "walk: Input should be greater than 0"),
        ({"costs": {"wlak": 1}}, 'Did you mean "costs.walk"'),
        ({"model": "forest"}, "fitted already"),
        ({"reasons": -1}, "from 0 to 5"),
        ({"history": "absent.csv"}, "absent.csv"),
        ({"history": pd.DataFrame()}, "no rows"),
    ],
)
def test_python_values_are_validated(in_memory, new, given, message):
    with pytest.raises(UserError, match=message):
        in_memory.predict(new[:3], **given)
