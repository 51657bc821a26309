"""How the threshold and the saving move with the costs, and with the budget of calls."""

import pandas as pd

from innsight.study.bootstrap import Bootstrap
from innsight.study.cost_settings import Costs
from innsight.study.threshold import applied, choice, ledgers

RATIOS = {"resell": (0.5, 1, 1.5, 2, 3, 5, 10), "call": (1.5, 2, 3, 5, 10, 20)}
BUDGETS = (1, 2, 5, 10, 20)


def ratio(costs: Costs) -> float:
    """Return a walk's cost in empty rooms, or a catch's worth in calls."""
    return costs.walk / costs.empty if costs.action == "resell" else costs.catch / costs.call


def _outcome(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> dict[str, float]:
    validation, test = ledgers(predictions, bookings, costs)
    chosen = choice(validation)
    threshold = applied(chosen, test.break_even)
    acted = test.copies * test.acts(threshold)
    saving = test.saving(threshold, Bootstrap(test.cluster)).summary()
    caught = (acted * test.y).sum()
    return {
        "threshold": chosen["threshold"],
        "by_booking": chosen["by_booking"],
        "theory": chosen["theory"],
        "flagged": acted.sum() / test.copies.sum(),
        "precision": caught / acted.sum() if acted.any() else float("nan"),
        "recall": caught / (test.copies * test.y).sum(),
        "saving": saving["value"],
        "saving_low": saving["low"],
        "saving_high": saving["high"],
    }


def by_ratio(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> pd.DataFrame:
    """Return the threshold chosen on validation rows, and its test saving, as `ratio` varies."""
    varied, fixed = ("walk", costs.empty) if costs.action == "resell" else ("catch", costs.call)
    tried = {at: costs.model_copy(update={varied: at * fixed}) for at in RATIOS[costs.action]}
    tried[ratio(costs)] = costs
    return pd.DataFrame(
        {"ratio": at, **_outcome(predictions, bookings, tried[at])} for at in sorted(tried)
    )


def by_budget(predictions: pd.DataFrame, bookings: pd.DataFrame, costs: Costs) -> pd.DataFrame:
    """Return the same for confirmation calls, as the most calls a day varies."""
    calling = costs.model_copy(update={"action": "call"})
    tried = {n: calling.model_copy(update={"budget": n}) for n in {*BUDGETS, costs.budget or 1}}
    return pd.DataFrame(
        {"budget": n, **_outcome(predictions, bookings, tried[n])} for n in sorted(tried)
    )
