"""What an audit reports: each check's stable code, its consequence and its remedy."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from innsight.table.description import Timing

Verdict = Literal["leak", "suspect", "clear"]
Severity = Literal["leak", "suspect", "note"]  # a note changes no verdict

CAVEAT = (
    '"clear" proves nothing: it means that no check found evidence. Only whoever runs the system '
    "knows when a column is written."
)
_ASK = "Ask when the column is written. "
_WITHHOLD = "If that is after the moment of prediction, give it a later timing."


class Check(NamedTuple):
    consequence: str
    remedy: str
    timing: Timing | None = None  # the timing that such evidence points to


CHECKS = {
    "disguised-outcome": Check(
        "A model would read the answer off this column, and fail on rows still undecided.",
        "Give the column the timing `outcome`, or leave it out.",
        "outcome",
    ),
    "ruled-out": Check(
        "If the value is recorded only once the outcome is settled, scores are inflated.",
        _ASK + _WITHHOLD,
        "check_in",
    ),
    "blank-by-outcome": Check(
        "If it is erased or filled in once the outcome is settled, its gaps give the outcome away.",
        _ASK + _WITHHOLD,
    ),
    "encoded-outcome": Check(
        "It was computed from outcomes that a new booking's value cannot draw on.",
        "Leave it out, or compute it only from outcomes known on the day of booking.",
        "outcome",
    ),
    "telling-relation": Check(
        "Each column looks harmless alone, yet a model can compare the two and learn the outcome.",
        _ASK + _WITHHOLD,
        "check_in",
    ),
    "grows-with-life": Check(
        "Bookings that cancel have less time to collect it, so its final value betrays them.",
        "Give the column the timing `lifetime`, or export its value as it was at booking.",
        "lifetime",
    ),
    "dominant-column": Check(
        "The score rests on this column. It may be an honest predictor, or follow the outcome.",
        _ASK + _WITHHOLD,
    ),
    "too-strong": Check(
        "What is known at booking seldom says so much, so the column may follow the outcome.",
        _ASK + _WITHHOLD,
    ),
    "flagged-relative": Check(
        "Withholding the other column would change little while this one stays.",
        "Give the two the same timing.",
    ),
    "telling-id": Check(
        "A model given this id would learn how the file was put together.",
        "Keep the column out of the features, with `kind: id`.",
    ),
    "effect-in-copies": Check(
        "A few blocks, counted many times, make the column look stronger than it is.",
        "Drop the copies (dedupe=drop) before judging what the column is worth.",
    ),
    "effect-flips": Check(
        "What a model learns from one period misleads it in the other.",
        "Ask whether the way it is recorded changed, and test on the latest period.",
    ),
    "telling-order": Check(
        "A row number, or a split by position, carries the outcome.",
        "Never use the position as a feature, and split by date.",
    ),
    "exact-copies": Check(
        "A shuffled split tests the model on rows that it has seen.",
        "Drop them (dedupe=drop), or split by time.",
    ),
    "copies-but-for-id": Check(
        "The id hides them from a plain search for duplicates, and a model sees them as copies.",
        "Drop them (dedupe=drop), or split by time.",
    ),
    "conflicting-twins": Check(
        "No model can tell them apart, and twins on both sides of a split flatter it.",
        "Keep twins on one side (dedupe=group), or split by time.",
    ),
    "repeated-guests": Check(
        "A model may be scored on guests whom it has learned by heart.",
        "Use split=grouped to see the score on new guests.",
    ),
    "unknown-outcomes": Check(
        "Of later arrivals only the cancellations are known, so their cancellation rate is wrong.",
        "Study past arrivals only: a description takes the `open` outcomes and the day `exported`.",
    ),
    "drift": Check(
        "The model is tested on bookings unlike those that it learned from.",
        "Trust splits by time over shuffled ones, and retrain often.",
    ),
}


@dataclass(frozen=True)
class Finding:
    code: str
    verdict: Severity
    finding: str  # a sentence, with its numbers
    numbers: dict[str, Any]
    consequence: str
    remedy: str


def new_finding(code: str, verdict: Severity, sentence: str, **numbers: Any) -> Finding:
    """Return a finding of the check `code`, with that check's consequence and remedy."""
    check = CHECKS[code]
    sentence = sentence[0].upper() + sentence[1:]
    return Finding(code, verdict, sentence, numbers, check.consequence, check.remedy)


def listed(names: list[str], most: int = 3) -> str:
    """Return the first few names in quotes, and the number of the others."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + more


Evidence = list[tuple[str, Finding]]  # each finding with the column that it blames


@dataclass(frozen=True)
class Judged:
    verdict: Verdict
    timing: Timing | None  # the latest that the evidence points to, where it points to one
    evidence: list[Finding]  # weightiest first

    @property
    def mild(self) -> bool:
        """Return whether all that is held against it could well be an honest predictor's."""
        return all(f.numbers.get("mild") for f in self.evidence if f.verdict != "note")


def judge(findings: list[Finding]) -> Judged:
    """Return the verdict that a column's findings add up to."""
    evidence = sorted(findings, key=lambda f: ("leak", "suspect", "note").index(f.verdict))
    severity = evidence[0].verdict if evidence else "note"
    pointed = {finding.numbers.get("timing") or CHECKS[finding.code].timing for finding in evidence}
    latest_first: tuple[Timing, ...] = ("outcome", "check_in", "lifetime")
    timing = next((timing for timing in latest_first if timing in pointed), None)
    return Judged("clear" if severity == "note" else severity, timing, evidence)


@dataclass(frozen=True)
class Audit:
    target: str
    rows: dict[str, int]  # `read`, `decided`, and `examined` by the checks of columns
    columns: dict[str, Judged]  # every column but the target, under the table's own names
    table: list[Finding]  # about rows rather than columns
    not_checked: dict[str, str]  # by code, why a check could not run
    caveat: str = CAVEAT
