"""The artifacts and stages of a study, from the raw table to its scores."""

from typing import TYPE_CHECKING

from innsight.base.artifacts import Artifact, Frame
from innsight.base.sections import Drawing
from innsight.base.stages import Stage
from innsight.study.model_file import SavedModel
from innsight.study.results import (
    AuditResult,
    Columns,
    Fit,
    Gate,
    Ingestion,
    Parts,
    Refit,
    Scores,
    Twins,
)

if TYPE_CHECKING:
    from innsight.study.training import Fold

BOOKINGS = Frame("data/bookings.parquet")
INGESTION = Artifact("metrics/ingest.json", Ingestion)
SET_ASIDE = Frame("metrics/set_aside.csv")
KEPT = Frame("data/kept.parquet")
TWINS = Artifact("metrics/twins.json", Twins)
ADDED = Frame("data/features.parquet")  # a row for each booking, unless no feature is added
KIT = Artifact("data/features.zip", bytes)  # see `added.Kit`
KNOWN = Frame("data/known.parquet")
COLUMNS = Artifact("metrics/boundary.json", Columns)
WITHHELD = Frame("metrics/withheld.csv", logged=True)
PARTS = Frame("data/parts.parquet")
SPLIT = Artifact("metrics/split.json", Parts)
GATE = Artifact("metrics/gate.json", Gate)
FOLDS: Artifact[list["Fold"]] = Artifact("encoded folds")
MODEL = Artifact("data/model.skops", SavedModel)
PREDICTIONS = Frame("data/predictions.parquet", logged=True)
FIT = Artifact("metrics/model.json", Fit, logged=True)
SCORES = Artifact("metrics/scores.json", Scores, logged=True)
SCORES_FIGURE = Artifact("metrics/scores.png", Drawing, logged=True)
CURVES = Frame("metrics/curves.csv")
DECILES = Frame("metrics/deciles.csv", logged=True)
MODEL_FOR_USE = Artifact("data/model_for_use.skops", SavedModel)
REFIT = Artifact("metrics/refit.json", Refit)
AUDIT = Artifact("metrics/audit.json", AuditResult, logged=True)

TABLE = ("dataset", "digest")
RECIPE = ("features", "model", "training", "seed")
FITTING = (*TABLE, "dedupe", "split", *RECIPE)  # of `encode` and `train`
# What a stage keeps of the user's split and boundary, where it chooses the rest itself.
PERIOD, DROPPED = ("split.cutoff", "split.test_share"), "boundary.drop"

ingest = Stage(
    "innsight.study.preparing:run_ingest",
    "Read and validate the table",
    settings=(*TABLE, "data"),
    outputs=[BOOKINGS, INGESTION, SET_ASIDE],
    persist=True,
)
dedupe = Stage(
    "innsight.study.preparing:run_dedupe",
    "Drop, keep or group the copies, and profile them",
    settings=(*TABLE, "dedupe"),
    inputs=[BOOKINGS],
    outputs=[KEPT, TWINS],
)
features = Stage(
    "innsight.study.added.running:run_features",
    "Add your own features, unless one of them sees the future",
    settings=(*TABLE, "features.own"),
    inputs=[BOOKINGS],
    outputs=[ADDED, KIT],
)
boundary = Stage(
    "innsight.study.preparing:run_boundary",
    "Withhold what is written after booking",
    settings=(*TABLE, "boundary"),
    inputs=[BOOKINGS, KEPT, ADDED, KIT],
    outputs=[KNOWN, COLUMNS, WITHHELD],
    persist=True,
)
split = Stage(
    "innsight.study.preparing:run_split",
    "Set the validation and test rows apart",
    settings=(*TABLE, "split", "dedupe", "seed"),
    inputs=[KNOWN],
    outputs=[PARTS, SPLIT],
    persist=True,
    sections={50: "innsight.study.report:rows_section"},
)
gate = Stage(
    "innsight.study.audit.running:run_gate",
    "Stop if a column that is declared `booking` leaks the outcome",
    settings=TABLE,
    inputs=[BOOKINGS, KNOWN, PARTS, COLUMNS, KIT],
    outputs=[GATE],
)
encode = Stage(
    "innsight.study.fitting:run_encode",
    "Encode each fold's rows",
    settings=("dataset", "features"),
    inputs=[KNOWN, PARTS, COLUMNS, KIT],
    outputs=[FOLDS],
)
train = Stage(
    "innsight.study.fitting:run_train",
    "Fit and calibrate the model",
    settings=FITTING,
    inputs=[KNOWN, PARTS, COLUMNS, KIT, SPLIT, GATE, FOLDS],
    outputs=[MODEL, PREDICTIONS, FIT],
    sections={15: "innsight.study.trials:tuning_section"},
    summary="innsight.study.trials:tuning_summary",
    runs="innsight.study.trials:tuning_runs",
)
_CAUGHT = "Share of cancellations caught"
evaluate = Stage(
    "innsight.study.evaluation:run_evaluate",
    "Score the test rows beside the baselines",
    inputs=[PREDICTIONS, INGESTION, TWINS, COLUMNS, SPLIT, FIT],
    outputs=[SCORES, SCORES_FIGURE, CURVES, DECILES],
    sections={10: "innsight.study.report:scores_section"},
    summary="innsight.study.report:scores_summary",
    plots=[
        CURVES.plot("ROC", false_alarm_rate="Share of stays flagged", recall=_CAUGHT),
        CURVES.plot(
            "Precision and recall", recall=_CAUGHT, precision="Share of flagged that cancel"
        ),
        DECILES.plot(
            "Reliability",
            "linear",
            predicted="Predicted probability",
            observed="Share that cancelled",
        ),
        SCORES_FIGURE.path,
    ],
)
refit = Stage(
    "innsight.study.fitting:run_refit",
    "Refit on every matured outcome, for use on new bookings",
    settings=("split", "training"),
    inputs=[BOOKINGS, KNOWN, MODEL],
    outputs=[MODEL_FOR_USE, REFIT],
)
audit = Stage(
    "innsight.study.audit.running:run_audit",
    "Look for leaks and duplicates in the values alone",
    settings=(*TABLE, "data", "split", "dedupe", "seed"),
    outputs=[AUDIT],
    sections={30: "innsight.study.audit.report:audit_section"},
)
