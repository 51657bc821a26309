"""Which experiment gets a run, and which stores get none."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from innsight.base.runs import Record
from innsight.entry.tracking import journal
from innsight.entry.tracking.client import connected
from innsight.entry.tracking.sending import publish_now
from innsight.entry.tracking.store import holds_locally, tracking_uri

RUN = Record("k", "a run")


@pytest.fixture
def client():
    publish_now([(RUN, None)])
    return connected(tracking_uri())


def runs_in(client, name):
    return client.search_runs([client.get_experiment_by_name(name).experiment_id])


def test_a_deleted_experiment_stays_deleted_and_another_takes_its_runs(
    client, innsight, monkeypatch
):
    client.delete_experiment(client.get_experiment_by_name("innsight").experiment_id)
    refused = innsight("publish")
    assert refused.returncode == 2
    assert "was deleted. Choose another with MLFLOW_EXPERIMENT_NAME" in refused.stderr
    assert client.get_experiment_by_name("innsight").lifecycle_stage == "deleted"
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "spring")
    assert "Sent 1 of" in innsight("publish").stdout
    assert len(runs_in(client, "spring")) == 1


def test_mlflows_variables_choose_the_experiment(client, monkeypatch, capsys):
    for variable, value, name in (
        ("MLFLOW_EXPERIMENT_NAME", "spring", "spring"),
        ("MLFLOW_EXPERIMENT_ID", client.create_experiment("autumn"), "autumn"),
    ):
        monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME", raising=False)
        monkeypatch.setenv(variable, value)
        assert not holds_locally(tracking_uri(), RUN)
        publish_now([(RUN, None)])
        assert holds_locally(tracking_uri(), RUN)
        assert len(runs_in(client, name)) == 1
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "spring")
    publish_now([(RUN, None)])
    assert "Unset one of them" in capsys.readouterr().err


def test_a_server_of_version_2_is_sent_nothing(innsight, monkeypatch):
    asked = []

    class Old(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"2.22.1" if self.path == "/version" else b"OK")

        do_POST = do_GET

    journal.keep(RUN)
    with HTTPServer(("127.0.0.1", 0), Old) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        refused = innsight("publish")
        server.shutdown()
    assert refused.returncode == 2
    assert "is version 2.22.1, and innsight needs 3.0 or later" in refused.stderr
    assert set(asked) == {"/health", "/version"}
