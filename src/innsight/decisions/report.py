"""Decisions in words, alike in figures, the report and the terminal."""

from innsight.base.artifacts import Results
from innsight.base.results import Interval, number
from innsight.base.sections import Picture, Section, Table
from innsight.base.stages import Summary
from innsight.base.verdict import Answer
from innsight.decisions import stages
from innsight.decisions.results import (
    Grouping,
    Groups,
    GroupScores,
    OneValueRule,
    Threshold,
    Variant,
)
from innsight.study.settings import Costs
from innsight.study.stages import FIT, REFIT

WHY = {
    "theory": "the break-even point of these costs",
    "cheapest": "clearly cheaper on validation rows than the break-even {theory:.2f}",
    "never": "acting from the break-even {theory:.2f} clearly lost on validation rows",
}
MOST = 0.9  # of the model's saving: a rule that reaches it all but matches the model
DECISIONS = {
    "resell": {
        "resold": "Resold",
        "walked": "Walked, of those who come",
        "missed": "Missed, of cancellations",
    },
    "call": {
        "resold": "Called",
        "walked": "Called, of those who come",
        "missed": "Missed, of cancellations",
    },
}
ACTING = {"resell": "Reselling", "call": "Calling"}
RATIO = {"resell": "Cost of a walk, in empty rooms", "call": "Worth of a catch, in calls"}
RULES = {"never": "Never act", "half": "From 0.5", "theory": "From break-even", "chosen": "Chosen"}
SCORES = {
    "cancel_rate": ("Cancel rate", ".1%"),
    "roc_auc": ("AUC", ".3f"),
    "calibration_error": ("Predicted less observed", "+.1%"),
}


def _rule_line(chosen: Threshold) -> str:
    verb = chosen.costs.action
    rule = f"{verb} from {chosen.threshold:.2f}" if chosen.threshold < 1 else f"never {verb}"
    if chosen.by_booking:
        rule = f"{verb} from each booking's own break-even, {chosen.threshold:.2f} at the median"
    why = WHY[chosen.rule].format(theory=chosen.theory)
    return f"Threshold: {rule} ({why}), where {costs_line(chosen.costs)}."


def threshold_line(chosen: Threshold) -> str:
    cost = chosen.test.cost
    return (
        f"{_rule_line(chosen)} On all {chosen.test.bookings:,} test bookings (copies included) it "
        f"costs {cost['chosen']:.2f} a booking, against {cost['never']:.2f} for never acting and "
        f"{cost['half']:.2f} at 0.5. {_one_value_line(chosen)}That ranks rules; it is not money "
        "saved."
    )


def _one_value_rule(rule: OneValueRule, costs: Costs) -> str:
    value = "empty" if rule.value is None else f'"{rule.value}"'
    values = f"{rule.value} {rule.side}" if rule.side else value
    return f"{costs.action} if {rule.column} is {values}"


def _no_real_lead(threshold: Threshold) -> str:
    """Return why the model gains next to nothing on the one-value rule, or nothing if it does."""
    if threshold.one_value is None:
        return ""
    cost = threshold.test.cost
    by_rule, by_model = (cost["never"] - cost[rule] for rule in ("one_value", "chosen"))
    if by_rule >= by_model:
        return ": the model does no better"
    if by_rule >= MOST * by_model:
        return f": it all but matches the model, with {by_rule / by_model:.0%} of its saving"
    return "" if threshold.one_value.clearly_beaten else ": the model's lead is within noise"


def _one_value_line(threshold: Threshold) -> str:
    if "one_value" not in threshold.model_fields_set:  # a stored study that never tried one
        return ""
    if threshold.one_value is None:
        return "No rule on one value of a column paid on the validation rows. "
    return (
        f"The best one-value rule, {_one_value_rule(threshold.one_value, threshold.costs)}, costs "
        f"{threshold.test.cost['one_value']:.2f}{_no_real_lead(threshold)}. "
    )


def threshold_worth(chosen: Threshold) -> Answer:
    """Return what acting on single bookings is worth, beside doing nothing and a simple rule."""
    test, costs, caution = chosen.test, chosen.costs, [*filter(None, [chosen.caution])]
    if not test.confusion.true_positive + test.confusion.false_positive:
        idle = f"No booking is risky enough to {costs.action}, where {costs_line(costs)}."
        return Answer("bad", "Nothing, at these costs.", [idle, *caution])
    start = f"a probability of {chosen.threshold:.2f}"
    said = (
        f"{ACTING[costs.action]} from {'its own break-even' if chosen.by_booking else start}, a "
        f"booking costs {test.cost['chosen']:.2f}, against {test.cost['never']:.2f} for never "
        "acting"
    )
    if chosen.one_value:
        rule = _one_value_rule(chosen.one_value, costs)
        said += f" and {test.cost['one_value']:.2f} for a simple rule ({rule})"
    reasons = [f"{said}. That ranks rules; it is not money saved.", *caution]
    if not test.saving.value > 0:
        return Answer("bad", "Nothing: never acting does as well, or better.", reasons)
    if not test.saving.low > 0:
        return Answer("wary", "Nothing that can be told from chance.", reasons)
    if chosen.one_value and test.saving.high < test.cost["never"] - test.cost["one_value"]:
        return Answer("bad", "Less than a simple rule.", reasons)
    if _no_real_lead(chosen):
        return Answer("wary", "About as much as a simple rule.", reasons)
    rival = "a simple rule" if chosen.one_value else "never acting"
    return Answer("good", f"It does clearly better than {rival}.", reasons)


def costs_line(costs: Costs) -> str:
    """Return the costs that the action depends on."""
    unit = "% of the stay's value" if costs.basis == "price" else ""
    if costs.action == "call":
        most = f", at most {costs.budget} calls for a day's arrivals" if costs.budget else ""
        return f"a call costs {costs.call:g} and a catch is worth {costs.catch:g}{unit}{most}"
    line = f"a walk costs {costs.walk:g}{unit} and an empty room {costs.empty:g}{unit[:1]}"
    if costs.group:
        whom = f"{costs.group} is {' or '.join(costs.group_values)}"
        line += f" (a walk {costs.group_walk:g}{unit[:1]} where {whom})"
    return line


def calibration_section(results: Results) -> Section:
    rates, model = results[stages.BASE_RATE], results[FIT]
    test, error = rates.test, rates.test.error
    side = "low" if error.high < 0 else "high" if error.low > 0 else None
    finding = (
        f"The probabilities average {test.predicted:.1%} on the {test.rows:,} test rows, and "
        f"{test.observed:.1%} cancelled: "
        + (f"they run {side}." if side else "the difference is within chance.")
    )
    evidence: list[str | Table | Picture] = [
        f"Calibration in use: {model.calibration}. It was settled on the validation rows, "
        "which the model that predicted them had not seen. No calibration can foresee a later "
        "change in the cancel rate: `innsight review` watches for one.",
        Table(
            "Predicted against observed",
            ["Part", "Rows", "Predicted", "Observed", "Difference (95% interval)"],
            [
                [
                    part,
                    f"{at.rows:,}",
                    f"{at.predicted:.1%}",
                    f"{at.observed:.1%}",
                    f"{at.error:+.1%}",
                ]
                for part, at in (("validation", rates.validation), ("test", test))
            ],
        ),
    ]
    if losses := model.calibration_losses:
        caption = "Each calibration, fitted on half of the validation rows and scored on the rest"
        rows = [[method, f"{loss:.4f}"] for method, loss in losses.items()]
        evidence.append(Table(caption, ["Calibration", "Log loss"], rows))
        evidence.append("A calibration replaces a simpler one only if its loss is clearly lower.")
    evidence.append(
        f"Drift by month is not applicable: {rates.not_applicable}."
        if rates.not_applicable
        else Picture(results[stages.BASE_RATE_FIGURE], "Observed and predicted rates by month")
    )
    if REFIT in results:
        evidence.append(
            f"The model for use follows the same recipe on {results[REFIT].rows:,} rows with "
            "matured outcomes, the test rows included. No score on this page is its own."
        )
    return Section("Calibration and drift", [finding], evidence, "quality")


def _threshold(line: Variant) -> str:
    if line.by_booking:
        return f"own, median {line.threshold:.2f}"
    return f"{line.threshold:.2f}" if line.threshold < 1 else "never"


def _table(caption: str, heading: str, lines: list[Variant]) -> Table:
    return Table(
        caption,
        [heading, "Threshold", "Acted on", "Of those, cancel", "Caught", "Saving a booking"],
        [
            [
                f"{line.ratio or line.budget:.3g}",
                _threshold(line),
                *(number(share, ".1%") for share in (line.flagged, line.precision, line.recall)),
                format(line.interval("saving"), ".2f"),
            ]
            for line in lines
        ],
    )


def costs_section(results: Results) -> Section:
    chosen = results[stages.THRESHOLD]
    test, counts = chosen.test, chosen.test.confusion
    rules = dict(RULES)
    if chosen.one_value:
        rules["one_value"] = f"One value: {_one_value_rule(chosen.one_value, chosen.costs)}"
    evidence: list[str | Table | Picture] = [
        f"Of {test.bookings:,} test bookings, copies "
        f"included, the rule acts on {counts.true_positive:,} that cancel and "
        f"{counts.false_positive:,} that come, and misses {counts.false_negative:,}. Against "
        f"never acting, its saving a booking is {test.saving:+.2f}, with a 95% interval.",
        "These savings rank rules. Most cancellations come early enough for the room to be sold "
        "again anyway, so only the backtest speaks of money.",
        Table(
            "Each rule on the test rows",
            ["Rule", "Cost a booking"],
            [[rules[rule], f"{cost:.2f}"] for rule, cost in test.cost.items()],
        ),
        Picture(results[stages.THRESHOLD_FIGURE], "Cost, precision and recall by threshold"),
    ]
    if stages.SENSITIVITY in results:
        moved = results[stages.SENSITIVITY]
        evidence += [
            Picture(
                results[stages.SENSITIVITY_FIGURE], "The threshold and the saving by cost ratio"
            ),
            _table("If the costs were other", RATIO[moved.action], moved.by_ratio),
        ]
        if moved.by_budget:
            calling = chosen.costs.model_copy(update={"action": "call", "budget": None})
            caption = f"Calls on a budget, where {costs_line(calling)}"
            evidence.append(_table(caption, "Most calls a day", moved.by_budget))
    findings = [threshold_line(chosen), *filter(None, [chosen.caution])]
    return Section("Threshold and costs", findings, evidence, "worth")


def _by_group(
    caption: str, groups: list[GroupScores], measures: dict[str, tuple[str, str]]
) -> Table:
    return Table(
        caption,
        ["Group", "Bookings", *(heading for heading, _ in measures.values())],
        [
            [
                group.group,
                f"{group.bookings:,}",
                *(format(group.interval(name), form) for name, (_, form) in measures.items()),
            ]
            for group in groups
        ],
    )


def _points(gap: Interval) -> str:
    return format(gap, ".1%").replace("%", "")


def _gaps(name: str, grouping: Grouping, headings: dict[str, str]) -> list[str | Table]:
    column, added = grouping.column, grouping.added_cost
    shown = {"gap": "Gap"} | ({"without": f"Without {column}", "change": "Change"} if added else {})
    rows = [
        [headings[decision], gap.most, gap.least, *(_points(getattr(gap, k)) for k in shown)]
        for decision, gap in grouping.gaps.items()
    ]
    header = ["Share", "Highest", "Lowest", *shown.values()]
    parts: list[str | Table] = (
        [Table(f"Widest gaps by {name}, in percentage points", header, rows)] if rows else []
    )
    if added:
        parts.append(f"Without {column}, a booking's cost changes by {added:+.2f}.")
    elif not grouping.feature:
        parts.append(f"{column} is no feature: these gaps arise through other columns.")
    if grouping.timing != "booking":
        parts.append(
            f"{column} is written after booking, so the outcome may itself decide the group that a "
            "booking falls in. Read these gaps with that in mind."
        )
    return parts


def _findings(compared: Groups) -> list[str]:
    clear = [
        (gap.gap.value, name, gap)
        for name, grouping in compared.groupings.items()
        if (gap := grouping.gaps.get("resold")) and gap.gap.low > 0
    ]
    if not clear:
        return []
    _, name, gap = max(clear, key=lambda each: each[0])
    verb = DECISIONS[compared.action]["resold"].lower()
    return [
        f"The rule falls unevenly by {name}: of the test bookings, copies included, the share "
        f'{verb} is higher for "{gap.most}" than for "{gap.least}" by '
        f"{_points(gap.gap)} percentage points."
    ]


def groups_section(results: Results) -> Section:
    compared = results[stages.GROUPS]
    if compared.not_applicable:
        return Section("By group", [], [f"Not applicable: {compared.not_applicable}."], "worth")
    headings = DECISIONS[compared.action]
    decided = {name: (heading, ".1%") for name, heading in headings.items()}
    evidence: list[str | Table | Picture] = [
        "Test rows at the chosen threshold, with 95% intervals. A gap lies between the highest and "
        "the lowest of several groups, so it leans wide.",
        Picture(results[stages.GROUPS_FIGURE], "Calibration and decisions for each group"),
    ]
    for name, grouping in compared.groupings.items():
        evidence += [
            _by_group(f"Scores by {name}", grouping.groups, SCORES),
            _by_group(f"Decisions by {name}", grouping.groups, decided),
            *_gaps(name, grouping, headings),
        ]
    return Section("By group", _findings(compared), evidence, "worth")


def threshold_summary(results: Results) -> Summary:
    chosen = results[stages.THRESHOLD]
    threshold, cost = chosen.threshold, chosen.test.cost
    return Summary(
        lines=[_rule_line(chosen)],
        note=[_rule_line(chosen)],
        metrics={"threshold": threshold, "theory": chosen.theory}
        | {f"cost_{rule}": each for rule, each in cost.items()},
        headline={"threshold": round(threshold, 5), "cost": round(cost["chosen"], 2)},
        row={
            "threshold": threshold,
            "cost": cost["chosen"],
            "cost_one_value": cost.get("one_value"),
        },
    )
