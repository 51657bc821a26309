"""The results of the nightly forecast's stages. Importing this module does not import pandas."""

from innsight.base.results import Interval, Number, Result, Value


class Properties(Value):
    forecast: int
    too_small: int


class Replay(Result):
    """What was replayed or, where the table cannot be, the `reason`."""

    applicable: bool
    reason: str = ""
    tested: list[str] = []  # the first and the last night
    refits: list[str] = []
    properties: Properties = Properties(forecast=0, too_small=0)
    segment: str | None = None  # the grouping behind the rate by segment


class HorizonScores(Value):
    """Means over the tested nights of one scope and horizon. Each dict is by rule."""

    nights: int
    on_books: Number
    actual: Number
    forecast: Number
    mae: dict[str, Interval]
    mae_ratio: Interval  # the forecast's error over that of the horizon's rate
    coverage: Interval
    cost: dict[str, Interval]
    margins: dict[str, Number]
    best_baseline: str
    saved: dict[str, Interval]
    saving: Interval  # as a share of the best baseline's cost
    best_rate_without_margin: Number
    best_rate_in_hindsight: Number
    resold: dict[str, Number]
    walked: dict[str, Number]
    nights_with_a_walk: Interval
    walk_chance: Number


class Stakes(Value):
    walk: Number
    empty: Number
    basis: str


class Backtest(Replay):
    costs: Stakes
    walk_cap: float | None
    assumptions: list[str]
    scores: dict[str, dict[int, HorizonScores]]  # by scope, and by days ahead

    def headline(self) -> tuple[str, int]:
        """Return the scope that decides a night, and the horizon that is nearest to a month."""
        scope = "stays" if "stays" in self.scores else "arrivals"
        return scope, min(self.scores["arrivals"], key=lambda days: abs(days - 30))
