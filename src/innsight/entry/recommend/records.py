"""The recommender's results as MLflow runs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from innsight.entry.composing import as_word, flattened
from innsight.entry.config import fingerprint
from innsight.entry.recommend import paths
from innsight.entry.recommend.config import MODEL, RecommendConfig
from innsight.entry.results import Results
from innsight.entry.tracking.record import Record, origin_tags, rows_tag

EXPERIMENT = "innsight-recommend"
ARTIFACTS = (paths.SCORES, paths.MODEL, paths.PREPARED, paths.SCORES_FIGURE, paths.RECOMMENDATIONS)


def _record(name: str, about: dict[str, Any], params: dict[str, str], numbers: Any) -> Record:
    metrics = {key: float(n) for key, n in flattened(numbers) if isinstance(n, int | float)}
    return Record(
        fingerprint([name, about, params, {key: round(n, 9) for key, n in metrics.items()}]),
        name + (" (leaky)" if about.get("leaky") else ""),
        params,
        metrics,
        origin_tags(about),
        experiment=EXPERIMENT,
    )


def _parameters(config: RecommendConfig, *keys: str) -> dict[str, str]:
    settings = flattened(config.values("cutoff", "test_share", "preparing", *MODEL, *keys))
    return {"dataset": config.dataset.name} | {key: as_word(value) for key, value in settings}


def run_record(config: RecommendConfig, results: Results, folder: Path) -> Record:
    """Return the run of a scored model whose files are under `folder`."""
    scores = results[paths.SCORES]
    parts = ("rows", "users", "baselines", "with_distance_leak", "leaky")
    numbers = scores["test"] | {key: scores[key] for key in parts}
    tags = {}
    if paths.VALIDATION in results:
        numbers["validation_map_at_5"] = results[paths.VALIDATION]["map_at_5"]
        tags = rows_tag(results[paths.VALIDATION])
    name = f"{scores['about']['dataset']} {config.model} {config.boundary}"
    record = _record(name, scores["about"], _parameters(config, "boundary"), numbers)
    files = tuple(folder.resolve() / path for path in ARTIFACTS)
    return replace(record, tags=record.tags | tags, artifacts=files, results=results)


def runs(
    config: RecommendConfig, results: Results, folder: Path
) -> Iterator[tuple[Record, Record | None]]:
    """Yield the model's run and, if there is an ablation, each of its rows with their parent."""
    yield run_record(config, results, folder), None
    if paths.ABLATION not in results:
        return
    ablation, params = results[paths.ABLATION], _parameters(config)
    about = ablation["about"]
    parent = replace(
        _record(f"ablation {about['dataset']}", about, params, {}),
        key=fingerprint([params, ablation]),
        artifacts=tuple(folder.resolve() / p for p in (paths.ABLATION, paths.ABLATION_FIGURE)),
        results=results,
    )
    for model, rows in ((config.model, ablation["boundaries"]), ("forest", ablation["forests"])):
        for row in rows:
            chosen = params | {"model": model, "variant": row["variant"]}
            origin = about | {"leaky": row["leaky"]}
            child = _record(f"{model}: {row['variant']}", origin, chosen, row)
            yield replace(child, key=fingerprint([parent.key, child.key])), parent
