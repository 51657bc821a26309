"""The recommender's results in words: its section of the report, summary and MLflow runs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from innsight.base.artifacts import Results
from innsight.base.legacy import with_interval
from innsight.base.runs import Record, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import as_word, fingerprint, flattened
from innsight.base.stages import Summary
from innsight.recommend import stages as paths
from innsight.recommend.settings import MODEL, RecommendConfig

SCORES = {
    "map_at_5": "MAP@5",
    "recall_at_5": "recall@5",
    "ndcg_at_5": "NDCG@5",
    "accuracy": "accuracy",
    "f1": "weighted F1",
    "precision": "weighted precision",
}


def ranged(scores: dict[str, Any], name: str) -> str:
    """Return a score with its interval, where it has one."""
    low, high = scores["intervals"].get(name, (None, None))
    return with_interval({"value": scores.get(name), "low": low, "high": high})


def compared(scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the scores of the model, of its two kinds of user, of the baselines and the leak."""
    users, baselines = scores["users"], scores["baselines"]
    return {
        scores["model"]: scores["test"],
        **{f"for {k} users ({users[k]['bookings']:,})": users[k] for k in ("new", "returning")},
        "popular at the destination": baselines["destination"],
        "popular overall": baselines["popular"],
        "with the distance leak": scores["with_distance_leak"],
    }


def finding(scores: dict[str, Any]) -> str:
    test, popular = scores["test"], scores["baselines"]["destination"]["map_at_5"]
    loses = round(test["map_at_5"], 3) < round(popular, 3)
    return (
        ("THE MODEL LOSES TO ITS BASELINE. " if loses else "")
        + f"On {scores['rows']['test']:,} bookings from {scores['cutoff']} on "
        f"({scores['about']['dataset']}), model {scores['model']} has the booked cluster among its "
        f"five {test['recall_at_5']:.1%} of the time. Its MAP@5 is {ranged(test, 'map_at_5')}, "
        f"against {popular:.3f} for what is popular at the "
        "destination." + (" LEAKY: the distance identifies the hotel." if scores["leaky"] else "")
    )


def forest_finding(ablation: dict[str, Any]) -> str:
    """Return whether a random split and the leaks bring the forest to the published accuracy."""
    forests, published = ablation["forests"], ablation["published_accuracy"]
    held_out = [row for row in forests if row["split"] == "random" and not row["deep"]]
    leaky = max(row["accuracy"] for row in held_out)
    highest = max(forests, key=lambda row: row["accuracy"])
    return (
        f"The forest's accuracy is {forests[0]['accuracy']:.3f} on later trips, and at most "
        f"{leaky:.3f} with a random split and the leaks, which on this log "
        f"{'reaches' if leaky >= published else 'does not explain'} the published {published}. "
        f"The highest of all protocols is {highest['accuracy']:.3f} ({highest['variant']})."
    )


def closing_lines(results: Results) -> str:
    scores = results[paths.SCORES]
    rows = scores["rows"]
    lines = [
        finding(scores),
        f"Read {rows['read']:,} events. Of {rows['before_cutoff']:,} before the cutoff, "
        f"{rows['set_aside']:,} check out before they check in and were set aside; the others "
        f"make {rows['trips']:,} trips.",
        f"\n{'':36}{'MAP@5 (95% interval)':26}accuracy",
        *(
            f"{name:36}{ranged(each, 'map_at_5'):26}{ranged(each, 'accuracy')}"
            for name, each in compared(scores).items()
        ),
    ]
    if paths.ABLATION in results:
        ablation = results[paths.ABLATION]
        by_boundary = (f"{row['variant']} {row['map_at_5']:.3f}" for row in ablation["boundaries"])
        lines += [f"\nMAP@5 by boundary: {', '.join(by_boundary)}.", forest_finding(ablation)]
    return "\n".join(lines)


SCORED = (paths.SCORES, paths.SCORES_FIGURE, paths.PREPARED, paths.PROFILE_FIGURE)
ABLATED = (paths.ABLATION, paths.ABLATION_FIGURE)
RECOMMEND_READS = (*SCORED, *ABLATED)


def recommend_section(results: Results) -> Section | None:
    if not all(path in results for path in SCORED):
        return None
    scores, prepared = results[paths.SCORES], results[paths.PREPARED]
    rows = prepared["rows"]
    evidence: list[str | Table | Picture] = [
        Picture(results[paths.SCORES_FIGURE], "MAP@5 of the model, the baselines and the leak"),
        Table(
            "Scores on later bookings, with 95% intervals from resampling users",
            ["", *SCORES.values()],
            [[name, *(ranged(each, s) for s in SCORES)] for name, each in compared(scores).items()],
        ),
        f"The log has {rows['read']:,} events. Of the {rows['before_cutoff']:,} before the cutoff, "
        f"{rows['set_aside']:,} check out before they check in and were set aside, and the others "
        f"were merged into {rows['trips']:,} trips.",
        Picture(results[paths.PROFILE_FIGURE], "Correlations, and bookings by cluster"),
        Table(
            "Withheld from the search being predicted",
            ["Column", "Why"],
            [[name.removeprefix("@"), why] for name, why in prepared["withheld"].items()],
        ),
    ]
    if all(path in results for path in ABLATED):
        figure = Picture(results[paths.ABLATION_FIGURE], "Scores by protocol and by boundary")
        evidence += [forest_finding(results[paths.ABLATION]), figure]
    return Section("Hotel recommendations", [finding(scores)], evidence)


EXPERIMENT = "innsight-recommend"


def _record(name: str, about: dict[str, Any], params: dict[str, str], numbers: Any) -> Record:
    metrics = {key: float(n) for key, n in flattened(numbers) if isinstance(n, int | float)}
    return Record(
        fingerprint([name, about, params, {key: round(n, 9) for key, n in metrics.items()}]),
        name + (" (leaky)" if about.get("leaky") else ""),
        params,
        metrics,
        provenance_tags(about),
        experiment=EXPERIMENT,
    )


def _parameters(config: RecommendConfig, *keys: str) -> dict[str, str]:
    settings = flattened(config.values("cutoff", "test_share", "preparing", *MODEL, *keys))
    return {"dataset": config.dataset.name} | {key: as_word(value) for key, value in settings}


def ablation_runs(
    config: RecommendConfig, results: Results
) -> Iterator[tuple[Record, Record | None]]:
    """Yield each row of the ablation as a run, with their parent."""
    ablation, params = results[paths.ABLATION], _parameters(config)
    about = ablation["about"]
    parent = replace(
        _record(f"ablation {about['dataset']}", about, params, {}),
        key=fingerprint([params, ablation]),
        artifacts=tuple(paths.ablate.outputs),
        results=results,
    )
    for model, rows in ((config.model, ablation["boundaries"]), ("forest", ablation["forests"])):
        for row in rows:
            chosen = params | {"model": model, "variant": row["variant"]}
            origin = about | {"leaky": row["leaky"]}
            child = _record(f"{model}: {row['variant']}", origin, chosen, row)
            yield replace(child, key=fingerprint([parent.key, child.key])), parent


def run_record(config: RecommendConfig, results: Results, summary: Summary) -> Record:
    scores = results[paths.SCORES]
    parts = ("rows", "users", "baselines", "with_distance_leak", "leaky")
    numbers = scores["test"] | {key: scores[key] for key in parts} | dict(summary.metrics)
    name = f"{scores['about']['dataset']} {config.model} {config.boundary}"
    return _record(name, scores["about"], _parameters(config, "boundary"), numbers)


def scores_summary(results: Results) -> Summary:
    scores = results[paths.SCORES]
    row = {
        "dataset": scores["about"]["dataset"],
        "leaky": scores["leaky"],
        **{name: scores["test"][name] for name in SCORES},
        **{f"{kind}_map_at_5": users["map_at_5"] for kind, users in scores["users"].items()},
        "test_rows": scores["rows"]["test"],
    }
    return Summary(lines=[closing_lines(results)], note=[finding(scores)], row=row)


def validation_summary(results: Results) -> Summary:
    validation = results[paths.VALIDATION]
    score = {"validation_map_at_5": validation["map_at_5"]}
    rows = {"scored_rows": validation["scored_rows"]}
    return Summary(metrics=score, tags=rows, row=score | rows)
