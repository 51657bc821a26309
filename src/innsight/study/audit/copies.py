"""Rows that repeat one another, and effects that live in them."""

import numpy as np
import pandas as pd

from innsight.study.audit.findings import Evidence, Finding, new_finding
from innsight.study.audit.sample import AuditedTable, Sample, local_keys, too_coarse
from innsight.study.keys import group_sizes
from innsight.table import schema

SHUFFLED_SHARE = 0.25
STRONG = 0.02  # share of the outcome's variance that a value explains, with copies
SURVIVES = 0.25  # the most of that share which may remain without them

Sides = tuple[np.ndarray, np.ndarray] | None  # positions of the training and the test rows


def _repeats(
    code: str, what: str, groups: np.ndarray, rows: np.ndarray, sides: Sides
) -> list[Finding]:
    """Return how many of the masked `rows` there are, and how many a split puts across it."""
    if not rows.any():
        return []
    sizes = np.bincount(groups)
    shuffled = round(SHUFFLED_SHARE * (1 - SHUFFLED_SHARE ** (sizes[groups[rows]] - 1)).sum())
    sentence = (
        f"{rows.sum():,} of {len(groups):,} rows {what}. Testing on a shuffled quarter would put "
        f"about {shuffled:,} of them in the test part with a match in training"
    )
    across = None
    if sides:
        train, test = sides
        trained = np.bincount(groups[train], None, len(sizes))
        across = int(np.count_nonzero(trained[groups[test[rows[test]]]]))
        sentence += f"; the study's split puts {across:,} there"
    numbers = {
        "rows": int(rows.sum()),
        "groups": int(np.count_nonzero(np.bincount(groups[rows]))),
        "straddling": across,
        "straddling_if_shuffled": shuffled,
    }
    return [new_finding(code, "note", f"{sentence}.", **numbers)]


def find_repeats(
    audited: AuditedTable, copies: np.ndarray, twins: np.ndarray, sides: Sides
) -> list[Finding]:
    """Return the copies, the twins whose outcomes differ, and the guests who come again.

    `copies` and `twins` number the groups of each from 0.
    """
    exact = copies
    if others := [name for name in audited.cells if name not in audited.compared]:
        exact = pd.factorize(copies.astype("uint64") + local_keys(audited.cells, others))[0]
    chance = ", as may happen by chance with so few values"
    chance = chance if too_coarse(audited.cells[audited.compared]) else ""

    def later(groups: np.ndarray) -> str:
        return f"({len(groups) - groups.max() - 1:,} repeat an earlier one{chance})"

    what = f"have an exact copy {later(exact)}"
    sizes = group_sizes(exact)
    findings = _repeats("exact-copies", what, exact, sizes > 1, sides)
    what = f"have a copy but for an id or a column that is not described {later(copies)}"
    findings += _repeats("copies-but-for-id", what, copies, group_sizes(copies) > sizes, sides)
    rate = np.bincount(twins, audited.roles[schema.OUTCOME]) / np.bincount(twins)
    what = f"have a twin, equal in every early column, whose outcome differs{chance}"
    findings += _repeats("conflicting-twins", what, twins, (rate % 1 > 0)[twins], sides)
    if schema.GUEST in audited.roles:
        guests = audited.roles[schema.GUEST].to_numpy() + 1  # 0 if unknown
        again, what = (guests > 0) & (group_sizes(guests) > 1), "share their guest with another"
        findings += _repeats("repeated-guests", what, guests, again, sides)
    return findings


def _explained(ones: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the share of the outcome's variance that each value explains against the rest."""
    rate, share = ones.sum() / rows.sum(), rows / rows.sum()
    spread = np.maximum(share * (1 - share) * rate * (1 - rate), 1e-12)
    return np.asarray(((ones - rate * rows) / rows.sum()) ** 2 / spread)


def find_effects_in_copies(sample: Sample, excluded: set[str]) -> Evidence:
    """Return the columns with a value whose effect mostly goes when copies count once."""
    evidence = []
    for name, column in sample.columns.items():
        if name in excluded or column.kind == "id":
            continue
        ones, rows = column.total(sample.y * sample.copies), column.total(sample.copies)
        once = column.total(sample.y)
        before, after = _explained(ones, rows), _explained(once, column.counts)
        lost = (before >= STRONG) & (after <= SURVIVES * before) & (rows > 2 * column.counts)
        if lost.any():
            code = int((before * lost).argmax())
            sentence = (
                f"where {sample.where(column, code, code)}, {ones[code] / rows[code]:.1%} of "
                f"{rows[code]:,.0f} rows {sample.sides[1]}, but they are only "
                f"{column.counts[code]:,} distinct rows. The share of the outcome's variance that "
                f"this explains falls from {before[code]:.1%} to {after[code]:.1%} without copies."
            )
            numbers = {
                "rows": int(rows[code]),
                "distinct": int(column.counts[code]),
                "explained": round(before[code], 4),
                "explained_without_copies": round(after[code], 4),
            }
            evidence.append((name, new_finding("effect-in-copies", "note", sentence, **numbers)))
    return evidence
