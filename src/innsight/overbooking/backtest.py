"""How good the forecasts were, and what following the advice would have cost."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from innsight.base.results import Interval
from innsight.overbooking.advice import limit_table, spread_over_scopes
from innsight.overbooking.books import GRACE, NEVER, YEAR, day_number
from innsight.overbooking.limits import tolerated_risk
from innsight.overbooking.nights import RATES
from innsight.overbooking.practice import (
    BASELINES,
    SETTLING,
    SPELL,
    Practice,
    night_costs,
    occupancy_of,
    practise,
)
from innsight.overbooking.results import HorizonScores, OccupancyScores, RuleScores, Selling
from innsight.overbooking.selling import Market, Rule, Sales, real_limits
from innsight.study.bootstrap import LEVEL, Bootstrap, Estimate
from innsight.study.settings import Costs

NIGHTLY = [
    "property", "night", "horizon", "scope", "on_books", "forecast", "low", "high", "actual",
    "overbook", "walk_chance", "occupancy", "occupancy_low", "occupancy_high", "occupied",
    "revenue_at_risk",
]  # fmt: skip
ASSUMPTIONS = [
    "A history hides the requests that its hotel refused, so rooms are sold in imagined smaller "
    "hotels. At the real peak there is little demand to turn away, and little to gain.",
    "A refused guest tries no other dates, and an accepted one cancels as in the history.",
    "A guest is walked for one night at a time, and room types are interchangeable.",
]
SIZES = (80, 90, 100)  # capacities, in percent of the peak occupancy


def backtested(
    forecasts: pd.DataFrame, market: Market, start: int, costs: Costs, cap: float | None = None
) -> tuple[pd.DataFrame, dict[str, dict[int, HorizonScores]], Selling]:
    """Return the nights from `start` on, their scores by scope and horizon, and the selling's."""
    earlier = range(int(market.chances["refit"].to_numpy().min(initial=start)), start - GRACE + 1)
    practice = practise(market, earlier, costs, cap, BASELINES)
    tested = range(start, int(day_number(forecasts["night"]).max()) + 1)

    nights = forecasts[forecasts["occupancy"].notna()]
    share, risk = practice.shares["forecast"], tolerated_risk(costs, cap)
    limits = limit_table(nights, real_limits(market, nights, tested, share, risk), practice, cap)
    slept = [*nights.filter(like="occup"), "capped_pickup"]
    nightly = spread_over_scopes(forecasts.drop(columns=slept), nights.join(limits))
    scores: dict[str, dict[int, HorizonScores]] = {}
    for (scope, horizon), series in nightly.groupby(["scope", "horizon"]):
        scores.setdefault(scope, {})[int(horizon)] = _errors(series)
    selling = Selling(
        practised_nights=practice.nights,
        shares={str(kind): share for kind, share in practice.shares.items()},
        sizes=followed(market, tested, practice, costs, cap),
    )
    whole = dict.fromkeys(("actual", "occupancy_low", "occupancy_high", "occupied"), "int64")
    return nightly[NIGHTLY].astype(whole | {"property": "str", "scope": "str"}), scores, selling


def widened(estimate: Estimate, spells: int, most: float = np.inf) -> Interval:
    """Return the interval of a statistic that lies from 0 to `most`, allowing for few `spells`.

    Resamples of a few units spread less than new units would, and that spread is itself unsure.
    So they are stretched to what Student's t gives: a season has but four fortnights to price.
    """
    tail, freedom = (1 + LEVEL) / 2, max(spells - 1, 1)
    stretch = np.sqrt(spells / freedom) * stdtrit(freedom, tail) / ndtri(tail)
    draws = estimate.value + stretch * (estimate.draws - estimate.value)
    return Estimate(estimate.value, draws.clip(0, most)).interval()


def _errors(nights: pd.DataFrame) -> HorizonScores:
    spells = (nights["night"] - nights["night"].min()).dt.days.to_numpy() // SPELL
    mean, actual, occupied = Bootstrap(spells).mean, nights["actual"], nights["occupied"]
    error = {n: mean((nights[n] - actual).abs()) for n in ("forecast", *RATES) if n in nights}
    own, pickup = (mean((nights[n] - occupied).abs()) for n in ("occupancy", "capped_pickup"))
    interval = partial(widened, spells=len(set(spells)))
    inside = occupied.between(nights["occupancy_low"], nights["occupancy_high"])
    return HorizonScores(
        nights=len(nights),
        **{name: nights[name].mean() for name in ("on_books", "actual", "forecast")},
        mae={name: interval(estimate) for name, estimate in error.items()},
        mae_ratio=interval(error["forecast"] / error["horizon_rate"]),
        coverage=interval(mean(actual.between(nights["low"], nights["high"])), most=1),
        occupancy=OccupancyScores(
            mae=interval(own),
            pickup_mae=interval(pickup),
            mae_ratio=interval(own / pickup),
            coverage=interval(mean(inside), most=1),
        ),
    )


def followed(
    market: Market, nights: range, practice: Practice, costs: Costs, cap: float | None
) -> dict[int, dict[str, RuleScores]]:
    """Return what each rule costs when it is followed every morning, by size and rule.

    The peak behind a size is that of `nights` and the year before. No rule's choice depends on it.
    """
    rules = [Rule(kind, share) for kind, share in practice.shares.items()]
    rules += [Rule("never"), Rule("foresight")]
    peak = occupancy_of(market.requests, range(nights.start - YEAR, nights.stop), NEVER).max(axis=0)
    capacity = np.round(np.outer(peak, np.repeat(SIZES, len(rules))) / 100).clip(1)
    sales = Sales(market, nights, rules * len(SIZES), capacity, tolerated_risk(costs, cap), NEVER)
    excess, priced = sales.excess(), slice(min(SETTLING, len(nights) // 2), None)
    cost, walks = night_costs(sales, excess, costs)[priced].mean(axis=1), excess[priced] > 0
    spells = Bootstrap(np.arange(len(cost)) // SPELL)
    means, names = list(map(spells.mean, cost.T)), market.requests["property"].cat.categories
    scores: dict[int, dict[str, RuleScores]] = {size: {} for size in SIZES}
    for at, kind in enumerate(sales.kinds):
        size = at // len(rules)
        never = means[size * len(rules) + rules.index(Rule("never"))]
        scores[SIZES[size]][str(kind)] = RuleScores(
            cost=widened(means[at], spells.size),
            share_of_never=widened(means[at] / never, spells.size),
            nights_with_a_walk=walks[..., at].mean(),
            walks_by_property=dict(zip(map(str, names), walks[..., at].mean(axis=0), strict=True)),
        )
    return scores


def by_rule(selling: Selling | None) -> pd.DataFrame:
    """Return a row for each size and rule, with its cost a night."""
    rows = [
        (
            *(size, rule, selling.shares.get(rule), own.cost.value, own.cost.low, own.cost.high),
            *(own.share_of_never.value, own.nights_with_a_walk),
        )
        for size, rules in (selling.sizes if selling else {}).items()
        for rule, own in rules.items()
        if selling
    ]
    header = "size rule share cost cost_low cost_high share_of_never nights_with_a_walk"
    return pd.DataFrame(rows, columns=header.split())
