"""The threshold, and the closer looks at it. Importing this module does not import pandas."""

from typing import Literal

from innsight.base.results import Interval, Number, Result, Value
from innsight.study.results import Level
from innsight.study.settings import Costs
from innsight.table.description import Timing

Rule = Literal["theory", "never", "cheapest"]
Side = Literal["or more", "or less"] | None


class Candidate(Value):
    """A rule on the validation rows. Its gain is over the break-even rule."""

    threshold: Number
    cost: Number
    gain: Number
    standard_error: Number
    beats_theory: bool


class Choice(Value):
    threshold: Number
    theory: Number  # the break-even point of the costs
    rule: Rule
    by_booking: bool  # each booking has its own threshold, and these are the medians
    validation: dict[Rule, Candidate]


class Confusion(Value):
    true_negative: int
    false_positive: int
    false_negative: int
    true_positive: int


class Trial(Value):
    """The rules on the test rows, copies included."""

    bookings: int
    confusion: Confusion
    cost: dict[str, Number]  # a booking, by rule
    saving: Interval  # a booking, against never acting


class OneValueRule(Value):
    column: str
    value: str | None
    side: Side = None  # of a continuous number
    clearly_beaten: bool


class Decision(Choice):
    test: Trial
    one_value: OneValueRule | None = None  # the best rival without a model, if any pays


class Threshold(Decision, Result):
    """The probability from which to act, and what that costs."""

    costs: Costs
    caution: str | None


class Row(Value):
    """A row of a table, which holds an estimate as NAME, NAME_low and NAME_high."""

    def interval(self, name: str) -> Interval:
        value, low, high = (getattr(self, name + end) for end in ("", "_low", "_high"))
        return Interval(value=value, low=low, high=high)


class Variant(Row):
    """The decision under another cost ratio, or another budget of calls."""

    ratio: Number | None = None
    budget: int | None = None
    threshold: Number
    by_booking: bool
    theory: Number
    flagged: Number
    precision: Number
    recall: Number
    saving: Number
    saving_low: Number
    saving_high: Number


class Sensitivity(Result):
    action: str
    ratio: Number
    by_ratio: list[Variant]
    by_budget: list[Variant]


class GroupScores(Row):
    group: str
    bookings: int
    cancel_rate: Number
    cancel_rate_low: Number
    cancel_rate_high: Number
    roc_auc: Number
    roc_auc_low: Number
    roc_auc_high: Number
    mean_predicted: Number
    mean_predicted_low: Number
    mean_predicted_high: Number
    calibration_error: Number
    calibration_error_low: Number
    calibration_error_high: Number
    resold: Number
    resold_low: Number
    resold_high: Number
    walked: Number
    walked_low: Number
    walked_high: Number
    missed: Number
    missed_low: Number
    missed_high: Number
    cost: Number
    cost_low: Number
    cost_high: Number


class Gap(Value):
    """Between the groups with the highest and the lowest share of one decision."""

    most: str
    least: str
    gap: Interval
    without: Interval | None = None  # under the model that lacks the grouping's column
    change: Interval | None = None


class Grouping(Value):
    column: str
    timing: Timing
    feature: bool
    groups: list[GroupScores]
    gaps: dict[str, Gap]  # by decision
    added_cost: Interval | None  # a booking, without the column


class Groups(Result):
    """Who bears the model's mistakes."""

    action: str
    not_applicable: str | None
    groupings: dict[str, Grouping]


class Month(Value):
    month: str
    rows: int
    observed: Number
    low: Number
    high: Number
    predicted: Number


class BaseRate(Result):
    not_applicable: str | None  # of `months`
    months: list[Month]
    test: Level
    validation: Level
