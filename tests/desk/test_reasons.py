import numpy as np
import pytest
from scipy.special import logit

from innsight.desk.reasons import effects_of, reasons
from innsight.study.models import pipeline
from innsight.study.settings import Features, Model

COLUMNS = ["lead_time", "meal", "agent", "adr"]
FAMILIES = ["forest", "knn", "lda", "lightgbm", "linear", "logistic", "mahalanobis", "naive_bayes"]


def explained(description, rows, y, **model):
    fitted = pipeline(description, COLUMNS, Model(**model), Features(derived=False)).fit(rows, y)
    features = fitted["rows"].transform(rows)
    codes = fitted["codes"].transform(features)
    return fitted, features, codes, effects_of(fitted["model"])(codes)


@pytest.mark.parametrize("name", ["lightgbm", "logistic"])
def test_effects_add_up_to_the_log_odds_less_a_constant(description, bookings, name):
    rows = bookings[:2000]
    fitted, _, codes, effects = explained(description, rows, rows["@cancelled"], name=name)
    assert np.ptp(logit(fitted["model"].uncalibrated(codes)) - effects.sum(axis=1)) < 1e-3


def test_a_forests_effects_add_up_to_its_probability_less_a_constant(description, bookings):
    rows, forest = bookings[:2000], {"name": "forest", "engine": "lightgbm", "subsample": 0.5}
    fitted, _, codes, effects = explained(description, rows, rows["@cancelled"], **forest)
    assert (
        np.ptp(fitted["model"].uncalibrated(codes) - effects.sum(axis=1)) < 0.05 < np.ptp(effects)
    )


@pytest.mark.parametrize("name", FAMILIES)
def test_the_one_cause_is_the_first_reason(description, bookings, name):
    rows = bookings[:600]
    half_board = (rows["meal"] == "HB").to_numpy()
    fitted, features, _, effects = explained(description, rows, half_board, name=name)
    first = reasons(fitted, features, effects, 1)["reason_1"]
    assert (first[half_board] == "meal HB raises the risk").mean() > 0.75


def test_reasons_are_in_the_words_of_the_description(description, bookings):
    rows = bookings[:600]
    fitted, features, _, effects = explained(description, rows, rows["agent"].notna())
    assert set(reasons(fitted, features, effects, 1)["reason_1"][rows["agent"].isna()]) == {
        "no agent lowers the risk"
    }


def test_a_constant_model_gives_no_reason(description, bookings):
    rows = bookings[:100]
    fitted, features, _, effects = explained(description, rows, rows["@cancelled"], name="baseline")
    assert set(reasons(fitted, features, effects, 3)["reason_1"]) == {""}
