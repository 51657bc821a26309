import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from innsight.study.models import Classifier
from innsight.study.shortcuts import equal_rows_as_one


def test_equal_rows_merge_only_within_an_outcome():
    codes, y = pd.DataFrame({"x": np.float32([1, 1, 1, 1, 2])}), np.int8([0, 0, 1, 0, 0])
    merged, outcomes, weights = equal_rows_as_one(codes, y, np.array([1, 2, 4, 8, 16.0]))
    assert merged["x"].tolist() == [1, 1, 2]
    assert (outcomes.tolist(), weights.tolist()) == ([0, 1, 0], [11, 4, 16])


def test_logistic_reaches_the_plain_fit():
    rng = np.random.default_rng(0)
    codes = pd.DataFrame(rng.normal(size=(9000, 3)).astype("float32"), columns=list("abc"))
    y = (rng.random(9000) < 1 / (1 + np.exp(-codes["a"]))).to_numpy()
    rows, weights = rng.integers(0, 9000, 20000), rng.random(20000)
    settings = {"solver": "newton-cholesky", "tol": 1e-8}
    ours = Classifier("logistic", settings, []).fit(codes.take(rows), y[rows], weights)
    plain = LogisticRegression(**settings).fit(ours.inputs(codes.take(rows)), y[rows], weights)
    assert ours.estimator_.coef_ == pytest.approx(plain.coef_, abs=1e-6)
