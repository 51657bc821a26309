"""How a backtest and the coming nights are shown: in sentences and tables."""

import math

from innsight.base.artifacts import Results
from innsight.base.results import plain
from innsight.base.runs import Family, Record, note, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import fingerprint
from innsight.base.verdict import Answer
from innsight.overbooking.results import Backtest, HorizonScores, Selling, Stakes
from innsight.overbooking.stages import (
    BACKTEST,
    BACKTEST_FIGURE,
    BACKTEST_TABLE,
    NIGHTLY_FIGURE,
    OverbookingConfig,
)
from innsight.study.settings import Costs

RULES = {
    "forecast": "the forecast",
    "never": "never overbooking",
    "percentage": "a fixed percentage",
    "overall_rate": "the overall rate",
    "horizon_rate": "the rate at that horizon",
    "segment_rate": "the rate by segment",
    "foresight": "perfect foresight",
}
SUBJECT = "The overbooking backtest"
TITLE = "How many rooms to sell again"


def in_days(count: int) -> str:
    return f"{count} day" + "s" * (count != 1)


def verdict(backtest: Backtest) -> str:
    """Return how the advice compares with never overbooking, and whether that may be noise."""
    if not backtest.selling:
        return "No rooms were sold in this backtest: run `innsight backtest` again"
    if not backtest.selling.shares["forecast"]:
        return "The advice is never to overbook, as no rule was shown to beat that"
    size, rules = min(backtest.selling.sizes.items())
    share, where = rules["forecast"].share_of_never, f"At {size}% of peak rooms"
    if not math.isfinite(share.value) or round(share.value, 2) == 1:
        return f"{where}, the advice saves nothing on never overbooking"
    gap = f"{abs(1 - share.value):.0%} {'less' if share.value < 1 else 'more'}"
    noise = "" if share.low > 1 or share.high < 1 else " (within noise)"
    return f"{where}, the advice costs {gap}{noise} than never overbooking"


def overbooking_worth(backtest: Backtest) -> Answer | None:
    """Return what following the nightly limits is worth, where rooms were sold by them."""
    if not backtest.selling:
        return None
    if not backtest.selling.shares["forecast"]:
        never = chosen_rule(0, backtest.selling.practised_nights)
        return Answer("bad", "Nothing from overbooking.", [never])
    sizes = backtest.selling.sizes
    (size, tight), (largest, roomy) = min(sizes.items()), max(sizes.items())
    own, share = tight["forecast"], tight["forecast"].share_of_never
    if round(share.value, 2) == 1:
        same = (
            f"In a replay with rooms for {size}% of the peak occupancy, a night cost the same with "
            "the advice as without."
        )
        return Answer("bad", "Nothing from overbooking.", [same])
    said = [
        f"In a replay with rooms for {size}% of the peak occupancy, empty rooms and walked guests "
        f"cost {own.cost.value:,.0f} a night with the advice and {tight['never'].cost.value:,.0f} "
        f"without; at {largest}%, {roomy['forecast'].cost.value:,.0f} and "
        f"{roomy['never'].cost.value:,.0f}."
    ]
    if not share.value < 1:
        return Answer("bad", "Nothing from overbooking.", said)
    if not share.high < 1:
        return Answer("wary", "From overbooking, nothing that can be told from chance.", said)
    saved = f"Overbooking saves {1 - share.value:.0%} of what empty rooms cost a busy hotel."
    return Answer("good", saved, said)


def chosen_rule(share: float, nights: int) -> str:
    """Return what selling the earlier `nights` chose."""
    if not nights:
        return "The history is too short to try a rule on, so no night is overbooked."
    tried = f"In a replay of {nights:,} earlier nights"
    if not share:
        return f"{tried}, no rule safely beat never overbooking, so no night is overbooked."
    return (
        f"{tried}, it paid to sell again up to {share:.0%} of the rooms expected to fall through."
    )


def stakes(costs: Costs | Stakes, cap: float | None) -> str:
    """Return the costs, and any cap, that the limits follow."""
    unit = "% of the night's mean price" if costs.basis == "price" else ""
    return f"A walk costs {costs.walk:g}{unit} and an empty room {costs.empty:g}{unit}." + (
        f" The chance of walking anyone on a night is capped at {100 * cap:g}%." if cap else ""
    )


def _costs_of_rules(selling: Selling) -> str:
    """Return what the advice and its rivals cost. A rule that never overbooks is not repeated."""
    (size, rules), (largest, roomy) = min(selling.sizes.items()), max(selling.sizes.items())
    costs = {rule: f"{own.cost.value:,.0f}" for rule, own in rules.items()}
    simple = min(("percentage", "horizon_rate"), key=lambda rule: rules[rule].cost.value)
    rival = f", and {RULES[simple]} {costs[simple]}" * (costs[simple] != costs["never"])
    if costs["forecast"] == costs["never"]:
        best = f"With {RULES['foresight']} it would be {costs['foresight']}."
        if costs["foresight"] == costs["never"]:
            best = f"Even {RULES['foresight']} would save nothing."
        return (
            f"With rooms for {size}% of the peak occupancy, that costs {costs['never']} a night"
            f"{rival}. {best}"
        )
    return (
        f"Followed daily, with rooms for {size}% of the peak occupancy, it costs "
        f"{costs['forecast']} a night, and walks someone on "
        f"{rules['forecast'].nights_with_a_walk:.0%} of nights. Never overbooking costs "
        f"{costs['never']}{rival}. At {largest}% the advice costs "
        f"{roomy['forecast'].cost.value:,.0f}, against {roomy['never'].cost.value:,.0f}."
    )


def _findings(backtest: Backtest) -> list[str]:
    scope, horizon = backtest.headline()
    rooms, slept = backtest.scores["arrivals"][horizon], backtest.scores[scope][horizon].occupancy
    findings = [f"{verdict(backtest)}."]
    if backtest.selling and slept:
        findings = [
            f"{verdict(backtest)}. {_costs_of_rules(backtest.selling)}",
            f"{in_days(horizon)} ahead, the occupancy forecast is off by {slept.mae.value:.1f} "
            f"rooms on average, against {slept.pickup_mae.value:.1f} for capped additive pickup. "
            f"Its 90% interval holds {slept.coverage.value:.0%} of nights.",
        ]
    return [
        *findings,
        f"{in_days(horizon)} ahead, the forecast of a night's lost arrivals is off by "
        f"{rooms.mae['forecast'].value:.2f} rooms on average, against "
        f"{rooms.mae['horizon_rate'].value:.2f} for {RULES['horizon_rate']}. Its 90% interval "
        f"holds {rooms.coverage.value:.0%} of nights.",
        "All this counts every room, on the nights from {} to {}.".format(*backtest.tested),
    ]


def backtest_section(results: Results) -> Section:
    backtest = results[BACKTEST]
    if not backtest.applicable:
        return Section(TITLE, (), [f"{SUBJECT} is not applicable. {backtest.reason}"], "worth")
    (first, last), places = backtest.tested, backtest.properties
    others = f" ({places.too_small:,} more had too few bookings)" if places.too_small else ""
    evidence: list[str | Table | Picture] = [
        f"Nights from {first} to {last} were replayed, at {places.forecast:,} "
        f"{'property' if places.forecast == 1 else 'properties'}{others}. "
        f"{stakes(backtest.costs, backtest.walk_cap)} Each forecast used only what was known on "
        f"its day, and the model was fitted {len(backtest.refits)} times as the days passed. The "
        "baselines' rates were renewed on the same days. Brackets hold 95% intervals, from "
        "resampling fortnights.",
        Picture(results[BACKTEST_FIGURE], f"Errors and costs. {verdict(backtest)}."),
        *(_selling(backtest, backtest.selling) if backtest.selling else ()),
        Picture(results[NIGHTLY_FIGURE], "One property's forecasts and outcomes."),
        errors_table(backtest.scores),
        "Arrivals are the rooms due to check in on a night, and stays are all rooms booked for it. "
        "Against the horizon's rate is the forecast's mean error over that baseline's: under "
        "1, the forecast is closer.",
        "Assumptions. " + " ".join(backtest.assumptions),
    ]
    return Section(TITLE, _findings(backtest), evidence, "worth")


def _table(caption: str, rows: list[dict[str, str]]) -> Table:
    return Table(caption, list(rows[0]), [list(row.values()) for row in rows])


def _selling(backtest: Backtest, selling: Selling) -> list[str | Table]:
    costs = [
        {
            "Rooms, of the peak": f"{size}%",
            "Rule": RULES[rule].removeprefix("the ").capitalize(),
            "Cost": f"{own.cost.value:,.0f}",
            "Against never overbooking": f"{own.share_of_never:.2f}" if rule != "never" else "1",
            "Nights with a walk": f"{own.nights_with_a_walk:.0%}",
        }
        for size, rules in selling.sizes.items()
        for rule, own in rules.items()
    ]
    errors = [
        {
            "Ahead": in_days(horizon),
            "Mean error": f"{slept.mae:.1f}",
            "Capped pickup's": f"{slept.pickup_mae.value:.1f}",
            "Against it": f"{slept.mae_ratio:.2f}",
            "In the 90% interval": f"{slept.coverage:.0%}",
        }
        for horizon, scores in backtest.scores[backtest.headline()[0]].items()
        if (slept := scores.occupancy)
    ]
    return [
        _table("Cost of a night at one property, when a rule is followed every morning", costs),
        "The real requests were answered in order, and cancelled rooms went back on sale. Each "
        "rule was tuned before the test period, whose first month is not priced. "
        + chosen_rule(selling.shares["forecast"], selling.practised_nights),
        _table("Occupancy of one property, in rooms", errors),
    ]


def backtest_runs(config: OverbookingConfig, results: Results) -> list[Family]:
    """Return the backtest as a run of its own."""
    backtest = results[BACKTEST]
    if not backtest.selling:
        return []
    metrics: dict[str, float] = {}
    for size, rules in backtest.selling.sizes.items():
        metrics |= {f"cost_{rule}_{size}": own.cost.value for rule, own in rules.items()}
        metrics[f"share_of_never_{size}"] = rules["forecast"].share_of_never.value
        metrics[f"nights_with_a_walk_{size}"] = rules["forecast"].nights_with_a_walk
    for horizon, own in backtest.scores[backtest.headline()[0]].items():
        metrics[f"fall_through_mae_{horizon}"] = own.mae["forecast"].value
        if own.occupancy:
            metrics[f"occupancy_mae_{horizon}"] = own.occupancy.mae.value
    params = {f"costs.{name}": str(value) for name, value in backtest.costs}
    params |= {"dataset": backtest.provenance.dataset, "walk_cap": str(backtest.walk_cap)}
    tags = {"kind": "backtest"} | note(*backtest_section(results).findings)
    run = Record(
        fingerprint(["backtest", plain(backtest)]),
        f"backtest {backtest.provenance.dataset}",
        params=params,
        metrics=metrics,
        tags=provenance_tags(backtest.provenance) | tags,
        artifacts=(BACKTEST, BACKTEST_TABLE, BACKTEST_FIGURE, NIGHTLY_FIGURE),
        results=results,
    )
    return [(run, None)]


def errors_table(scopes: dict[str, dict[int, HorizonScores]]) -> Table:
    rows = [
        {
            "Counting": scope,
            "Ahead": in_days(horizon),
            "Fell through": f"{scores.actual:.1f}",
            "Forecast": f"{scores.forecast:.1f}",
            "Mean error": f"{scores.mae['forecast']:.2f}",
            "Against the horizon's rate": f"{scores.mae_ratio:.2f}",
            "In the 90% interval": f"{scores.coverage:.0%}",
        }
        for scope, horizons in scopes.items()
        for horizon, scores in horizons.items()
    ]
    return _table("Rooms a night at one property", rows)
