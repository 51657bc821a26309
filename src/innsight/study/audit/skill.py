"""Skill from where it should not come: one column or its family, an id, or the row order."""

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError
from innsight.study.audit.expectation import OutcomeModel, critical_z, explained_share
from innsight.study.audit.findings import Evidence, Finding, listed, new_finding
from innsight.study.audit.sample import CodedColumn, Sample, spread
from innsight.study.noise import standard_error
from innsight.study.scores import Ranking, log_losses, roc_auc_of

CONTENDERS = 3  # the strongest columns alone
SHARE = 1 / 3  # of the model's skill, which no other column can make up for
CERTAINTY = 0.1  # of the outcome's entropy; a large share of next to no skill means nothing
FEWEST_OTHERS = 4
CERTAINTY_IF_EXPECTED = 1 / 3  # a lead time, or one of fewer columns, carries most skill anyway
TELLING = 0.02  # share of the unexplained variance that an id or the row order must explain
NEAR = 0.8  # share of the variance in a number's ranks that a near function of it explains
RELATED_ROWS = 5000
TELLS_ALONE = 0.05  # share of the outcome's variance, from which a column's relatives are suspect
# On real bookings the best honest column reaches an AUC of 0.65 to 0.76, and all together 0.85.
STRONGEST_COLUMN, STRONGEST_MODEL = 0.8, 0.85


def _relatives(name: str, model: OutcomeModel) -> list[str]:
    """Return the near functions of a column that tell at least half as much of the outcome."""
    rows, columns = spread(len(model.sample.y), RELATED_ROWS), model.sample.columns

    def follows(number: CodedColumn, other: CodedColumn) -> bool:
        if number.kind != "number":
            return False
        ranks, bins = number.ranks[number.codes[rows]], other.bins[rows]
        means = np.bincount(bins, ranks) / np.maximum(np.bincount(bins), 1)
        return bool(means[bins].var() > NEAR * ranks.var())

    return [
        other
        for other in model.ranked
        if other in columns and other != name and 2 * model.alone[other] >= model.alone[name]
        if follows(columns[name], columns[other]) or follows(columns[other], columns[name])
    ]


def find_relatives(model: OutcomeModel, excluded: set[str]) -> Evidence:
    """Return the near functions of the `excluded` columns, where they carry the same signal."""
    sentence = 'it is nearly a function of "{}", and tells about as much of the outcome.'
    return [
        (other, new_finding("flagged-relative", "suspect", sentence.format(name), relative=name))
        for name in model.ranked
        if name in excluded and model.alone[name] >= TELLS_ALONE
        for other in _relatives(name, model)
        if other not in excluded
    ]


def find_dominant(sample: Sample, model: OutcomeModel, excluded: set[str]) -> Evidence:
    """Return the families without which the model loses an implausible share of its skill."""
    y, families = sample.y, list[list[str]]()
    for name in (n for n in model.ranked if n in sample.columns and n not in excluded):
        if len(families) < CONTENDERS and not any(name in family for family in families):
            families.append([name, *(n for n in _relatives(name, model) if n not in excluded)])
    columns = sum(c.kind != "id" and n not in excluded for n, c in sample.columns.items())
    entropy = log_losses(y, np.full(len(y), y.mean())).mean()
    full = model.probabilities(excluded)
    losses = log_losses(y, full)
    skill = entropy - losses.mean()
    evidence = []
    for family in families:
        narrow = columns - len(family) < FEWEST_OTHERS
        dating = any(sample.columns[name].dating for name in family)
        certainty = CERTAINTY_IF_EXPECTED if narrow or dating else CERTAINTY
        if skill <= certainty * entropy:
            continue
        without = model.probabilities({*family, *excluded})
        gains = log_losses(y, without) - losses
        gain = gains.mean()
        margin = critical_z(CONTENDERS) * standard_error(gains, sample.party) / len(y)
        if gain <= max(SHARE * skill, certainty * entropy, margin):
            continue
        share = min(gain / skill, 1)
        auc = [round(Ranking(y, p).roc_auc(), 3) for p in (full, without)]
        numbers = {"share": round(share, 3), "roc_auc": auc[0], "roc_auc_without": auc[1]}
        for name in family:
            others = [other for other in family if other != name]
            sentence = (
                f"{f'with {listed(others)}, ' if others else ''}it carries {share:.0%} of a "
                "model's skill that no other column makes up for: without "
                f"{'them' if others else 'it'}, AUC falls from {auc[0]:.3f} to {auc[1]:.3f}."
            )
            evidence.append((name, new_finding("dominant-column", "suspect", sentence, **numbers)))
    return evidence


def find_too_strong(sample: Sample, model: OutcomeModel, excluded: set[str]) -> Evidence:
    """Return the columns that alone rank the outcomes better than booking data can."""
    y, strong = sample.y, {}
    for name in (n for n in model.ranked if n in sample.columns and n not in excluded):
        column = sample.columns[name]
        ones, rows = np.bincount(column.bins, y), np.bincount(column.bins)
        order = np.argsort(-ones / np.maximum(rows, 1))
        if roc_auc_of((ones[order], (rows - ones)[order])) <= STRONGEST_COLUMN:
            continue  # even on the rows that it was fitted to
        auc = Ranking(y, model.probabilities(set(model.ranked) - {name})).roc_auc()
        parties = min(y.sum(), (1 - y).sum()) * sample.independent(y >= 0)
        if auc - np.sqrt(auc * (1 - auc) / parties) > STRONGEST_COLUMN:
            strong[name] = round(auc, 3)
    if strong and not sample.of_bookings:
        others = Ranking(y, model.probabilities({*strong, *excluded})).roc_auc()
        if others > STRONGEST_MODEL:
            raise NotApplicableError("the other columns predict far better than bookings do")
    sentence = "alone it reaches an AUC of {:.3f}. Columns known at booking stay under {}."
    return [
        (n, new_finding("too-strong", "suspect", sentence.format(a, STRONGEST_COLUMN), roc_auc=a))
        for n, a in strong.items()
    ]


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
