"""What the forecast's limits would have cost, beside rules that need no model."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from innsight.overbooking.nights import RATES
from innsight.overbooking.policy import RoomCosts, Shortfall, best_share, limits
from innsight.overbooking.results import HorizonScores
from innsight.study.bootstrap import Bootstrap
from innsight.study.settings import Costs

NIGHTLY = [
    "property", "night", "horizon", "scope", "on_books", "forecast", "low", "high", "actual",
    "overbook", "walk_chance",
]  # fmt: skip
ASSUMPTIONS = [
    "Every resold room finds a buyer, who arrives.",
    "The table holds no capacity, so every night is priced as if it were sold out. The costs "
    "apply to sold-out nights only.",
    "Each horizon is one decision, made once and never revised, so a room that falls through "
    "later is not sold again. Costs at different horizons do not add up.",
    "A guest is walked for one night at a time, and room types are interchangeable.",
]
SPELL = 14  # nights resampled together, since one block's stay spoils several in a row


def backtested(
    forecasts: pd.DataFrame, costs: Costs, cap: float | None = None
) -> tuple[pd.DataFrame, dict[str, dict[int, HorizonScores]]]:
    """Return the tested nights with their limits, and the scores by scope and horizon."""
    tables: list[pd.DataFrame] = []
    scores: dict[str, dict[int, HorizonScores]] = {}
    for (scope, horizon), series in forecasts.groupby(["scope", "horizon"]):
        practice, nights = series[~series["tested"]], series[series["tested"]]
        advice = limits(Shortfall.from_columns(nights), RoomCosts.of(nights, costs), cap)
        nights = nights.reset_index(drop=True).join(advice)
        scores.setdefault(scope, {})[int(horizon)] = _scores(nights, practice, costs)
        tables.append(nights[NIGHTLY])
    nightly = pd.concat(tables, ignore_index=True)
    whole = {"on_books": "int64", "actual": "int64", "property": "str", "scope": "str"}
    return nightly.astype(whole), scores


def _scores(nights: pd.DataFrame, practice: pd.DataFrame, costs: Costs) -> HorizonScores:
    """Score one scope and horizon. Each baseline resells the share that was best in practice."""
    actual, at_stake = nights["actual"].to_numpy(), RoomCosts.of(nights, costs)
    rates = {name: nights[name].to_numpy() for name in RATES if name in nights}
    before = practice["recorded"].to_numpy(), RoomCosts.of(practice, costs)
    margins = {name: best_share(practice[name].to_numpy(), *before) for name in rates}
    resold = {"forecast": nights["overbook"].to_numpy(), "never": np.zeros(len(nights))}
    resold |= {name: np.round(margins[name] * rate) for name, rate in rates.items()}

    def cheapest(rules: Iterable[np.ndarray]) -> float:
        return float(min(at_stake.cost(rooms.round(), actual).mean() for rooms in rules))

    spells = (nights["night"] - nights["night"].min()).dt.days.to_numpy() // SPELL
    mean = Bootstrap(spells).mean
    cost = {name: mean(at_stake.cost(rooms, actual)) for name, rooms in resold.items()}
    forecasts = {"forecast": nights["forecast"].to_numpy(), **rates}
    error = {name: mean(np.abs(rooms - actual)) for name, rooms in forecasts.items()}
    baselines = [name for name in cost if name != "forecast"]
    best = min(baselines, key=lambda name: cost[name].value)
    saved = {name: cost[name] - cost["forecast"] for name in baselines}
    return HorizonScores(
        nights=len(nights),
        **{name: nights[name].mean() for name in ("on_books", "actual", "forecast", "walk_chance")},
        mae={name: estimate.interval() for name, estimate in error.items()},
        mae_ratio=(error["forecast"] / error["horizon_rate"]).interval(),
        coverage=mean(nights["actual"].between(nights["low"], nights["high"])).interval(),
        cost={name: estimate.interval() for name, estimate in cost.items()},
        margins=margins,
        best_baseline=best,
        saved={name: estimate.interval() for name, estimate in saved.items()},
        saving=(saved[best] / cost[best]).interval(),
        best_rate_without_margin=cheapest(rates.values()),
        best_rate_in_hindsight=cheapest(
            best_share(f, actual, at_stake) * f for f in rates.values()
        ),
        resold={name: rooms.mean() for name, rooms in resold.items()},
        walked={name: (rooms - actual).clip(0).mean() for name, rooms in resold.items()},
        nights_with_a_walk=mean(resold["forecast"] > actual).interval(),
    )


def by_rule(scores: dict[str, dict[int, HorizonScores]]) -> pd.DataFrame:
    """Return a row for each scope, horizon and rule, with its error and cost a night."""
    rows = [
        (
            *(scope, horizon, rule, own.mae[rule].value if rule in own.mae else None),
            *(cost.value, cost.low, cost.high),
            *(own.margins.get(rule), own.resold[rule], own.walked[rule]),
        )
        for scope, horizons in scores.items()
        for horizon, own in horizons.items()
        for rule, cost in own.cost.items()
    ]
    header = "scope horizon rule mae cost cost_low cost_high margin resold walked"
    return pd.DataFrame(rows, columns=header.split())
