"""Score the model on the last bookings before the cutoff, so that a sweep can rank its cells."""

from innsight.entry.about import rows_label
from innsight.entry.recommend import paths
from innsight.entry.recommend.config import RecommendConfig
from innsight.entry.recommend.steps.train import fitted
from innsight.entry.results import Results
from innsight.study.recommend.models import recommended
from innsight.study.recommend.period import divided
from innsight.study.recommend.scores import gains
from innsight.study.recommend.view import BOOKINGS

SHARE = 0.2  # of the training trips


def run(config: RecommendConfig, results: Results) -> None:
    trips, roles = results[paths.TRIPS], config.dataset.roles
    as_events = trips[[roles.time]].assign(**{roles.booked: trips[BOOKINGS] > 0})
    cutoff, before, later = divided(as_events, roles, None, SHARE)
    past, booked = trips.iloc[: before.sum()], trips[later]
    best = recommended(fitted(config, past, config.boundary), past, booked)
    found = gains(best, booked[roles.cluster].to_numpy())
    prepared = results[paths.PREPARED]
    tested = f"{prepared['about']['digest']} {prepared['cutoff']} {prepared['rows']['test']}"
    results[paths.VALIDATION] = {
        "about": prepared["about"],
        "scored_rows": rows_label(tested, booked[[roles.time, roles.cluster]]),
        "cutoff": cutoff.isoformat(),
        **{name: gain.mean() for name, gain in found.items()},
    }
