"""Choose the probability from which to act, and price it on the test rows."""

from functools import partial

from innsight.entry.about import labelled
from innsight.entry.config import Config
from innsight.entry.figures.threshold import threshold_figure
from innsight.entry.results import Results
from innsight.study.threshold import decision


def run(config: Config, results: Results) -> None:
    origin = results["metrics/model.json"]["about"]
    chosen, curve = decision(
        results["data/predictions.parquet"], results["data/known.parquet"], config.costs
    )
    costs = config.costs
    found = {"about": origin, "costs": costs.model_dump(), "caution": costs.caution, **chosen}
    results["metrics/threshold.json"] = found
    results["metrics/threshold_curve.csv"] = labelled(curve, origin)
    results["metrics/threshold.png"] = partial(threshold_figure, found, curve)
