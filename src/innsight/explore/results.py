"""What exploring a table gives."""

from innsight.base.results import Number, Result, Value
from innsight.table.description import Timing


class ColumnSummary(Value):
    column: str
    kind: str
    timing: Timing
    empty: int
    distinct: int
    mean: Number  # from here on, of a column of numbers
    std: Number
    min: Number
    q1: Number
    median: Number
    q3: Number
    max: Number


class IndependenceTest(Value):
    column: str
    timing: Timing
    chi_square: Number
    degrees_of_freedom: int
    cramers_v: Number
    design_effect: Number
    p: Number
    p_holm: Number


class Outcomes(Value):
    value: str
    stayed: int
    cancelled: int
    open: int


class Prices(Value):
    value: int  # the year of arrival
    p5: Number
    q1: Number
    median: Number
    q3: Number
    p95: Number


class Numbers(Value):
    correlated: int
    varying: int


class Exploration(Result):
    rows: int
    cancel_rate: Number
    clusters: str  # what the intervals and tests take to cancel together
    numbers: Numbers
    summary: list[ColumnSummary]
    tests: list[IndependenceTest]  # the strongest first
    profiles: dict[str, list[Outcomes | Prices]]
    not_applicable: dict[str, str]  # what each absent profile needs
