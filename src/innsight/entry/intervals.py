"""An estimate with its interval, in words and as columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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


def number(value: float | None, form: str) -> str:
    """Return a value in a format such as "+.1%". What rounds to zero is never negative."""
    return "n/a" if value is None else format(value, form.replace(".", "z."))


def interval(found: Mapping[str, Any], form: str, name: str | None = None) -> str:
    """Return `value`, `low` and `high` in words, or else NAME, NAME_low and NAME_high."""
    keys = (name, f"{name}_low", f"{name}_high") if name else ("value", "low", "high")
    value, low, high = (found[key] for key in keys)
    ends = "" if low is None else f" ({number(low, form)} to {number(high, form)})"
    return number(value, form) + ends


def with_interval(estimate: Interval, signed: bool = False) -> str:
    """Return a score, or a change in one, as "0.771 (0.760 to 0.781)"."""
    return interval(estimate, "+.3f" if signed else ".3f")


def flat(estimates: dict[str, Interval], suffix: str = "") -> dict[str, Any]:
    """Return each estimate under NAME, NAME_low and NAME_high."""
    return {
        f"{name}{suffix}_{end}".removesuffix("_value"): number
        for name, estimate in estimates.items()
        for end, number in estimate.items()
    }
