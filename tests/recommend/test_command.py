"""`innsight recommend` and its pipeline, as users run them and as the manual has them."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.entry.recommend import configured
from innsight.entry.report import page
from innsight.entry.scaffold import FIRST_PARAMS
from innsight.recommend import report as reported
from innsight.recommend import running as evaluate
from innsight.recommend import running as ingest
from innsight.recommend import running as prepare
from innsight.recommend import running as train
from innsight.recommend.settings import Models, Preparing
from innsight.table.searches.simulate import SimulatedLog

CUTOFF = "2014-10-01"
SMALL = {"simulate": {"rows": 2500}, "forest": {"trees": 2}, "ranker": {"trees": 10, "windows": 1}}

PAGE = (workspace.template() / "docs" / "recommendations.md").read_text()
# A new command on the page stops this unpacking, so none goes untested.
SIMULATED, CUT, ABLATE, SWEEP, USER, SUBMIT, PIPELINE, EXPERIMENT, SCALE, LOGISTIC = (
    shlex.split(line, comments=True)
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines()
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The manual's files, in which user 12 keeps booking cluster 55 at destination 8250."""
    folder, simulated = tmp_path_factory.mktemp("log"), SimulatedLog(2500)
    log = next(simulated.batches()).reset_index(drop=True)
    loyal = log.index[log["date_time"] < CUTOFF][::100]
    log = log[log["user_id"] != 12].copy()
    chosen = {"user_id": 12, "hotel_cluster": 55, "srch_destination_id": 3, "is_booking": 1}
    chosen |= log[log["srch_destination_id"] == 3].filter(like="hotel_").iloc[0, :3].to_dict()
    log.loc[loyal.intersection(log.index), list(chosen)] = list(chosen.values())
    for name, table in (("train", log), ("destinations", simulated.destination_table())):
        table.replace({"srch_destination_id": {3: 8250}}).to_csv(
            folder / f"{name}.csv", index=False
        )
    return folder


def make_small(folder):
    params = folder / "recommend" / "params.yaml"
    shutil.copytree(workspace.template() / "recommend", params.parent, dirs_exist_ok=True)
    params.write_text(yaml.safe_dump(yaml.safe_load(params.read_text()) | {"set": SMALL}))
    return folder


@pytest.fixture
def documented(innsight, files, runs, tmp_path):
    """Run a command of the manual in a workspace with small settings, and return its output."""
    shutil.copytree(files, make_small(tmp_path), dirs_exist_ok=True)
    shutil.copytree(workspace.template() / "conf", "conf")
    shutil.copy(FIRST_PARAMS, "params.yaml")

    def run(words):
        done = innsight(*words[1:])
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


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


def test_a_run_recommends_for_every_later_booking(documented, runs):
    documented(CUT)
    log, results = pd.read_csv("train.csv"), Results(Path())
    later = log[(log["date_time"] >= CUTOFF) & (log["is_booking"] == 1)]
    lines, scores = results["data/recommendations.parquet"], results["metrics/recommend.json"]
    assert lines["row"].tolist() == later.index.tolist()
    pairs = zip(lines["clusters"].map(list), later["hotel_cluster"], strict=True)
    by_hand = sum(1 / (five.index(one) + 1) for five, one in pairs if one in five) / len(later)
    assert scores["test"]["map_at_5"] == pytest.approx(by_hand)
    known = later["user_id"].isin(log["user_id"][log["date_time"] < CUTOFF])
    assert scores["users"]["returning"]["bookings"] == known.sum()
    assert "orig_destination_distance" not in scores["features"]
    assert runs("in_view")["expedia hybrid in_view"].metrics["map_at_5"] == pytest.approx(by_hand)


def test_the_ablation_is_logged_and_reported(documented, runs):
    documented(ABLATE)
    results = Results(Path())
    scores = results["metrics/recommend.json"]
    leak = runs("hybrid:")["hybrid: distance (leaky)"].metrics["map_at_5"]
    assert leak == scores["with_distance_leak"]["map_at_5"] > scores["test"]["map_at_5"]
    forests = results["metrics/recommend/ablation.json"]["forests"]
    assert forests[-1]["accuracy"] > 0.687 > forests[0]["accuracy"]
    assert f"{scores['test']['map_at_5']:.3f}" in reported.recommend_section(results).findings[0]
    assert reported.recommend_section(Results(Path("elsewhere"))) is None
    assert "published 0.687" in page(results, [reported])[0]


def test_a_sweep_ranks_by_validation_and_keeps_leaky_cells_last(documented, runs):
    documented(SWEEP)
    table = pd.read_csv("metrics/recommend/sweep.csv")
    assert table["boundary"].tolist() == ["in_view", "in_view", "distance", "distance"]
    scores = table["validation_map_at_5"].tolist()
    assert scores[2] > scores[0] > scores[1]
    logged = runs("in_view")[f"{table['model'][0]} in_view"].metrics
    assert logged["validation_map_at_5"] == pytest.approx(scores[0])


def test_one_user_gets_clusters_with_reasons(documented):
    booked = pd.read_csv("train.csv").query("user_id == 12 and ~(srch_co < srch_ci)")
    assert f"1. cluster 55: this user booked it {len(booked)} times; number 1" in documented(USER)


def test_a_user_who_names_no_destination_searches_for_the_last(recommend):
    assert "is this user's last, 8250." in recommend("--user", "12", "model=counts").stdout


def test_advice_learns_from_the_whole_log_unless_a_day_is_typed(recommend, files):
    def last_day(cutoff):
        printed = recommend("--user", "12", "model=popular", f"cutoff={cutoff}").stdout
        return re.search(r"trips up to (\S+)\.", printed)[1]

    assert last_day("null") == pd.read_csv(files / "train.csv")["date_time"].max()[:10]
    assert last_day(CUTOFF) == "2014-09-30"


def test_an_unknown_user_and_destination_still_get_five(recommend):
    done = recommend("model=counts", "--user", "nobody", "--search", "srch_destination_id=Mars")
    assert "nothing on this destination" in done.stdout
    assert "5. cluster" in done.stdout


def test_a_submission_has_kaggles_format(documented):
    searches = pd.read_csv("train.csv").drop(columns=["is_booking", "cnt", "hotel_cluster"])
    searches = searches[searches["user_id"] == 12].head(3).assign(id=[10, 9, 200])
    searches.to_csv("test.csv", index=False)
    documented(SUBMIT)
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


def test_a_new_users_bookings_are_resampled_together(files):
    log = pd.read_csv(files / "train.csv")
    log.loc[log["date_time"] >= CUTOFF, "user_id"] = 10**6
    log.to_csv("one.csv", index=False)
    scores = studied(data="one.csv", cutoff=CUTOFF, model="popular")
    assert scores["test"]["intervals"]["map_at_5"] == [None, None]  # one user shows no spread


def test_the_pipeline_gives_the_commands_scores_and_an_experiment_prepares_nothing_again(
    clone, shell, documented, tmp_path_factory
):
    folder = make_small(clone(tmp_path_factory.mktemp("clone")))
    assert "MAP@5 by boundary" in shell(folder, *PIPELINE).stdout
    assert "simulated searches" in documented(SIMULATED)
    assert Results(folder)["metrics/recommend.json"] == Results(Path())["metrics/recommend.json"]

    shell(folder, "git", "add", "--all")
    shell(folder, "git", "commit", "--quiet", "--message", "Recommend")
    ran = re.findall(r"Running stage '.*:(\w+)'", shell(folder, *EXPERIMENT).stdout)
    assert set(ran) == {"configure", "train", "evaluate", "ablate", "track"}
    assert Results(folder)["metrics/recommend.json"]["model"] == "als"


def test_the_benchmarks_print_their_tables(files, shell, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    Path("benchmarks").symlink_to(workspace.template() / "benchmarks")
    rows, *_, ours, baseline = shell(tmp_path, *SCALE).stdout.splitlines()[1].split()
    assert rows == "20,000"
    assert float(ours) > float(baseline)
    raced = shell(tmp_path, *LOGISTIC, check=False)  # on so few rows, either solver may win
    assert len(re.findall(r" 0\.\d{4}$", raced.stdout, re.MULTILINE)) == 3, raced.stderr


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
