"""Declared features and their side tables in a study, on new bookings, and served."""

import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from innsight import Study
from innsight.study import stages
from innsight.table.simulate import simulate

DESCRIPTION = """
extends: portugal
columns: {card: {kind: id, timing: booking}}
features:
  agent_rate: {past: rate, by: agent, days: 365, shrink: 20}
  card_lost: {past: cancellations, by: card}
  changes: {past: mean, of: booking_changes, by: market_segment}
  dearness: {past: price}
  visits: {past: count, by: guest_id}
  tier: {join: tiers.csv, match: {mail: guest_id}, known: since, take: tier, kind: category}
"""
SERVE = """
import sys, mlflow.pyfunc, pandas as pd
model, rows = mlflow.pyfunc.load_model(sys.argv[1]), pd.read_csv(sys.argv[2])
print(*(model.predict(rows[at : at + 1])[0] for at in range(len(rows))))
"""
PAGE = Path(__file__).parents[3] / "docs" / "features.md"


@pytest.fixture(scope="module")
def frame():
    table, rng = simulate(4000, seed=3).table, np.random.default_rng(0)
    guests = rng.integers(0, 500, len(table))
    return table.assign(email=[f"g{n}@example.org" for n in guests], card=guests // 2)


@pytest.fixture(scope="module")
def trained(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("declared")
    (folder / "own.yaml").write_text(DESCRIPTION)
    tiers = {"mail": frame["email"].unique()[:300], "since": "2016-01-01"}
    pd.DataFrame(tiers | {"tier": ["gold", "tin"] * 150}).to_csv(folder / "tiers.csv", index=False)
    settings = {"dataset": str(folder / "own.yaml"), "dataset.roles.guest_id": "email"}
    study = Study(**settings, data=frame, model="logistic").run()
    (folder / "tiers.csv").unlink()  # the model has its lines
    return study


@pytest.fixture(scope="module")
def tested(trained, frame):
    """Some test rows as they were on booking, and their probabilities in the study."""
    scored = trained.result(stages.PREDICTIONS).query("part == 'test'").sample(6, random_state=0)
    late = [n for n, c in trained.config.dataset.columns.items() if c.timing != "booking"]
    return frame.drop(columns=[*late, "is_canceled"]).take(scored["row"]), scored["p"].to_numpy()


def test_a_booking_alone_gets_the_values_and_probability_of_training(trained, tested):
    rows, p = tested
    names, model = list(trained.config.dataset.features), trained.result(stages.MODEL).pipeline
    in_training = trained.result(stages.ADDED).take(rows.index)[names]
    assert in_training.notna().any().all()
    alone = pd.concat(model["rows"].transform(rows[at : at + 1])[names] for at in range(len(rows)))
    pd.testing.assert_frame_equal(alone.astype("str"), in_training.astype("str"))
    np.testing.assert_allclose(trained.model.predict_proba(rows)[:, 1], p, atol=1e-6)
    for_use = trained.result(stages.MODEL_FOR_USE).pipeline
    as_trained = for_use.predict_proba(
        trained.result(stages.KNOWN).set_index("@row", drop=False).loc[rows.index[:1]]
    )
    sheet = trained.predict(rows[:1], reasons=0)
    assert sheet["probability_at_booking"].item() == pytest.approx(as_trained[0, 1], abs=1e-3)


def test_the_served_model_gives_it_too(trained, tested, shell, tmp_path):
    rows, p = tested
    rows.to_csv("rows.csv", index=False)
    trained.log()
    [model] = tmp_path.rglob("artifacts/model/MLmodel")
    served = shell(tmp_path, sys.executable, "-c", SERVE, str(model.parent), "rows.csv").stdout
    np.testing.assert_allclose(np.loadtxt(io.StringIO(served)), p, atol=1e-6)


def test_the_manuals_example_runs_and_follows_its_side_tables(frame, innsight):
    text = PAGE.read_text().partition("## Declared features")[2]
    Path("history.yaml").write_text(re.search(r"```yaml\n(.*?)```", text, re.DOTALL)[1])
    frame.to_csv("bookings.csv", index=False)
    run = ("run", "dataset=history.yaml", "data=bookings.csv", "model=logistic")
    done = innsight(*run)
    assert (done.returncode, "holidays.csv: no such file" in done.stderr) == (2, True)
    Path("holidays.csv").write_text("date\n2016-12-25\n")
    Path("rivals.csv").write_text(
        "night,house,seen,rate\n2017-01-05,Simulated City,2016-01-01,90\n"
    )
    assert innsight(*run).returncode == 0
    assert "holiday" in json.loads(Path("metrics/scores.json").read_text())["features"]
    assert "STALE" not in str(innsight("predict", "bookings.csv"))
    Path("holidays.csv").write_text("date\n2016-12-25\n2017-01-01\n")
    assert "the side table of holiday has changed" in str(innsight("predict", "bookings.csv"))
