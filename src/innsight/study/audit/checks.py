"""The checks in their order: all of them for an audit, and those that give `leak` for a gate."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError, UserError
from innsight.study.audit import copies, periods, skill
from innsight.study.audit.disguise import disguises
from innsight.study.audit.explainer import Explainer
from innsight.study.audit.findings import CHECKS, Audit, Evidence, Finding, Weight, judged
from innsight.study.audit.growth import growth
from innsight.study.audit.pairs import pairs
from innsight.study.audit.relations import relations
from innsight.study.audit.ruled_out import ruled_out
from innsight.study.audit.sample import Sample, copy_groups, own_keys, sampled
from innsight.study.audit.subject import Subject, described, with_roles, without_roles
from innsight.study.dedupe import TWIN, booking_time_columns
from innsight.study.splits import Chronological, Shuffled
from innsight.table import schema
from innsight.table.description import Description, Outcome

LEAK_CHECKS = ("disguised-outcome", "ruled-out", "telling-relation")
FEWEST = 10  # rows of the rarer outcome, below which finding nothing says nothing
MOST_COLUMNS = 1000

T = TypeVar("T")


def _leaking(sample: Sample, explainer: Explainer, sure: bool) -> tuple[Evidence, set[str]]:
    """Return what LEAK_CHECKS find, and the columns that would drown out every later check."""
    wanted: tuple[Weight, ...] = ("leak",) if sure else ("leak", "suspect")
    evidence = disguises(sample)
    barred = {name for name, _ in evidence}
    evidence += ruled_out(sample, explainer, barred, wanted)
    barred |= {name for name, finding in evidence if finding.verdict == "leak"}
    evidence += relations(sample, explainer, pairs(sample, barred), barred, sure)
    barred |= {name for name, finding in evidence if finding.verdict == "leak"}
    return [(name, finding) for name, finding in evidence if finding.verdict in wanted], barred


def leaks(
    bookings: pd.DataFrame, description: Description, names: list[str], rows: np.ndarray
) -> dict[str, Finding]:
    """Return the leaks among the columns `names` of ingested bookings.

    Only those columns, the roles and the masked `rows` are read.
    """
    subject = described(bookings, description, names, rows)
    sample = sampled(subject, copy_groups(subject))
    return dict(_leaking(sample, Explainer(sample), sure=True)[0])


def _subject(
    frame: pd.DataFrame, target: str | Outcome | None, description: Description | None, source: str
) -> Subject:
    frame = frame.rename(columns=str).reset_index(drop=True)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise UserError(f'{source}: has two columns named "{name}". Rename one.')
    if not 2 <= frame.shape[1] <= MOST_COLUMNS:
        raise UserError(
            f"{source}: an audit takes from 2 to {MOST_COLUMNS:,} columns, the target included, "
            f"and this has {frame.shape[1]:,}."
        )
    # Lists and other objects are taken as their text.
    frame = frame.astype({name: "str" for name, kind in frame.dtypes.items() if kind == "object"})
    if description is not None and target is None:
        return with_roles(frame, description, source)
    if description is None and target is not None:
        return without_roles(frame, target if isinstance(target, Outcome) else str(target), source)
    raise UserError("An audit takes either a target or a description, which names its own.")


def _about_rows(
    subject: Subject,
    groups: np.ndarray,
    early: list[str],
    splitter: Chronological | Shuffled,
) -> list[Finding]:
    """Return the copies, twins and guests, with how many of each straddle the split."""
    twins, sides = pd.factorize(own_keys(subject.cells, early))[0], None
    with suppress(UserError):  # without the dates or the rows for that split, there is none
        sides = next(splitter.split(subject.roles.assign(**{TWIN: twins})))
    return copies.repeats(subject, groups, twins, sides)


def audit(
    frame: pd.DataFrame,
    target: str | Outcome | None = None,
    *,
    description: Description | None = None,
    splitter: Chronological | Shuffled | None = None,
    source: str = "the table",
) -> Audit:
    """Return a verdict on each column of `frame`, whose cells may be text or typed.

    Verdicts come from values and roles, never from a name or a declared timing. Only the values
    of described columns that are no ids are ever quoted. `splitter` divides the rows for counting
    what straddles the split; by default that is by arrival, where the description dates it.
    """
    skipped: dict[str, str] = {}

    def tried(code: str, check: Callable[..., list[T]], *inputs: Any) -> list[T]:
        try:
            return check(*inputs)
        except NotApplicableError as reason:
            skipped[code] = str(reason)
            return []

    in_time = Chronological(description.test_from if description else None)
    in_time = splitter if isinstance(splitter, Chronological) else in_time
    subject = _subject(frame, target, description, source)
    groups = copy_groups(subject)
    sample = sampled(subject, groups)
    explainer = Explainer(sample)
    evidence, barred = _leaking(sample, explainer, sure=False)
    evidence += tried("grows-with-life", growth, sample, barred)
    evidence += skill.dominant(sample, explainer, barred)
    evidence += skill.telling_ids(sample, explainer, barred)
    evidence += copies.effects_in_copies(sample, barred)
    evidence += tried("effect-flips", periods.flips, sample, barred)
    columns = {name: judged([f for n, f in evidence if n == name]) for name in subject.cells}
    early = [name for name in subject.compared if columns[name].verdict == "clear"]
    if description:
        early = [subject.headers[name] for name in booking_time_columns(description)]
    table = _about_rows(subject, groups, early, splitter or in_time)
    table += skill.telling_order(sample, explainer, barred)
    table += tried("unknown-outcomes", periods.unknown_outcomes, subject)
    table += tried("drift", periods.drift, subject, sample, in_time, barred)
    if schema.GUEST not in subject.roles:
        skipped["repeated-guests"] = "needs the guest's id as a role"
    if (rarer := int(min(sample.y.sum(), (1 - sample.y).sum()))) < FEWEST:
        few = f"needs {FEWEST} {sample.unit} of each outcome, and one has {rarer}"
        skipped |= dict.fromkeys((*LEAK_CHECKS, "dominant-column", "telling-id"), few)
    rows = {"read": len(frame), "decided": len(groups), "examined": len(sample.y)}
    not_checked = {code: skipped[code] for code in CHECKS if code in skipped}
    return Audit(subject.target, rows, columns, table, not_checked)
