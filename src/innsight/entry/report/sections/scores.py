"""The model's scores beside its baselines."""

from typing import Any

from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results
from innsight.entry.summary import baseline_line, score_line

READS = ("metrics/scores.json", "metrics/model.json", "metrics/scores.png", "metrics/deciles.csv")
SCORES = {
    "roc_auc": "AUC",
    "pr_auc": "PR-AUC",
    "log_loss": "Log loss",
    "brier": "Brier",
    "accuracy": "Accuracy",
    "mean_predicted": "Mean probability",
}
MOST_RATIOS = 25


def _scores(caption: str, rows: dict[str, dict[str, Any]]) -> Table:
    cells = [[name, *(f"{found[key]:.3f}" for key in SCORES)] for name, found in rows.items()]
    return Table(caption, ["", *SCORES.values()], cells)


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


def section(results: Results) -> Section | None:
    if READS[0] not in results:
        return None
    scores, model, picture, deciles = (results[name] for name in READS)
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
