"""`innsight recommend` and its pipeline, as users run them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from innsight.entry import workspace
from innsight.entry.recommend.config import configured
from innsight.entry.recommend.steps import evaluate, ingest, prepare, train
from innsight.entry.report.page import page
from innsight.entry.report.sections import recommend as reported
from innsight.entry.results import Results
from innsight.study.recommend.settings import Models, Preparing
from innsight.table.searches.simulate import SimulatedLog

CUTOFF = "2014-10-01"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A folder with a simulated log, in which user 7 keeps booking cluster 55 at destination 3."""
    folder, simulated = tmp_path_factory.mktemp("log"), SimulatedLog(2500)
    log = next(simulated.batches()).reset_index(drop=True)
    loyal = log.index[log["date_time"] < CUTOFF][::100]
    log = log[log["user_id"] != 7].copy()
    chosen = {"user_id": 7, "hotel_cluster": 55, "srch_destination_id": 3, "is_booking": 1}
    chosen |= log[log["srch_destination_id"] == 3].filter(like="hotel_").iloc[0, :3].to_dict()
    log.loc[loyal.intersection(log.index), list(chosen)] = list(chosen.values())
    log.to_csv(folder / "train.csv", index=False)
    simulated.destination_table().to_csv(folder / "destinations.csv", index=False)
    return folder


@pytest.fixture
def recommend(innsight, files):
    data = [f"data={files / 'train.csv'}", f"destinations={files / 'destinations.csv'}"]
    return lambda *words: innsight("recommend", *data, *words)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store') / 'mlflow.db'}"


@pytest.fixture
def runs(store, monkeypatch):
    """Return the runs of a kind, from a store that these tests share."""
    from mlflow import MlflowClient

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)

    def named(word):
        client = MlflowClient(store)
        found = client.search_runs(
            [client.get_experiment_by_name("innsight-recommend").experiment_id]
        )
        return {run.info.run_name: run.data for run in found if word in run.info.run_name}

    return named


def test_the_shipped_settings_are_the_defaults_of_the_library():
    config = configured({})
    assert config.values(*Models.model_fields) == Models().model_dump()
    assert config.preparing == Preparing()


def test_a_run_recommends_for_every_later_booking_and_logs_the_ablation(recommend, files, runs):
    done = recommend(f"cutoff={CUTOFF}", "model=counts", "forest.trees=2", "out=here", "--ablate")
    assert done.returncode == 0, done.stderr
    log, results = pd.read_csv(files / "train.csv"), Results(Path("here"))
    later = log[(log["date_time"] >= CUTOFF) & (log["is_booking"] == 1)]
    lines, scores = results["data/recommendations.parquet"], results["metrics/recommend.json"]
    assert lines["row"].tolist() == later.index.tolist()
    pairs = zip(lines["clusters"].map(list), later["hotel_cluster"], strict=True)
    by_hand = sum(1 / (five.index(one) + 1) for five, one in pairs if one in five) / len(later)
    assert scores["test"]["map_at_5"] == pytest.approx(by_hand)
    known = later["user_id"].isin(log["user_id"][log["date_time"] < CUTOFF])
    assert scores["users"]["returning"]["bookings"] == known.sum()
    assert "orig_destination_distance" not in scores["features"]

    assert runs("counts in_view")["expedia counts in_view"].metrics["map_at_5"] == pytest.approx(
        by_hand
    )
    leak = runs("counts:")["counts: distance (leaky)"].metrics["map_at_5"]
    assert leak == scores["with_distance_leak"]["map_at_5"] > by_hand
    forests = results["metrics/recommend/ablation.json"]["forests"]
    assert forests[-1]["accuracy"] > 0.687 > forests[0]["accuracy"]
    assert f"{by_hand:.3f}" in reported.section(results).findings[0]
    assert reported.section(Results(Path("elsewhere"))) is None
    assert "published 0.687" in page(results, [reported])[0]


def test_a_sweep_ranks_by_validation_and_keeps_leaky_cells_last(recommend, runs):
    done = recommend("model=popular,destination", "boundary=distance,search")
    assert done.returncode == 0, done.stderr
    table = pd.read_csv("metrics/recommend/sweep.csv")
    assert table["boundary"].tolist() == ["search", "search", "distance", "distance"]
    assert table["model"].tolist()[:2] == ["destination", "popular"]
    assert runs("popular search")["popular search"].metrics["validation_map_at_5"] > 0


def test_one_user_gets_clusters_with_reasons(recommend, files):
    booked = pd.read_csv(files / "train.csv").query("user_id == 7 and ~(srch_co < srch_ci)")
    done = recommend("--user", "7", "model=counts")
    assert "destination is this user's last, 3." in done.stdout
    assert f"1. cluster 55: this user booked it {len(booked)} times; number 1 at" in done.stdout


def test_an_unknown_user_and_destination_still_get_five(recommend):
    done = recommend("model=counts", "--user", "nobody", "--search", "srch_destination_id=Mars")
    assert "nothing on this destination" in done.stdout
    assert "5. cluster" in done.stdout


def test_a_submission_has_kaggles_format(recommend, files):
    searches = pd.read_csv(files / "train.csv").drop(columns=["is_booking", "cnt", "hotel_cluster"])
    searches = searches[searches["srch_destination_id"] == 3].head(3).assign(id=[10, 9, 200])
    searches.to_csv("test.csv", index=False)
    assert recommend("model=destination", "--submit", "test.csv").returncode == 0
    header, *lines = Path("data/recommend/submission.csv").read_text().splitlines()
    assert header == "id,hotel_cluster"
    assert [line.split(" ")[0] for line in lines] == ["10,55", "9,55", "200,55"]
    assert all(len(line.split(" ")) == 5 for line in lines)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["model=hibrid"], "'hybrid'"),
        (["ranker.tres=3"], 'Did you mean "ranker.trees"?'),
        (["cutoff=soon"], "cutoff"),
        (["data=absent.csv"], "no such file"),
        (["data=null"], "add data=PATH"),
        (["--search", "cnt=3"], 'no such column is known at boundary "in_view"'),
        (["model=als,forest", "--ablate"], "Choose one of"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(recommend, words, message):
    done = recommend(*words)
    assert (done.returncode, list(Path().iterdir())) == (2, [])
    assert message in done.stderr


def studied(**words):
    config, results = configured(words), Results()
    for step in (ingest, prepare, train, evaluate):
        step.run(config, results)
    return results["metrics/recommend.json"]


def test_the_pipeline_gives_the_commands_scores(clone, shell, tmp_path):
    folder = clone(tmp_path / "clone")
    shutil.copytree(workspace.template() / "recommend", folder / "recommend", dirs_exist_ok=True)
    params = {"model": "counts", "set": {"simulate": {"rows": 2000}}}
    (folder / "recommend" / "params.yaml").write_text(yaml.safe_dump(params))
    shell(folder, "dvc", "repro", "recommend/dvc.yaml:evaluate")
    scores = json.loads((folder / "metrics" / "recommend.json").read_text())
    assert scores == studied(**{"model": "counts", "simulate.rows": "2000"})


@pytest.mark.real
def test_the_default_reaches_its_target_on_the_expedia_sample(real_data):
    scores = studied(
        data=str(real_data / "expedia" / "train_sample.csv.gz"),
        destinations=str(real_data / "expedia" / "destinations_pca5.csv.gz"),
        cutoff=CUTOFF,
    )
    assert (scores["rows"]["before_cutoff"], scores["rows"]["test"]) == (57_048, 14_875)
    assert scores["baselines"]["popular"]["map_at_5"] == pytest.approx(0.075, abs=0.001)
    assert scores["baselines"]["destination"]["map_at_5"] == pytest.approx(0.244, abs=0.001)
    assert 0.270 <= scores["test"]["map_at_5"] < scores["with_distance_leak"]["map_at_5"]
