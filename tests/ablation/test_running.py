import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import logit

from innsight import Study, UserError
from innsight.ablation.report import ablation_runs, ladder_lines
from innsight.ablation.stages import ABLATION, ABLATION_TABLE
from innsight.base.artifacts import Results
from innsight.study.report import parameters, scores_record
from innsight.study.scores import Ranking
from innsight.table.simulate import simulate

QUICK = {"model.n_estimators": "40", "ablation.resamples": "100"}
OUTCOME = {"column": "is_canceled", "cancelled": [1], "stayed": [0]}
EARLY = {"lead_time": "number", "adr": "number", "market_segment": "category", "hotel": "category"}


def described(table, late=(), dated=True, early=EARLY):
    """Save the table with a description of a few columns, and return the words that name them."""
    columns = {name: {"kind": kind, "timing": "booking"} for name, kind in early.items()}
    columns |= {name: {"kind": "number", "timing": "lifetime"} for name in late}
    roles = {"outcome": OUTCOME}
    if dated:
        parts = (
            table.filter(regex="arrival_date_(year|month|day)").astype(str).agg(" ".join, axis=1)
        )
        table = table.assign(arrival=pd.to_datetime(parts, format="%Y %B %d"))
        columns["arrival"] = {"kind": "date", "timing": "booking"}
        roles["arrival"] = "arrival"
    table[[*columns, "is_canceled"]].to_parquet("table.parquet")
    Path("hotel.yaml").write_text(yaml.safe_dump({"roles": roles, "columns": columns}))
    return {"dataset": "hotel.yaml", "data": "table.parquet"}


def ablated(overrides):
    return Study(**QUICK | overrides).ablate()


def changes(ablation):
    return {cell.name: cell.change.roc_auc for cell in ablation.cells if cell.change}


def runs(study, **settings):
    results = Results()
    results[ABLATION] = study.ablate()
    return ablation_runs(study.vary(**settings).config, results)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("ablation"))
        return Study(**QUICK | {"dataset.simulate.rows": 8000, "ablation.without": "lead_time"})


def test_the_ladder_finds_each_trap_of_the_simulator(full):
    ablation = full.ablate()
    change = changes(ablation)
    assert ablation.cells[0].test.roc_auc.value == pytest.approx(1)
    for name in ("no outcome columns", "no late columns", "lead_time taken out"):
        assert change[name].high < 0, name
    for column in ("total_of_special_requests", "required_car_parking_spaces"):
        assert change[f"{column} put back"].low > 0
    assert ablation.copies.memorised.roc_auc.high < 0
    assert [rung.scores.leaky for rung in ablation.rungs[-2:]] == [False, False]
    assert ablation.not_applicable == {}
    assert ablation.plot().texts[0].get_text().startswith("A hurried study scores AUC 1.000")
    assert not any(Path().iterdir())


def test_the_waterfall_adds_up(full):
    level = None
    for line in ladder_lines(full.ablate()):
        starts = line.estimate.value if line.start is None else line.start
        assert level is None or starts == pytest.approx(level)
        level = (line.start or 0) + line.estimate.value
    assert line.label.startswith("Strict")


def test_every_score_and_difference_in_the_table_has_an_interval(full):
    table = full.result(ABLATION_TABLE)
    for score in ("roc_auc", "pr_auc", "log_loss", "brier"):
        for name in (score, f"{score}_change"):
            rows = table[table[name].notna()]
            assert len(rows) >= 13
            assert (rows[f"{name}_low"] <= rows[f"{name}_high"]).all()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("2 no outcome columns (leaky)", "boundary=check_in dedupe=keep split=random"),
        ("5 no shuffling", ""),
        ("6 no early bookings", "split=as_of"),
        ("country put back (leaky)", "boundary.add=[country] split.refit=false"),
    ],
)
def test_a_child_run_is_what_the_ordinary_study_gives(full, name, words):
    typed = QUICK | {"dataset.simulate.rows": "8000"} | dict(w.split("=") for w in words.split())
    study = Study(**typed)
    ordinary = scores_record(parameters(study.config), study.scores)
    child = {child.name: child for child, _ in runs(full)}[name]
    assert child.params == {k: v for k, v in ordinary.params.items() if not k.startswith("costs")}
    assert ordinary.metrics.items() <= child.metrics.items()
    assert child.tags["leaky"] == ordinary.tags["leaky"]


def test_new_costs_make_no_new_runs(full):
    usual, dearer = (
        [(child, parent.key, parent.params) for child, parent in runs(full, costs={"walk": walk})]
        for walk in (300, 900)
    )
    assert dearer == usual


def test_building_the_runs_imports_neither_pandas_nor_mlflow():
    code = "import sys, innsight.ablation.report; print({'pandas', 'mlflow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_planted_leak_is_worth_what_it_adds_to_the_true_probabilities():
    simulation, rng = simulate(20_000, seed=2), np.random.default_rng(0)
    y = simulation.table["is_canceled"].to_numpy()
    leak = rng.normal(size=len(y))[simulation.party] + 0.8 * y
    table = simulation.table.assign(truth=simulation.probability, leak=leak)
    ablation = ablated(described(table, ["leak"], early={"truth": "number"}))
    odds, first = logit(simulation.probability), ~pd.Index(simulation.party).duplicated()
    before, after = (Ranking(y[first], s[first]).roc_auc() for s in (odds, odds + 0.8 * leak))
    change = changes(ablation)["leak put back"]
    assert 0 < change.low < after - before < change.high < change.low + 0.03


def test_the_interval_of_a_noise_column_covers_zero_about_as_often_as_it_claims():
    covered = []
    for seed in range(6):
        simulation, rng = simulate(3000, seed), np.random.default_rng(seed)
        noise = {f"noise {n}": rng.normal(size=3000)[simulation.party] for n in range(10)}
        ablation = ablated(described(simulation.table.assign(**noise), noise))
        intervals = [cell.change.roc_auc for cell in ablation.cells if cell.kind == "put back"]
        assert np.mean([each.high - each.low for each in intervals]) < 0.06
        covered += [each.low <= 0 <= each.high for each in intervals]
    assert len(covered) == 60
    assert sum(covered) >= 53  # a true 95% seldom falls below this


def test_rungs_that_the_table_lacks_are_not_applicable(simulation):
    table = simulation.table.drop_duplicates(list(EARLY))
    ablation = ablated(described(table))
    assert ablation.copies is None
    assert set(ablation.not_applicable) == {
        "outcome columns", "late columns", "copies", "early bookings"
    }  # fmt: skip
    assert [rung.name for rung in ablation.rungs] == ["hurried", "no shuffling"]


def test_a_cutoff_past_the_table_is_reported_and_no_score_is_called_honest(simulation):
    study = Study(**QUICK | described(simulation.table), split={"cutoff": "2030-01-01"})
    ablation = study.result(ABLATION)  # the stage alone: the gate's own split would refuse first
    assert "split.cutoff" in ablation.not_applicable["no shuffling"]
    assert str(ablation).split("\n\n")[-1].startswith("Only part of the ladder")


def test_a_large_table_is_sampled_and_the_section_says_so(simulation):
    ablation = ablated(described(simulation.table) | {"ablation.max_rows": "2000"})
    studied = ablation.rows.studied
    assert 1600 < studied < 2400
    assert f"a sample of {studied:,} of the 8,000 rows" in str(ablation)


def test_the_command_logs_one_family_for_a_table_without_dates(innsight, simulation):
    from mlflow import MlflowClient

    words = [f"{k}={v}" for k, v in (described(simulation.table, dated=False) | QUICK).items()]
    first = innsight("ablate", *words)
    assert first.returncode == 0, first.stderr
    assert "no roles.arrival" in first.stdout
    assert "careful one," not in first.stdout
    written = {path.name: path.read_bytes() for path in Path("metrics").iterdir()}
    assert set(written) == {"ablation.json", "ablation.csv", "ablation.png"}
    innsight("ablate", *words)
    assert {path.name: path.read_bytes() for path in Path("metrics").iterdir()} == written

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    runs = client.search_runs([client.get_experiment_by_name("innsight").experiment_id])
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = [r for r in runs if r.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert len(children) == len(runs) - 1 == len(json.loads(written["ablation.json"])["cells"]) == 5
    assert {file.path for file in client.list_artifacts(parent.info.run_id)} == set(written)


def test_the_command_stops_at_a_leak_that_is_declared_known_at_booking(innsight, simulation):
    words = described(simulation.table, early=EARLY | {"reservation_status": "category"})
    stopped = innsight("ablate", *(f"{key}={value}" for key, value in words.items()))
    assert stopped.returncode == 2
    assert '"reservation_status"' in stopped.stderr
    assert not Path("metrics").exists()


def test_a_table_without_dates_must_pass_the_gate_too(simulation):
    leaky = EARLY | {"reservation_status": "category"}
    with pytest.raises(UserError, match='"reservation_status"'):
        ablated(described(simulation.table, dated=False, early=leaky))
