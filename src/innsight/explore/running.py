"""Describe the table in statistics and figures."""

from innsight.base.artifacts import Results
from innsight.base.legacy import about, labelled, made_from
from innsight.errors import UserError
from innsight.explore import statistics as exploring
from innsight.explore.figures import correlations_figure, profiles_figure, rates_figure
from innsight.study.bootstrap import units
from innsight.study.settings import StudyConfig
from innsight.table import schema

LACKS = {
    "lead time": "values for roles.lead_time, or for roles.booked and roles.arrival",
    "month": "roles.arrival",
    "price": "values for roles.price and roles.arrival",
}


def run_explore(config: StudyConfig, results: Results) -> None:
    bookings, origin = results["data/bookings.parquet"], about(config)
    bookings, description = exploring.with_lead_time(bookings, config.dataset)
    if not description.candidates():
        raise UserError(
            f"{description.name} describes no column to explore. Add some to `columns`."
        )
    decided = bookings[bookings[schema.OUTCOME].notna()]
    cluster, unit = units(decided, description)
    found = exploring.associations(decided, description, cluster)
    summary, profiles = exploring.summary(bookings, description), exploring.profiles(bookings)
    varying = summary.loc[(summary["kind"] == "number") & (summary["distinct"] > 1), "column"]
    strongest = found.tests["column"][found.tests["column"].isin(varying)]
    numbers = varying[varying.isin(strongest.head(exploring.MOST_CORRELATED))].tolist()
    correlations = exploring.correlations(decided, numbers)
    results["metrics/explore.json"] = {
        "about": origin,
        "made_from": made_from(config, "dataset"),
        "rows": len(bookings),
        "cancel_rate": decided[schema.OUTCOME].mean(),
        "clusters": unit,
        "numbers": {"correlated": len(numbers), "varying": len(varying)},
        "summary": summary.to_dict("records"),
        "tests": found.tests.to_dict("records"),
        "profiles": {name: table.to_dict("records") for name, table in profiles.items()},
        "not_applicable": {name: needs for name, needs in LACKS.items() if name not in profiles},
    }
    for name, table in {"summary": summary, **vars(found), "correlations": correlations}.items():
        results[f"metrics/explore_{name}.csv"] = labelled(table, origin)
    results["metrics/explore_profiles.png"] = profiles_figure(profiles, origin)
    results["metrics/explore_rates.png"] = rates_figure(found.rates, found.tests, origin)
    results["metrics/explore_correlations.png"] = correlations_figure(correlations, origin)
