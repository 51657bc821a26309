"""The manual's commands and examples run, with simulated bookings under the names that it uses.

test_tutorial.py follows tutorial.md, teams/test_manual.py teams.md, and recommend/test_commands.py
recommendations.md.
"""

import re
import shlex
from argparse import ArgumentParser
from pathlib import Path

import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from innsight import Study
from innsight.entry.cli import COMMANDS, command_named
from innsight.entry.config import configured
from innsight.study.models import pipeline
from innsight.study.splits import Chronological

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in (CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md"))}
# These need Kaggle's files, the real tables or servers, and have tests of their own.
ELSEWHERE = re.compile(r"reproduce|protocol_|reservations")


def commands(page):
    text = PAGES[page].read_text().replace("\\\n", " ")
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    lines = re.findall(r"^(?:innsight \w+|dvc repro|cd )\b.*$", script, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def python_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", PAGES[page].read_text(), re.DOTALL))


@pytest.mark.parametrize("page", sorted(PAGES))
def test_every_command_is_understood_and_every_link_leads_somewhere(page):
    for program, *words in commands(page):
        if program == "innsight" and "&&" not in words:
            parser = ArgumentParser()
            command_named(words[0]).arguments(parser)
            parser.parse_intermixed_args(words[1 : words.index(">") if ">" in words else None])
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_command_is_in_the_manual():
    manual = " ".join(path.read_text() for path in PAGES.values())
    assert [name for name in COMMANDS if f"innsight {name}" not in manual] == []


@pytest.mark.parametrize(
    "page", ["method", "models", "sweeps", "ablations", "audit", "decisions", "overbooking"]
)
def test_the_commands_of_a_page_run_in_order(page, simulation, innsight, tmp_path, monkeypatch):
    table = simulation.table.astype({"hotel": str}).replace("Simulated City", "City Hotel")
    (tmp_path / "portugal").mkdir()
    names = ("bookings.csv", "new.csv", "today.csv", "export-three-months-later.csv")
    for name in ("portugal/hotel_bookings.csv", *names):
        table.to_csv(name, index=False)
    monkeypatch.setenv("INNSIGHT_DATA", str(tmp_path))
    runnable = [words for words in commands(page) if not ELSEWHERE.search(" ".join(words))]
    assert runnable
    for _, *words in runnable:
        done = innsight(*words)
        assert done.returncode == 0, (words, done.stderr)


def test_the_readme_takes_an_export_to_the_front_desk(simulation, shell, tmp_path):
    table = simulation.table[:4000]
    table.to_excel("export.xlsx", index=False)
    folder = tmp_path
    for words in commands("README"):
        if words[0] == "cd":
            folder /= words[1]
            for name in ("new-bookings.csv", "today.csv"):
                table.to_csv(folder / name, index=False)
        else:
            shell(folder, *words)
    assert (folder / "metrics" / "report.html").exists()
    [scored] = folder.glob("data/desk/predict-*.csv")
    assert pd.read_csv(scored)["probability"].between(0, 1).sum() == len(table)


def test_the_models_page_defines_a_model_that_runs(innsight):
    innsight("init", ".")
    [settings] = re.findall(r"```yaml\n(.*?)```", PAGES["models"].read_text(), re.DOTALL)
    Path("conf/model/histogram.yaml").write_text(settings)
    study = Study(model="histogram", dataset={"simulate": {"rows": 3000}})
    assert study.model.get_params()["max_iter"] == 60
    assert study.scores.test.roc_auc > 0.6


def test_the_example_of_an_own_feature_passes_the_check():
    exec(python_of("features"), names := {})
    assert "lead_per_night" in names["study"].scores.features


def test_the_python_page_runs_in_order_and_writes_nothing(capsys, tmp_path):
    exec(python_of("python"), names := {})
    auc, threshold, dearer, verdict, mean, resold = capsys.readouterr().out.split()
    assert 0.65 < float(auc) < 0.85
    assert float(threshold) < float(dearer) == 0.8
    assert verdict == "worse"
    assert 0.2 < float(mean) < 0.5
    assert int(resold) < names["advice"]["as_of"].count()
    assert names["advice"].attrs["notes"]
    assert not list(tmp_path.iterdir())


def test_the_estimator_and_splitters_work_without_a_study(bookings, columns):
    config = configured({"model": "logistic"})
    model = pipeline(config.dataset, columns, config.model, config.features)
    folds, y = Chronological(folds=3), bookings["@cancelled"]
    assert cross_val_score(model, bookings, y, cv=folds, scoring="roc_auc").min() > 0.6
