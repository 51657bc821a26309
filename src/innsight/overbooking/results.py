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
    start: str = ""  # of the test period
    seed: int = 0
    properties: Properties = Properties(forecast=0, too_small=0)
    segment: str | None = None  # the grouping behind the rate by segment


class OccupancyScores(Value):
    mae: Interval
    pickup_mae: Interval  # of capped additive pickup
    mae_ratio: Interval
    coverage: Interval


class HorizonScores(Value):
    """Means over the tested nights of one scope and horizon. Each dict is by rule."""

    nights: int
    on_books: Number
    actual: Number
    forecast: Number
    mae: dict[str, Interval]
    mae_ratio: Interval  # the forecast's error over that of the horizon's rate
    coverage: Interval
    occupancy: OccupancyScores | None = None


class RuleScores(Value):
    """Means over the priced nights and the properties, for a rule that is followed daily."""

    cost: Interval
    share_of_never: Interval
    nights_with_a_walk: Number
    walks_by_property: dict[str, Number]


class Selling(Value):
    practised_nights: int  # before the test period, on which each rule's share was chosen
    shares: dict[str, Number]
    sizes: dict[int, dict[str, RuleScores]]  # by capacity in percent of the peak, and by rule


class Stakes(Value):
    walk: Number
    empty: Number
    basis: str


class Backtest(Replay):
    costs: Stakes
    walk_cap: Number | None
    assumptions: list[str]
    scores: dict[str, dict[int, HorizonScores]]  # by scope, and by days ahead
    selling: Selling | None = None

    def headline(self) -> tuple[str, int]:
        """Return the scope that decides a night, and the horizon that is nearest to a month."""
        scope = "stays" if "stays" in self.scores else "arrivals"
        return scope, min(self.scores["arrivals"], key=lambda days: abs(days - 30))
