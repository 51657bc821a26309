"""The artifacts and stages of the threshold, and of a closer look at it."""

from innsight.base.artifacts import Artifact, Frame
from innsight.base.sections import Drawing
from innsight.base.stages import Stage
from innsight.decisions.results import BaseRate, Groups, Sensitivity, Threshold
from innsight.study import stages as study

THRESHOLD = Artifact("metrics/threshold.json", Threshold, logged=True)
THRESHOLD_FIGURE = Artifact("metrics/threshold.png", Drawing, logged=True)
THRESHOLD_CURVE = Frame("metrics/threshold_curve.csv", logged=True)
BLIND = Frame("data/blind.parquet")
GROUPS = Artifact("metrics/groups.json", Groups)
GROUPS_TABLE = Frame("metrics/groups.csv")
GROUPS_FIGURE = Artifact("metrics/groups.png", Drawing, logged=True)
SENSITIVITY = Artifact("metrics/costs.json", Sensitivity)
SENSITIVITY_FIGURE = Artifact("metrics/costs.png", Drawing, logged=True)
BASE_RATE = Artifact("metrics/base_rate.json", BaseRate)
BASE_RATE_FIGURE = Artifact("metrics/base_rate.png", Drawing, logged=True)

threshold = Stage(
    "innsight.decisions.running:run_threshold",
    "Choose the probability from which to act",
    settings=("costs",),
    inputs=[study.KNOWN, study.PREDICTIONS, study.FIT],
    outputs=[THRESHOLD, THRESHOLD_FIGURE, THRESHOLD_CURVE],
    sections={70: "innsight.decisions.report:costs_section"},
    summary="innsight.decisions.report:threshold_summary",
    plots=[
        THRESHOLD_CURVE.plot("Cost by threshold", threshold="Threshold", cost="Cost a booking"),
        THRESHOLD_FIGURE.path,
    ],
)
blind = Stage(
    "innsight.decisions.running:run_blind",
    "Retrain without each grouping's column",
    settings=(*study.FITTING, "boundary"),
    inputs=[
        *(study.BOOKINGS, study.KEPT, study.PARTS, study.PREDICTIONS),
        *(study.COLUMNS, study.SPLIT, study.FIT, study.ADDED, study.KIT),
    ],
    outputs=[BLIND],
    calls=[study.boundary, study.encode, study.train],
)
groups = Stage(
    "innsight.decisions.running:run_groups",
    "Show who bears the mistakes, and how costs and drift move the decision",
    settings=("dataset", "costs"),
    inputs=[study.KNOWN, study.PREDICTIONS, BLIND, study.COLUMNS, study.FIT],
    outputs=[
        *(GROUPS, GROUPS_TABLE, GROUPS_FIGURE),
        *(SENSITIVITY, SENSITIVITY_FIGURE, BASE_RATE, BASE_RATE_FIGURE),
    ],
    sections={
        80: "innsight.decisions.report:groups_section",
        60: "innsight.decisions.report:calibration_section",
    },
)
