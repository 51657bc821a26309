"""Choose the probability from which to act, and price it on the test rows."""

from functools import partial

from innsight.entry.about import labelled
from innsight.entry.config import Config
from innsight.entry.figures.threshold import threshold_figure
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.study.threshold import decision


def run(config: Config, results: Results) -> None:
    origin, costs = results["metrics/model.json"]["about"], config.costs
    predictions = results["data/predictions.parquet"]
    chosen, curve = decision(predictions, results["data/known.parquet"], costs)
    found = {
        "about": origin,
        "made_from": made_from(config, "costs", predictions=predictions),
        "costs": costs.model_dump(),
        "caution": costs.caution,
        **chosen,
    }
    results["metrics/threshold.json"] = found
    results["metrics/threshold_curve.csv"] = labelled(curve, origin)
    results["metrics/threshold.png"] = partial(threshold_figure, found, curve)
