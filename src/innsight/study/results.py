"""The results of a study's stages. Importing this module does not import pandas."""

from typing import Any, Literal

from pydantic import PrivateAttr

from innsight.base.results import Interval, Number, Result, Value
from innsight.table.description import Timing


class RowsRead(Value):
    read: int
    set_aside: int
    joined: int
    undecided: int


class RowsKept(Value):
    copies_dropped: int
    kept: int


class RowsSplit(Value):
    before_test: int
    validation: int
    test: int
    unused: int


class Rows(RowsSplit, RowsKept, RowsRead):
    """Where every row of the file went."""


class OddRows(Value):
    what: str
    rows: int
    first_row: int


class Ingestion(Result):
    rows: RowsRead
    cancel_rate: Number
    exported: str | None
    notes: list[str]
    oddities: list[OddRows]


class CopyCluster(Value):
    column: str
    value: str
    rows: int
    share_with_a_copy: Number


class Deduplication(Result):
    dedupe: str
    rows: RowsKept


class TwinProfile(Value):
    later_copies: int
    rows_with_a_copy: int
    rows_with_a_twin: int
    largest_block: int
    cancel_rate_with_a_copy: Number
    cancel_rate_without: Number
    clusters: list[CopyCluster]


class Twins(TwinProfile, Deduplication):
    """The rows that were kept, and the copies and twins among all rows."""


class Withheld(Value):
    column: str
    timing: Timing
    why: str


class Feature(Value):
    """An own or declared feature, and what the time-travel check found."""

    name: str
    spec: Any  # from which `added.Kit.maker` restores it
    returned: list[str]  # its columns, as it names them
    columns: list[str]  # as the study does
    inputs: list[str]  # of the bookings
    needs: list[str]  # the file's columns that a new booking must have
    late: list[str] = []  # those that it reads before they are written
    evidence: str = ""  # of that
    days: list[str] = []  # on which the table was rebuilt
    not_checked: str | None = None
    reads_outcomes: bool = False  # in a table without dates


class Columns(Result):
    admitted: list[str]  # columns and groupings
    features: list[str]  # the file's own columns behind them
    late: list[str]  # those admitted although written after booking
    withheld: list[Withheld]
    added: list[str] = []  # the columns of own and declared features that are in use
    too_late: list[str] = []  # those outside the boundary, at which the gate stops


class Parts(Result):
    split: str
    test_from: str | None
    rows: RowsSplit
    test_rows_with_a_twin_before: int


class Trial(Value):
    log_loss: Number  # over the search's folds
    parameters: dict[str, Any]


class Tuning(Value):
    untuned_log_loss: Number
    log_loss: Number
    parameters: dict[str, Any]  # of the best trial; empty if the configured ones stay
    trials: list[Trial] = []
    validation_change: Number | None = None  # in log loss, from the configured values to the best
    validation_margin: Number | None = None  # half the width of its 95% interval


class Search(Tuning, Result):
    """A study's tuning, which displays with its table and figure."""


class OddsRatio(Value):
    feature: str
    value: str
    odds_ratio: Number
    per_deviation: Number | None = None


class Fit(Result):
    model: str
    best_column: str
    tuning: Tuning | None = None
    calibration_losses: dict[str, Number] = {}
    calibration: str
    rows: int
    odds_ratios: list[OddsRatio] = []  # of `logistic`
    share_under_0: Number | None = None  # of `linear`
    share_over_1: Number | None = None


class Metrics(Value):
    """How well probabilities match outcomes."""

    roc_auc: Number
    pr_auc: Number
    log_loss: Number
    brier: Number
    accuracy: Number
    majority_accuracy: Number
    mean_predicted: Number
    observed: Number


class Level(Value):
    """The mean probability of some rows beside their cancel rate."""

    rows: int
    predicted: Number
    observed: Number
    error: Interval  # predicted less observed


class Named(Value):
    name: str


class ColumnMetrics(Metrics, Named):
    """The scores of one column alone."""


class Baselines(Value):
    constant: Metrics
    column: ColumnMetrics  # the best single one


class Spread(Value):
    mean: Number
    std: Number
    min: Number
    max: Number


class Scores(Result):
    leaky: bool
    scored_rows: str | None = None  # equal in studies that were scored on the same rows
    rows: Rows
    features: list[str]
    test: Metrics
    validation: Metrics
    baselines: Baselines
    folds: list[Metrics] = []  # where the test period has several windows
    spread: dict[str, Spread] = {}


class Refit(Result):
    rows: int
    not_matured: int
    trained_on: list[str] | None


class AuditFinding(Value):
    code: str  # of the check
    verdict: Literal["leak", "suspect", "note"]
    finding: str  # a sentence
    numbers: dict[str, Any]  # each check has its own
    consequence: str
    remedy: str


class KeptLeak(Value):
    reason: str | None
    evidence: AuditFinding


class Gate(Result):
    checks: list[str]
    rows: int
    columns: list[str]
    kept: dict[str, KeptLeak]  # the leaks and suspects that have a reason
    doubts: dict[str, AuditFinding] = {}  # the suspects that have none
    features: list[Feature] = []
    not_checked: dict[str, str] = {}  # by code, why a check could not run


class AuditedColumn(Value):
    verdict: Literal["leak", "suspect", "clear"]
    timing: Timing | None  # that the evidence points to
    evidence: list[AuditFinding]  # weightiest first
    declared: Timing | None = None  # this and `keep` are given only where there is a description
    keep: str | None = None
    open: bool  # flagged, and not answered by a later timing or a reason


class AuditedRows(Value):
    read: int
    decided: int
    examined: int


class AuditResult(Result):
    target: str
    rows: AuditedRows
    columns: dict[str, AuditedColumn]
    table: list[AuditFinding]  # about rows rather than columns
    not_checked: dict[str, str]  # by code, why a check could not run
    caveat: str
    _assumed: list[str] = PrivateAttr([])

    @property
    def assumed(self) -> list[str]:
        """What each value of a status was taken to mean, where no description says it."""
        return self._assumed

    @property
    def flagged(self) -> list[str]:
        """The leaks, then the suspects."""
        verdicts = [(name, column.verdict) for name, column in self.columns.items()]
        return [name for kind in ("leak", "suspect") for name, was in verdicts if was == kind]

    @property
    def open_leaks(self) -> list[str]:
        """The leaks that no description withholds, or gives a reason to keep."""
        return [n for n, column in self.columns.items() if column.open and column.verdict == "leak"]
