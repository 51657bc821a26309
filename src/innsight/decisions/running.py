"""The stages that choose a threshold, and look at it by group, by costs and by month."""

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.base.artifacts import Results
from innsight.base.sections import Drawing
from innsight.decisions import figures, stages, threshold
from innsight.decisions.groups import Ruling, added_cost, gaps, members
from innsight.decisions.results import (
    BaseRate,
    Grouping,
    Groups,
    GroupScores,
    Month,
    Sensitivity,
    Threshold,
)
from innsight.study.added.running import kit_of
from innsight.study.bootstrap import Bootstrap
from innsight.study.boundary import source_columns
from innsight.study.noise import clusters
from innsight.study.rates import level, monthly
from innsight.study.settings import StudyConfig
from innsight.study.stages import COLUMNS, FIT, KNOWN, PREDICTIONS
from innsight.table import schema


def run_threshold(config: StudyConfig, results: Results) -> None:
    provenance, predictions, costs = results[FIT].provenance, results[PREDICTIONS], config.costs
    decision, curve = threshold.decision(predictions, results[KNOWN], costs)
    results[stages.THRESHOLD] = chosen = Threshold(
        provenance=provenance,
        made_from=config.hashes("costs", predictions=predictions),
        costs=costs,
        caution=costs.caution,
        **dict(decision),
    )
    results[stages.THRESHOLD_CURVE] = provenance.label(curve)
    results[stages.THRESHOLD_FIGURE] = Drawing(figures.threshold_figure, chosen, curve)


def run_blind(config: StudyConfig, results: Results) -> None:
    description, admitted = config.dataset, results[COLUMNS].admitted
    kept = ["row", "part", "y", "p"]
    tables = [results[PREDICTIONS][kept][:0].assign(without="")]
    for column in description.roles.inputs("groups"):
        fed = [name for name in admitted if source_columns(description, [name]) == [column]]
        if not 0 < len(fed) < len(admitted):
            continue
        fed += kit_of(results).reading([column])
        narrower = config.boundary.model_copy(update={"drop": (*config.boundary.drop, *fed)})
        blind, branch = config.model_copy(update={"boundary": narrower}), results.branch()
        for stage in stages.blind.calls:
            stage.run(blind, branch)
        tables.append(branch[PREDICTIONS][kept].assign(without=column))
    results[stages.BLIND] = results[FIT].provenance.stamp(pd.concat(tables, ignore_index=True))


def run_groups(config: StudyConfig, results: Results) -> None:
    _by_group(config, results)
    _by_costs(config, results)
    _by_month(config, results)


def _by_group(config: StudyConfig, results: Results) -> None:
    predictions, known, blind = results[PREDICTIONS], results[KNOWN], results[stages.BLIND]

    def ruling(predicted: pd.DataFrame) -> Ruling:
        validation, test = threshold.payoffs_by_part(predicted, known, config.costs)
        cutoff = threshold.applied(threshold.choice(validation), test.break_even)
        return Ruling(test, cutoff, Bootstrap(test.cluster))

    whole, groupings, tables = ruling(predictions), {}, []
    for name, group in tqdm(config.dataset.roles.groups.items(), "groupings", delay=2):
        groups = members(predictions[predictions["part"] == "test"], known, name)
        table, without = whole.table(groups), blind[blind["without"] == group.column]
        other = ruling(without) if len(without) else None
        groupings[name] = Grouping(
            column=group.column,
            timing=config.dataset.columns[group.column].timing,
            feature=group.column in results[COLUMNS].features,
            groups=[*map(GroupScores.model_validate, table.to_dict("records"))],
            gaps=gaps(table, groups, whole, other),
            added_cost=added_cost(whole, other) if other else None,
        )
        tables.append(pd.DataFrame({"grouping": name, **table}))
    results[stages.GROUPS] = compared = Groups(
        provenance=results[FIT].provenance,
        made_from=config.hashes("costs", predictions=predictions),
        action=config.costs.action,
        not_applicable=None if groupings else "the description has no roles.groups",
        groupings=groupings,
    )
    table = pd.concat(tables) if tables else pd.DataFrame(columns=["grouping", "group"])
    results[stages.GROUPS_TABLE] = compared.provenance.label(table)
    results[stages.GROUPS_FIGURE] = Drawing(figures.groups_figure, compared)


def _by_costs(config: StudyConfig, results: Results) -> None:
    given = (results[PREDICTIONS], results[KNOWN], config.costs)
    results[stages.SENSITIVITY] = sensitivity = Sensitivity(
        provenance=results[FIT].provenance,
        made_from=config.hashes("costs", predictions=results[PREDICTIONS]),
        action=config.costs.action,
        ratio=threshold.ratio(config.costs),
        by_ratio=threshold.by_ratio(*given),
        by_budget=threshold.by_budget(*given) if schema.ARRIVAL in results[KNOWN] else [],
    )
    results[stages.SENSITIVITY_FIGURE] = Drawing(figures.sensitivity_figure, sensitivity)


def _by_month(config: StudyConfig, results: Results) -> None:
    predictions, known = results[PREDICTIONS], results[KNOWN]
    levels, months = {}, []
    for part, rows in predictions.groupby("part"):
        days = clusters(threshold.rows_of(rows, known))
        levels[str(part)] = level(rows["y"].to_numpy(), rows["p"].to_numpy(), days)
    if dated := schema.ARRIVAL in known:
        test, p = predictions[predictions["part"] == "test"], np.full(len(known), np.nan)
        p[np.searchsorted(known[schema.ROW], test["row"])] = test["p"]
        months = [*map(Month.model_validate, monthly(known, p).to_dict("records"))]
    results[stages.BASE_RATE] = base_rate = BaseRate(
        provenance=results[FIT].provenance,
        made_from=config.hashes(predictions=predictions),
        not_applicable=None if dated else "the description has no roles.arrival",
        months=months,
        **levels,
    )
    results[stages.BASE_RATE_FIGURE] = Drawing(figures.base_rate_figure, base_rate)
