"""Whether the probabilities can be taken at face value, and how the base rate drifts."""

from innsight.entry.intervals import interval
from innsight.entry.report.section import Picture, Section, Table
from innsight.entry.results import Results

BASE_RATE, MODEL, REFIT = "metrics/base_rate.json", "metrics/model.json", "metrics/refit.json"
READS = (BASE_RATE, "metrics/base_rate.png", MODEL, REFIT)


def section(results: Results) -> Section | None:
    if BASE_RATE not in results:
        return None
    found, model = results[BASE_RATE], results[MODEL]
    test, error = found["test"], found["test"]["error"]
    side = "low" if (error["high"] or 0) < 0 else "high" if (error["low"] or 0) > 0 else None
    finding = (
        f"The probabilities average {test['predicted']:.1%} on the {test['rows']:,} test rows, and "
        f"{test['observed']:.1%} cancelled: "
        + (f"they run {side}." if side else "the difference is within chance.")
    )
    evidence: list[str | Table | Picture] = [
        f"Calibration in use: {model['calibration']}. It was settled on the validation rows, "
        "which the model that predicted them had not seen. No calibration can foresee a later "
        "change in the cancel rate: `innsight review` watches for one.",
        Table(
            "Predicted against observed",
            ["Part", "Rows", "Predicted", "Observed", "Difference (95% interval)"],
            [
                [
                    part,
                    f"{found[part]['rows']:,}",
                    f"{found[part]['predicted']:.1%}",
                    f"{found[part]['observed']:.1%}",
                    interval(found[part]["error"], "+.1%"),
                ]
                for part in ("validation", "test")
            ],
        ),
    ]
    if losses := model.get("calibration_losses"):
        caption = "Each calibration, fitted on half of the validation rows and scored on the rest"
        rows = [[method, f"{loss:.4f}"] for method, loss in losses.items()]
        evidence.append(Table(caption, ["Calibration", "Log loss"], rows))
        evidence.append("A calibration replaces a simpler one only if its loss is clearly lower.")
    evidence.append(
        f"Drift by month is not applicable: {found['not_applicable']}."
        if found["not_applicable"]
        else Picture(results["metrics/base_rate.png"], "Observed and predicted rates by month")
    )
    if REFIT in results:
        evidence.append(
            f"The model for use follows the same recipe on {results[REFIT]['rows']:,} rows with "
            "matured outcomes, the test rows included. No score on this page is its own."
        )
    return Section("Calibration and drift", [finding], evidence)
