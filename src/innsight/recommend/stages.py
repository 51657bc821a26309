"""The recommender's artifacts and stages."""

from typing import TYPE_CHECKING

from innsight.base.artifacts import Artifact, Frame
from innsight.base.sections import Drawing
from innsight.base.stages import Stage
from innsight.recommend import results
from innsight.recommend.model_file import Saved
from innsight.recommend.settings import FITTING

if TYPE_CHECKING:
    from innsight.recommend.preparation import Preparation
    from innsight.recommend.serving import Advisor

RECOMMENDATIONS = Frame("data/recommendations.parquet", logged=True)
SCORES = Artifact("metrics/recommend.json", results.RecommenderScores, logged=True)

EVENTS = Frame("data/recommend/events.parquet")
DESTINATIONS = Frame("data/recommend/destinations.parquet")
TRIPS = Frame("data/recommend/trips.parquet")
SEARCHES = Frame("data/recommend/searches.parquet")
SUBMISSION = Frame("data/recommend/submission.csv")

PREPARATION: "Artifact[Saved[Preparation]]" = Artifact("data/recommend/preparation.zip", Saved)
MODEL: "Artifact[Saved[Advisor]]" = Artifact("data/recommend/model.zip", Saved)
MODEL_FOR_USE: "Artifact[Saved[Advisor]]" = Artifact("data/recommend/model_for_use.zip", Saved)
# Of no stage: a search that no study's model suits leaves the study's files as they are.
MODEL_ON_REQUEST: "Artifact[Saved[Advisor]]" = Artifact(
    "data/recommend/model_on_request.zip", Saved
)

PREPARED = Artifact("metrics/recommend/prepare.json", results.Prepared, logged=True)
CORRELATIONS = Frame("metrics/recommend/correlations.csv")
CLUSTERS = Frame("metrics/recommend/clusters.csv")
PROFILE_FIGURE = Artifact("metrics/recommend/profile.png", Drawing, logged=True)
FIT = Artifact("metrics/recommend/model.json", results.Fit, logged=True)
VALIDATION = Artifact("metrics/recommend/validation.json", results.Validation)
SCORES_FIGURE = Artifact("metrics/recommend/scores.png", Drawing, logged=True)
ABLATION = Artifact("metrics/recommend/ablation.json", results.RecommenderAblation)
ABLATION_FIGURE = Artifact("metrics/recommend/ablation.png", Drawing, logged=True)
SWEEP = Frame("metrics/recommend/sweep.csv")

LOG = ("dataset", "simulate", "digest")
PERIOD = (*LOG, "cutoff", "test_share", "preparing")

ingest = Stage(
    "innsight.recommend.running:run_ingest",
    "Read and validate the log and the destinations' features",
    settings=(*LOG, "data", "destinations"),
    outputs=[EVENTS, DESTINATIONS],
    persist=True,
)
prepare = Stage(
    "innsight.recommend.running:run_prepare",
    "Cut the log in time, merge trips, fill gaps and reduce the destinations' features",
    settings=(*PERIOD, "boundary"),
    inputs=[EVENTS, DESTINATIONS],
    outputs=[TRIPS, SEARCHES, PREPARATION, PREPARED, CORRELATIONS, CLUSTERS, PROFILE_FIGURE],
    persist=True,
)
train = Stage(
    "innsight.recommend.running:run_train",
    "Fit the model, and recommend five clusters for each later booking",
    settings=("dataset", "boundary", *FITTING),
    inputs=[TRIPS, SEARCHES, PREPARATION, PREPARED],
    outputs=[RECOMMENDATIONS, FIT, MODEL],
    persist=True,
)
evaluate = Stage(
    "innsight.recommend.running:run_evaluate",
    "Score the recommendations beside the baselines and the distance leak",
    settings=("dataset", "boundary", "seed", "smoothing"),
    inputs=[TRIPS, SEARCHES, RECOMMENDATIONS, PREPARED, FIT],
    outputs=[SCORES, SCORES_FIGURE],
    sections={10: "innsight.recommend.report:recommend_section"},
    summary="innsight.recommend.report:scores_summary",
)
refit = Stage(
    "innsight.recommend.running:run_refit",
    "Fit the model on the whole log, for use on new searches",
    settings=(*LOG, "preparing", "boundary", *FITTING),
    inputs=[EVENTS, DESTINATIONS],
    outputs=[MODEL_FOR_USE],
    persist=True,
)
validate = Stage(
    "innsight.recommend.running:run_validate",
    "Score the model on the last bookings before the cutoff, so that a sweep can rank its cells",
    settings=train.settings,
    inputs=[TRIPS, PREPARED],
    outputs=[VALIDATION],
    on_request=True,
    summary="innsight.recommend.report:validation_summary",
)
ablate = Stage(
    "innsight.recommend.running:run_ablate",
    "Measure each boundary, and what a random split and the leaks give a forest",
    settings=(*PERIOD, *FITTING),
    inputs=[EVENTS, DESTINATIONS],
    outputs=[ABLATION, ABLATION_FIGURE],
    summary="innsight.recommend.report:ablation_summary",
    runs="innsight.recommend.report:ablation_runs",
)
