"""The stages that fit a model: for the evaluation, and again for use."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from innsight.base.artifacts import Results
from innsight.base.processes import cores
from innsight.base.results import Doubts
from innsight.base.settings import fingerprint
from innsight.errors import UserError
from innsight.study import stages, training
from innsight.study.added.running import kit_of
from innsight.study.boundary import source_columns
from innsight.study.dedupe import COPIES, block_columns
from innsight.study.features import label
from innsight.study.keys import row_keys
from innsight.study.model_file import SavedModel
from innsight.study.models import classifier, encoder
from innsight.study.novelty import profile
from innsight.study.parameters import shipped_choice
from innsight.study.recipe import recipe_of
from innsight.study.results import Fit, Refit
from innsight.study.scores import Ranking
from innsight.study.settings import StudyConfig
from innsight.study.splits import matured
from innsight.table import schema

PROBE_ROWS = 500  # of each outcome, at least
IGNORED = re.compile("are not used|is only used|will be ignored|(has|have) no effect")
_storable: set[str] = set()


def run_encode(config: StudyConfig, results: Results) -> None:
    columns, kit = results[stages.COLUMNS], kit_of(results).archive
    steps = encoder(config.dataset, columns.admitted, config.features, columns.added, kit)
    results[stages.FOLDS] = training.encoded(results[stages.KNOWN], results[stages.PARTS], steps)


def _leaks(config: StudyConfig, results: Results) -> list[str]:
    late, twins = results[stages.COLUMNS].late, results[stages.SPLIT].test_rows_with_a_twin_before
    shuffled = not config.split.in_time and schema.ARRIVAL in results[stages.KNOWN]
    leaks = {
        f"it uses columns written after booking ({', '.join(late)})": late,
        f"{twins:,} test rows have a twin among the training rows": twins,
        f"split={config.split.name} trains on arrivals later than those it tests": shuffled,
    }
    return [leak for leak, present in leaks.items() if present]


def _period(bookings: pd.DataFrame, rows: np.ndarray) -> list[str] | None:
    """Return the first and the last day of arrival, where there are any."""
    if schema.ARRIVAL not in bookings:
        return None
    arrival = bookings[schema.ARRIVAL].take(rows)
    return [f"{day:%Y-%m-%d}" for day in (arrival.min(), arrival.max())]


def _doubts(config: StudyConfig, results: Results, names: list[str]) -> Doubts:
    """Return the doubted columns, with the test score of the same study without them."""
    description, bookings = config.dataset, results[stages.KNOWN]
    admitted = results[stages.COLUMNS].admitted
    others = [c for c in admitted if source_columns(description, [c])[0] not in names]
    if not others:
        return Doubts(columns=names)
    for name, alike in block_columns(description, others).items():  # they split blocks no more
        sizes = bookings[COPIES].groupby(row_keys(bookings, alike)).transform("sum")
        bookings = bookings.assign(**{name: sizes})
    kit = kit_of(results)
    added = [name for name in results[stages.COLUMNS].added if name not in kit.reading(names)]
    steps = encoder(description, others, config.features, added, kit.archive)
    folds = training.encoded(bookings, results[stages.PARTS], steps)
    test = _fit(config, bookings, folds)[1].query("part == 'test'")
    return Doubts(columns=names, roc_auc_without=Ranking(test["y"], test["p"]).roc_auc())


def _fit(
    config: StudyConfig, bookings: pd.DataFrame, folds: list[training.Fold]
) -> tuple[training.Trained, pd.DataFrame]:
    """Return the fitted models, and their predictions."""
    unfitted = classifier(config.dataset, config.model, config.features, config.seed)
    with training.one_blas_thread():
        fitted = training.trained(bookings, folds, unfitted, config.split, config.training, cores())
        return fitted, training.predictions(bookings, folds, fitted)


def _require_storable(config: StudyConfig, results: Results) -> None:
    """Fit a model that is not shipped on a few rows, and refuse it unless it survives saving."""
    model, key = config.model, fingerprint(config.values("model"))
    if key in _storable or all(shipped_choice(m.name, m.parameters) for m in model.parts()):
        return
    fold, y = results[stages.FOLDS][0], results[stages.KNOWN][schema.OUTCOME].to_numpy()
    sides = [fold.fit[y[fold.fit] == side] for side in (0, 1)]
    rows = np.concatenate([side[:: max(1, len(side) // PROBE_ROWS)] for side in sides])
    probe, codes = (
        classifier(config.dataset, model, config.features, config.seed),
        fold.codes.take(rows),
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        probe.fit(codes, y[rows])
    for said in (str(warning.message) for warning in caught):
        if IGNORED.search(said):
            raise UserError(f"model={model.name} has a setting of no effect: {said.strip()}")
    try:
        archive = bytes(
            SavedModel(Pipeline([("model", probe)]), results[stages.COLUMNS].provenance)
        )
        opened = SavedModel.from_bytes(archive, "It").pipeline["model"]
        if not np.allclose(opened.uncalibrated(codes), probe.uncalibrated(codes)):
            raise ValueError("It gives other probabilities once it is opened again.")
    except Exception as error:  # of whichever library
        raise UserError(
            f"model={model.name} cannot be stored as data, so it was not trained. {error} Keep "
            "only numbers, arrays, estimators and named functions in its attributes."
        ) from None
    _storable.add(key)


def run_train(config: StudyConfig, results: Results) -> None:
    _require_storable(config, results)
    bookings, folds, split = results[stages.KNOWN], results[stages.FOLDS], config.split
    fitted, predictions = _fit(config, bookings, folds)
    model, leaks = fitted.pipelines[-1], _leaks(config, results)
    provenance = results[stages.COLUMNS].provenance.model_copy(
        update={"trained_on": _period(bookings, fitted.seen), "leaky": bool(leaks), "leaks": leaks}
    )
    if (gate := results.get(stages.GATE)) and gate.doubts:
        doubts = _doubts(config, results, list(gate.doubts))
        provenance = provenance.model_copy(update={"doubts": doubts})
    optional: dict[str, Any] = {
        "tuning": fitted.tuning,
        "calibration_losses": fitted.calibration_losses,
    }
    optional |= training.family_facts(model, folds[-1].codes.take(folds[-1].test))
    recipe = recipe_of(config.dedupe, split, config.training)
    results[stages.MODEL] = SavedModel(model, provenance, recipe=recipe)
    results[stages.PREDICTIONS] = provenance.stamp(predictions)
    results[stages.FIT] = Fit(
        provenance=provenance,
        made_from=config.hashes(*stages.RECIPE),
        model=config.model.name,
        best_column=label(folds[0].best_column),
        calibration=model["model"].calibration_.method,
        rows=len(fitted.seen),
        **{name: value for name, value in optional.items() if value is not None},
    )


def run_refit(config: StudyConfig, results: Results) -> None:
    evaluated, bookings, known = (
        results[stages.MODEL],
        results[stages.BOOKINGS],
        results[stages.KNOWN],
    )
    description = evaluated.pipeline["rows"].described()
    mature = matured(bookings, description)
    rows = np.flatnonzero(mature[np.searchsorted(bookings[schema.ROW], known[schema.ROW])])
    half_life = config.training.half_life if config.split.in_time else None
    with training.one_blas_thread():
        model = training.refitted(evaluated.pipeline, known, rows, half_life)
    provenance = evaluated.provenance.model_copy(
        update={"refitted_from": evaluated.digest, "trained_on": _period(known, rows)}
    )
    inputs = source_columns(description, model["rows"].columns)
    spread = profile(bookings.loc[mature, inputs], description, inputs)
    results[stages.MODEL_FOR_USE] = SavedModel(model, provenance, spread, evaluated.recipe)
    results[stages.REFIT] = Refit(
        provenance=evaluated.provenance,
        rows=len(rows),
        not_matured=len(known) - len(rows),
        trained_on=provenance.trained_on,
    )
