"""A study in words: its sections of the report, its summary and its MLflow run."""

from typing import Any

from innsight.base.artifacts import Results
from innsight.base.runs import Record, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import as_word, fingerprint, flattened
from innsight.base.stages import Summary
from innsight.study.settings import StudyConfig
from innsight.study.stages import COLUMNS, INGESTION, SCORES

SETTINGS = ("dedupe", "boundary", "split", "features", "model", "training", "costs", "seed")


def parameters(config: StudyConfig) -> dict[str, str]:
    """Return the settings under the keys that set them on the command line."""
    return setting_words(config.dataset.name, config.values(*SETTINGS))


def setting_words(dataset: str, values: dict[str, Any]) -> dict[str, str]:
    words = {key.removesuffix(".name"): as_word(value) for key, value in flattened(values)}
    return {"dataset": dataset, **words}


def scores_record(
    params: dict[str, str], scores: dict[str, Any], further: dict[str, float] | None = None
) -> Record:
    """Return the run, without files, of these settings and their metrics/scores.json."""
    about = scores["about"]
    numbers = {
        **scores["test"],
        **{f"validation_{name}": value for name, value in scores["validation"].items()},
        **dict(flattened({"rows": scores["rows"]})),
        **{
            f"baseline_{baseline}_{name}": found[name]
            for baseline, found in scores["baselines"].items()
            for name in ("roc_auc", "pr_auc", "log_loss", "brier")
        },
        "leaky": int(about["leaky"]),
        **(further or {}),
    }
    metrics = {name: float(number) for name, number in numbers.items() if number is not None}
    # The scores stand for the code: an edit that changes no number is the same result.
    result = [about, params, scores["features"], {k: round(n, 9) for k, n in metrics.items()}]
    choices = " ".join(params[key] for key in ("model", "split", "dedupe", "boundary"))
    name = f"{about['dataset']} {choices}" + (" (leaky)" if about["leaky"] else "")
    return Record(
        fingerprint(result),
        name,
        params,
        metrics,
        provenance_tags(about, scores.get("scored_rows")),
    )


def rows_line(results: Results) -> str:
    scores, split = results["metrics/scores.json"], results["metrics/split.json"]
    rows, start = scores["rows"], split["test_from"]
    gone = {
        "set_aside": "set aside",
        "joined": "joined to another row",
        "undecided": "not yet decided",
        "copies_dropped": "copies",
    }
    less = ", ".join(f"{rows[key]:,} {words}" for key, words in gone.items() if rows[key])
    return (
        f"{scores['about']['dataset']}: {rows['read']:,} rows read, {rows['kept']:,} kept"
        + (f" (less {less})" if less else "")
        + f", {rows['test']:,} tested"
        + (f" from {start} on." if start else f" in a {split['split']} split.")
    )


def tested_rows(scores: dict[str, Any]) -> str:
    """Return the rows that a metrics/scores.json counts."""
    copies = "copies left out" if scores["rows"]["copies_dropped"] else "any copies included"
    return f"{scores['rows']['test']:,} test bookings ({copies})"


def baseline_line(results: Results) -> str:
    """Return the warning that a baseline does better, by the figures shown, or nothing."""
    scores = results["metrics/scores.json"]
    test, column = scores["test"], scores["baselines"]["column"]
    rivals = {"a constant rate": scores["baselines"]["constant"], f"{column['name']} alone": column}
    for key, measure, sign in (("roc_auc", "AUC", 1), ("log_loss", "log loss", -1)):
        name, best = max(rivals.items(), key=lambda rival: sign * rival[1][key])
        if sign * round(test[key], 3) < sign * round(best[key], 3):
            return (
                f"THE MODEL LOSES TO ITS BASELINE: its {measure} is {test[key]:.3f}, against "
                f"{best[key]:.3f} for {name}. Try another model before acting on this one."
            )
    return ""


def score_line(results: Results) -> str:
    scores = results["metrics/scores.json"]
    test, column = scores["test"], scores["baselines"]["column"]
    spread = scores.get("spread", {}).get("roc_auc")
    return (
        f"On {tested_rows(scores)}, "
        f"{results['metrics/model.json']['model']} scores AUC {test['roc_auc']:.3f}"
        + (f" ({spread['min']:.3f} to {spread['max']:.3f} by window)" if spread else "")
        + f" and log loss {test['log_loss']:.3f}, against {column['roc_auc']:.3f} and "
        f"{column['log_loss']:.3f} for {column['name']} alone, and 0.500 and "
        f"{scores['baselines']['constant']['log_loss']:.3f} for a constant rate."
    )


def leak_line(results: Results) -> str:
    leaks = results["metrics/scores.json"]["about"]["leaks"]
    return f"LEAKY: {', and '.join(leaks)}. New bookings will not score this well." if leaks else ""


SCORES_READS = (
    "metrics/scores.json",
    "metrics/model.json",
    "metrics/scores.png",
    "metrics/deciles.csv",
)
HEADINGS = {
    "roc_auc": "AUC",
    "pr_auc": "PR-AUC",
    "log_loss": "Log loss",
    "brier": "Brier",
    "accuracy": "Accuracy",
    "mean_predicted": "Mean probability",
}
MOST_RATIOS = 25


def _scores(caption: str, rows: dict[str, dict[str, Any]]) -> Table:
    cells = [[name, *(f"{found[key]:.3f}" for key in HEADINGS)] for name, found in rows.items()]
    return Table(caption, ["", *HEADINGS.values()], cells)


def _of_the_family(model: dict[str, Any]) -> list[str | Table]:
    if "share_under_0" in model:
        return [
            f"Before clipping, the line predicts under 0 for {model['share_under_0']:.1%} of the "
            f"test rows and over 1 for {model['share_over_1']:.1%}."
        ]

    def strength(ratio: dict[str, Any]) -> float:
        value = ratio.get("per_deviation") or ratio["odds_ratio"]
        return float(max(value, 1 / value))

    ratios = [ratio for ratio in model.get("odds_ratios", ()) if ratio["odds_ratio"]]
    strongest = sorted(ratios, key=strength, reverse=True)[:MOST_RATIOS]
    rows = [[r["feature"], r["value"], f"{r['odds_ratio']:.3f}"] for r in strongest]
    return [Table("The strongest odds ratios", ["Column", "Change", "Odds ratio"], rows)]


def scores_section(results: Results) -> Section | None:
    if SCORES_READS[0] not in results:
        return None
    scores, model, picture, deciles = (results[name] for name in SCORES_READS)
    test, baselines = scores["test"], scores["baselines"]
    beside = {
        model["model"]: test,
        f"{baselines['column']['name']} alone": baselines["column"],
        "a constant rate": baselines["constant"],
    }
    windows = {f"window {n}": found for n, found in enumerate(scores.get("folds", ()), 1)}
    tenths = [
        [
            str(row.decile),
            f"{row.rows:,}",
            f"{row.predicted:.1%}",
            f"{row.observed:.1%} ({row.low:.1%} to {row.high:.1%})",
            f"{row.share_of_cancellations:.0%}",
        ]
        for row in deciles.itertuples()
    ]
    header = ["Tenth", "Rows", "Predicted", "Cancelled (95% interval)", "Cancellations so far"]
    return Section(
        "The score",
        list(filter(None, [baseline_line(results), score_line(results)])),
        [
            f"Of the test rows {test['observed']:.1%} cancelled, so always naming the commoner "
            f"outcome has an accuracy of {test['majority_accuracy']:.3f}. A higher AUC and PR-AUC "
            "are better, and a lower log loss and Brier.",
            _scores("Test rows", beside),
            _scores("Each window of the test period, after refitting", windows),
            Picture(picture, "ROC, precision-recall and reliability curves of the test rows"),
            Table("Test rows by tenth, riskiest first", header, tenths),
            *_of_the_family(model),
        ],
    )


ROWS_READS = tuple(f"metrics/{step}.json" for step in ("ingest", "twins", "boundary", "split"))


def rows_section(results: Results) -> Section | None:
    if not all(name in results for name in ROWS_READS):
        return None
    ingest, twins, boundary, split = (results[name] for name in ROWS_READS)
    rows = ingest["rows"] | twins["rows"] | split["rows"]
    account = {
        "Read": rows["read"],
        "Set aside as unusable (see set_aside.csv)": rows["set_aside"],
        "Joined to another night or snapshot of their booking": rows["joined"],
        "Outcome not known yet": rows["undecided"],
        "Later copies, dropped": rows["copies_dropped"],
        "Before the test part": rows["before_test"],
        "In neither part": rows["unused"],
        "Tested": rows["test"],
    }
    late = [column for column in boundary["withheld"] if column["timing"] != "booking"]
    findings = [f"Columns withheld as written after booking: {len(late)}."] if late else []
    if boundary["late"]:
        findings.append(f"Columns used though written after booking: {len(boundary['late'])}.")
    copies = "No row repeats another."
    if twins["later_copies"]:
        copies = f"Of {rows['read']:,} rows, {twins['later_copies']:,} repeat an earlier one."
    rates = (twins["cancel_rate_with_a_copy"], twins["cancel_rate_without"])
    if None not in rates:
        copies += " Rows with a copy cancel at {:.1%}, and the others at {:.1%}.".format(*rates)
    clusters = [
        [c["column"], c["value"], f"{c['rows']:,}", f"{c['share_with_a_copy']:.0%}"]
        for c in twins["clusters"]
    ]
    odd = [[o["what"], f"{o['rows']:,}", f"{o['first_row']:,}"] for o in ingest["oddities"]]
    withheld = [[c["column"], c["timing"], c["why"]] for c in boundary["withheld"]]
    return Section(
        "Rows and columns",
        [copies, *findings],
        [
            f"The split is {split['split']}"
            + (f", with testing from {split['test_from']}" if split["test_from"] else "")
            + f", and dedupe is {twins['dedupe']}. Copies are mostly the rooms of one block. They "
            "are real rooms, so money and room totals always count them.",
            *ingest["notes"],
            Table("Every row", ["", "Rows"], [[k, f"{n:,}"] for k, n in account.items() if n]),
            Table("Odd values, which stay in", ["What", "Rows", "First row"], odd),
            Table("Where copies cluster", ["Column", "Value", "Rows", "With a copy"], clusters),
            Table("Columns withheld", ["Column", "Written at", "Why"], withheld),
            f"The model uses {', '.join(boundary['features'])}.",
        ],
    )


def scores_summary(results: Results) -> Summary:
    scores, ingestion = results[SCORES], results[INGESTION]
    odd = [f"{each.what} ({each.rows:,})" for each in ingestion.oddities]
    withheld = [each.column for each in results[COLUMNS].withheld]
    test, validation = scores.test, scores.validation
    shown = ("roc_auc", "pr_auc", "log_loss", "brier")
    return Summary(
        warnings=[baseline_line(results)],
        lines=[
            rows_line(results),
            *ingestion.notes,
            f"Odd rows, kept: {', '.join(odd)}." if odd else "",
            score_line(results),
            leak_line(results),
            f"Withheld: {', '.join(withheld) or 'nothing'}.",
        ],
        note=[leak_line(results), score_line(results)],
        headline={
            "table": scores.provenance.dataset,
            "leaky": scores.leaky,
            "test": {name: round(getattr(test, name), 5) for name in shown},
        },
        row={
            "dataset": scores.provenance.dataset,
            "leaky": scores.leaky,
            "validation_roc_auc": validation.roc_auc,
            "validation_log_loss": validation.log_loss,
            **dict(test),
            "test_rows": scores.rows.test,
            "scored_rows": scores.scored_rows,
            "digest": scores.provenance.digest,
        },
    )


def study_record(config: StudyConfig, results: Results, summary: Summary) -> Record:
    return scores_record(parameters(config), results["metrics/scores.json"], dict(summary.metrics))
