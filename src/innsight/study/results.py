"""The results of a study's stages. Importing this module does not import pandas."""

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


class Twins(Result):
    dedupe: str
    rows: RowsKept
    later_copies: int
    rows_with_a_copy: int
    rows_with_a_twin: int
    largest_block: int
    cancel_rate_with_a_copy: Number
    cancel_rate_without: Number
    clusters: list[CopyCluster]


class Withheld(Value):
    column: str
    timing: Timing
    why: str


class Columns(Result):
    admitted: list[str]  # columns and groupings
    features: list[str]  # the file's own columns behind them
    late: list[str]  # those admitted although written after booking
    withheld: list[Withheld]


class Parts(Result):
    split: str
    test_from: str | None
    rows: RowsSplit
    test_rows_with_a_twin_before: int


class Tuning(Value):
    untuned_log_loss: Number
    log_loss: Number
    parameters: dict[str, int | Number]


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


class ColumnMetrics(Metrics):
    name: str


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
