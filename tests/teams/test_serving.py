"""A logged model gives the study's probabilities, however its rows are sent."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import requests

from innsight.study.model_file import SavedModel
from innsight.table.read import read_table
from innsight.table.simulate import simulate

CODES = ["0009", "9", "NA", "None", ""]


@pytest.fixture(scope="module")
def folder(shell, tmp_path_factory):
    """A study in which codes that pandas would merge cancel at different rates."""
    folder, table = tmp_path_factory.mktemp("served"), simulate(3000, seed=2).table
    draws = np.random.default_rng(0).integers(0, 4, (2, len(table)))
    table["meal"] = np.take(CODES, draws[0] + table["is_canceled"] * (draws[1] == 0))
    table["agent"] = np.take(["0009", "9", "12", ""], draws[1])
    table.to_csv(folder / "all.csv", index=False)
    table.tail(60).to_csv(folder / "new.csv", index=False)
    shell(folder, "innsight", "run", "dataset=portugal", "data=all.csv", "model=logistic")
    return folder


@pytest.fixture(scope="module")
def logged(folder):
    return next(folder.glob("mlartifacts/models/*/artifacts"))


@pytest.fixture(scope="module")
def study(folder):
    pipeline = SavedModel.from_bytes(
        (folder / "data" / "model.skops").read_bytes(), "model"
    ).pipeline
    return lambda rows: pipeline.predict_proba(rows)[:, 1].tolist()


@pytest.fixture(scope="module")
def loaded(logged):
    import mlflow.pyfunc

    return mlflow.pyfunc.load_model(str(logged))


def test_the_signature_names_the_inputs_and_the_example_is_made_up(folder, loaded):
    names = loaded.metadata.get_input_schema().required_input_names()
    assert {"lead_time", "meal"} <= set(names)
    assert not {"is_canceled", "reservation_status"} & set(names)
    assert list(loaded.input_example) == names
    assert loaded.input_example["meal"].tolist() == ["example"]
    assert 0 < loaded.predict(loaded.input_example)[0] < 1


@pytest.mark.parametrize(
    "retype",
    [
        lambda rows: rows,
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
        lambda rows: rows.astype("category"),
        lambda rows: rows.astype("object").set_axis([0] * len(rows)),
        lambda rows: rows.assign(meal=None, children=np.nan, note="extra"),
        lambda rows: rows.assign(**{"@block size": 40}),
        lambda rows: rows.astype("str").fillna("").to_dict("list"),
    ],
)
def test_a_frame_of_any_types_is_scored_as_by_the_study(folder, loaded, study, retype):
    rows = retype(pd.read_csv(folder / "new.csv"))
    assert loaded.predict(rows).tolist() == study(pd.DataFrame(rows))


def test_the_inputs_are_read_without_loading_the_model(folder):
    code = (
        "import sys, innsight.entry.tracking.writing\n"
        "from innsight.entry.tracking.signature import inputs_of\n"
        "inputs_of(sys.argv[1]).example()\n"
        "assert not {'sklearn', 'skops', 'lightgbm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, folder / "data" / "model.skops"], check=True)


@pytest.mark.server
def test_a_served_model_keeps_codes_as_they_are_written(folder, logged, study, serving, free_ports):
    rows, [port] = read_table(folder / "new.csv").astype("str"), free_ports(1)
    expected, text = pytest.approx(study(rows)), (folder / "new.csv").read_text()
    assert study(pd.read_csv(folder / "new.csv", dtype="str")) != expected

    def post(body, kind="application/json"):
        address, headers = f"http://127.0.0.1:{port}/invocations", {"Content-Type": kind}
        return requests.post(address, body, headers=headers, timeout=60)

    words = ["-m", logged, "--env-manager=local", "--host=127.0.0.1", f"--port={port}"]
    with serving(f"http://127.0.0.1:{port}/ping", folder, "mlflow", "models", "serve", *words):
        for csv in (text, rows.rename(columns=str.upper).to_csv(index=False)):
            assert post(csv, "text/csv").json()["predictions"] == expected
        for form, body in {
            "dataframe_records": rows.to_dict("records"),
            "dataframe_split": rows.to_dict("split"),
            "instances": rows.to_dict("records"),
            "inputs": rows.to_dict("list"),
        }.items():
            assert post(json.dumps({form: body})).json()["predictions"] == expected, form
        assert post((logged / "serving_input_example.json").read_text()).ok
        assert post("", "text/csv").status_code == 400
        short = post(rows.drop(columns="lead_time").to_csv(index=False), "text/csv")
        assert short.status_code == 400
        assert "missing inputs ['lead_time']" in short.json()["message"]
