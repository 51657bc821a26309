"""`innsight recommend` and its pipeline, as users run them and as the manual has them."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from innsight import Recommender, UserError, load
from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.entry.recommend import configured
from innsight.entry.report import page
from innsight.entry.scaffold import FIRST_PARAMS
from innsight.recommend.report import recommend_section
from innsight.recommend.settings import Models, Preparing
from innsight.recommend.stages import ABLATION, MODEL, MODEL_FOR_USE, RECOMMENDATIONS, SCORES, train
from innsight.table.searches.simulate import SimulatedLog

pytestmark = pytest.mark.slow

CUTOFF = "2014-10-01"
SMALL = {"simulate": {"rows": 2500}, "forest": {"trees": 2}, "ranker": {"trees": 10, "windows": 1}}

PAGE = (workspace.template() / "docs" / "recommendations.md").read_text()
# A new command on the page stops this unpacking, so none goes untested.
(
    SIMULATED,
    CUT,
    ABLATE,
    SWEEP,
    USER,
    SUBMIT,
    FROM_FILE,
    REGISTER,
    PIPELINE,
    EXPERIMENT,
    SCALE,
    LOGISTIC,
    SEARCH,
) = (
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
        logged = client.search_runs(
            [client.get_experiment_by_name("innsight-recommend").experiment_id]
        )
        return {run.info.run_name: run.data for run in logged if word in run.info.run_name}

    return named


def test_the_shipped_settings_are_the_defaults_of_the_library():
    config = configured({})
    assert config.values(*Models.model_fields) == Models().model_dump()
    assert config.preparing == Preparing()


def test_a_run_recommends_for_every_later_booking(documented, runs):
    documented(CUT)
    log, results = pd.read_csv("train.csv"), Results(Path())
    later = log[(log["date_time"] >= CUTOFF) & (log["is_booking"] == 1)]
    lines, scores = results[RECOMMENDATIONS], results[SCORES]
    assert lines["row"].tolist() == later.index.tolist()
    pairs = zip(lines["clusters"].map(list), later["hotel_cluster"], strict=True)
    by_hand = sum(1 / (five.index(one) + 1) for five, one in pairs if one in five) / len(later)
    assert scores.test.map_at_5 == pytest.approx(by_hand)
    known = later["user_id"].isin(log["user_id"][log["date_time"] < CUTOFF])
    assert scores.users["returning"].bookings == known.sum()
    assert "orig_destination_distance" not in scores.features
    assert runs("in_view")["expedia hybrid in_view"].metrics["map_at_5"] == pytest.approx(by_hand)


def test_the_ablation_is_logged_and_reported(documented, runs):
    documented(ABLATE)
    results = Results(Path())
    scores = results[SCORES]
    leak = runs("hybrid:")["hybrid: distance (leaky)"].metrics["map_at_5"]
    assert leak == scores.with_distance_leak.map_at_5 > scores.test.map_at_5
    forests = results[ABLATION].forests
    assert forests[-1].accuracy > 0.687 > forests[0].accuracy
    assert f"{scores.test.map_at_5:.3f}" in recommend_section(results).findings[0]
    with pytest.raises(UserError, match="no results"):
        page(Results(Path("elsewhere")))
    assert "published 0.687" in page(results).html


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
        (["model=als", "forest.trees=3"], "only model=forest reads it"),
        (["cutoff=soon"], "cutoff"),
        (["data=absent.csv"], "no such file"),
        (["data=null"], "add data=PATH"),
        (["--search", "cnt=3"], 'no such column is known at boundary "in_view"'),
        (["model=als,forest", "--ablate"], "Choose one of"),
        (["--model", "als"], "write model=NAME"),
        (["--model", "absent.zip", "--user", "12"], "absent.zip: no such model"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(recommend, words, message):
    done = recommend(*words)
    assert (done.returncode, list(Path().iterdir())) == (2, [])
    assert message in done.stderr


def test_python_gives_the_commands_results_from_dataframes_and_writes_nothing(
    recommend, files, runs
):
    frames = {"data": "train.csv", "destinations": "destinations.csv"}
    frames = {key: pd.read_csv(files / name) for key, name in frames.items()}
    recommender = Recommender(**frames, model="logistic", logistic={"passes": 2}).run()
    advice = recommender.recommend(user=12, search={"srch_destination_id": 8250})
    assert next(iter(advice.clusters)) == 55
    assert "MAP@5" in str(recommender.scores)
    assert recommender.scores.plot().axes
    assert not list(Path().iterdir())

    words = ["model=logistic", "logistic.passes=2"]
    recommend(*words)
    assert recommender.scores.test == Results(Path())[SCORES].test
    assert recommender.recommendations.equals(Results(Path())[RECOMMENDATIONS])
    assert recommend(*words, *USER[-4:]).stdout == f"{advice}\n"


@pytest.fixture
def forbid_fitting(monkeypatch):
    def forbid():
        for name in ("run_ingest", "fit"):
            monkeypatch.setattr(f"innsight.recommend.running.{name}", lambda *_: pytest.fail("Fit"))

    return forbid


def test_a_studys_models_answer_as_fitted_ones_without_reading_the_log(documented, forbid_fitting):
    log = {"data": "train.csv", "destinations": "destinations.csv"}
    whole, cut = (f"{Recommender(**log, cutoff=day).recommend(12)}\n" for day in (None, CUTOFF))
    assert whole != cut
    documented(CUT)
    forbid_fitting()
    assert documented([*CUT[:-1], "--user", "12"]) == whole
    assert documented([*CUT, "--user", "12"]) == cut
    Path("train.csv").unlink()
    assert documented(FROM_FILE) == f"{Recommender.open().recommend(12)}\n" == whole
    assert f"{load(MODEL).recommend(12)}\n" == cut


def test_a_search_without_a_study_fits_once(recommend, forbid_fitting):
    first = recommend("model=als", "--user", "12")
    forbid_fitting()
    again = recommend("model=als", "--user", "12")
    assert (again.returncode, again.stdout) == (0, first.stdout)
    assert f"{Recommender.open().recommend(12)}\n" == first.stdout


def test_a_stale_model_says_so_and_a_search_leaves_the_studys_files(files, caplog):
    log = pd.read_csv(files / "train.csv")
    earlier = log[log["date_time"] < CUTOFF]
    Recommender(data=earlier, model="counts").save()
    before = Path(MODEL_FOR_USE).read_bytes()
    Recommender.open(data=earlier, model="counts", forest={"trees": 3})
    assert "stale" not in caplog.text

    assert "2014-09-30" in repr(Recommender.open(data=log))
    assert "model_for_use.zip is stale: it was fitted with another log" in caplog.text
    for settings, cause in (
        ({"data": log}, "another log, or other destinations. Fitting anew"),
        ({"smoothing": {"place": 1}}, "smoothing.place=10.0, not 1.0. Fitting anew"),
        ({"boundary": "search"}, "boundary=in_view, not search. Fitting anew"),
    ):
        settings = {"data": earlier, "model": "counts"} | settings
        asked = Recommender(**settings)
        assert asked.recommend(12) == Recommender(**settings, out="elsewhere").recommend(12)
        assert cause in caplog.text
        asked.keep()
    assert Path(MODEL_FOR_USE).read_bytes() == before

    Recommender(data=earlier, model="popular").save(train)
    assert Recommender.open().family == "popular"


def test_the_model_is_logged_registered_and_served(documented, innsight, store, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "served")
    documented([*CUT, "model=logistic"])
    assert "models:/innsight-recommend@champion is version 1" in documented(REGISTER)
    address, expected = "models:/innsight-recommend@champion", Recommender.open()
    advice = expected.recommend(12)
    assert load(address).recommend(12) == advice
    assert documented([*USER[:2], "--model", address, "--user", "12"]) == f"{advice}\n"
    served, rows = mlflow.pyfunc.load_model(address), pd.read_csv("train.csv").tail(30)
    assert served.predict(rows).tolist() == expected.predict(rows).tolist()
    assert served.predict(pd.DataFrame({"user_id": [12]})).tolist() == [list(advice.clusters)]
    assert "recommends hotels" in innsight("predict", "train.csv", "--model", address).stderr
    assert "other kind" in innsight("register", address, "--name", "innsight").stderr

    documented([*CUT, "model=popular", "boundary=distance"])
    refused = innsight(*REGISTER[1:])
    assert refused.returncode == 2
    assert "is leaky" in refused.stderr


def test_python_ablates_with_a_forest_whatever_the_model():
    ablation = Recommender(model="popular", simulate={"rows": 1000}, forest={"trees": 2}).ablate()
    assert [row.variant for row in ablation.boundaries] == ["search", "in_view", "distance"]
    assert "published 0.687" in str(ablation)


def test_params_may_hold_other_models_settings_and_no_other_idle_one(documented):
    params = Path("recommend/params.yaml")
    params.write_text("model: popular\nset: {ranker: {trees: 3}}")
    assert Recommender().config.ranker.trees == 3
    with pytest.raises(UserError, match="only model=hybrid reads it"):
        Recommender(ranker={"trees": 3})
    params.write_text(f"cutoff: {CUTOFF}\nset: {{test_share: 0.3}}")
    with pytest.raises(UserError, match="test_share would have no effect"):
        Recommender()


def test_a_new_users_bookings_are_resampled_together(files):
    log = pd.read_csv(files / "train.csv")
    log.loc[log["date_time"] >= CUTOFF, "user_id"] = 10**6
    log.to_csv("one.csv", index=False)
    scores = Recommender(data="one.csv", cutoff=CUTOFF, model="popular").scores
    assert pd.isna(list(scores.test.intervals["map_at_5"])).all()  # one user shows no spread


def test_the_pipeline_gives_the_commands_scores_and_an_experiment_prepares_nothing_again(
    clone, shell, documented, tmp_path_factory
):
    folder = make_small(clone(tmp_path_factory.mktemp("clone")))
    assert "MAP@5 by boundary" in shell(folder, *PIPELINE).stdout
    assert "simulated searches" in documented(SIMULATED)
    assert (folder / SCORES).read_text() == Path(SCORES).read_text()
    for model in (MODEL, MODEL_FOR_USE):
        assert (folder / model).read_bytes() == Path(model).read_bytes()

    shell(folder, "git", "add", "--all")
    shell(folder, "git", "commit", "--quiet", "--message", "Recommend")
    ran = re.findall(r"Running stage '.*:(\w+)'", shell(folder, *EXPERIMENT).stdout)
    assert set(ran) == {"configure", "train", "evaluate", "refit", "ablate", "track"}
    assert Results(folder)[SCORES].model == "als"


def test_the_benchmarks_print_their_tables(files, shell, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    Path("benchmarks").symlink_to(workspace.template() / "benchmarks")
    rows, *_, ours, baseline = shell(tmp_path, *SCALE).stdout.splitlines()[1].split()
    assert rows == "20,000"
    assert float(ours) > float(baseline)
    raced = shell(tmp_path, *LOGISTIC, check=False)  # on so few rows, either solver may win
    assert len(re.findall(r" 0\.\d{4}$", raced.stdout, re.MULTILINE)) == 3, raced.stderr
    timed = shell(tmp_path, *SEARCH, "model=counts", check=False)  # so small a study is no longer
    assert re.search(r"once loaded +\d+\.\d{3} s", timed.stdout), timed.stderr


@pytest.mark.real
def test_the_default_reaches_its_target_on_the_expedia_sample(real_data):
    scores = Recommender(
        data=str(real_data / "expedia" / "train_sample.csv.gz"),
        destinations=str(real_data / "expedia" / "destinations_pca5.csv.gz"),
        cutoff=CUTOFF,
    ).scores
    assert (scores.rows.before_cutoff, scores.rows.test) == (57_048, 14_875)
    assert scores.baselines["popular"].map_at_5 == pytest.approx(0.075, abs=0.001)
    assert scores.baselines["destination"].map_at_5 == pytest.approx(0.244, abs=0.001)
    assert 0.270 <= scores.test.map_at_5 < scores.with_distance_leak.map_at_5
