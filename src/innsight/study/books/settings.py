"""The settings of the nightly forecast. Importing this module does not import pandas."""

from typing import Annotated

from pydantic import Field

from innsight.table.description import Strict

FARTHEST = 365  # days ahead
RATES = ("overall_rate", "horizon_rate", "segment_rate")  # the baselines that forecast


class Books(Strict):
    horizons: tuple[Annotated[int, Field(ge=0, le=FARTHEST)], ...] = Field(
        (1, 7, 14, 30, 60), min_length=1
    )
    refit_days: int = Field(60, ge=1)
    min_rooms: float = Field(3, ge=1)  # arriving at a property on half of its nights
