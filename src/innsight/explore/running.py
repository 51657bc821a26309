"""The stage that explores a table, and its section of the report."""

import math

from innsight.base.artifacts import Results
from innsight.base.sections import Drawing, Picture, Section, Table
from innsight.explore.results import Exploration, IndependenceTest
from innsight.explore.stages import EXPLORATION, FIGURES, TABLES
from innsight.study.settings import StudyConfig
from innsight.study.stages import BOOKINGS

SIGNIFICANT = 0.05
PICTURES = {
    "profiles": "Outcomes, lead times, prices by year, and arrivals by date.",
    "rates": "The cancel rate by each column's values, with intervals.",
    "correlations": "Heat maps of Pearson's and Spearman's correlations.",
}


def run_explore(config: StudyConfig, results: Results) -> None:
    from innsight.explore import figures, statistics  # the report needs neither

    provenance = config.provenance()
    results[EXPLORATION], tables, profiles = statistics.explored(results[BOOKINGS], config)
    for name, artifact in TABLES.items():
        results[artifact] = provenance.label(tables[name])
    for name, drawing in {
        "profiles": Drawing(figures.profiles_figure, profiles, provenance),
        "rates": Drawing(figures.rates_figure, tables["rates"], tables["tests"], provenance),
        "correlations": Drawing(figures.correlations_figure, tables["correlations"], provenance),
    }.items():
        results[FIGURES[name]] = drawing


def _number(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if math.isfinite(value) else ""


def _test_row(test: IndependenceTest) -> list[str]:
    p = "< 0.001" if test.p_holm < 0.001 else f"{test.p_holm:.3f}"
    statistics = f"{test.cramers_v:.3f}", f"{test.chi_square:,.1f}", str(test.degrees_of_freedom)
    return [test.column, test.timing, *statistics, "no test" if math.isnan(test.p) else p]


def _finding(exploration: Exploration) -> str:
    clear = [t for t in exploration.tests if t.timing == "booking" and t.p_holm < SIGNIFICANT]
    strongest = ", ".join(f"{test.column} at {test.cramers_v:.2f}" for test in clear[:3])
    return f"Of the bookings with a known outcome, {exploration.cancel_rate:.1%} cancelled. " + (
        f"Among what is known at booking, these go most with it, by Cramér's V: {strongest}."
        if clear
        else "No column that is known at booking clearly goes with it."
    )


def explore_section(results: Results) -> Section:
    exploration = results[EXPLORATION]
    summary = Table(
        f"The columns of all {exploration.rows:,} rows, copies included",
        ["Column", "Empty", "Distinct", "Mean", "Deviation", "Least", "Median", "Most"],
        [
            [c.column, *map(_number, (c.empty, c.distinct, c.mean, c.std, c.min, c.median, c.max))]
            for c in exploration.summary
        ],
    )
    tests = Table(
        "Chi-square tests of independence from the outcome, the strongest first",
        ["Column", "Written at", "Cramér's V", "Chi-square", "Freedom", "Corrected p"],
        [_test_row(test) for test in exploration.tests],
    )
    notes = [
        f"Intervals and p-values allow for whole {exploration.clusters} cancelling together, and "
        "the p-values are corrected for the number of tests (Holm). A column written after "
        "booking may follow from the outcome, and predicts nothing. These figures include the "
        "test period, so do not choose features by them."
    ]
    if (shown := exploration.numbers.correlated) < (varying := exploration.numbers.varying):
        notes.append(f"The heat maps show the {shown} strongest of {varying} numbers.")
    for name, needs in exploration.not_applicable.items():
        notes.append(f"Not applicable, by {name}: it needs {needs}.")
    profiles, rates, heat_maps = (Picture(results[FIGURES[n]], PICTURES[n]) for n in PICTURES)
    finding = _finding(exploration)
    return Section("The table", [finding], [profiles, summary, rates, tests, heat_maps, *notes])
