"""The settings, artifacts and stages of ablations."""

from typing import Any, Self

from pydantic import Field, computed_field, field_validator

from innsight.ablation.results import Ablation, Importance
from innsight.base import workspace
from innsight.base.artifacts import Artifact, Frame
from innsight.base.sections import Drawing
from innsight.base.settings import Group, S, Strict, read_yaml, validated
from innsight.base.stages import Stage
from innsight.study import stages as study
from innsight.study.settings import Boundary, Split, StudyConfig


class AblationSettings(Group):
    without: tuple[str, ...] = ()  # columns to take out of the honest model, one at a time
    resamples: int = Field(default=200, ge=40, le=10_000)  # fewer cannot place an interval's ends
    max_rows: int = Field(default=1_000_000, ge=1000)  # of a larger table, a sample of whole blocks

    @field_validator("without", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class Rungs(Strict):
    """The choices under conf/ that the ladder passes through, so `innsight run` repeats a rung."""

    splits: dict[str, Split]
    boundaries: dict[str, Boundary]


def _choices(kind: type[S], *names: str) -> dict[str, S]:
    """Return these files of a group under conf/. The shipped one stands in for any that lacks."""
    choices = {}
    for name in names:
        file = f"conf/{kind.__name__.lower()}/{name}.yaml"
        path = workspace.settings_folder() / file
        values = read_yaml(path if path.is_file() else workspace.template() / file)
        choices[name] = validated(kind, values | {"name": name}, file)
    return choices


class AblationConfig(StudyConfig):
    ablation: AblationSettings = AblationSettings()

    @computed_field(repr=False)  # type: ignore[prop-decorator]
    @property
    def rungs(self) -> Rungs:
        """No key sets these, so only a stage that declares them reads or depends on their files."""
        splits = _choices(Split, "random", "grouped", "chronological", "as_of")
        return Rungs(splits=splits, boundaries=_choices(Boundary, "outcome", "check_in"))

    def for_gate(self) -> Self:
        """Return settings under which the leak gate runs: a table without dates has no period."""
        if self.dataset.roles.arrival or not self.split.in_time:
            return self
        return self.model_copy(update={"split": self.split.model_copy(update={"name": "grouped"})})


ABLATION = Artifact("metrics/ablation.json", Ablation)
ABLATION_TABLE = Frame("metrics/ablation.csv")
ABLATION_FIGURE = Artifact("metrics/ablation.png", Drawing, logged=True)
IMPORTANCE = Artifact("metrics/importance.json", Importance)
IMPORTANCE_TABLE = Frame("metrics/importance.csv")
IMPORTANCE_FIGURE = Artifact("metrics/importance.png", Drawing, logged=True)
REFERENCE = Frame("metrics/reference.csv")  # of `innsight reproduce`

ablate = Stage(
    "innsight.ablation.running:run_ablate",
    "Measure what each leak, duplicate and split adds to the score",
    settings=(*study.FITTING, "boundary", "ablation", "rungs"),
    inputs=[study.BOOKINGS, study.INGESTION, study.ADDED, study.KIT],
    reuses=[study.PREDICTIONS, study.FIT],
    outputs=[ABLATION, ABLATION_TABLE, ABLATION_FIGURE],
    calls=[study.dedupe, study.boundary, study.split, study.encode, study.train],
    sections={20: "innsight.ablation.report:ablation_section"},
    runs="innsight.ablation.report:ablation_runs",
)
importance = Stage(
    "innsight.ablation.running:run_importance",
    "Measure how much the model leans on each column",
    settings=(*study.FITTING, "dedupe", "boundary"),
    inputs=[study.KNOWN, study.PARTS, study.COLUMNS, study.SPLIT, study.GATE, study.KIT],
    outputs=[IMPORTANCE, IMPORTANCE_TABLE, IMPORTANCE_FIGURE],
    calls=[study.encode, study.train],
    on_request=True,
    sections={90: "innsight.ablation.report:importance_section"},
)
