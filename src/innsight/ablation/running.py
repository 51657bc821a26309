"""The stages that measure what each trap and each column adds to the score."""

from collections import ChainMap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from innsight.ablation import effects, stages
from innsight.ablation.figures import ablation_figure, importance_figure
from innsight.ablation.ladder import Ladder, Variant, whole_blocks
from innsight.ablation.results import Ablation, Choices, Importance, Sample
from innsight.base.artifacts import Results
from innsight.base.processes import ROWS_IN_WORK, cores
from innsight.base.results import Doubts, Provenance, as_columns
from innsight.base.sections import Drawing
from innsight.errors import UserError
from innsight.study import stages as study
from innsight.study.added.running import kit_of
from innsight.study.audit.checks import flagged
from innsight.study.audit.running import open_flags
from innsight.study.evaluation import scored
from innsight.table import schema


def _rows_of(variant: Variant) -> tuple[object, ...]:
    """Return the settings that decide a variant's encoded rows."""
    chosen = variant.settings
    return chosen.dedupe, chosen.boundary, chosen.split.model_copy(update={"refit": True})


def _studies(
    config: stages.AblationConfig,
    table: Results,
    variants: list[Variant],
    judge: effects.Judge,
    fitted: Results | None,
) -> dict[Variant, effects.Studied | str]:
    """Return each variant as the ordinary stages study it, or why they cannot.

    Variants of the same rows encode them once. The one that is the study itself takes the study's
    predictions from `fitted`, if that is given.
    """
    starts = {variant.settings.dedupe: table.branch() for variant in variants}
    for choice, start in starts.items():
        study.dedupe.run(config.model_copy(update={"dedupe": choice}), start)
    itself = Choices(**{key: getattr(config, key) for key in Choices.model_fields})

    def trained(variant: Variant, encoded: Results) -> effects.Studied | str:
        results = encoded.branch()
        try:
            if fitted and variant.settings == itself:
                for artifact in stages.ablate.reuses:
                    results[artifact] = fitted[artifact]
            else:
                study.train.run(config.model_copy(update=dict(variant.settings)), results)
        except UserError as error:
            return str(error)
        predictions = results[study.PREDICTIONS]
        test = predictions.loc[predictions["part"] == "test", ["row", "y", "p"]]
        seconds = sum(results.seconds.values())
        return effects.Studied(scored(results), test, judge.scores(test), seconds)

    def studied(alike: list[Variant]) -> dict[Variant, effects.Studied | str]:
        results = starts[alike[0].settings.dedupe].branch()
        # The seed draws a shuffled split too, and a reseeded fit must keep its rows.
        own = config.model_copy(update=dict(alike[0].settings) | {"seed": config.seed})
        try:
            for stage in (study.boundary, study.split, study.encode):
                stage.run(own, results)
        except UserError as error:
            return dict.fromkeys(alike, str(error))
        return {variant: trained(variant, results) for variant in alike}

    groups: dict[object, list[Variant]] = {}
    for variant in variants:
        groups.setdefault(_rows_of(variant), []).append(variant)
    workers = max(1, min(cores(), ROWS_IN_WORK // len(judge.rows)))
    threads = None if workers == 1 else 1  # OpenMP's limit holds for the thread that sets it
    pool = ThreadPoolExecutor(workers, initializer=threadpool_limits, initargs=(threads, "openmp"))
    with threadpool_limits(1, "blas"):  # or one study's end would lift the limit for another
        try:
            done = tqdm(pool.map(studied, groups.values()), "Ablation", len(groups), False, delay=2)
            outcomes = ChainMap(*done)
            return {variant: outcomes[variant] for variant in variants}
        finally:
            pool.shutdown(cancel_futures=True)


def _table_rows(ablation: Ablation) -> Iterator[dict[str, Any]]:
    for cell in ablation.cells:
        yield {
            "cell": cell.name,
            "kind": cell.kind,
            **{key: getattr(cell.settings, key).name for key in ("boundary", "dedupe", "split")},
            "leaky": cell.scores.leaky,
            "test_rows": cell.scores.rows.test,
            **as_columns(dict(cell.test)),
            "against": cell.against,
            **as_columns(dict(cell.change or {}), "_change"),
        }
    if copies := ablation.copies:
        for name, change in copies.effects().items():
            row = {"cell": name, "kind": "effect of copies", "test_rows": copies.common_rows}
            yield row | as_columns(dict(change), "_change")
    for name, why in ablation.not_applicable.items():
        yield {"cell": name, "kind": "not applicable", "why": why}


def _provenance(config: stages.AblationConfig, bookings: pd.DataFrame) -> Provenance:
    """Return it with the open doubts on the honest rung's columns, if there are any."""
    description, decided = config.dataset, bookings[schema.OUTCOME].notna().to_numpy()
    early = [
        name for name, column in description.candidates().items() if column.timing == "booking"
    ]
    names = [name for name in early if name not in config.boundary.drop]
    doubted = names and open_flags(flagged(bookings, description, names, decided), description)
    doubts = {"doubts": Doubts(columns=list(doubted))} if doubted else {}
    return config.provenance().model_copy(update=doubts)


def run_ablate(config: stages.AblationConfig, results: Results) -> None:
    everything, sample = results[study.BOOKINGS], Results()
    for artifact in stages.ablate.inputs:
        sample[artifact] = results[artifact]
    bookings = whole_blocks(everything, config.dataset, config.ablation.max_rows)
    sample[study.BOOKINGS] = bookings
    ladder = Ladder(bookings, config, config.rungs, kit_of(results))
    variants = [*ladder.rungs, *ladder.column_variants(config.ablation.without)]
    judge = effects.Judge.of(bookings, config.dataset, config.ablation.resamples, config.seed)
    fit = results.get(study.FIT)  # with doubts, it holds a score that no rung has
    shared = bookings is everything and fit and not fit.provenance.doubts
    with ThreadPoolExecutor(1) as aside:  # or it would keep one core waiting at the end
        provenance = aside.submit(_provenance, config, bookings)
        outcomes = _studies(config, sample, variants, judge, results if shared else None)
    studied = {v: outcome for v, outcome in outcomes.items() if not isinstance(outcome, str)}
    results.seconds |= {f"ablate/{v.name}": each.seconds for v, each in studied.items()}
    failed = {v.name: why.rstrip(".") for v, why in outcomes.items() if isinstance(why, str)}
    if not any(variant.kind == "rung" for variant in studied):
        raise UserError(f"No rung of the ablation can be studied. {outcomes[variants[0]]}")
    period = study.PERIOD * config.split.in_time
    results[stages.ABLATION] = ablation = Ablation(
        provenance=provenance.result(),
        made_from=config.hashes("dataset", *study.RECIPE, *period, study.DROPPED),
        model=config.model.name,
        rows=Sample(table=len(everything), studied=len(bookings)),
        resamples=config.ablation.resamples,
        resampled=judge.unit,
        cells=list(effects.cells(studied, ladder.rungs)),
        copies=effects.copies(studied, judge),
        not_applicable=ladder.not_applicable | failed,
    )
    table = pd.DataFrame(_table_rows(ablation)).astype({"test_rows": "Int64"})
    results[stages.ABLATION_TABLE] = ablation.provenance.label(table)
    results[stages.ABLATION_FIGURE] = Drawing(ablation_figure, ablation)


def run_importance(config: stages.AblationConfig, results: Results) -> None:
    early, unseen = results.branch(), config.split.model_copy(update={"refit": False})
    early.drop(study.GATE)  # or training would also measure the score without its doubts
    early[study.PARTS] = first = results[study.PARTS].iloc[:, :1]
    for stage in (study.encode, study.train):
        stage.run(config.model_copy(update={"split": unseen}), early)
    model, validation = early[study.MODEL], results[study.KNOWN][first.iloc[:, 0] == "validation"]
    auc, columns = effects.importance(model.pipeline, validation, config.seed, cores())
    results[stages.IMPORTANCE] = importance = Importance(
        provenance=model.provenance,
        made_from=config.hashes("dataset", "dedupe", "boundary", "split", *study.RECIPE),
        model=config.model.name,
        rows=min(len(validation), effects.MOST_ROWS),
        repeats=effects.REPEATS,
        roc_auc=auc,
        columns=columns,
    )
    table = pd.DataFrame(
        {"column": column.column}
        | as_columns({name: getattr(column, name) for name in ("roc_auc_lost", "log_loss_gained")})
        for column in columns
    )
    results[stages.IMPORTANCE_TABLE] = model.provenance.label(table)
    results[stages.IMPORTANCE_FIGURE] = Drawing(importance_figure, importance)
