"""Measure how much the model leans on each column, on the validation rows.

People choose columns by this measure, so it never looks at a test row.
"""

import pandas as pd

from innsight.entry.about import labelled
from innsight.entry.config import Config
from innsight.entry.figures.importance import importance_figure
from innsight.entry.intervals import flat
from innsight.entry.model_file import loaded_model
from innsight.entry.processes import cores
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.entry.steps import train
from innsight.study.importance import importance


def run(config: Config, results: Results) -> None:
    first = results["data/parts.parquet"].iloc[:, :1]
    early = results.branch()
    early["data/parts.parquet"] = first
    unseen = config.split.model_copy(update={"refit": False})
    train.run(config.model_copy(update={"split": unseen}), early)
    model = loaded_model(early["data/model.skops"], "The model")
    validation = results["data/known.parquet"][first.iloc[:, 0] == "validation"]
    results["metrics/importance.json"] = {
        "about": model.about,
        "made_from": made_from(config, "dataset", "dedupe", "boundary", "split"),
        "model": config.model.name,
        **importance(model.pipeline, validation, config.seed, cores()),
    }
    found = results["metrics/importance.json"]
    rows = [
        {"column": column["column"]}
        | flat({name: column[name] for name in ("roc_auc_lost", "log_loss_gained")})
        for column in found["columns"]
    ]
    results["metrics/importance.csv"] = labelled(pd.DataFrame(rows), model.about)
    results["metrics/importance.png"] = importance_figure(found)
