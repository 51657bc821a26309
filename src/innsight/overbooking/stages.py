"""The settings, artifacts and stages of the nightly forecast."""

from datetime import date, datetime
from typing import Annotated

from pydantic import Field

from innsight.base.artifacts import Artifact, Frame
from innsight.base.sections import Drawing
from innsight.base.settings import Group
from innsight.base.stages import Stage
from innsight.errors import UserError
from innsight.overbooking.results import Backtest, Replay
from innsight.study import stages as study
from innsight.study.settings import GROUP_COSTS, StudyConfig

FARTHEST = 365  # days ahead
ONE_WALK = "a night's limit cannot tell who would be walked, so each walk counts as costs.walk"
IDLE_COSTS = {
    **{f"costs.{name}": ONE_WALK for name in GROUP_COSTS},
    **{f"costs.{name}": "overbooking prices only rooms" for name in ("action", "call", "catch")},
}


class Forecasting(Group):
    horizons: tuple[Annotated[int, Field(ge=0, le=FARTHEST)], ...] = Field(
        default=(1, 7, 14, 30, 60), min_length=1
    )
    refit_days: int = Field(default=60, ge=1)
    min_rooms: float = Field(default=3, ge=1)  # arriving at a property on half of its nights


class OverbookingConfig(StudyConfig):
    books: Forecasting = Forecasting()
    walk_cap: float | None = Field(default=None, gt=0, lt=1)


def checked_day(day: object) -> date:
    try:
        return datetime.fromisoformat(str(day)).date()
    except ValueError:
        raise UserError(f'"{day}" is not a day. Write it as 2017-06-30.') from None


def checked_count(count: object, what: str, most: int = 10**9) -> int:
    digits = str(count).strip().removesuffix(".0")
    if not (digits.isdecimal() and 1 <= int(digits) <= most):
        raise UserError(f'"{count}" is not a number of {what}. Give a whole one, 1 to {most:,}.')
    return int(digits)


FORECASTS = Frame("data/forecasts.parquet")
REQUESTS, CHANCES = Frame("data/requests.parquet"), Frame("data/chances.parquet")
REPLAY = Artifact("metrics/forecast.json", Replay)
NIGHTLY = Frame("data/nightly.parquet")
BACKTEST = Artifact("metrics/backtest.json", Backtest)
BACKTEST_TABLE = Frame("metrics/backtest.csv")
BACKTEST_FIGURE = Artifact("metrics/backtest.png", Drawing, logged=True)
NIGHTLY_FIGURE = Artifact("metrics/nightly.png", Drawing, logged=True)

forecast = Stage(
    "innsight.overbooking.replaying:run_forecast",
    "Replay the nightly forecast over the test period, refitting as time passes",
    settings=(*study.TABLE, "boundary", "split", "books", "seed"),
    inputs=[study.BOOKINGS, study.ADDED, study.KIT],
    outputs=[FORECASTS, REQUESTS, CHANCES, REPLAY],
)
backtest = Stage(
    "innsight.overbooking.running:run_backtest",
    "Choose the overbooking rule, and sell rooms by it to the real requests",
    settings=("costs", "walk_cap"),
    inputs=forecast.outputs,
    outputs=[BACKTEST, NIGHTLY, BACKTEST_TABLE, BACKTEST_FIGURE, NIGHTLY_FIGURE],
    sections={40: "innsight.overbooking.report:backtest_section"},
    runs="innsight.overbooking.report:backtest_runs",
)
