"""The stages that measure what each trap and each column adds to the score."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from innsight.ablation import effects as worth
from innsight.ablation.effects import importance
from innsight.ablation.figures import ablation_figure, importance_figure
from innsight.ablation.ladder import Variant, column_variants, ladder, whole_blocks
from innsight.ablation.stages import AblationConfig
from innsight.base.artifacts import Results
from innsight.base.legacy import about, flat, labelled, made_from
from innsight.base.processes import ROWS_IN_WORK, cores
from innsight.errors import UserError
from innsight.study import evaluation as evaluate
from innsight.study import fitting as train
from innsight.study import preparing as dedupe
from innsight.study import stages
from innsight.study.model_file import loaded_model


@dataclass(frozen=True)
class Studied:
    scores: dict[str, Any]  # as in metrics/scores.json
    test: pd.DataFrame
    estimates: worth.Scores


def _studies(
    config: AblationConfig, table: Results, variants: list[Variant], judge: worth.Judge
) -> dict[Variant, Studied | str]:
    """Return each variant as the ordinary steps study it, or why they cannot."""
    starts = {variant.dedupe: table.branch() for variant in variants}
    for choice, start in starts.items():
        dedupe.run_dedupe(config.model_copy(update={"dedupe": choice}), start)

    def study(variant: Variant) -> Studied | str:
        results, settings = starts[variant.dedupe].branch(), variant.settings()
        try:
            # The seed draws a shuffled split too, and a reseeded fit must keep its rows.
            for step, seed in (
                (stages.boundary, config.seed),
                (stages.split, config.seed),
                (stages.encode, variant.seed),
                (stages.train, variant.seed),
            ):
                step.run(config.model_copy(update=settings | {"seed": seed}), results)
        except UserError as error:
            return str(error)
        predictions = results["data/predictions.parquet"]
        test = predictions.loc[predictions["part"] == "test", ["row", "y", "p"]]
        return Studied(evaluate.scored(results), test, judge.scores(test))

    workers = max(1, min(cores(), ROWS_IN_WORK // len(judge.rows)))
    threads = None if workers == 1 else 1  # OpenMP's limit holds for the thread that sets it
    pool = ThreadPoolExecutor(workers, initializer=threadpool_limits, initargs=(threads, "openmp"))
    with threadpool_limits(1, "blas"):  # or one study's end would lift the limit for another
        try:
            done = tqdm(pool.map(study, variants), "Ablation", len(variants), False, delay=2)
            return dict(zip(variants, done, strict=True))
        finally:
            pool.shutdown(cancel_futures=True)


def _copies(studied: dict[Variant, Studied], judge: worth.Judge) -> dict[str, Any] | None:
    shuffled = {v.dedupe.name: s for v, s in studied.items() if v.split.name == "random"}
    if len(shuffled) < 2:
        return None
    kept, dropped = shuffled["keep"], shuffled["drop"]
    whole = worth.less(dropped.estimates, kept.estimates)
    return worth.effects_of_copies(judge, kept.test, dropped.test, whole)


def _table(found: dict[str, Any]) -> pd.DataFrame:
    rows = [
        {
            "cell": cell["name"],
            "kind": cell["kind"],
            **{key: cell["settings"][key]["name"] for key in ("boundary", "dedupe", "split")},
            "leaky": cell["scores"]["leaky"],
            "test_rows": cell["scores"]["rows"]["test"],
            **flat(cell["test"]),
            "against": cell.get("against"),
            **flat(cell.get("change", {}), "_change"),
        }
        for cell in found["cells"]
    ]
    effects = dict(found["copies"] or {})
    common = effects.pop("common_rows", None)
    rows += [
        {"cell": name, "kind": "effect of copies", "test_rows": common, **flat(change, "_change")}
        for name, change in effects.items()
    ]
    rows += [
        {"cell": name, "kind": "not applicable", "why": why}
        for name, why in found["not_applicable"].items()
    ]
    return pd.DataFrame(rows).astype({"test_rows": "Int64"})


def run_ablate(config: AblationConfig, results: Results) -> None:
    description, everything = config.dataset, results["data/bookings.parquet"]
    table = Results()
    table["metrics/ingest.json"] = results["metrics/ingest.json"]
    table["data/bookings.parquet"] = bookings = whole_blocks(
        everything, description, config.ablation.max_rows
    )
    steps = ladder(bookings, description, config.boundary, config.split, config.seed)
    variants = [*steps.rungs, *column_variants(steps, description, config.ablation.without)]
    judge = worth.judge(bookings, description, config.ablation.resamples, config.seed)
    outcomes = _studies(config, table, variants, judge)
    studied = {v: outcome for v, outcome in outcomes.items() if isinstance(outcome, Studied)}
    failed = {v.name: why.rstrip(".") for v, why in outcomes.items() if isinstance(why, str)}
    if not any(variant.kind == "rung" for variant in studied):
        raise UserError(f"No rung of the ablation can be studied. {outcomes[variants[0]]}")
    changes = worth.changes({v: s.estimates for v, s in studied.items()}, steps.rungs)
    cells = [
        {
            "name": variant.name,
            "kind": variant.kind,
            "subject": variant.subject,
            "settings": config.model_copy(update=variant.settings()).values(*variant.settings()),
            "test": worth.summaries(study.estimates),
            **changes.get(variant, {}),
            "scores": study.scores,
        }
        for variant, study in studied.items()
    ]
    results["metrics/ablation.json"] = {
        "about": about(config),
        "made_from": made_from(config, "dataset"),
        "model": config.model.name,
        "rows": {"table": len(everything), "studied": len(bookings)},
        "resamples": config.ablation.resamples,
        "resampled": judge.unit,
        "cells": cells,
        "copies": _copies(studied, judge),
        "not_applicable": steps.not_applicable | failed,
    }
    found = results["metrics/ablation.json"]
    results["metrics/ablation.csv"] = labelled(_table(found), found["about"])
    results["metrics/ablation.png"] = partial(ablation_figure, found)


def run_importance(config: AblationConfig, results: Results) -> None:
    first = results["data/parts.parquet"].iloc[:, :1]
    early = results.branch()
    early["data/parts.parquet"] = first
    unseen = config.split.model_copy(update={"refit": False})
    train.run_train(config.model_copy(update={"split": unseen}), early)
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
