"""Half a year of Portugal through `innsight update`, by the commands of docs/monthly.md."""

import json
from contextlib import chdir
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml

import innsight
from tests.exports import arrivals, as_it_stood, booked
from tests.teams.test_manual import bash, blocks

pytestmark = pytest.mark.server

DAYS = pd.date_range("2016-12-31", "2017-06-30", freq="ME")
QUICK = {"ablation": {"resamples": 40}, "books": {"horizons": [7], "refit_days": 200}}
BLIND = {"boundary": {"drop": ["lead_time", "deposit_type", "market_segment", "agent", "adr"]}}
(MONTHLY, PROMOTE) = blocks("monthly").values()


@pytest.fixture(scope="module")
def portugal(real_data):
    """The bookings made on every third day, so that blocks stay whole."""
    table = pd.read_csv(real_data / "portugal/hotel_bookings.csv", dtype=str, na_filter=False)
    return table[(booked(table).dt.day_of_year % 3 == 0) & (arrivals(table) >= "2016-01-01")]


@pytest.fixture(scope="module")
def tracking(serving, free_ports, tmp_path_factory):
    folder, [port] = tmp_path_factory.mktemp("server"), free_ports(1)
    words = ["--host=127.0.0.1", f"--port={port}", "--workers=1", "--serve-artifacts"]
    words += ["--backend-store-uri=sqlite:///mlflow.db", "--artifacts-destination=files"]
    address, quiet = f"http://127.0.0.1:{port}", {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with serving(f"{address}/health", folder, "mlflow", "server", *words, **quiet):
        yield SimpleNamespace(folder=folder, environment={"MLFLOW_TRACKING_URI": address})


def files(folder):
    """Return all that a workspace holds, but for git's and DVC's own bookkeeping."""
    paths = (
        p
        for p in folder.rglob("*")
        if p.is_file() and not {".git", "tmp"} & {*p.parts[len(folder.parts) :]}
    )
    return {path: path.read_bytes() for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def year(portugal, tracking, shell, started, until, tmp_path_factory):
    """Play the months, and return what each left.

    December's model is blind in one eye. January's is not, but nobody asks to promote it, and in
    February they do. March's first export leaks. April's model is blind again. May's update is
    killed. June's model is promoted against any advice.
    """
    home = tmp_path_factory.mktemp("year")
    hotel, months, seen = home / "hotel", [], SimpleNamespace()

    def run(*words, **options):
        return shell(hotel, *words, **options, **tracking.environment)

    def choose(**settings):
        params = yaml.safe_load((hotel / "params.yaml").read_text()) | {"set": QUICK | settings}
        (hotel / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))

    def export(number, table=None):
        table = as_it_stood(portugal, DAYS[number]) if table is None else table
        table.to_csv(path := home / f"books-{number}.csv", index=False)
        return path

    def advice():
        """Return the model that `predict` and `overbook` name, and its view of fixed bookings."""
        with chdir(hotel):
            study = innsight.Study.open()
            sheet = study.predict(portugal[:300], reasons=0, as_of="2030-01-01")
            return sheet["model"].iloc[0], sheet["probability_at_booking"].tolist()

    def close(number):
        months.append(
            SimpleNamespace(
                commit=run("git", "rev-parse", "HEAD").stdout.strip(),
                scores=json.loads((hotel / "metrics/scores.json").read_text()),
                update=number and json.loads((hotel / "metrics/update.json").read_text()),
                advice=advice(),
            )
        )

    def month(number, *options):
        word = " ".join([str(export(number)), *options])
        printed = run(*bash(MONTHLY, {"newer.csv": word})).stdout
        close(number)
        return printed

    shell(home, "innsight", "init", "hotel", "--from", export(0))
    choose(**BLIND)
    run("dvc", "remote", "add", "--default", "team", home / "remote")
    run("dvc", "repro")
    run(*bash(MONTHLY[1:]))
    run("innsight", "register")
    run("innsight", "predict", export(0), "--reasons", "0")
    close(0)

    choose()
    seen.january = month(1)
    seen.overbook = run("innsight", "overbook", export(1), "--as-of", "2017-01-31").stdout
    seen.registered = run("innsight", "register").stdout
    month(2, "--promote", "--model", "models:/innsight@champion")
    seen.again = json.loads(run("innsight", "update", export(2), "--promote", "--json").stdout)
    seen.untidy = run("git", "status", "--porcelain").stdout
    run("innsight", "predict", export(2), "--reasons", "0")

    leaky = as_it_stood(portugal, DAYS[3])
    leaky.loc[leaky["reservation_status"].isin(["Check-In", "Check-Out"]), "company"] = "77"
    before = files(hotel)
    seen.stopped = run("innsight", "update", export(3, leaky), "--promote", "--json", check=False)
    seen.touched = {path for path, _ in before.items() ^ files(hotel).items()}
    month(3)

    choose(**BLIND)
    month(4, "--promote")

    choose()
    with started(hotel, "innsight", "update", export(5), **tracking.environment) as killed:
        until(lambda: "stage 'train'" in killed.printed() or killed.poll() is not None, "training")
    seen.after_the_kill = advice()
    month(5)

    month(6)
    run(*bash(PROMOTE))
    seen.forced = advice()
    run("git", "checkout", months[1].commit, "--", "data/in_use.dvc")
    run("dvc", "checkout")
    seen.rolled_back = advice()
    return SimpleNamespace(hotel=hotel, home=home, months=months, seen=seen, run=run)


def test_each_months_commit_gives_its_own_scores_in_a_fresh_clone(year, shell, monkeypatch):
    monkeypatch.delenv("INNSIGHT_DATA")
    assert len({month.scores["test"]["roc_auc"] for month in year.months}) == len(DAYS)
    for number, month in enumerate(year.months):
        clone = year.home / f"clone-{number}"
        shell(year.home, "git", "clone", "--quiet", year.hotel, clone)
        shell(clone, "git", "checkout", "--quiet", month.commit)
        shell(clone, "dvc", "pull")
        with chdir(clone):
            anew = innsight.Study().scores  # from the table, with no saved result
            assert anew.test.roc_auc == month.scores["test"]["roc_auc"]
            assert anew.test.log_loss == month.scores["test"]["log_loss"]
            assert innsight.Study.open().desk().label == month.advice[0]


def test_every_honest_export_passes_and_is_counted(year, portugal):
    for then, now, month in zip(DAYS, DAYS[1:], year.months[1:], strict=False):
        changes = month.update["changes"]
        assert changes["added"] == booked(portugal).between(then, now, "right").sum()
        assert changes["newly_matured"] == arrivals(portugal).between(then, now, "right").sum()
        assert (changes["gone"], changes["outcomes_rewritten"]) == (0, 0)
        assert month.update["in_use"] == month.advice[0]
        assert then < pd.Timestamp(month.update["contest"]["arrivals"][1]) <= now


def test_a_better_model_is_used_only_once_it_is_promoted(year):
    december, january, february = year.months[:3]
    assert (january.update["advice"], january.update["promoted"]) == ("promote", False)
    assert "Advice: promote" in year.seen.january
    assert january.advice == december.advice
    assert "data/in_use/data/model_for_use.skops" in year.seen.overbook
    assert "is version 1" in year.seen.registered
    assert february.update["promoted"]
    assert february.advice[1] != december.advice[1]


def test_a_second_run_changes_nothing(year):
    assert (year.seen.again["promoted"], year.seen.untidy) == (False, "")
    assert year.seen.again["changes"]["added"] == 0


def test_a_late_column_newly_filled_is_stopped_with_nothing_changed(year):
    assert (year.seen.stopped.returncode, year.seen.touched) == (3, set())
    answer = json.loads(year.seen.stopped.stdout)
    stops = [change for change in answer["changes"]["findings"] if change["stops"]]
    assert answer["status"] == "stopped"
    assert stops
    assert all('"company"' in change["finding"] for change in stops)


def test_a_model_made_worse_is_not_promoted_and_a_kill_changes_no_advice(year):
    february, _, april, may, june = year.months[2:]
    assert (april.update["advice"], april.update["promoted"]) == ("keep", False)
    assert "worse" in april.update["contest"]["reason"]
    assert february.advice == april.advice == year.seen.after_the_kill == may.advice == june.advice
    assert year.seen.forced[0] != june.advice[0]
    assert year.seen.rolled_back == year.months[0].advice


def test_the_sheets_are_held_against_their_own_models(year):
    december, _, february = year.months[:3]
    models = year.months[-1].update["review"]["models"]
    assert [model["model"] for model in models] == [december.advice[0], february.advice[0]]
    assert [model["in_use"] for model in models] == [False, True]
    assert all(model["bookings"]["rows"] > 1000 for model in models)
    assert all(model["bookings"]["counts"]["not_found"] == 0 for model in models)


def test_the_server_has_each_contest_and_the_registered_models_compare(year, tracking, each_once):
    contests = [run for run in each_once(tracking.folder) if run.tags.get("kind") == "contest"]
    changes = [month.update["contest"]["scores"]["roc_auc"]["change"] for month in year.months[1:]]
    logged = [run.metrics["roc_auc_change"] for run in contests]
    assert logged[: len(changes)] == pytest.approx([change["value"] for change in changes])

    def compare(*sides):
        return year.run("innsight", "compare", *sides).stdout

    printed = compare("models:/innsight/1", "models:/innsight@champion")
    assert "that neither model has learnt from" in printed
    assert "**Verdict: better.**" in printed
    assert "test bookings in common" in compare(year.months[5].commit, year.months[6].commit)
    printed = compare("models:/innsight@champion", year.months[2].commit)
    assert "**A was refitted on its test rows,**" in printed
    assert "**Verdict: same.**" in printed
