"""A saved recommender is the fitted one, in this release and in later ones."""

import json
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from typing import get_args
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from innsight import Recommender, UserError, load
from innsight.recommend.model_file import HEADER, STATE, Saved
from innsight.recommend.settings import Family
from innsight.recommend.stages import MODEL, SEARCHES
from innsight.table.searches.simulate import SimulatedLog

RELEASES = sorted((Path(__file__).parents[1] / "teams" / "stored").glob("recommender-*"))
SMALL = {"hybrid": {"ranker": {"trees": 10, "windows": 1}}, "forest": {"forest": {"trees": 3}}}


@pytest.fixture(scope="module")
def tables():
    simulated = SimulatedLog(2000, seed=3)
    return {"data": next(simulated.batches()), "destinations": simulated.destination_table()}


@pytest.mark.parametrize(
    ("family", "boundary"),
    [*((name, "in_view") for name in get_args(Family)), ("hybrid", "search"), ("als", "distance")],
)
def test_a_loaded_model_gives_the_fitted_ones_answers_and_reasons(family, boundary, tables):
    settings = {**tables, "model": family, "boundary": boundary, **SMALL.get(family, {})}
    study = Recommender(**settings)
    saved = study.result(MODEL)
    fitted, archive = saved.fitted, bytes(saved)
    loaded = Saved.from_bytes(archive, "model").fitted

    searches = fitted.model.view.shown(study.result(SEARCHES))
    np.testing.assert_array_equal(loaded.model.scores(searches), fitted.model.scores(searches))
    later = tables["data"].iloc[study.recommendations["row"]]
    later.assign(id=range(len(later))).to_csv("test.csv", index=False)
    studied = [" ".join(map(str, five)) for five in study.recommendations["clusters"]]
    assert loaded.submission("test.csv")["hotel_cluster"].tolist() == studied

    users = [*tables["data"]["user_id"].head(2), "nobody"]
    for user, search in zip(users, [{}, {"srch_destination_id": 3}, {}], strict=True):
        assert loaded.recommend(user, search) == fitted.recommend(user, search)
    alone = [list(fitted.recommend(user).clusters) for user in users]
    assert loaded.predict(pd.DataFrame({"user_id": users})).tolist() == alone

    assert bytes(saved) == archive == bytes(Recommender(**settings).result(MODEL))
    assert {Path(n).suffix for n in ZipFile(BytesIO(archive)).namelist()} <= {
        ".json",
        ".npy",
        ".txt",
    }


def test_text_labels_and_events_without_a_user_are_kept(tables):
    log = tables["data"].assign(
        hotel_cluster="c" + tables["data"]["hotel_cluster"].astype("str"), user_id=None
    )
    study = Recommender(data=log, model="counts")
    advice = load(study.refit()).recommend(search={"srch_destination_id": 3})
    assert advice == study.recommend(search={"srch_destination_id": 3})
    assert all(label.startswith("c") for label in advice.clusters)


@pytest.mark.parametrize("family", get_args(Family))
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_stored_models_give_the_advice_that_they_gave(release, family):
    model, users = load(release / f"{family}.zip"), pd.read_csv(release / "searches.csv")["user_id"]
    expected = json.loads((release / "expected.json").read_text())[family]
    assert [str(model.recommend(user)) for user in users[:3]] == expected


def edited(archive, name, old, new):
    with ZipFile(BytesIO(archive)) as files, ZipFile(stream := BytesIO(), "w") as copy:
        for each in files.namelist():
            content = files.read(each)
            copy.writestr(each, content.replace(old, new, 1) if each == name else content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: edited(a, HEADER, b'"format": 1', b'"format": 99'), "is in format 99"),
        (lambda a: edited(a, STATE, b'"Tally"', b'"Unknown"'), "is damaged"),
        (lambda a: a[: len(a) // 2], "is damaged"),
        (lambda a: a.replace(b"num_leaves=", b"num_leaves:", 1), "is damaged"),
        (lambda a: b"", "is damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_by_name(change, message, innsight):
    Path("ours.zip").write_bytes(change((RELEASES[0] / "hybrid.zip").read_bytes()))
    done = innsight("recommend", "--model", "ours.zip", "--user", "1")
    assert done.returncode == 2
    assert f"ours.zip {message}" in done.stderr
    with pytest.raises(UserError, match=r"ours\.zip"):
        load("ours.zip").recommend(1)


def test_a_search_imports_no_workflow_tool_and_draws_nothing():
    code = (
        "import sys; from innsight.entry.cli import main; main(sys.argv[1:]); "
        "assert not {'mlflow', 'dvc', 'matplotlib', 'sklearn'} & set(sys.modules)"
    )
    words = ["recommend", "--model", RELEASES[0] / "forest.zip", "--user", "1"]
    subprocess.run([sys.executable, "-c", code, *words], check=True)


def test_mlflows_server_answers_csv_and_json(monkeypatch):
    from mlflow import pyfunc
    from mlflow.pyfunc import scoring_server

    from innsight.entry.tracking.recommender import flavor

    monkeypatch.setattr(scoring_server, "parse_csv_input", scoring_server.parse_csv_input)
    file, searches = RELEASES[0] / "hybrid.zip", RELEASES[0] / "searches.csv"
    pyfunc.save_model("model", data_path=str(file), pip_requirements=[], **flavor(file))
    served, rows = pyfunc.load_model("model"), pd.read_csv(searches)
    records = f'{{"dataframe_records": {rows.to_json(orient="records")}}}'
    for body, kind in ((searches.read_bytes(), "text/csv"), (records, "application/json")):
        answer = scoring_server.invocations(body, kind, served, served.metadata.get_input_schema())
        assert json.loads(answer.response)["predictions"] == load(file).predict(rows).tolist()
