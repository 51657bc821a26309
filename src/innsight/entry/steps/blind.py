"""Train again without each grouping's column, to show what dropping it would change."""

import pandas as pd

from innsight.entry.about import stamped
from innsight.entry.config import Config
from innsight.entry.results import Results
from innsight.entry.steps import boundary, train
from innsight.study.boundary import source_columns

PREDICTIONS = "data/predictions.parquet"
KEPT = ["row", "part", "y", "p"]


def run(config: Config, results: Results) -> None:
    description, admitted = config.dataset, results["metrics/boundary.json"]["admitted"]
    tables = [results[PREDICTIONS][KEPT][:0].assign(without="")]
    for column in description.roles.inputs("groups"):
        fed = [name for name in admitted if source_columns(description, [name]) == [column]]
        if not 0 < len(fed) < len(admitted):
            continue
        narrower = config.boundary.model_copy(update={"drop": (*config.boundary.drop, *fed)})
        blind, branch = config.model_copy(update={"boundary": narrower}), results.branch()
        for step in (boundary, train):
            step.run(blind, branch)
        tables.append(branch[PREDICTIONS][KEPT].assign(without=column))
    table = pd.concat(tables, ignore_index=True)
    results["data/blind.parquet"] = stamped(table, results["metrics/model.json"]["about"])
