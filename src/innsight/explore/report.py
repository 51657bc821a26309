"""The table itself: who books when, and what goes with cancelling."""

from typing import Any

from innsight.base.artifacts import Results
from innsight.base.sections import Picture, Section, Table

PICTURES = {
    "metrics/explore_profiles.png": "Outcomes, lead times, prices by year, and arrivals by date.",
    "metrics/explore_rates.png": "The cancel rate by each column's values, with intervals.",
    "metrics/explore_correlations.png": "Heat maps of Pearson's and Spearman's correlations.",
}
EXPLORE_READS = ("metrics/explore.json", *PICTURES)
SIGNIFICANT = 0.05


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.2f}".removesuffix(".00")


def _p(value: float | None) -> str:
    return "no test" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


def _finding(found: dict[str, Any]) -> str:
    clear = [
        f"{test['column']} at {test['cramers_v']:.2f}"
        for test in found["tests"]
        if test["timing"] == "booking" and test["p"] is not None and test["p_holm"] < SIGNIFICANT
    ]
    return f"Of the bookings with a known outcome, {found['cancel_rate']:.1%} cancelled. " + (
        "Among what is known at booking, these go most with it, by Cramér's V: "
        f"{', '.join(clear[:3])}."
        if clear
        else "No column that is known at booking clearly goes with it."
    )


def explore_section(results: Results) -> Section | None:
    if EXPLORE_READS[0] not in results:
        return None
    found = results[EXPLORE_READS[0]]
    statistics = ("empty", "distinct", "mean", "std", "min", "median", "max")
    summary = Table(
        f"The columns of all {found['rows']:,} rows, copies included",
        ["Column", "Empty", "Distinct", "Mean", "Deviation", "Least", "Median", "Most"],
        [[row["column"], *(_number(row[name]) for name in statistics)] for row in found["summary"]],
    )
    tests = Table(
        "Chi-square tests of independence from the outcome, the strongest first",
        ["Column", "Written at", "Cramér's V", "Chi-square", "Freedom", "Corrected p"],
        [
            [
                test["column"],
                test["timing"],
                f"{test['cramers_v']:.3f}",
                f"{test['chi_square']:,.1f}",
                str(test["degrees_of_freedom"]),
                _p(test["p_holm"]),
            ]
            for test in found["tests"]
        ],
    )
    notes = [
        f"Intervals and p-values allow for whole {found['clusters']} cancelling together, and the "
        "p-values are corrected for the number of tests (Holm). A column written after booking "
        "may follow from the outcome, and predicts nothing. These figures include the test "
        "period, so do not choose features by them."
    ]
    if (numbers := found["numbers"])["correlated"] < numbers["varying"]:
        notes.append(
            "The heat maps show the {correlated} strongest of {varying} numbers.".format(**numbers)
        )
    notes += [f"Not applicable, by {n}: it needs {w}." for n, w in found["not_applicable"].items()]
    profiles, rates, heat_maps = (Picture(results[name], words) for name, words in PICTURES.items())
    return Section(
        "The table", [_finding(found)], [profiles, summary, rates, tests, heat_maps, *notes]
    )
