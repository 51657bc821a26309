"""The model that a front-desk command uses, and whether it may be used."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from sklearn.pipeline import Pipeline

from innsight.base.artifacts import Results
from innsight.base.files import protect
from innsight.base.legacy import caption
from innsight.base.settings import holds_text, text_setting, validated
from innsight.entry.config import settings
from innsight.entry.staleness import THRESHOLD, Edits, edits_since, require_no_late_column
from innsight.errors import UserError, suggestion
from innsight.study.boundary import source_columns
from innsight.study.dedupe import booking_time_columns
from innsight.study.model_file import (
    EVALUATED,
    FOR_USE,
    REFITTED_FROM,
    archive_digest,
    loaded_model,
)
from innsight.study.novelty import Profile
from innsight.study.settings import Costs
from innsight.table import schema
from innsight.table.description import Description

ADDRESSES = ("models:/", "runs:/")
STUDY_KEYS = ("dataset", "digest", "boundary", "leaks")


@dataclass(frozen=True)
class ModelInUse:
    pipeline: Pipeline
    about: dict[str, Any]
    source: str  # its path or address
    study: Results  # what was saved beside it, or else in the workspace; see `comes_from`
    profile: Profile | None  # of the training rows; only a model for use carries it
    evaluated: str  # digest of its archive or, if it was refitted, of the evaluated one's

    @property
    def description(self) -> Description:
        """Return the description for other files, to which its day of export does not apply."""
        description: Description = self.pipeline["rows"].described()
        return description.model_copy(update={"exported": None})

    @property
    def columns(self) -> list[str]:
        """Return the admitted columns and groupings."""
        return list(self.pipeline["rows"].columns)

    @property
    def inputs(self) -> list[str]:
        """Return the columns that a file must have to be scored."""
        return source_columns(self.description, self.columns)

    @property
    def dropped(self) -> tuple[str, ...]:
        """Return the booking-time columns that its study took out."""
        early = booking_time_columns(self.description)
        return tuple(name for name in early if name not in self.columns)

    def named(self) -> str:
        """Return the line that says which model this is."""
        kind = (
            "refitted on every matured outcome" if REFITTED_FROM in self.about else "as evaluated"
        )
        return (
            f"Model: {self.source} ({self.pipeline['model'].family}, {kind}; "
            f"{caption(self.about)})."
        )

    def comes_from(self, about: dict[str, Any]) -> bool:
        """Return whether a result with this `about` is of the study that made this model."""
        return all(self.about[key] == about[key] for key in STUDY_KEYS if key in about)

    def is_of_its_study(self) -> bool:
        """Return whether the scores and threshold in `study` are those of this very recipe."""
        return EVALUATED in self.study and archive_digest(self.study[EVALUATED]) == self.evaluated

    @cached_property
    def edits(self) -> Edits:
        """Return what has been edited since `study` was made."""
        return edits_since(self.study.folder or Path())

    def stale_notes(self) -> list[str]:
        """Return what has been edited since this model was trained, where that is known."""
        is_another = EVALUATED in self.study and not self.is_of_its_study()
        return [] if is_another else self.edits.notes()

    def require_no_late_column(self) -> None:
        require_no_late_column(
            self.description, self.inputs, self.about["digest"], self.source, self.edits
        )

    def require_fit_for(self, bookings: pd.DataFrame, file: Path) -> None:
        """Refuse a model with a column that has since been declared late.

        Refuse a simulated or leaky one too, unless the simulator made these bookings.
        """
        self.require_no_late_column()
        places = bookings[schema.PROPERTY].cat.categories
        if len(places) and places.str.startswith("Simulated ").all():
            return
        if self.about["simulated"]:
            raise UserError(
                f"{self.source} was trained on simulated bookings, and says nothing of those in "
                f"{file}. Train on your own history first: `innsight init DIR --from HISTORY`, or "
                "`innsight run dataset=... data=...`."
            )
        if self.about["leaky"]:
            raise UserError(
                f"{self.source} is leaky: {', and '.join(self.about['leaks'])}. It would mislead "
                f"on {file}. Train again with boundary=booking and a split by time (without dates, "
                "split=grouped)."
            )


def _archive(source: str) -> bytes:
    if source.startswith(ADDRESSES):
        from innsight.entry.tracking.registry import fetched

        return fetched(source)
    if not Path(source).is_file():
        raise UserError(
            f"{source}: no such model. Run `innsight run` or `dvc repro` first, or give --model."
        )
    return protect(Path(source)).read_bytes()


def _loaded(source: str, folder: Path) -> ModelInUse:
    archive = _archive(source)
    saved = loaded_model(archive, source)
    beside = Path(source).absolute().parent
    study = beside.parent if beside.name == "data" and Path(source).is_file() else folder
    profile = json.loads(saved.about.pop("profile", "null"))
    evaluated = saved.about.get(REFITTED_FROM) or archive_digest(archive)
    return ModelInUse(saved.pipeline, saved.about, source, Results(study), profile, evaluated)


def model_in_use(given: str | None, folder: Path) -> ModelInUse:
    """Return the model that --model names, or else the latest study's in `folder`.

    That is its model for use, unless there is none or an earlier study left it.
    """
    if given:
        return _loaded(given, folder)
    if (folder / FOR_USE).is_file():
        model = _loaded(os.path.relpath(folder / FOR_USE), folder)
        if EVALUATED not in model.study or model.is_of_its_study():
            return model
    return _loaded(os.path.relpath(folder / EVALUATED), folder)


def costs_in_use(words: Mapping[str, str], model: ModelInUse) -> Costs:
    """Return the latest study's costs as edited since, or the workspace's, under typed ones."""
    studied = model.study[THRESHOLD]["costs"] if THRESHOLD in model.study else None
    values = dict(model.edits.costs or studied or settings({}).costs)
    keys = {f"costs.{name}": name for name in Costs.model_fields} | {"costs": "action"}
    for key, word in words.items():
        if key not in keys:
            raise UserError(
                f'Unknown key "{key}".{suggestion(key, keys)} The model is fitted already, so '
                "only costs.* and out apply here."
            )
        try:
            values[keys[key]] = text_setting(key, word) if holds_text(key) else yaml.safe_load(word)
        except yaml.YAMLError:
            raise UserError(f"{key}={word}: cannot be read as a value.") from None
    return validated(Costs, values, "costs")
