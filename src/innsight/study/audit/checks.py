"""The checks in their order: all of them for an audit, and those that judge columns for a gate."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError, UserError
from innsight.study.audit import copies, periods, skill
from innsight.study.audit.blanks import find_blanks
from innsight.study.audit.disguise import find_disguises
from innsight.study.audit.encodings import find_encodings, find_whole_means
from innsight.study.audit.expectation import OutcomeModel
from innsight.study.audit.findings import CHECKS, Audit, Evidence, Finding, Judged, judge
from innsight.study.audit.relations import find_relations
from innsight.study.audit.ruled_out import find_ruled_out
from innsight.study.audit.sample import (
    AuditedTable,
    Sample,
    copy_groups,
    draw_sample,
    from_bookings,
    from_description,
    from_target,
    local_keys,
)
from innsight.study.dedupe import COPIES, TWIN, booking_time_columns
from innsight.study.splits import Chronological, Shuffled
from innsight.table import schema
from innsight.table.description import Description, Outcome

GATE_CHECKS = (
    *("disguised-outcome", "ruled-out", "blank-by-outcome", "encoded-outcome", "telling-relation"),
    *("grows-with-life", "dominant-column", "too-strong", "flagged-relative"),
)
FEWEST = 10  # rows of the rarer outcome, below which finding nothing says nothing
MOST_COLUMNS = 1000

T = TypeVar("T")


def _attempt(
    skipped: dict[str, str], code: str, check: Callable[..., list[T]], *inputs: Any
) -> list[T]:
    """Return what a check finds, or note in `skipped` why it cannot run."""
    try:
        return check(*inputs)
    except NotApplicableError as reason:
        skipped[code] = str(reason)
        return []


def _peel(
    model: OutcomeModel, skipped: dict[str, str], means: Evidence
) -> tuple[Evidence, set[str]]:
    """Return the evidence on the columns, and those that would drown out every later check.

    What is flagged is set aside and the rest examined again, until nothing new appears. Mere
    strength is judged last, as an honest column looks strong beside a late one made from it.
    """
    sample = model.sample
    kept: dict[tuple[str, str], Finding] = {}
    excluded: set[str] = set()
    proven: set[str] = set()  # the leaks
    doubted: set[str] = set()  # suspects that have been set aside

    def record(evidence: Evidence) -> None:
        for name, finding in sorted(evidence, key=lambda entry: entry[1].verdict != "leak"):
            # What shows only without a suspect may be honest, if that suspect is.
            finding = replace(finding, verdict="suspect") if doubted else finding
            if name in proven or (name in excluded and finding.verdict != "leak"):
                continue
            if finding.verdict == "leak" or (name, finding.code) not in kept:
                kept[name, finding.code] = finding
            if finding.verdict == "leak":
                proven.add(name)
                excluded.add(name)

    def set_aside() -> bool:
        # A suspect that dates the booking stays a feature, so it goes on explaining the others.
        suspects = {name for name, _ in kept if not sample.columns[name].dating} - excluded
        doubted.update(suspects)
        excluded.update(suspects)
        return bool(suspects)

    record(disguises := find_disguises(sample))
    excluded.update(name for name, _ in disguises)  # they would drown out every other check
    record(find_encodings(sample, excluded))
    record(means)
    record(_attempt(skipped, "grows-with-life", periods.find_growth, sample, excluded))
    while True:
        before = len(excluded)
        for check in (find_ruled_out, find_blanks, find_relations):
            record(check(sample, model, excluded))
        record(skill.find_relatives(model, excluded))
        if set_aside() or len(excluded) > before:
            continue
        record(skill.find_dominant(sample, model, excluded))
        record(_attempt(skipped, "too-strong", skill.find_too_strong, sample, model, excluded))
        if not set_aside():
            return [(name, finding) for (name, _), finding in kept.items()], excluded - doubted


def whole_means(bookings: pd.DataFrame, numbers: list[str]) -> Evidence:
    """Return those of the columns `numbers` that are a group's mean outcome over all bookings."""
    copies = np.asarray(bookings.get(COPIES, np.ones(len(bookings))), "float64")
    return find_whole_means(bookings[numbers], bookings[schema.OUTCOME].to_numpy(), copies)


def _note_too_few(sample: Sample, skipped: dict[str, str], codes: Iterable[str]) -> None:
    if (rarer := int(min(sample.y.sum(), (1 - sample.y).sum()))) < FEWEST:
        few = f"needs {FEWEST} {sample.unit} of each outcome, and one has {rarer}"
        skipped |= {code: skipped.get(code, few) for code in codes}


def flagged(
    bookings: pd.DataFrame,
    description: Description,
    names: list[str],
    rows: np.ndarray,
    skipped: dict[str, str] | None = None,
) -> dict[str, Finding]:
    """Return the weightiest finding on each leak and suspect among the columns `names`.

    Only those columns of the ingested bookings, the roles and the masked `rows` are read. The
    other rows' outcomes serve just to recognise a group's mean that was taken over them too.
    `skipped` is told why any check could not run.
    """
    audited = from_bookings(bookings, description, names, np.ones_like(rows))  # so, no copy
    means = whole_means(bookings, [name for name in names if audited.kinds[name] == "number"])
    sample = draw_sample(audited, copy_groups(audited, rows), rows)
    skipped = {} if skipped is None else skipped
    evidence, _ = _peel(OutcomeModel(sample), skipped, means)
    _note_too_few(sample, skipped, GATE_CHECKS)
    return {n: c.evidence[0] for n, c in _judged(evidence, names).items() if c.evidence}


def leaks(
    bookings: pd.DataFrame, description: Description, names: list[str], rows: np.ndarray
) -> dict[str, Finding]:
    """Return those of the `flagged` columns that are leaks."""
    findings = flagged(bookings, description, names, rows)
    return {name: finding for name, finding in findings.items() if finding.verdict == "leak"}


def _judged(evidence: Evidence, names: list[str]) -> dict[str, Judged]:
    return {name: judge([f for blamed, f in evidence if blamed == name]) for name in names}


def _audited_table(
    frame: pd.DataFrame, target: str | Outcome | None, description: Description | None, source: str
) -> AuditedTable:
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
        return from_description(frame, description, source)
    if description is None and target is not None:
        return from_target(frame, target if isinstance(target, Outcome) else str(target), source)
    raise UserError("An audit takes either a target or a description, which names its own.")


def _check_rows(
    audited: AuditedTable,
    groups: np.ndarray,
    early: list[str],
    splitter: Chronological | Shuffled,
) -> list[Finding]:
    """Return the copies, twins and guests, with how many of each straddle the split."""
    twins, sides = pd.factorize(local_keys(audited.cells, early))[0], None
    with suppress(UserError):  # without the dates or the rows for that split, there is none
        sides = next(splitter.split(audited.roles.assign(**{TWIN: twins})))
    return copies.find_repeats(audited, groups, twins, sides)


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

    def attempt(code: str, check: Callable[..., list[T]], *inputs: Any) -> list[T]:
        return _attempt(skipped, code, check, *inputs)

    in_time = Chronological(description.test_from if description else None)
    in_time = splitter if isinstance(splitter, Chronological) else in_time
    audited = _audited_table(frame, target, description, source)
    groups = copy_groups(audited)
    sample = draw_sample(audited, groups)
    model = OutcomeModel(sample)
    means: Evidence = []
    if sample.copies.sum() < len(groups):  # some rows are not examined
        numbers = audited.cells[
            [
                name
                for name, kind in audited.kinds.items()
                if kind == "number" and name in audited.cells
            ]
        ]
        counts = np.bincount(groups)[groups] * ~pd.Index(groups).duplicated()
        means = find_whole_means(numbers, audited.roles[schema.OUTCOME].to_numpy(), counts)
    evidence, excluded = _peel(model, skipped, means)
    evidence += skill.find_telling_ids(sample, model, excluded)
    evidence += copies.find_effects_in_copies(sample, excluded)
    evidence += attempt("effect-flips", periods.find_flips, sample, excluded)
    columns = _judged(evidence, list(audited.cells))
    early = [name for name in audited.compared if columns[name].verdict == "clear"]
    if description:
        early = [audited.headers[name] for name in booking_time_columns(description)]
    table = _check_rows(audited, groups, early, splitter or in_time)
    table += skill.find_telling_order(sample, model, excluded)
    table += attempt("unknown-outcomes", periods.find_unknown_outcomes, audited)
    table += attempt("drift", periods.find_drift, audited, sample, in_time, excluded)
    if schema.GUEST not in audited.roles:
        skipped["repeated-guests"] = "needs the guest's id as a role"
    _note_too_few(sample, skipped, (*GATE_CHECKS, "telling-id"))
    rows = {"read": len(frame), "decided": len(groups), "examined": len(sample.y)}
    not_checked = {code: skipped[code] for code in CHECKS if code in skipped}
    return Audit(audited.target, rows, columns, table, not_checked)
