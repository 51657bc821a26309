"""The recommender's typed results."""

import math

from innsight.base.results import Interval, Number, Result, Value


class RankingScores(Value):
    """How well five clusters hold the booked one. The last three judge the first choice alone."""

    map_at_5: Number
    recall_at_5: Number
    ndcg_at_5: Number
    accuracy: Number
    f1: Number = math.nan  # rivals have neither
    precision: Number = math.nan
    intervals: dict[str, tuple[Number, Number]]  # 95%, from resampling users

    def interval(self, score: str) -> Interval:
        low, high = self.intervals.get(score, (math.nan, math.nan))
        return Interval(value=getattr(self, score), low=low, high=high)


class UserScores(RankingScores):
    bookings: int


class RivalScores(RankingScores):
    map_at_5_difference: Number  # from the model's, paired
    share_reached: Number | None = None  # of the searches, by the leak


class RowCounts(Value):
    read: int
    before_cutoff: int
    check_out_before_check_in: int
    set_aside: int
    trips: int
    test: int


class Prepared(Result):
    cutoff: str
    rows: RowCounts
    filled: dict[str, int]  # cells, by column
    components: int
    explained_variance: Number
    features: list[str]
    withheld: dict[str, str]  # why, by column
    clusters: list[int] | list[str]  # their labels, by code


class Fit(Result):
    model: str
    importance: dict[str, Number]  # the largest first


class RecommenderScores(Result):
    model: str
    leaky: bool
    cutoff: str
    rows: RowCounts
    features: list[str]
    test: RankingScores
    users: dict[str, UserScores]  # "new" and "returning"
    baselines: dict[str, RivalScores]  # "popular" and "destination"
    with_distance_leak: RivalScores

    def compared(self) -> dict[str, RankingScores]:
        """Return the scores of the model, its two kinds of user, the baselines and the leak."""
        return {
            self.model: self.test,
            **{f"for {kind} users ({each.bookings:,})": each for kind, each in self.users.items()},
            "popular at the destination": self.baselines["destination"],
            "popular overall": self.baselines["popular"],
            "with the distance leak": self.with_distance_leak,
        }


class Validation(Result):
    scored_rows: str
    cutoff: str
    map_at_5: Number
    recall_at_5: Number
    ndcg_at_5: Number
    accuracy: Number


class Variant(RankingScores):
    variant: str
    leaky: bool
    rows: int


class ForestVariant(Variant):
    split: str
    deep: bool


class RecommenderAblation(Result):
    model: str
    boundaries: list[Variant]
    published_accuracy: Number
    forests: list[ForestVariant]  # the honest one first


class Advice(Value):
    """The best clusters for one search."""

    notes: list[str]  # on what the log holds of this search
    model: str
    dataset: str
    clusters: dict[int | str, list[str]]  # best first, each with the facts that speak for it
    destinations: list[str]  # for a returning user

    def __str__(self) -> str:
        lines = [" ".join(self.notes), f"\nBest clusters by model {self.model} ({self.dataset}):"]
        for rank, (label, facts) in enumerate(self.clusters.items(), 1):
            lines.append(f"  {rank}. cluster {label}: {'; '.join(facts)}")
        if self.destinations:
            lines.append(f"\nDestinations for this user, by ALS: {', '.join(self.destinations)}")
        return "\n".join(lines)

    __repr__ = __str__
