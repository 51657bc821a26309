from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from innsight.study.models import classifier, encoder, recency_weights
from innsight.study.settings import Features, Model, Split, Training
from innsight.study.splits import Chronological, parts
from innsight.study.training import encoded, predictions, trained
from innsight.table.schema import ARRIVAL, OUTCOME, ROW


@pytest.fixture
def train(description, columns):
    def run(rows, model, folds=1, cores=1, **training):
        divided = parts(rows, Chronological(date(2017, 1, 1), folds=folds), 0.2)
        coded = encoded(rows, divided, encoder(description, columns, Features()))
        unfitted = classifier(description, model, Features(), 0)
        fitted = trained(rows, coded, unfitted, Split(), Training(**training), cores)
        return SimpleNamespace(**vars(fitted), predictions=predictions(rows, coded, fitted))

    return run


def test_the_saved_model_repeats_the_test_predictions_from_raw_rows(train, every_row, simulation):
    fitted = train(every_row, Model(n_estimators=20), calibration="sigmoid")
    test = fitted.predictions.query("part == 'test'")
    raw = simulation.table.take(test["row"][::7])
    assert fitted.pipelines[-1].predict_proba(raw)[:, 1].tolist() == test["p"][::7].tolist()
    seen = every_row[ARRIVAL].take(fitted.seen)
    assert [str(day.date()) for day in (seen.min(), seen.max())] == ["2015-07-01", "2016-12-31"]


def test_threads_change_no_number(train, every_row):
    one, two = (train(every_row, Model(n_estimators=20), cores=n).predictions for n in (1, 2))
    assert one.equals(two)


def test_each_rolling_window_is_predicted_without_its_own_outcomes(train, every_row):
    before = train(every_row, Model(name="logistic"), folds=3).predictions
    middle = every_row[ROW].isin(before.query("fold == 1")["row"])
    flipped = every_row.assign(**{OUTCOME: every_row[OUTCOME].mask(middle, 1 - every_row[OUTCOME])})
    same = before["p"] == train(flipped, Model(name="logistic"), folds=3).predictions["p"]
    assert same.groupby(before["fold"]).all().tolist() == [True, True, False]


def test_tuning_mends_a_bad_setting_without_seeing_later_rows(train, every_row):
    strangled = Model(name="logistic", C=1e-6, solver="newton-cholesky")
    record = train(every_row, strangled, trials=4).tuning
    assert record.log_loss < record.untuned_log_loss - 0.01
    later = every_row[ARRIVAL] >= "2016-11-01"
    flipped = every_row.assign(**{OUTCOME: every_row[OUTCOME].mask(later, 1 - every_row[OUTCOME])})
    again = train(flipped, strangled, trials=4).tuning  # only its verdict reads validation rows
    assert (again.trials, again.parameters) == (record.trials, record.parameters)


@pytest.mark.parametrize(("span", "oldest"), [(360, 1 / 4), (3600, 1 / 8)])
def test_recency_halves_and_stretches_over_a_long_history(span, oldest):
    rows = pd.DataFrame({ARRIVAL: pd.to_datetime([0, span], unit="D")})
    weights = recency_weights(rows, np.arange(2), 180)
    assert (weights[0] / weights[1], weights.mean()) == pytest.approx((oldest, 1))
