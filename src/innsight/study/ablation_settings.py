"""What an ablation tries beyond its ladder. Importing this module does not import pandas."""

from typing import Any

from pydantic import Field, field_validator

from innsight.table.description import Strict


class Ablation(Strict):
    without: tuple[str, ...] = ()  # columns to take out of the honest model, one at a time
    resamples: int = Field(200, ge=40, le=10_000)  # fewer cannot place a 95% interval's ends
    max_rows: int = Field(1_000_000, ge=1000)  # of a larger table, a sample of whole blocks

    @field_validator("without", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names
