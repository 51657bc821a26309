"""The contest, between studies of the simulated hotels' exports of two days."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import innsight
from innsight import Study
from innsight.monitoring.contest import contest, latest
from innsight.study import stages
from innsight.table.description import Description
from innsight.table.source import load_description
from tests.exports import arrivals, as_it_stood

THEN, NOW = "2017-01-31", "2017-06-30"
BLIND = {"drop": ["lead_time", "deposit_type", "market_segment", "distribution_channel"]}


@pytest.fixture(scope="module")
def tables(simulation):
    return [as_it_stood(simulation.table, day) for day in (THEN, NOW)]


def study(table, **settings):
    settings = {"model": "logistic", "dataset.test_from": "null", "dedupe": "keep"} | settings
    return Study(dataset="portugal", data=table, **settings)


@pytest.fixture(scope="module")
def old(tables):
    return study(tables[0])


@pytest.fixture(scope="module")
def new(tables):
    return study(tables[1])


def played(in_use, challenger, table):
    return contest(in_use.desk(), challenger.desk().study, table, 180)


def test_it_scores_just_the_matured_arrivals_that_neither_has_learnt_from(old, new, tables):
    table, result = tables[1], played(old, new, tables[1])
    first, last = result.arrivals
    assert THEN < first < last == NOW  # not the early cancellations of later arrivals
    held = arrivals(table).between(first, last)
    assert result.rows == held.sum()
    y = table["is_canceled"][held].astype(int)
    p = old.desk().model.estimator().predict_proba(table)[held, 1]
    assert result.scores["roc_auc"].a == pytest.approx(roc_auc_score(y, p))
    assert result.scores["log_loss"].a == pytest.approx(log_loss(y, p))
    assert result.advice == "keep"


def test_the_challenger_gains_nothing_from_having_learnt_the_held_out_bookings(old, tables):
    """Nearest neighbours know their own rows by heart, and are poor on others."""
    table, parrot = tables[1], study(tables[1], model="knn", **{"model.n_neighbors": 1})
    result = played(old, parrot, table)
    held = arrivals(table).between(*result.arrivals)
    by_heart = parrot.desk().model.estimator().predict_proba(table)[held, 1]
    assert roc_auc_score(table["is_canceled"][held], by_heart) > result.scores["roc_auc"].a + 0.1
    assert result.advice == "keep"
    assert result.scores["roc_auc"].b < result.scores["roc_auc"].a


def test_a_better_recipe_is_promoted_and_a_worse_one_is_not(old, new, tables):
    assert played(study(tables[0], boundary=BLIND), new, tables[1]).advice == "promote"
    worse = played(old, study(tables[1], boundary=BLIND), tables[1])
    assert (worse.advice, worse.scores["roc_auc"].change.high < 0) == ("keep", True)


def test_nothing_is_scored_that_the_challengers_calibration_has_seen(old, tables):
    late = study(tables[1], split={"cutoff": "2017-06-01"})
    assert played(old, late, tables[1]).arrivals[0] >= "2017-06-01"


def test_without_new_outcomes_there_is_no_contest(old, tables):
    result = played(old, study(tables[0], model="lda"), tables[0])
    assert (result.advice, result.rows, result.scores) == ("keep", 0, {})


def test_half_is_held_out_unless_that_is_too_little_or_more_than_ample():
    assert latest(np.arange(1000) // 10).sum() == 500
    assert latest(np.arange(300) // 10).sum() == 200
    assert latest(np.arange(1000) // 100).sum() == 700
    assert latest(np.arange(10_000) // 10).sum() == 2000
    assert latest(np.arange(10_000) // 100).sum() == 2800
    assert latest(np.arange(0)).sum() == 0


def test_without_dates_the_test_rows_that_the_old_table_lacked_are_held_out():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["signal", "noise"])
    table["y"] = (table["signal"] + rng.normal(size=3000) > 0).astype(int)
    roles = {"outcome": {"column": "y", "cancelled": ["1"], "stayed": ["0"]}}
    columns = {name: {"kind": "number", "timing": "booking"} for name in ("signal", "noise")}
    ours = {"dataset": Description(name="ours", roles=roles, columns=columns), "model": "logistic"}
    new = Study(data=table, **ours)
    result = played(Study(data=table[:1500], boundary={"drop": ["signal"]}, **ours), new, table)
    assert result.rows == len(new.predictions.query("part == 'test' and row >= 1500"))
    assert result.advice == "promote"


def test_two_exports_studies_compare_on_their_common_test_bookings(tables):
    studies = [
        study(table, split={"cutoff": "2016-11-01"}) for table in (tables[0], tables[1][::-1])
    ]
    pair = innsight.compare(*studies)
    assert (pair.verdict, pair.rows) == ("same", studies[0].scores.rows.test)
    assert pair.scores["roc_auc"].a == pytest.approx(studies[0].scores.test.roc_auc)


def test_with_ids_a_booking_is_paired_whatever_else_has_changed(tables):
    table = tables[0].assign(ref=range(len(tables[0])))
    described = load_description("portugal", {"roles.booking_id": "ref"}).model_dump()
    described["columns"]["ref"] = {"kind": "id", "timing": "booking"}
    ours = {
        "dataset": Description(**described),
        "split": {"cutoff": "2016-11-01"},
        "dedupe": "keep",
    }
    repriced = table.assign(adr=table["adr"].astype(float) + 1)[::-1]
    first, second = (Study(data=each, model="logistic", **ours) for each in (table, repriced))
    assert innsight.compare(first, second).rows == first.scores.rows.test


def test_two_models_compare_on_a_later_export(old, new, tables, innsight, tmp_path):
    poorer = study(tables[0], boundary=BLIND, out=tmp_path / "poorer").save()
    better = old.vary(out=tmp_path / "better").save()
    tables[1].to_csv("later.csv", index=False)
    models = [folder / stages.MODEL_FOR_USE for folder in (poorer, better)]
    printed = innsight("compare", *models, "--on", "later.csv").stdout
    count = arrivals(tables[1]).between(THEN, NOW, "right").sum()
    assert f"{count:,} matured bookings of `later.csv` that neither" in printed
    assert "**Verdict: better.**" in printed
    assert "give a later export with --on" in innsight("compare", *models).stdout
    assert "is no model" in innsight("compare", poorer, better, "--on", "later.csv").stderr
