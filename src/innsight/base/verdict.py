"""The three answers that open the report, a run's summary and its note in MLflow."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from innsight.base.wording import Wording

QUESTIONS = ("Can the score be trusted?", "How good is the model?", "What is acting on it worth?")


@dataclass(frozen=True)
class Answer:
    tone: Literal["good", "wary", "bad"]
    short: str  # a few words that stand alone
    reasons: Sequence[str]


def foremost(answers: Iterable[Answer | None]) -> Answer:
    """Return the first answer that is given, with the reasons of all."""
    given = list(filter(None, answers))
    return replace(given[0], reasons=[reason for answer in given for reason in answer.reasons])


@dataclass(frozen=True)
class Verdict:
    trust: Answer
    quality: Answer
    worth: Answer
    subject: str = ""  # said where it follows another verdict

    def __iter__(self) -> Iterator[tuple[str, Answer]]:
        return zip(QUESTIONS, (self.trust, self.quality, self.worth), strict=True)

    def lines(self) -> Iterator[str]:
        """Yield each question with its answer, and the reasons under it."""
        for question, answer in self:
            yield f"{question} {answer.short}"
            yield from (f"  {reason}" for reason in answer.reasons)

    def worded(self, wording: Wording) -> "Verdict":
        answers = (
            Answer(a.tone, wording.phrase(a.short), wording.lines(a.reasons)) for _, a in self
        )
        trust, quality, worth = answers
        return Verdict(trust, quality, worth, self.subject)


def leaky(leaks: Sequence[str]) -> Answer:
    said = f"LEAKY: {', and '.join(leaks)}. New bookings will not score this well."
    return Answer("bad", "No: a leak inflates it.", [said])


def out_of_date(notes: Sequence[str]) -> Answer | None:
    """Return the answer for results that settings or data have since left behind, if any has."""
    return Answer("wary", "Not for today's data and settings.", notes) if notes else None


LOSING = "Not to act on: the model loses to its baseline."
SIMULATED = Answer(
    "wary",
    "Only as a demonstration.",
    ["The data are simulated. They show how innsight works, and say nothing about a real hotel."],
)
INFLATED = Answer("bad", "Less than it seems, because of the leak.", ())
