"""The published figures of conf/reference.yaml. Importing this module does not import pandas."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from innsight.ablation.stages import AblationConfig
from innsight.base import workspace
from innsight.base.settings import Strict, as_word, read_yaml, validated
from innsight.entry.config import configured
from innsight.errors import UserError


class Figure(Strict):
    measure: tuple[Any, ...] = Field(min_length=1)  # a method of `Measures`, then its arguments
    published: float
    allow: float | None = Field(None, ge=0)
    known_gap: str = ""  # what is known of a figure that does not reproduce


class Study(Strict):
    study: str
    settings: dict[str, Any]
    allow: float = Field(ge=0)
    figures: dict[str, Figure]

    def config(self, data: str | None) -> AblationConfig:
        """Return the settings. Naming an experiment keeps params.yaml out of them."""
        words = {key: as_word(value) for key, value in self.settings.items()}
        return configured(words | ({"data": data} if data else {}))


class Reference(Strict):
    protocols: dict[str, list[Study]]


def protocols(names: Sequence[str] = ()) -> dict[str, list[Study]]:
    """Return the studies of the named protocols, or of all."""
    path = workspace.settings_folder() / "conf" / "reference.yaml"
    known = validated(Reference, {"protocols": read_yaml(path)}, str(path)).protocols
    for name in names:
        if name.upper() not in known:
            raise UserError(f"protocol={name}: no such protocol. Choose among {', '.join(known)}.")
    return {name.upper(): known[name.upper()] for name in names or known}
