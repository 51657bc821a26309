"""What following the advice every morning would have cost, beside rules that need no model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.overbooking.limits import tolerated_risk
from innsight.overbooking.practice import (
    SETTLING,
    SPELL,
    Practice,
    night_costs,
    occupancy_of,
)
from innsight.overbooking.selling import Market, Rule, Sales
from innsight.study.books.ledger import NEVER, YEAR, day_date
from innsight.study.bootstrap import Bootstrap
from innsight.study.cost_settings import Costs

SIZES = (80, 90, 100)  # capacities, in percent of the peak occupancy


def followed(
    market: Market, nights: range, practice: Practice, costs: Costs, cap: float | None
) -> pd.DataFrame:
    """Return a row for each priced `night`, `property`, `size` and `rule`.

    It has `capacity`, `occupancy`, `walked` and `cost`. The peak behind a capacity is that of
    `nights` and the year before: it sets the scene, and no rule's choice depends on it.
    """
    rules = [Rule(kind, share) for kind, share in practice.shares.items()]
    rules += [Rule("never"), Rule("foresight")]
    seen = range(nights.start - YEAR, nights.stop)
    peak = occupancy_of(market.requests, seen, NEVER).max(axis=0)
    capacity = np.round(np.outer(peak, np.repeat(SIZES, len(rules))) / 100).clip(1)
    sales = Sales(market, nights, rules * len(SIZES), capacity, tolerated_risk(costs, cap), NEVER)
    excess = sales.excess()
    cells = pd.MultiIndex.from_product(
        [
            day_date(nights),
            market.requests["property"].cat.categories,
            SIZES,
            [rule.kind for rule in rules],
        ],
        names=["night", "property", "size", "rule"],
    )
    columns = {
        "capacity": capacity + 0 * excess,
        "occupancy": capacity + excess.clip(max=0),
        "walked": excess.clip(0),
        "cost": night_costs(sales, excess, costs),
    }
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, cells)
    settling = min(SETTLING, len(nights) // 2)
    return table.iloc[settling * capacity.size :].reset_index()


@dataclass(frozen=True)
class RuleScore:
    """Means over the nights of all properties. Each dict has `value`, `low` and `high`."""

    cost: dict[str, float]
    share_of_never: dict[str, float]
    nights_with_a_walk: float
    by_property: dict[str, dict[str, float]]  # `capacity`, `cost` and `nights_with_a_walk`


def rule_scores(table: pd.DataFrame) -> dict[int, dict[str, RuleScore]]:
    """Return the scores of `followed` by size and rule. Intervals resample spells of nights."""
    scores: dict[int, dict[str, RuleScore]] = {}
    for size, hotel in table.assign(nights_with_a_walk=table["walked"] > 0).groupby("size"):
        never = hotel[hotel["rule"] == "never"]
        bootstrap = Bootstrap((never["night"] - never["night"].min()).dt.days.to_numpy() // SPELL)
        nights, base = (bootstrap.total(v) for v in (np.ones(len(never)), never["cost"].to_numpy()))
        scores[int(size)] = {}
        for rule, sold in hotel.groupby("rule", sort=False):
            cost = bootstrap.total(sold["cost"].to_numpy())
            means = sold.groupby("property")[["capacity", "cost", "nights_with_a_walk"]].mean()
            scores[int(size)][rule] = RuleScore(
                (cost / nights).summary(),
                (cost / base).summary(),
                float(sold["nights_with_a_walk"].mean()),
                means.to_dict("index"),
            )
    return scores
