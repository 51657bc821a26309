"""Finding a saved recommender, and telling whether it is stale."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from innsight.base.artifacts import Results
from innsight.base.settings import as_word
from innsight.errors import UserError
from innsight.recommend.model_file import Saved
from innsight.recommend.stages import MODEL, MODEL_FOR_USE, MODEL_ON_REQUEST

if TYPE_CHECKING:
    from innsight.recommend.serving import Advisor

HASHED = {"digest": "another log, or other destinations", "dataset": "another description"}
warn = logging.getLogger("innsight").warning


def staleness(saved: "Saved[Advisor]", wanted: Mapping[str, Any]) -> str:
    """Return how a model differs from one that is made from the `wanted` settings, or nothing."""
    made = saved.header.made_from
    causes = [
        HASHED.get(key) or f"{key}={as_word(made[key])}, not {as_word(value)}"
        for key, value in wanted.items()
        if made.get(key, value) != value
    ]
    return f"{saved.source} is stale: it was fitted with {'; '.join(causes)}." if causes else ""


def _read(file: Path) -> "Saved[Advisor]":
    return Saved.from_bytes(file.read_bytes(), os.path.relpath(file))


def suiting(folder: Path, wanted: Mapping[str, Any]) -> "Saved[Advisor] | None":
    """Return the folder's model that was made from `wanted`. If there are only others, say why."""
    notes = []
    for artifact in (MODEL if wanted["cutoff"] else MODEL_FOR_USE, MODEL_ON_REQUEST):
        if artifact in Results(folder):
            if not (note := staleness(saved := _read(folder / artifact), wanted)):
                return saved
            notes.append(note)
    if notes:
        warn(f"{notes[0]} Fitting anew.")
    return None


def latest(folder: Path) -> "Saved[Advisor]":
    """Return the folder's model for use, unless an earlier study left that.

    Failing that it is the evaluated one, and without any study the one that a search fitted.
    """
    present = [a for a in (MODEL_FOR_USE, MODEL, MODEL_ON_REQUEST) if a in Results(folder)]
    if not present:
        raise UserError(f"{folder} has no saved recommender. Run `innsight recommend` first.")
    saved = _read(folder / present[0])
    if present[:2] == [MODEL_FOR_USE, MODEL]:
        evaluated = _read(folder / MODEL)
        if note := staleness(saved, evaluated.header.made_from | {"cutoff": None}):
            warn(f"{note} Using {evaluated.source}, which has not learnt from the test period.")
            return evaluated
    return saved
