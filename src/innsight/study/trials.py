"""Tuning as it is shown: a verdict, a table and a figure of trials, and runs in MLflow."""

from typing import TYPE_CHECKING, Any

from innsight.base.artifacts import Artifact, Frame, Results
from innsight.base.results import Provenance, plain
from innsight.base.runs import Family, Record, note, provenance_tags
from innsight.base.sections import Drawing, Picture, Section, Table
from innsight.base.settings import as_word, fingerprint
from innsight.base.stages import Summary
from innsight.study.results import Fit, Tuning
from innsight.study.settings import StudyConfig
from innsight.study.stages import FIT

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Files of the tuning's run in MLflow.
TABLE, FIGURE = Frame("metrics/trials.csv"), Artifact("metrics/trials.png", Drawing)


def _finding(tuning: Tuning) -> str:
    change, margin = tuning.validation_change, tuning.validation_margin
    if change is None or margin is None:
        return (
            "Tuning changed the model" if tuning.parameters else "Tuning did not beat the defaults"
        )
    if change + margin < 0:
        return "Tuning beat the defaults"
    return (
        "Tuning lost to the defaults"
        if change > margin
        else "Tuning did not clearly beat the defaults"
    )


def verdict(tuning: Tuning) -> str:
    line, change, margin = _finding(tuning), tuning.validation_change, tuning.validation_margin
    if not tuning.parameters:
        return f"{line}, which stay: no trial's log loss was under {tuning.untuned_log_loss:.4f}."
    line += f": on the search's folds, log loss went from {tuning.untuned_log_loss:.4f} to "
    line += f"{tuning.log_loss:.4f}"
    if change is not None and margin is not None:
        line += (
            f", and moved by {change:+.4f} ({change - margin:+.4f} to {change + margin:+.4f}) on "
            "the validation rows, which the search never saw"
        )
    used = ", ".join(f"{name}={_shown(value)}" for name, value in tuning.parameters.items())
    return f"{line}. The model uses {used}."


def _shown(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else as_word(value)


def trials_figure(tuning: Tuning, provenance: Provenance) -> "Figure":
    import numpy as np

    from innsight.base import figures

    losses = [trial.log_loss for trial in tuning.trials]
    numbers = np.arange(1, len(losses) + 1)
    with figures.drawing(_finding(tuning), provenance) as figure:
        axes = figure.panel()
        axes.plot(numbers, losses, "o", color=figures.GREY, label="a trial")
        best = np.minimum.accumulate(losses)
        axes.step(numbers, best, where="post", color=figures.BLUE, label="the best so far")
        axes.axhline(tuning.untuned_log_loss, color=figures.ORANGE, ls="--", label="the defaults")
        axes.set(xlabel="Trial", ylabel="Log loss on the search's folds")
        axes.locator_params("x", integer=True)
    return figure


def _drawing(fit: Fit, tuning: Tuning) -> Drawing:
    return Drawing(trials_figure, tuning, fit.provenance)


def tuning_section(results: Results) -> Section | None:
    fit = results.get(FIT)
    if not fit or not (tuning := fit.tuning) or not tuning.trials:
        return None
    ranked = sorted(enumerate(tuning.trials, 1), key=lambda pair: pair[1].log_loss)
    rows = [[str(n), f"{t.log_loss:.4f}", *map(_shown, t.parameters.values())] for n, t in ranked]
    return Section(
        "Tuning",
        [verdict(tuning)],
        [
            Picture(_drawing(fit, tuning), "Each trial's log loss, beside that of the defaults"),
            Table("Trials, the best first", ["Trial", "Log loss", *ranked[0][1].parameters], rows),
        ],
        "quality",
    )


def tuning_summary(results: Results) -> Summary:
    tuning = fit.tuning if (fit := results.get(FIT)) else None
    return Summary(lines=[verdict(tuning)], note=[verdict(tuning)]) if tuning else Summary()


def tuning_runs(config: StudyConfig, results: Results) -> list[Family]:
    """Return each trial as a run, under one for the search. No test score is among them."""
    fit = results[FIT]
    if not (tuning := fit.tuning) or not tuning.trials:
        return []
    import pandas as pd

    files, trials = Results(), list(enumerate(tuning.trials, 1))
    files[TABLE] = pd.DataFrame(
        {"trial": n, "log_loss": t.log_loss, **t.parameters} for n, t in trials
    )
    files[FIGURE] = _drawing(fit, tuning)
    tags = provenance_tags(fit.provenance)
    parent = Record(
        fingerprint(["tuning", plain(fit), config.values("model", "seed")]),
        f"tuning {fit.provenance.dataset} {fit.model}",
        {"dataset": config.dataset.name, "model": fit.model, "training.trials": str(len(trials))},
        {"search_log_loss": tuning.log_loss, "untuned_search_log_loss": tuning.untuned_log_loss},
        tags | {"kind": "tuning"} | note(verdict(tuning)),
        artifacts=(TABLE, FIGURE),
        results=files,
    )
    children = (
        Record(
            fingerprint([parent.key, number]),
            f"trial {number}",
            {f"model.{name}": as_word(value) for name, value in trial.parameters.items()},
            {"search_log_loss": trial.log_loss},
            tags | {"kind": "trial"},
        )
        for number, trial in trials
    )
    return [(child, parent) for child in children]
