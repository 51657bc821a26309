"""A study in words: its sections of the report, its summary and its MLflow run."""

import math
from collections.abc import Mapping
from typing import Any

from innsight.base.artifacts import Results
from innsight.base.results import plain
from innsight.base.runs import Record, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import as_word, fingerprint, flattened
from innsight.base.stages import Summary
from innsight.study import answers
from innsight.study.results import Feature, Fit, Metrics, OddsRatio, Parts, Scores
from innsight.study.settings import StudyConfig
from innsight.study.stages import (
    COLUMNS,
    DECILES,
    FIT,
    GATE,
    INGESTION,
    SCORES,
    SCORES_FIGURE,
    SPLIT,
    TWINS,
)

SETTINGS = ("dedupe", "boundary", "split", "features", "model", "training", "costs", "seed")
MAIN_SCORES = ("roc_auc", "pr_auc", "log_loss", "brier")
HEADINGS = {
    "roc_auc": "AUC",
    "pr_auc": "PR-AUC",
    "log_loss": "Log loss",
    "brier": "Brier",
    "accuracy": "Accuracy",
    "mean_predicted": "Mean probability",
}
MOST_RATIOS = 25


def tested_rows(scores: Scores) -> str:
    """Return the test rows in words."""
    copies = "copies left out" if scores.rows.copies_dropped else "any copies included"
    return f"{scores.rows.test:,} test bookings ({copies})"


def rows_line(scores: Scores, split: Parts) -> str:
    rows = scores.rows
    gone = {
        "set aside": rows.set_aside,
        "joined to another row": rows.joined,
        "not yet decided": rows.undecided,
        "copy" if rows.copies_dropped == 1 else "copies": rows.copies_dropped,
    }
    less = ", ".join(f"{count:,} {why}" for why, count in gone.items() if count)
    return (
        f"{scores.provenance.dataset}: {rows.read:,} rows read, {rows.kept:,} kept"
        + (f" (less {less})" if less else "")
        + f", {rows.test:,} tested"
        + (f" from {split.test_from} on." if split.test_from else f" in a {split.split} split.")
    )


def score_line(scores: Scores, model: str) -> str:
    test, column, spread = scores.test, scores.baselines.column, scores.spread.get("roc_auc")
    return (
        f"On {tested_rows(scores)}, {model} scores AUC {test.roc_auc:.3f}"
        + (f" ({spread.min:.3f} to {spread.max:.3f} by window)" if spread else "")
        + f" and log loss {test.log_loss:.3f}, against {column.roc_auc:.3f} and "
        f"{column.log_loss:.3f} for {column.name} alone, and 0.500 and "
        f"{scores.baselines.constant.log_loss:.3f} for a constant rate."
    )


def _scores_table(caption: str, rows: Mapping[str, Metrics]) -> Table:
    cells = [[name, *(f"{getattr(rows[name], key):.3f}" for key in HEADINGS)] for name in rows]
    return Table(caption, ["", *HEADINGS.values()], cells)


def _of_the_family(fit: Fit) -> str | Table:
    if fit.share_under_0 is not None:
        return (
            f"Before clipping, the line predicts under 0 for {fit.share_under_0:.1%} of the "
            f"test rows and over 1 for {fit.share_over_1:.1%}."
        )

    def strength(ratio: OddsRatio) -> float:
        value = ratio.per_deviation or ratio.odds_ratio
        return max(value, 1 / value)

    ratios = [ratio for ratio in fit.odds_ratios if 0 < ratio.odds_ratio < math.inf]
    strongest = sorted(ratios, key=strength, reverse=True)[:MOST_RATIOS]
    rows = [[ratio.feature, ratio.value, f"{ratio.odds_ratio:.3f}"] for ratio in strongest]
    return Table("The strongest odds ratios", ["Column", "Change", "Odds ratio"], rows)


def scores_section(results: Results) -> Section:
    scores, fit = results[SCORES], results.get(FIT)  # which another study may have replaced
    model = fit.model if fit else "the model"
    test, column, constant = scores.test, scores.baselines.column, scores.baselines.constant
    beside = {model: test, f"{column.name} alone": column, "a constant rate": constant}
    windows = {f"window {n}": metrics for n, metrics in enumerate(scores.folds, 1)}
    tenths = [
        [
            str(row.decile),
            f"{row.rows:,}",
            f"{row.predicted:.1%}",
            f"{row.observed:.1%} ({row.low:.1%} to {row.high:.1%})",
            f"{row.share_of_cancellations:.0%}",
        ]
        for row in results[DECILES].itertuples()
    ]
    header = ["Tenth", "Rows", "Predicted", "Cancelled (95% interval)", "Cancellations so far"]
    curves = "ROC, precision-recall and reliability curves of the test rows"
    return Section(
        "The score",
        [score_line(scores, model)],
        [
            f"Of the test rows {test.observed:.1%} cancelled, so always naming the commoner "
            f"outcome has an accuracy of {test.majority_accuracy:.3f}. A higher AUC and PR-AUC "
            "are better, and a lower log loss and Brier.",
            _scores_table("Test rows", beside),
            _scores_table("Each window of the test period, after refitting", windows),
            Picture(results[SCORES_FIGURE], curves),
            Table("Test rows by tenth, riskiest first", header, tenths),
            *([_of_the_family(fit)] if fit else []),
        ],
        "quality",
    )


def rows_section(results: Results) -> Section | None:
    """Return the account of rows and columns, unless an earlier stage has since run on others."""
    if not all(artifact in results for artifact in (INGESTION, TWINS, COLUMNS)):
        return None
    ingestion, twins = results[INGESTION], results[TWINS]
    columns, split = results[COLUMNS], results[SPLIT]
    account = {
        "Read": ingestion.rows.read,
        "Set aside as unusable (see set_aside.csv)": ingestion.rows.set_aside,
        "Joined to another night or snapshot of their booking": ingestion.rows.joined,
        "Outcome not known yet": ingestion.rows.undecided,
        "Later copies, dropped": twins.rows.copies_dropped,
        "Before the test part": split.rows.before_test,
        "In neither part": split.rows.unused,
        "Tested": split.rows.test,
    }
    late = [column for column in columns.withheld if column.timing != "booking"]
    findings = [f"Columns withheld as written after booking: {len(late)}."] if late else []
    if columns.late:
        findings.append(f"Columns used though written after booking: {len(columns.late)}.")
    copies = "No row repeats another."
    if twins.later_copies:
        repeat = f"{twins.later_copies:,} repeat" + "s" * (twins.later_copies == 1)
        copies = f"Of {ingestion.rows.read:,} rows, {repeat} an earlier one."
    rates = (twins.cancel_rate_with_a_copy, twins.cancel_rate_without)
    if not math.isnan(sum(rates)):
        copies += " Rows with a copy cancel at {:.1%}, and the others at {:.1%}.".format(*rates)
    dense = [
        [c.column, c.value, f"{c.rows:,}", f"{c.share_with_a_copy:.0%}"] for c in twins.clusters
    ]
    odd = [[each.what, f"{each.rows:,}", f"{each.first_row:,}"] for each in ingestion.oddities]
    withheld = [[each.column, each.timing, each.why] for each in columns.withheld]
    return Section(
        "Rows and columns",
        [copies, *findings],
        [
            f"The split is {split.split}"
            + (f", with testing from {split.test_from}" if split.test_from else "")
            + f", and dedupe is {twins.dedupe}. Copies are mostly the rooms of one block. They "
            "are real rooms, so money and room totals always count them.",
            *ingestion.notes,
            Table("Every row", ["", "Rows"], [[k, f"{n:,}"] for k, n in account.items() if n]),
            Table("Odd values, which stay in", ["What", "Rows", "First row"], odd),
            Table("Where copies cluster", ["Column", "Value", "Rows", "With a copy"], dense),
            Table("Columns withheld", ["Column", "Written at", "Why"], withheld),
            f"The model uses {', '.join(columns.features)}.",
        ],
        "trust",
    )


def feature_line(feature: Feature) -> str:
    """Return what the time-travel check found of an own feature. A declared one needs none."""
    if feature.not_checked:
        return f"{feature.name} reads no own or test outcome. Not checked: {feature.not_checked}."
    verdict = f"reads {', '.join(feature.late)} too early" if feature.late else "passed"
    return f"Time travel to {len(feature.days)} days: {feature.name} {verdict}." * bool(
        feature.days
    )


def scores_summary(results: Results) -> Summary:
    scores, ingestion = results[SCORES], results[INGESTION]
    odd = [f"{each.what} ({each.rows:,})" for each in ingestion.oddities]
    withheld = [each.column for each in results[COLUMNS].withheld]
    score = score_line(scores, results[FIT].model)
    leaks = scores.provenance.wording.phrase("; ".join(answers.leaks(results)))
    doubts = "; ".join(name for doubt in answers.doubts(results) for name in doubt.columns)
    return Summary(
        lines=[
            rows_line(scores, results[SPLIT]),
            *ingestion.notes,
            f"Odd rows, kept: {', '.join(odd)}." if odd else "",
            score,
            *map(feature_line, results[GATE].features if GATE in results else ()),
            f"Withheld: {', '.join(withheld) or 'nothing'}.",
        ],
        note=[score],
        tags={"leaky": as_word(bool(leaks)), "leaks": leaks, "doubts": doubts},
        headline={
            "table": scores.provenance.dataset,
            "leaky": bool(leaks),
            "test": {name: round(getattr(scores.test, name), 5) for name in MAIN_SCORES},
        },
        row={
            "dataset": scores.provenance.dataset,
            "leaky": scores.leaky,
            **({"doubts": doubts} if doubts else {}),
            "validation_roc_auc": scores.validation.roc_auc,
            "validation_log_loss": scores.validation.log_loss,
            **dict(scores.test),
            "test_rows": scores.rows.test,
            "scored_rows": scores.scored_rows,
            "digest": scores.provenance.digest,
        },
    )


def parameters(config: StudyConfig) -> dict[str, str]:
    """Return the settings under the keys that set them on the command line."""
    return setting_words(config.dataset.name, config.values(*SETTINGS))


def setting_words(dataset: str, values: Mapping[str, Any]) -> dict[str, str]:
    overrides = {key.removesuffix(".name"): as_word(value) for key, value in flattened(values)}
    return {"dataset": dataset, **overrides}


def scores_record(
    params: dict[str, str], scores: Scores, further: Mapping[str, float] | None = None
) -> Record:
    """Return the MLflow run, without files, of these settings and their scores."""
    provenance = scores.provenance
    numbers = {
        **dict(scores.test),
        **{f"validation_{name}": value for name, value in scores.validation},
        **{f"rows.{name}": count for name, count in scores.rows},
        **{
            f"baseline_{baseline}_{name}": getattr(metrics, name)
            for baseline, metrics in scores.baselines
            for name in MAIN_SCORES
        },
        "leaky": provenance.leaky,
        **(further or {}),
    }
    metrics = {name: float(value) for name, value in plain(numbers).items() if value is not None}
    # The scores stand for the code: an edit that changes no number is the same result.
    rounded = {name: round(value, 9) for name, value in metrics.items()}
    key = fingerprint([plain(provenance), params, scores.features, rounded])
    choices = " ".join(params[key] for key in ("model", "split", "dedupe", "boundary"))
    name = f"{provenance.dataset} {choices}" + (" (leaky)" if provenance.leaky else "")
    return Record(key, name, params, metrics, provenance_tags(provenance, scores.scored_rows))


def study_record(config: StudyConfig, results: Results, summary: Summary) -> Record:
    return scores_record(parameters(config), results[SCORES], summary.metrics)
