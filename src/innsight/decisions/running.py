"""The stages that choose a threshold, and look at it by group, by costs and by month."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.base.artifacts import Results
from innsight.base.legacy import labelled, made_from, stamped
from innsight.decisions.figures import (
    base_rate_figure,
    groups_figure,
    sensitivity_figure,
    threshold_figure,
)
from innsight.decisions.groups import Ruling, added_cost, gaps, members
from innsight.decisions.threshold import (
    applied,
    by_budget,
    by_ratio,
    choice,
    decision,
    ledgers,
    ratio,
    rows_of,
)
from innsight.study import stages as study
from innsight.study.bootstrap import Bootstrap
from innsight.study.boundary import source_columns
from innsight.study.noise import clusters
from innsight.study.rates import level, monthly
from innsight.study.settings import StudyConfig
from innsight.table import schema


def run_threshold(config: StudyConfig, results: Results) -> None:
    origin, costs = results["metrics/model.json"]["about"], config.costs
    predictions = results["data/predictions.parquet"]
    chosen, curve = decision(predictions, results["data/known.parquet"], costs)
    found = {
        "about": origin,
        "made_from": made_from(config, "costs", predictions=predictions),
        "costs": costs.model_dump(),
        "caution": costs.caution,
        **chosen,
    }
    results["metrics/threshold.json"] = found
    results["metrics/threshold_curve.csv"] = labelled(curve, origin)
    results["metrics/threshold.png"] = partial(threshold_figure, found, curve)


PREDICTIONS = "data/predictions.parquet"
KEPT = ["row", "part", "y", "p"]


def run_blind(config: StudyConfig, results: Results) -> None:
    description, admitted = config.dataset, results["metrics/boundary.json"]["admitted"]
    tables = [results[PREDICTIONS][KEPT][:0].assign(without="")]
    for column in description.roles.inputs("groups"):
        fed = [name for name in admitted if source_columns(description, [name]) == [column]]
        if not 0 < len(fed) < len(admitted):
            continue
        narrower = config.boundary.model_copy(update={"drop": (*config.boundary.drop, *fed)})
        blind, branch = config.model_copy(update={"boundary": narrower}), results.branch()
        for stage in (study.boundary, study.encode, study.train):
            stage.run(blind, branch)
        tables.append(branch[PREDICTIONS][KEPT].assign(without=column))
    table = pd.concat(tables, ignore_index=True)
    results["data/blind.parquet"] = stamped(table, results["metrics/model.json"]["about"])


PREDICTIONS, KNOWN = "data/predictions.parquet", "data/known.parquet"


def _by_group(config: StudyConfig, results: Results, origin: dict[str, Any]) -> None:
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


def _by_costs(config: StudyConfig, results: Results, origin: dict[str, Any]) -> None:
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


def _by_month(config: StudyConfig, results: Results, origin: dict[str, Any]) -> None:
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


def run_groups(config: StudyConfig, results: Results) -> None:
    origin = results["metrics/model.json"]["about"]
    _by_group(config, results, origin)
    _by_costs(config, results, origin)
    _by_month(config, results, origin)
