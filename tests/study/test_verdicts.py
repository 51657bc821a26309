"""Verdicts, against scikit-learn's scores and on studies whose difference is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import innsight as api
from innsight.entry.sweep.ranking import judged, ranked
from innsight.study.verdicts import changes, contributions, verdict
from innsight.table.description import Description

SKLEARN = (
    metrics.roc_auc_score,
    metrics.average_precision_score,
    metrics.log_loss,
    metrics.brier_score_loss,
)


def test_contributions_are_how_each_score_moves_with_a_rows_weight():
    rng = np.random.default_rng(0)
    p = rng.integers(1, 10, 60) / 10  # with ties
    y, step = (rng.random(60) < p).astype(int), 1e-6
    for score, each in zip(SKLEARN, contributions(y, p), strict=True):
        assert each.mean() == pytest.approx(score(y, p))
        moved = [score(y, p, sample_weight=1 + step * row) for row in np.eye(60)[:12]]
        influence = (np.array(moved) - score(y, p)) / step * 60
        assert influence == pytest.approx(each[:12] - each.mean(), abs=1e-4)


def test_accidents_that_recur_every_day_win_nothing():
    """Each fit errs at random on 200 agents, whose rates have moved since training."""
    rng, rows = np.random.default_rng(0), 40_000
    agent, known = rng.integers(200, size=rows), rng.normal(size=rows)
    y = (rng.logistic(size=rows) < known + rng.normal(0, 0.7, 200)[agent]).astype(int)

    def fit(skill=1.0):
        error = rng.normal(0, 0.2, 200)[agent] + (1 - skill) * rng.normal(size=rows)
        return contributions(y, 1 / (1 + np.exp(-skill * known - error)))

    def reading(*gains):
        return verdict(changes(gains, np.arange(rows) // 100)["roc_auc"])

    assert [reading(fit() - fit()) for _ in range(20)].count("same") >= 19
    assert reading(fit() - fit(0.6)) == "better"
    assert reading(*(fit() - fit() for _ in range(5))) == "same"
    assert reading(*(fit(0.8) - fit() for _ in range(5))) == "worse"


@pytest.fixture(scope="module")
def frame():
    rng, rows = np.random.default_rng(1), 3000
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["signal", "other", "noise"])
    frame["arrival"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) // 10, "D")
    frame["y"] = (rng.logistic(size=rows) < frame["signal"] + frame["other"]).astype(int)
    return frame


def study_of(frame, dated=True, **settings):
    number = {"kind": "number", "timing": "booking"}
    roles = {"outcome": {"column": "y", "cancelled": ["1"], "stayed": ["0"]}}
    columns = dict.fromkeys(["signal", "other", "noise"], number)
    if dated:
        roles["arrival"], columns["arrival"] = "arrival", {"kind": "date", "timing": "booking"}
    described = Description(name="ours", roles=roles, columns=columns)
    return api.Study(dataset=described, data=frame, **settings)


def test_studies_compare_in_python_and_as_json(frame, innsight, tmp_path):
    whole = study_of(frame, out=tmp_path / "a")
    poorer = whole.vary(boundary={"drop": ["signal"]}, out=tmp_path / "b")
    assert api.compare(poorer, whole).verdict == "better"
    assert api.compare(whole, whole.vary(seed=3, costs={"walk": 10})).verdict == "same"
    earlier = whole.vary(split={"cutoff": "2020-06-01"})
    assert api.compare(whole, earlier).verdict == "not_comparable"
    answer = json.loads(innsight("compare", whole.save(), poorer.save(), "--json").stdout)
    assert answer["verdict"] == "worse"
    assert answer["scores"]["roc_auc"]["a"] == pytest.approx(whole.scores.test.roc_auc)
    assert api.compare(api.Study.open(whole.folder), poorer).verdict == "worse"


def test_a_sweep_names_a_best_cell_only_beyond_noise(frame):
    given = {"dataset": study_of(frame).config.dataset, "data": frame}
    assert list(api.sweep(**given, seed=[0, 1])["verdict"]) == ["same", "same"]
    assert list(api.sweep(**given, model=["baseline", "logistic"])["verdict"]) == ["best", "worse"]


def test_a_sweeps_seeds_are_repeats_whose_spread_is_the_noise():
    rng, rows = np.random.default_rng(0), 20_000
    known = rng.normal(size=rows)
    y = (rng.logistic(size=rows) < known).astype(int)

    def verdicts(**errors):
        """Return each model's verdicts, given how much it errs under each seed."""
        cells = [(model, seed) for model in errors for seed in range(len(errors[model]))]
        table = pd.DataFrame(cells, columns=["model", "seed"]).assign(leaky=False, scored_rows="a")
        p = [expit(known + errors[model][seed] * rng.normal(size=rows)) for model, seed in cells]
        table = table.assign(cell=table.index, auc=[metrics.roc_auc_score(y, each) for each in p])
        alike = {"row": np.arange(rows), "cluster": np.arange(rows) // 50, "part": "validation"}
        table = judged(
            ranked(table, "auc"),
            ["model", "seed"],
            lambda at: pd.DataFrame({"y": y, "p": p[at]} | alike),
        )
        return table.groupby("model")["verdict"].agg(set).to_dict()

    assert verdicts(unsteady=[0, 0.1, 2]) == {"unsteady": {"same"}}
    assert verdicts(good=[0.1] * 4, unsteady=[0, 0.1, 2, 0]) == {
        "good": {"same"},
        "unsteady": {"same"},
    }
    assert verdicts(good=[0.1] * 4, near=[0.3] * 4) == {"good": {"best"}, "near": {"worse"}}
    assert verdicts(good=[0.1], near=[0.3]) == {"good": {"same"}, "near": {"same"}}


@pytest.mark.parametrize("dated", [True, False])
def test_a_signal_helps_and_noise_does_not(frame, dated):
    study = study_of(frame, dated, model="logistic", boundary={"drop": ["signal"]})
    assert study.helps("signal").verdict == "better"
    assert "noise makes no clear difference" in str(study.helps("noise"))


def product(bookings):
    return bookings["signal"] * bookings["other"]


def test_an_own_feature_is_judged_too(frame):
    chance = np.random.default_rng(2).logistic(size=len(frame))
    crossed = frame.assign(y=(chance < product(frame)).astype(int))
    study = study_of(crossed, model="logistic", features={"own": [product]})
    assert study.helps("product").verdict == "better"


def test_no_test_outcome_reaches_the_answer(frame):
    study = study_of(frame, model="logistic", split={"cutoff": "2020-08-01"})
    flipped = frame.assign(y=frame["y"].where(frame["arrival"] < "2020-08-01", 1 - frame["y"]))
    answer = study.helps("other")
    assert answer.change == study.vary(data=flipped).helps("other").change
    assert answer.folds[-1].period[1] == "2020-07-31"


def test_the_command_answers_and_names_a_mistyped_feature(innsight):
    words = ("dataset=simulated", "dataset.simulate.rows=4000", "model=logistic")
    answer = json.loads(innsight("helps", "total_of_special_requests", *words, "--json").stdout)
    assert answer["late"] == ["total_of_special_requests"]
    assert len(answer["folds"]) == 3
    done = innsight("helps", "lead_tme", *words)
    assert done.returncode == 2
    assert "lead_time" in done.stderr
