"""Skill from where it should not come: one column above all others, an id, or the row order."""

import numpy as np
import pandas as pd

from innsight.study.audit.expectation import OutcomeModel, critical_z, explained_share
from innsight.study.audit.findings import Evidence, Finding, new_finding
from innsight.study.audit.sample import CodedColumn, Sample
from innsight.study.noise import standard_error
from innsight.study.scores import Ranking, log_losses

CONTENDERS = 3  # the strongest columns alone
SHARE = 1 / 3  # of the model's skill, which no other column can make up for
CERTAINTY = 0.1  # of the outcome's entropy; a large share of next to no skill means nothing
FEWEST_OTHERS = 4
CERTAINTY_IF_NARROW = 1 / 3  # with fewer other columns, one is bound to carry most of the skill
TELLING = 0.02  # share of the unexplained variance that an id or the row order must explain


def find_dominant(sample: Sample, model: OutcomeModel, excluded: set[str]) -> Evidence:
    """Return the columns without which the model loses an implausible share of its skill."""
    y = sample.y
    others = sum(c.kind != "id" and n not in excluded for n, c in sample.columns.items()) - 1
    certainty = CERTAINTY if others >= FEWEST_OTHERS else CERTAINTY_IF_NARROW
    entropy = log_losses(y, np.full(len(y), y.mean())).mean()
    full = model.probabilities(excluded)
    losses = log_losses(y, full)
    evidence = []
    for name in [name for name in model.ranked if name not in excluded][:CONTENDERS]:
        without = model.probabilities({name, *excluded})
        gains = log_losses(y, without) - losses
        gain, skill = gains.mean(), entropy - losses.mean()
        margin = critical_z(CONTENDERS) * standard_error(gains, sample.party) / len(y)
        if skill > 0 and gain > max(SHARE * skill, certainty * entropy, margin):
            share = min(gain / skill, 1)
            auc = [round(Ranking(y, p).roc_auc(), 3) for p in (full, without)]
            sentence = (
                f"it carries {share:.0%} of a model's skill that no other column makes up for: "
                f"without it, AUC falls from {auc[0]:.3f} to {auc[1]:.3f}."
            )
            numbers = {"share": round(share, 3), "roc_auc": auc[0], "roc_auc_without": auc[1]}
            evidence.append((name, new_finding("dominant-column", "suspect", sentence, **numbers)))
    return evidence


def _by_order(
    column: CodedColumn, sample: Sample, probabilities: np.ndarray
) -> tuple[str, float] | None:
    """Return what stretches of the column's order add to the other columns, if that is much."""
    filled = column.codes > 0
    bins, y, tests = column.bins[filled], sample.y[filled], len(sample.columns) + 1
    if not 0 < y.sum() < len(y):
        return None
    explained = min(explained_share(bins, y, p, tests) for p in (probabilities[filled], y.mean()))
    if explained * sample.independent(filled) < TELLING:
        return None
    rates = pd.Series(y).groupby(bins).mean()
    return (
        f"from one stretch to another, {rates.min():.0%} to {rates.max():.0%} of the rows "
        f"{sample.sides[1]}, which the columns do not explain."
    ), round(explained, 3)


def find_telling_ids(sample: Sample, model: OutcomeModel, excluded: set[str]) -> Evidence:
    """Return the ids whose order, and so whose length or prefix, predicts the outcome."""
    evidence = []
    for name, column in sample.columns.items():
        if column.kind != "id" or name in excluded:
            continue
        if effect := _by_order(column, sample, model.probabilities(excluded)):
            sentence = f"its order predicts the outcome: {effect[0]}"
            evidence.append(
                (name, new_finding("telling-id", "suspect", sentence, explained=effect[1]))
            )
    return evidence


def find_telling_order(sample: Sample, model: OutcomeModel, excluded: set[str]) -> list[Finding]:
    """Return a finding if a row's position in the file predicts its outcome."""
    rows = len(sample.y)
    position = CodedColumn("", "id", np.arange(1, rows + 1), pd.RangeIndex(rows))
    effect = _by_order(position, sample, model.probabilities(excluded))
    if effect is None:
        return []
    sentence = f"the order of the rows predicts the outcome: {effect[0]}"
    return [new_finding("telling-order", "note", sentence, explained=effect[1])]
