"""Choose the rows to study, and describe the copies and twins."""

from innsight.entry.about import about, stamped
from innsight.entry.config import Config
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.study.dedupe import COPIES, deduped, twin_profile


def run(config: Config, results: Results) -> None:
    bookings, origin = results["data/bookings.parquet"], about(config)
    kept = deduped(bookings, config.dataset, config.dedupe)
    results["data/kept.parquet"] = stamped(kept, origin)
    results["metrics/twins.json"] = {
        "about": origin,
        "made_from": made_from(config, "dedupe"),
        "dedupe": config.dedupe.name,
        "rows": {"copies_dropped": kept[COPIES].sum() - len(kept), "kept": len(kept)},
        **twin_profile(bookings, config.dataset),
    }
