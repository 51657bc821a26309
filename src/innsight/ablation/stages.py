"""The settings, artifacts and stages of ablations."""

from typing import Any

from pydantic import Field, field_validator

from innsight.base.artifacts import Artifact, Frame
from innsight.base.sections import Drawing
from innsight.base.settings import Group
from innsight.base.stages import Stage
from innsight.study import stages as study
from innsight.study.settings import StudyConfig


class Ablation(Group):
    without: tuple[str, ...] = ()  # columns to take out of the honest model, one at a time
    resamples: int = Field(
        default=200, ge=40, le=10_000
    )  # fewer cannot place a 95% interval's ends
    max_rows: int = Field(default=1_000_000, ge=1000)  # of a larger table, a sample of whole blocks

    @field_validator("without", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class AblationConfig(StudyConfig):
    ablation: Ablation = Ablation()


ABLATION = Artifact("metrics/ablation.json", dict)
ABLATION_TABLE = Frame("metrics/ablation.csv")
ABLATION_FIGURE = Artifact("metrics/ablation.png", Drawing)
IMPORTANCE = Artifact("metrics/importance.json", dict)
IMPORTANCE_TABLE = Frame("metrics/importance.csv")
IMPORTANCE_FIGURE = Artifact("metrics/importance.png", Drawing)

ablate = Stage(
    "innsight.ablation.running:run_ablate",
    "Measure what each leak, duplicate and split adds to the score",
    settings=(*study.FITTING, "boundary", "ablation"),
    inputs=[study.BOOKINGS, study.INGESTION],
    outputs=[ABLATION, ABLATION_TABLE, ABLATION_FIGURE],
    calls=[study.dedupe, study.boundary, study.split, study.encode, study.train],
    sections={20: "innsight.ablation.report:ablation_section"},
    runs="innsight.ablation.report:ablation_runs",
)
importance = Stage(
    "innsight.ablation.running:run_importance",
    "Measure how much the model leans on each column",
    settings=(*study.FITTING, "dedupe", "boundary"),
    inputs=[study.KNOWN, study.PARTS, study.COLUMNS, study.SPLIT, study.GATE],
    outputs=[IMPORTANCE, IMPORTANCE_TABLE, IMPORTANCE_FIGURE],
    calls=[study.encode, study.train],
    on_request=True,
    sections={90: "innsight.ablation.report:importance_section"},
)
