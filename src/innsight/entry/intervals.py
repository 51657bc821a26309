"""An estimate with its interval, in words and as columns."""

from dataclasses import dataclass
from typing import Any

from innsight.entry.desk.wording import interval

Interval = dict[str, Any]  # value, low and high; the ends may be None


@dataclass(frozen=True)
class Line:
    """A line of a figure or a table."""

    label: str
    estimate: Interval  # a score, or a change from `start`
    start: float | None = None

    @property
    def text(self) -> str:
        return with_interval(self.estimate, signed=self.start is not None)


def with_interval(estimate: Interval, signed: bool = False) -> str:
    """Return an estimate as "0.771 (0.760 to 0.781)"."""
    return interval(estimate, "+z.3f" if signed else "z.3f")


def flat(estimates: dict[str, Interval], suffix: str = "") -> dict[str, Any]:
    """Return each estimate under NAME, NAME_low and NAME_high."""
    return {
        f"{name}{suffix}_{end}".removesuffix("_value"): number
        for name, estimate in estimates.items()
        for end, number in estimate.items()
    }
