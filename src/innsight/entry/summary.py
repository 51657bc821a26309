"""A finished study in a few numbers, and in a few plain lines."""

from pathlib import Path
from typing import Any

from innsight.entry.results import Results

HEADLINE = "metrics/summary.json"
WHY = {
    "theory": "the break-even point of these costs",
    "cheapest": "clearly cheaper on validation rows than the break-even {theory:.2f}",
    "never": "acting from the break-even {theory:.2f} clearly lost on validation rows",
}
MOST = 0.9  # of the model's saving: a rule that reaches it all but matches the model


def headline(results: Results) -> dict[str, Any]:
    """Return the few figures that `dvc metrics show` and `dvc exp show` have room for."""
    scores, threshold = results["metrics/scores.json"], results["metrics/threshold.json"]
    shown = ("roc_auc", "pr_auc", "log_loss", "brier")
    return {
        "table": scores["about"]["dataset"],
        "leaky": scores["leaky"],
        "test": {name: round(scores["test"][name], 5) for name in shown},
        "threshold": round(threshold["threshold"], 5),
        "cost": round(threshold["test"]["cost"]["chosen"], 2),
    }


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


def threshold_line(results: Results) -> str:
    found = results["metrics/threshold.json"]
    cost, verb = found["test"]["cost"], found["costs"]["action"]
    rule = f"{verb} from {found['threshold']:.2f}" if found["threshold"] < 1 else f"never {verb}"
    if found["by_booking"]:
        rule = f"{verb} from each booking's own break-even, {found['threshold']:.2f} at the median"
    return (
        f"Threshold: {rule} ({WHY[found['rule']].format(**found)}). On all "
        f"{found['test']['bookings']:,} test bookings (copies included) it costs "
        f"{cost['chosen']:.2f} a booking, against {cost['never']:.2f} for never acting and "
        f"{cost['half']:.2f} at 0.5. {_one_value_line(found)}That compares rules; it is not money "
        "saved."
    )


def one_value_rule(threshold: dict[str, Any]) -> str:
    rule = threshold["one_value"]
    value = "empty" if rule["value"] is None else f'"{rule["value"]}"'
    return f"{threshold['costs']['action']} if {rule['column']} is {value}"


def _one_value_line(threshold: dict[str, Any]) -> str:
    if "one_value" not in threshold:
        return ""
    if threshold["one_value"] is None:
        return "No rule on one value of a column paid on the validation rows. "
    cost = threshold["test"]["cost"]
    by_rule, by_model = (cost["never"] - cost[rule] for rule in ("one_value", "chosen"))
    verdict = ""
    if by_rule >= by_model:
        verdict = ": the model does no better"
    elif by_rule >= MOST * by_model:
        verdict = f": it all but matches the model, with {by_rule / by_model:.0%} of its saving"
    elif not threshold["one_value"]["clearly_beaten"]:
        verdict = ": the model's lead is within noise"
    return (
        f"The best one-value rule, {one_value_rule(threshold)}, costs "
        f"{cost['one_value']:.2f}{verdict}. "
    )


def leak_line(results: Results) -> str:
    leaks = results["metrics/scores.json"]["about"]["leaks"]
    return f"LEAKY: {', and '.join(leaks)}. New bookings will not score this well." if leaks else ""


def note(results: Results) -> str:
    """Return the description of a study's MLflow run."""
    lines = (line(results) for line in (baseline_line, leak_line, score_line, threshold_line))
    return "\n\n".join(filter(None, lines))


def closing_lines(results: Results, folder: Path = Path()) -> str:
    """Return what a run prints last."""
    odd = [f"{o['what']} ({o['rows']:,})" for o in results["metrics/ingest.json"]["oddities"]]
    withheld = [column["column"] for column in results["metrics/boundary.json"]["withheld"]]
    lines = [
        baseline_line(results),
        rows_line(results),
        *results["metrics/ingest.json"]["notes"],
        f"Odd rows, kept: {', '.join(odd)}." if odd else "",
        score_line(results),
        leak_line(results),
        f"Withheld: {', '.join(withheld) or 'nothing'}.",
        threshold_line(results),
        results["metrics/threshold.json"]["caution"],
        f"Next: {folder / 'metrics'}/ has the figures and tables. `innsight report` makes one "
        "page of them, `innsight ui` opens MLflow, and `innsight predict FILE` scores bookings.",
    ]
    return "\n".join(line for line in lines if line)
