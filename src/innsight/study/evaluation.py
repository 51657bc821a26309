"""Score the test rows beside the baselines."""

from typing import Any

import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.legacy import labelled
from innsight.base.results import rows_label
from innsight.study.figures import scores_figure
from innsight.study.rates import deciles
from innsight.study.scores import Ranking, scores
from innsight.study.settings import StudyConfig


def scored(results: Results) -> dict[str, Any]:
    """Return what metrics/scores.json holds."""
    predictions, model = results["data/predictions.parquet"], results["metrics/model.json"]
    validation, test = (predictions[predictions["part"] == p] for p in ("validation", "test"))
    origin, y = model["about"], test["y"].to_numpy()
    scored_rows = predictions[["row", "y"]].assign(tested=predictions["part"] == "test")
    found = {
        "about": origin,
        "leaky": origin["leaky"],
        "scored_rows": rows_label(origin["digest"], scored_rows),
        "rows": {
            name: count
            for step in ("ingest", "twins", "split")
            for name, count in results[f"metrics/{step}.json"]["rows"].items()
        },
        "features": results["metrics/boundary.json"]["features"],
        "test": scores(y, test["p"]),
        "validation": scores(validation["y"], validation["p"]),
        "baselines": {
            "constant": scores(y, test["p_constant"]),
            "column": {"name": model["best_column"], **scores(y, test["p_column"])},
        },
    }
    if test["fold"].max() > 0:
        folds = pd.DataFrame([scores(rows["y"], rows["p"]) for _, rows in test.groupby("fold")])
        found["folds"] = folds.to_dict("records")
        found["spread"] = folds.agg(["mean", "std", "min", "max"]).to_dict()
    return found


def run_evaluate(config: StudyConfig, results: Results) -> None:
    found, predictions = scored(results), results["data/predictions.parquet"]
    test = predictions[predictions["part"] == "test"]
    origin, y = found["about"], test["y"].to_numpy()
    p = test["p"].to_numpy()
    curve, table = Ranking(y, p).curve(), deciles(y, p, test["cluster"].to_numpy())
    results["metrics/scores.json"] = found
    results["metrics/curves.csv"] = labelled(curve, origin)
    results["metrics/deciles.csv"] = labelled(table, origin)
    results["metrics/scores.png"] = scores_figure(
        found, curve, Ranking(y, test["p_column"]).curve(), table
    )
