"""What a linear model says in its own terms."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from innsight.study.encoding import FIRST_LEVEL
from innsight.study.features import label


def odds_ratios(model: Pipeline) -> list[dict[str, Any]]:
    """Return a logistic model's odds ratios, before calibration.

    A number's is for one more of its unit, with that for one standard deviation beside it. A
    category's is against the column's commonest value.
    """
    dummies, weights = model["model"].dummies_, model["model"].estimator_.coef_[0]
    ratios = [
        {
            "feature": label(name),
            "value": "one more",
            "odds_ratio": np.exp(weight / dummies.scales_[name][2]),
            "per_deviation": np.exp(weight),
        }
        for name, weight in zip(dummies.numbers_, weights, strict=False)
    ]
    by_level = dict(zip(dummies.dummies(), weights[len(dummies.numbers_) :], strict=True))
    level = model["codes"].level_name
    return ratios + [
        {
            "feature": label(name),
            "value": f"{level(name, code)} against {level(name, FIRST_LEVEL)}",
            "odds_ratio": np.exp(weight - by_level[name, FIRST_LEVEL]),
        }
        for (name, code), weight in by_level.items()
        if code != FIRST_LEVEL and (name, FIRST_LEVEL) in by_level
    ]


def family_facts(model: Pipeline, test_codes: pd.DataFrame) -> dict[str, Any]:
    """Return the odds ratios of `logistic`, or how often `linear` predicts outside 0 to 1."""
    classifier = model["model"]
    if classifier.family == "logistic":
        return {"odds_ratios": odds_ratios(model)}
    if classifier.family == "linear":
        line = classifier.estimator_.decision_function(classifier.inputs(test_codes))
        return {"share_under_0": (line < 0).mean(), "share_over_1": (line > 1).mean()}
    return {}
