"""The recommenders' faster ways, held to the plain ones."""

import lightgbm
import numpy as np
import pytest
from scipy.special import softmax

from innsight.recommend import als
from innsight.recommend.hybrid import BOOSTING, CLUSTER, Hybrid
from innsight.recommend.models import recommender
from innsight.recommend.preparation import Preparation, divided
from innsight.recommend.settings import Forest, Models, Preparing, Ranker
from innsight.recommend.view import view_of

QUICK = Models(ranker=Ranker(trees=10), forest=Forest(trees=4))


@pytest.fixture(scope="module")
def prepared(log, expedia):
    _, before, _ = divided(log[0], expedia.roles, None, 0.3)
    trips = Preparation(log[0], before, log[1], expedia, "in_view", Preparing()).trips
    return view_of(expedia, "in_view", trips), trips


@pytest.mark.parametrize("width", [2, 12])
def test_the_ranker_boosts_as_with_scipys_softmax(prepared, width):
    rng = np.random.default_rng(0)
    inputs, offsets = (
        rng.integers(0, 6, (800, 8, width)).astype("float32"),
        rng.normal(size=(800, 8)),
    )
    utility = offsets + inputs[..., 1] + rng.gumbel(size=offsets.shape)
    chosen = utility == utility.max(axis=1, keepdims=True)
    model, rows = Hybrid(prepared[0], QUICK, 1), inputs.reshape(-1, width)
    model.names = [CLUSTER]

    def objective(raw, _):
        p = softmax(raw.reshape(chosen.shape) + offsets, axis=1)
        return (p - chosen).ravel(), (p * (1 - p)).ravel()

    parameters = BOOSTING | {"objective": objective, "num_leaves": 12, "seed": 0}
    plain = lightgbm.train(
        parameters, lightgbm.Dataset(rows, chosen.ravel(), categorical_feature=[0]), 10
    ).predict(rows)
    assert plain.std() > 0.1
    assert model._boosted(inputs, offsets, chosen).predict(rows) == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize("family", ["als", "forest"])
def test_threads_change_no_score(prepared, family, monkeypatch):
    monkeypatch.setattr(als, "PAIRS_A_THREAD", 1)
    view, trips = prepared
    one, two = (recommender(family, view, QUICK, n).fit(trips).scores(trips[:200]) for n in (1, 2))
    assert np.array_equal(one, two)
