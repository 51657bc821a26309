"""Look closer at the decision: by group, by cost ratio and budget, and by month."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.entry.about import labelled
from innsight.entry.config import Config
from innsight.entry.figures.base_rate import base_rate_figure
from innsight.entry.figures.groups import groups_figure
from innsight.entry.figures.sensitivity import sensitivity_figure
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.study.base_rate import level, monthly
from innsight.study.bootstrap import Bootstrap
from innsight.study.groups import Ruling, added_cost, gaps, members
from innsight.study.noise import clusters
from innsight.study.sensitivity import by_budget, by_ratio, ratio
from innsight.study.threshold import applied, choice, ledgers, rows_of
from innsight.table import schema

PREDICTIONS, KNOWN = "data/predictions.parquet", "data/known.parquet"


def _by_group(config: Config, results: Results, origin: dict[str, Any]) -> None:
    predictions, known, blind = results[PREDICTIONS], results[KNOWN], results["data/blind.parquet"]

    def ruling(predicted: pd.DataFrame) -> Ruling:
        validation, test = ledgers(predicted, known, config.costs)
        return Ruling(test, applied(choice(validation), test.break_even), Bootstrap(test.cluster))

    whole, found, tables = ruling(predictions), {}, []
    for name, group in tqdm(config.dataset.roles.groups.items(), "groupings", delay=2):
        groups = members(predictions[predictions["part"] == "test"], known, name)
        table, without = whole.table(groups), blind[blind["without"] == group.column]
        other = ruling(without) if len(without) else None
        found[name] = {
            "column": group.column,
            "timing": config.dataset.columns[group.column].timing,
            "feature": group.column in results["metrics/boundary.json"]["features"],
            "groups": table.to_dict("records"),
            "gaps": gaps(table, groups, whole, other),
            "added_cost": other and added_cost(whole, other),
        }
        tables.append(pd.DataFrame({"grouping": name, **table}))
    results["metrics/groups.json"] = {
        "about": origin,
        "made_from": made_from(config, "costs", predictions=predictions),
        "action": config.costs.action,
        "not_applicable": None if found else "the description has no roles.groups",
        "groupings": found,
    }
    table = pd.concat(tables) if tables else pd.DataFrame(columns=["grouping", "group"])
    results["metrics/groups.csv"] = labelled(table, origin)
    results["metrics/groups.png"] = partial(groups_figure, results["metrics/groups.json"])


def _by_costs(config: Config, results: Results, origin: dict[str, Any]) -> None:
    given = (results[PREDICTIONS], results[KNOWN], config.costs)
    dated = schema.ARRIVAL in results[KNOWN]
    results["metrics/costs.json"] = {
        "about": origin,
        "made_from": made_from(config, "costs", predictions=results[PREDICTIONS]),
        "action": config.costs.action,
        "ratio": ratio(config.costs),
        "by_ratio": by_ratio(*given).to_dict("records"),
        "by_budget": by_budget(*given).to_dict("records") if dated else [],
    }
    results["metrics/costs.png"] = partial(sensitivity_figure, results["metrics/costs.json"])


def _by_month(config: Config, results: Results, origin: dict[str, Any]) -> None:
    predictions, known = results[PREDICTIONS], results[KNOWN]
    found: dict[str, Any] = {
        "about": origin,
        "made_from": made_from(config, predictions=predictions),
        "not_applicable": None,
        "months": [],
    }
    for part, rows in predictions.groupby("part"):
        days = clusters(rows_of(rows, known))
        found[part] = level(rows["y"].to_numpy(), rows["p"].to_numpy(), days)
    if schema.ARRIVAL in known:
        test, p = predictions[predictions["part"] == "test"], np.full(len(known), np.nan)
        p[np.searchsorted(known[schema.ROW], test["row"])] = test["p"]
        found["months"] = monthly(known, p).to_dict("records")
    else:
        found["not_applicable"] = "the description has no roles.arrival"
    results["metrics/base_rate.json"] = found
    results["metrics/base_rate.png"] = partial(base_rate_figure, results["metrics/base_rate.json"])


def run(config: Config, results: Results) -> None:
    origin = results["metrics/model.json"]["about"]
    _by_group(config, results, origin)
    _by_costs(config, results, origin)
    _by_month(config, results, origin)
