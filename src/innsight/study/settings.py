"""The typed settings of a study. Importing this module does not import pandas."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    InstanceOf,
    PlainSerializer,
    field_validator,
    model_validator,
)

from innsight.base.results import FORMAT, Provenance
from innsight.base.settings import Group, Settings
from innsight.study.parameters import (
    checked_parameters,
    encoding_of,
    searched,
    shipped_choice,
    takes_weights,
    without_implied,
)
from innsight.study.targets import TARGET, as_settings
from innsight.table.description import Description, Timing
from innsight.table.source import InMemory


class Dedupe(Group):
    name: Literal["drop", "keep", "group"] = "drop"


class Boundary(Group):
    name: str = "booking"
    timings: tuple[Timing, ...] = ("booking",)
    add: tuple[str, ...] = ()  # columns or groupings admitted whatever their timing
    drop: tuple[str, ...] = ()


class Split(Group):
    name: Literal["chronological", "random", "stratified", "grouped", "as_of", "rolling"] = (
        "chronological"
    )
    cutoff: date | None = None  # else the description's test_from, else by test_share
    test_share: float = Field(default=0.25, gt=0, lt=1)
    validation_share: float = Field(default=0.2, gt=0, lt=1)  # of the rows before the test part
    folds: int = Field(default=1, ge=1, le=50)
    refit: bool = True  # fit the tested model on the validation rows too

    @property
    def in_time(self) -> bool:
        return self.name in ("chronological", "as_of", "rolling")


class Features(Group):
    derived: bool = True
    calendar: Literal["auto", "always"] = "auto"
    min_count: int = Field(default=30, ge=1)  # rarer categories are pooled
    fill: Literal["median", "zero"] = "median"
    # Each module.function, with the digest of its code. Left out until set, so that hashes hold.
    own: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)


class Model(Group):
    """A shipped family's name or any `_target_`, with the estimator's arguments as further keys."""

    model_config = ConfigDict(extra="allow")

    name: str = "lightgbm"
    max_rows: int | None = Field(default=None, ge=10)  # fit on a random sample of at most this many

    @model_validator(mode="before")
    @classmethod
    def _as_json(cls, values: Any) -> Any:
        if not isinstance(values, dict) or TARGET not in values:
            return values
        name = str(values.get("name", "lightgbm"))
        return (
            without_implied(name, values) if shipped_choice(name, values) else as_settings(values)
        )

    def parts(self) -> list["Model"]:
        """Return a blend's models, or else this one."""
        blended = self.parameters.get("members", ()) if self.name == "blend" else ()
        return [one for each in blended for one in Model(**each).parts()] or [self]

    @property
    def parameters(self) -> dict[str, Any]:
        """Return them checked. Only a fit needs them, so a stored study opens whatever they are."""
        return checked_parameters(self.name, self.model_extra or {})


class Training(Group):
    half_life: float | None = Field(default=180, gt=0)  # days; None weighs all rows alike
    calibration: Literal["auto", "none", "sigmoid", "isotonic"] = "auto"
    trials: int = Field(default=0, ge=0)  # of Optuna


GROUP_COSTS = ("group", "group_values", "group_walk")


class Costs(Group):
    action: Literal["resell", "call"] = "resell"
    walk: float = Field(default=300, gt=0)  # a guest sent elsewhere
    empty: float = Field(default=100, gt=0)  # a room left empty
    call: float = Field(default=1, gt=0)
    catch: float = Field(default=5, gt=0)  # what a cancellation caught early is worth
    basis: Literal["flat", "price"] = "flat"  # by price, all but `call` are % of the stay's value
    budget: int | None = Field(
        default=None, ge=1
    )  # the most calls for one property's day of arrival
    group: str | None = None  # a grouping whose `group_values` cost `group_walk` to walk
    group_values: tuple[str, ...] = ()
    group_walk: float | None = Field(default=None, gt=0)

    @field_validator("group_values", mode="before")
    @classmethod
    def _as_typed(cls, values: Any) -> Any:
        """Take one value for a list of one, and undo YAML's reading of yes and no."""
        listed = values if isinstance(values, list | tuple) else [values]
        return [("yes" if v else "no") if isinstance(v, bool) else v for v in listed]

    @model_validator(mode="after")
    def _whole_group(self) -> Self:
        if len({bool(self.group), bool(self.group_values), bool(self.group_walk)}) > 1:
            raise ValueError("give group, group_values and group_walk together, or none of them")
        return self

    def idle(self) -> dict[str, str]:
        """Return why each cost has no effect on single bookings."""
        resale = ("walk", "empty", *GROUP_COSTS)
        return {
            f"costs.{name}": f"costs.action={self.action} does not count it"
            for name in (resale if self.action == "call" else ("call", "catch", "budget"))
        }

    @property
    def caution(self) -> str | None:
        """Return what must be said wherever these costs decide something."""
        return self.group and (
            f"Caution: the cost of a walk depends on {self.group}, so guests are treated "
            "differently by it. By origin or another protected trait, that may be unlawful."
        )


class StudyConfig(Settings):
    """The settings of a study. A capability adds its own in a subclass, each with a default."""

    dataset: Description
    data: Annotated[str | InstanceOf[InMemory], PlainSerializer(str)] | None
    digest: str  # SHA-256 of the table
    dedupe: Dedupe = Dedupe()
    boundary: Boundary = Boundary()
    split: Split = Split()
    features: Features = Features()
    model: Model = Model()
    training: Training = Training()
    costs: Costs = Costs()
    seed: int = Field(default=0, ge=0, lt=2**31)

    @classmethod
    def takes_list(cls, key: str) -> bool:
        lists = ("model.members", "model.search.")
        return key.lstrip("+").startswith(lists) or super().takes_list(key)

    def provenance(self) -> Provenance:
        name, simulated = self.dataset.name, self.dataset.simulate is not None
        name += " (simulated)" * (simulated and "simulated" not in name)
        origin = Provenance(format=FORMAT, dataset=name, simulated=simulated, digest=self.digest)
        words = self.dataset.wording()
        worded = {"event": words.event, "own_names": list(words.names)}
        return origin.model_copy(update=worded if words.event else {})

    def idle(self, main_only: bool = False) -> dict[str, str]:
        split, model = self.split, self.model
        idle = super().idle(main_only)
        if not split.in_time:
            idle |= dict.fromkeys(
                ("split.cutoff", "split.folds", "training.half_life"),
                f"split={split.name} does not follow time",
            )
        elif split.cutoff:
            idle["split.test_share"] = "split.cutoff decides the test rows"
        elif self.dataset.test_from:
            idle["split.test_share"] = (
                "the description's test_from decides the test rows, unless dataset.test_from=null"
            )
        if split.name == "as_of":
            idle["split.folds"] = "split=as_of has one test period, where split=rolling has several"
        parts = [(part.name, part.parameters) for part in model.parts()]
        if not any(takes_weights(*part) for part in parts):
            idle["training.half_life"] = f"model={model.name} cannot weigh rows"
        if all(encoding_of(*part) != "one_hot" for part in parts):
            idle["features.fill"] = f"model={model.name} takes empty numbers as they are"
        if self.training.trials:
            idle |= {
                f"model.{name}": "tuning searches it, unless training.trials=0"
                for name in searched(model.name, model.parameters)
            }
        else:
            spaces = {f"model.search.{name}" for name in searched(model.name, model.parameters)}
            keys = [key + end for key in spaces for end in ("", ".choices")]
            idle |= dict.fromkeys(keys, "nothing is tuned, unless training.trials is set")
        if both := sorted({*self.boundary.add} & {*self.boundary.drop}):
            idle["boundary.add"] = f'"{both[0]}" is in boundary.drop too'
        if main_only:  # a single run keeps them for later commands
            idle |= self.costs.idle()
        return idle

    def effort(self) -> float:
        columns = self.dataset.columns.values()
        width = sum(column.timing in self.boundary.timings for column in columns)
        return width * (self.split.folds + self.split.refit + self.training.trials)
