"""What a reviewer finds in MLflow, who has neither the workspace nor its table."""

import json
import shutil
import time
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from innsight import Recommender, Study, sweep
from innsight.base.artifacts import Artifact, Results
from innsight.base.runs import NOTE_TAG, Record, note
from innsight.base.sections import Table
from innsight.entry.tracking import journal, writing
from innsight.entry.tracking.client import connected
from innsight.entry.tracking.registry import downloaded
from innsight.entry.tracking.sending import publish_now
from innsight.entry.tracking.store import holds_locally, tracking_uri
from innsight.table.simulate import simulate

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def client(empty_store, tmp_path):
    shutil.copy(empty_store, tmp_path)
    return connected(tracking_uri())


@pytest.fixture
def table(small):
    return dict(word.split("=") for word in small)


def listed(client):
    """Return the runs in the order of MLflow's page."""
    return client.search_runs([each.experiment_id for each in client.search_experiments()])


def files(client, run):
    return {file.path for file in client.list_artifacts(run.info.run_id)}


def read(run, name):
    return downloaded(run.info.artifact_uri, name)


def seconds(run):
    return (run.info.end_time - run.info.start_time) / 1000


def model_of(client, run):
    [output] = client.get_run(run.info.run_id).outputs.model_outputs
    return client.get_logged_model(output.model_id)


def test_a_study_has_its_report_its_table_and_a_model_with_scores(client, table):
    started = time.monotonic()
    study = Study(**table, model="lda").run()
    elapsed = time.monotonic() - started
    study.log()
    study.vary(boundary="check_in").log()
    leaky, run = listed(client)
    assert read(run, "report.html").decode() == study.report()
    assert "report.html" in run.data.tags[NOTE_TAG]
    assert 0 < seconds(run) <= elapsed
    assert seconds(leaky) > 0

    [dataset] = (each.dataset for each in run.inputs.dataset_inputs)
    types = {each["name"]: each["type"] for each in json.loads(dataset.schema)["mlflow_colspec"]}
    assert types.keys() == study.config.dataset.columns.keys()
    assert (types["lead_time"], types["agent"]) == ("double", "string")
    assert json.loads(dataset.profile)["num_rows"] == len(pd.read_csv(table["data"]))

    model, warned = model_of(client, run), model_of(client, leaky)
    assert model.name == f"portugal lda chronological drop booking {run.info.run_id[:8]}"
    assert {m.key: m.value for m in model.metrics}["roc_auc"] == study.scores.test.roc_auc
    assert warned.name.startswith("LEAKY portugal lda")
    assert "LEAKY: it uses columns written after booking" in warned.tags[NOTE_TAG]
    assert "LEAKY" not in model.tags[NOTE_TAG]


def test_what_commands_find_later_joins_the_study_unless_it_is_anothers(client, innsight, small):
    innsight("run", *small, "model=lda")
    innsight("audit", *small)
    innsight("importance", *small, "model=logistic")
    assert "Sent 1 of this workspace's 1 runs" in innsight("publish").stdout
    [run] = listed(client)
    assert read(run, "audit.json") == Path("metrics/audit.json").read_bytes()
    assert "importance.png" not in files(client, run)
    assert "Sent 0 of" in innsight("publish").stdout

    innsight("importance", *small, "model=lda")
    innsight("publish")
    innsight("run", *small, "model=lda")  # which knows less, and must take nothing away
    assert read(run, "importance.png") == Path("metrics/importance.png").read_bytes()
    assert b"What the model leans on" in read(run, "report.html")
    assert len(listed(client)) == 1


def test_a_leak_of_the_test_period_alone_marks_the_run_until_it_is_kept(client, innsight):
    table = simulate(6000, seed=2).table.astype({"meal": "str"}).assign(hotel="Seaside")
    table.loc[(table["arrival_date_year"] == 2017) & (table["is_canceled"] == 1), "meal"] = "Void"
    table.to_csv("voided.csv", index=False)
    words = ("dataset=portugal", "data=voided.csv", "model=lda")
    assert innsight("run", *words).returncode == 0  # the gate does not see it
    assert listed(client)[0].data.tags["leaky"] == "false"

    innsight("audit", *words[:2])
    innsight("publish")
    [run] = listed(client)
    assert run.data.tags["leaky"] == "true" and '"meal"' in run.data.tags["leaks"]
    assert "No: a leak inflates it." in run.data.tags[NOTE_TAG]
    for command in (["predict", "voided.csv"], ["register"]):
        refused = innsight(*command)
        assert refused.returncode == 2 and 'the outcome in "meal"' in refused.stderr

    study = Study(
        dataset="portugal", data="voided.csv", model="lda", **{"dataset.columns.meal.keep": "so"}
    )
    study.audit()
    study.run().log()
    tags = client.get_run(run.info.run_id).data.tags
    assert tags["leaky"] == "false" and "leaks" not in tags


def test_an_ablation_lists_its_rungs_in_order_with_their_changes(client, table):
    study = Study(**table, model="lda", ablation={"resamples": 40})
    rungs = study.ablate().rungs
    study.log()
    parent, *children = listed(client)
    assert {"ablation.csv", "ablation.png"} <= files(client, parent)
    said = parent.data.tags[NOTE_TAG]
    assert said.startswith(f"A hurried study scores AUC {rungs[0].test.roc_auc.value:.3f}")
    lines = [line for line in said.splitlines() if line.startswith("    ")][1:]
    for number, (rung, run, line) in enumerate(zip(rungs, children, lines, strict=False), 1):
        assert run.info.run_name.startswith(f"{number} {rung.name}")
        assert line.strip().startswith(run.info.run_name)
        assert rung is rungs[0] or line.endswith(f"{rung.change.roc_auc:+.3f}")
        assert 0 < seconds(run) < seconds(parent)
    assert number == len(rungs) > 3


def test_a_sweep_states_its_finding_and_holds_its_table_and_figure(client, table):
    grid = {**table, "model": ["baseline", "lda"], "split": ["chronological", "random"]}
    best = sweep(grid, out=".", log=True).iloc[0]
    [parent] = [run for run in listed(client) if run.data.tags.get("kind") == "sweep"]
    assert parent.data.tags[NOTE_TAG].startswith(
        "model=lda split=chronological is best, beyond noise. "
        f"Its validation AUC is {best['validation_roc_auc']:.3f}"
    )
    assert "**Leaky cells with split=random" in parent.data.tags[NOTE_TAG]
    assert read(parent, "sweep.csv") == Path("metrics/sweep.csv").read_bytes()
    assert Image.open(BytesIO(read(parent, "sweep.png"))).width > 900
    times = {run.info.run_id: seconds(run) for run in listed(client)}
    assert all(time > 0 for time in times.values())

    sweep(grid, out=".", log=True)  # which has nothing left to do
    assert {run.info.run_id: seconds(run) for run in listed(client)} == times


def test_a_recommender_has_the_same(client):
    study = Recommender(model="popular", simulate={"rows": 5000}).log()
    [run] = listed(client)
    assert {"report.html", "scores.png", "profile.png"} <= files(client, run)
    assert b"Hotel recommendations" in read(run, "report.html")
    [dataset] = (each.dataset for each in run.inputs.dataset_inputs)
    assert json.loads(dataset.profile)["num_rows"] == study.scores.rows.read
    assert "hotel_cluster" in dataset.schema
    scores = {metric.key: metric.value for metric in model_of(client, run).metrics}
    assert scores["map_at_5"] == study.scores.test.map_at_5
    assert seconds(run) > 0


def having(said, **texts):
    results, pages = Results(), {Artifact(f"{name}.html", str): t for name, t in texts.items()}
    for page, text in pages.items():
        results[page] = text
    return Record("k", "a run", tags=note(said), artifacts=tuple(pages), results=results)


def test_a_colleague_with_fewer_files_spoils_no_report(client, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    for colleague, record in enumerate(
        [having("quick", report="a"), having("full", report="b", audit="c")] * 2
    ):
        monkeypatch.setenv("DVC_ROOT", str(tmp_path / str(colleague)))
        (tmp_path / str(colleague)).mkdir()
        publish_now([(record, None)])
        [run] = listed(client)
        expected = ("full", b"b") if colleague else ("quick", b"a")
        assert (run.data.tags[NOTE_TAG], read(run, "report.html")) == expected
    assert run.info.end_time is None  # nobody timed it


def test_a_description_that_was_edited_in_mlflow_stays(client):
    publish_now([(having("quick", report="a"), None)])
    client.set_tag(listed(client)[0].info.run_id, NOTE_TAG, "Seen on Monday")
    publish_now([(full := having("full", report="b", audit="c"), None)])
    [run] = listed(client)
    assert (run.data.tags[NOTE_TAG], read(run, "report.html")) == ("Seen on Monday", b"b")
    assert holds_locally(tracking_uri(), full, journal.entry("k").edition)


def test_files_that_come_while_the_run_is_being_sent_are_sent_too(client, monkeypatch):
    fill = writing.fill

    def overtaken(*arguments):
        fill(*arguments)
        journal.keep(having("full", report="b", audit="c"))
        journal.mark_unsent("k", tracking_uri())

    monkeypatch.setattr(writing, "fill", overtaken)
    publish_now([(having("quick", report="a"), None)])
    assert files(client, listed(client)[0]) == {"report.html", "audit.html"}
    assert not journal.unsent(tracking_uri())


def test_a_journal_of_the_last_release_publishes_once_and_gains_files(client, innsight):
    shutil.copytree(STORED / "journal-1", ".innsight/runs")
    [key] = journal.keys()
    for folder, name in (("artifacts", "metrics/scores.json"), ("model", "logistic.skops")):
        Path(".innsight/runs", key, folder).mkdir()
        shutil.copy(STORED / "format-1" / name, Path(".innsight/runs", key, folder))
    assert "Sent 1 of" in innsight("publish").stdout
    assert "Sent 0 of" in innsight("publish").stdout
    [run] = listed(client)
    stored = json.loads((STORED / "journal-1" / key / "run.json").read_text())
    assert (run.data.metrics, run.data.params) == (stored["metrics"], stored["params"])
    assert model_of(client, run).status == "READY"

    client.delete_tag(run.info.run_id, "innsight.edition")  # as that release logged it
    publish_now([(replace(having("full", report="b", audit="c"), key=key), None)])
    assert files(client, run) == {"model", "scores.json", "report.html", "audit.html"}
    assert len(listed(client)) == 1


def test_no_text_in_a_note_becomes_markup():
    name = "![x](y.png) <b> *a*\n# `[z](y)`"
    text, caption, table = note(
        f"Run `innsight audit` on {name}", Table(name, ["Column"], [[name]])
    )[NOTE_TAG].split("\n\n")
    inert = r"!\[x\](y.png) &lt;b> \*a\* # \`\[z\](y)\`"
    assert (text, caption) == (f"Run `innsight audit` on {inert}", f"**{inert}**")
    assert all(line.startswith("    ") for line in table.splitlines())


def test_a_long_note_ends_within_what_mlflow_keeps():
    said = note("First.", Table("Cells", ["seed"], [[str(n)] for n in range(5000)]))[NOTE_TAG]
    assert said.startswith("First.")
    assert said.endswith("among the artifacts.")
    assert len(said) < 8000
