"""The recommender's results in words: its section of the report, summary and MLflow runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from innsight.base import verdict
from innsight.base.artifacts import Results
from innsight.base.results import Provenance, plain
from innsight.base.runs import Family, Record, note, provenance_tags
from innsight.base.sections import Picture, Section, Table
from innsight.base.settings import as_word, fingerprint, flattened
from innsight.base.stages import Summary
from innsight.base.verdict import Answer, Verdict, foremost
from innsight.recommend import stages
from innsight.recommend.model_file import FORMAT
from innsight.recommend.results import RecommenderAblation, RecommenderScores
from innsight.recommend.settings import FITTING, RecommendConfig

EXPERIMENT = "innsight-recommend"
TITLE = "Hotel recommendations"
DISTANCE_LEAK = "the distance identifies the hotel"
HEADINGS = {
    "map_at_5": "MAP@5",
    "recall_at_5": "recall@5",
    "ndcg_at_5": "NDCG@5",
    "accuracy": "accuracy",
    "f1": "weighted F1",
    "precision": "weighted precision",
}


def _finding(scores: RecommenderScores) -> str:
    test, popular = scores.test, scores.baselines["destination"].map_at_5
    return (
        f"On {scores.rows.test:,} bookings from {scores.cutoff} on "
        f"({scores.provenance.dataset}), model {scores.model} has the booked cluster among its "
        f"five {test.recall_at_5:.1%} of the time. Its MAP@5 is {test.interval('map_at_5')}, "
        f"against {popular:.3f} for what is popular at the destination."
    )


def recommender_verdict(results: Results, edits: Sequence[str] = ()) -> Verdict | None:
    """Return it, if there are scores. The rival is what is popular at the destination."""
    if not (scores := results.get(stages.SCORES)):
        return None
    test, rival = scores.test, scores.baselines["destination"]
    loses = round(test.map_at_5, 3) < round(rival.map_at_5, 3)
    lost = (
        f"THE MODEL LOSES TO ITS BASELINE: its MAP@5 is {test.map_at_5:.3f}, against "
        f"{rival.map_at_5:.3f} for what is popular at the destination."
    )
    reservations = [
        verdict.leaky(scores.provenance.leaks or [DISTANCE_LEAK]) if scores.leaky else None,
        Answer("bad", verdict.LOSING, [lost]) if loses else None,
        verdict.out_of_date(edits),
        verdict.SIMULATED if scores.provenance.simulated else None,
    ]
    tested = "It was tested on later bookings than it learnt from, and without the distance leak."
    trust = Answer("good", "Yes, as far as the description is right.", [tested])

    own, other = 100 * test.recall_at_5, 100 * rival.recall_at_5
    found = [
        f"Its five suggestions hold the booked cluster of hotels {own:.0f} times in 100 "
        f"({scores.model}, MAP@5 {test.map_at_5:.3f}), against {other:.0f} for the five most "
        "popular at the destination."
    ]
    unpriced = [
        "A log cannot tell whether better suggestions bring more bookings. A live test can."
    ]
    if scores.leaky:
        quality = Answer("bad", "Not as good as it looks.", found)
        worth = replace(verdict.INFLATED, reasons=unpriced)
    elif rival.interval("map_at_5_difference").high < 0:
        quality = Answer("good", "Clearly better than showing what is popular.", found)
        gain = f"The booked cluster is shown in {own - other:.0f} more searches in 100."
        worth = Answer("good", gain if own - other >= 1 else "A better order of five.", unpriced)
    else:
        short = f"{'Worse' if loses else 'Not clearly better'} than showing what is popular."
        quality = Answer("bad" if loses else "wary", short, found)
        worth = Answer("bad", "Nothing beyond showing what is popular.", unpriced)
    return Verdict(foremost(reservations) if any(reservations) else trust, quality, worth, TITLE)


def _forest_finding(ablation: RecommenderAblation) -> str:
    """Return whether a random split and the leaks bring the forest to the published accuracy."""
    forests, published = ablation.forests, ablation.published_accuracy
    leaky = max(row.accuracy for row in forests if row.split == "random" and not row.deep)
    highest = max(forests, key=lambda row: row.accuracy)
    return (
        f"The forest's accuracy is {forests[0].accuracy:.3f} on later trips, and at most "
        f"{leaky:.3f} with a random split and the leaks, which on this log "
        f"{'reaches' if leaky >= published else 'does not explain'} the published {published}. "
        f"The highest of all protocols is {highest.accuracy:.3f} ({highest.variant})."
    )


def recommend_section(results: Results) -> Section:
    """Return the scores, with the preparation and the ablation where those are current."""
    scores = results[stages.SCORES]
    rows, compared = scores.rows, scores.compared().items()
    evidence: list[str | Table | Picture] = [
        Picture(results[stages.SCORES_FIGURE], "MAP@5 of the model, the baselines and the leak"),
        Table(
            "Scores on later bookings, with 95% intervals from resampling users",
            ["", *HEADINGS.values()],
            [[name, *(f"{each.interval(s)}" for s in HEADINGS)] for name, each in compared],
        ),
        f"The log has {rows.read:,} events. Of the {rows.before_cutoff:,} before the cutoff, "
        f"{rows.set_aside:,} check out before they check in and were set aside, and the others "
        f"were merged into {rows.trips:,} trips.",
    ]
    if (prepared := results.get(stages.PREPARED)) and stages.PROFILE_FIGURE in results:
        withheld = [[name.removeprefix("@"), why] for name, why in prepared.withheld.items()]
        evidence += [
            Picture(results[stages.PROFILE_FIGURE], "Correlations, and bookings by cluster"),
            Table("Withheld from the search being predicted", ["Column", "Why"], withheld),
        ]
    if stages.ablate.has_run(results):
        evidence += ablation_section(results).evidence
    return Section(TITLE, [_finding(scores)], evidence)


def ablation_section(results: Results) -> Section:
    figure = Picture(results[stages.ABLATION_FIGURE], "Scores by protocol and by boundary")
    return Section("Splits and leaks", [], [_forest_finding(results[stages.ABLATION]), figure])


def scores_summary(results: Results) -> Summary:
    scores = results[stages.SCORES]
    rows = scores.rows
    lines = [
        _finding(scores),
        f"Read {rows.read:,} events. Of {rows.before_cutoff:,} before the cutoff, "
        f"{rows.set_aside:,} check out before they check in and were set aside; the others "
        f"make {rows.trips:,} trips.",
        f"\n{'':36}{'MAP@5 (95% interval)':26}accuracy",
        *(
            f"{name:36}{format(each.interval('map_at_5')):26}{each.interval('accuracy')}"
            for name, each in scores.compared().items()
        ),
    ]
    row = {
        "dataset": scores.provenance.dataset,
        "leaky": scores.leaky,
        **{name: getattr(scores.test, name) for name in HEADINGS},
        **{f"{kind}_map_at_5": users.map_at_5 for kind, users in scores.users.items()},
        "test_rows": rows.test,
    }
    return Summary(lines=lines, note=lines[:1], row=row)


def ablation_summary(results: Results) -> Summary:
    ablation = results[stages.ABLATION]
    by_boundary = ", ".join(f"{row.variant} {row.map_at_5:.3f}" for row in ablation.boundaries)
    return Summary(lines=[f"\nMAP@5 by boundary: {by_boundary}.", _forest_finding(ablation)])


def validation_summary(results: Results) -> Summary:
    validation = results[stages.VALIDATION]
    score = {"validation_map_at_5": validation.map_at_5}
    rows = {"scored_rows": validation.scored_rows}
    return Summary(metrics=score, tags=rows, row=score | rows)


def _record(name: str, provenance: Provenance, params: dict[str, str], numbers: Any) -> Record:
    metrics = {key: float(n) for key, n in flattened(plain(numbers)) if isinstance(n, int | float)}
    key = fingerprint([name, plain(provenance), params, {k: round(metrics[k], 9) for k in metrics}])
    name += " (leaky)" * provenance.leaky
    return Record(key, name, params, metrics, provenance_tags(provenance), experiment=EXPERIMENT)


def _parameters(config: RecommendConfig, *keys: str) -> dict[str, str]:
    settings = flattened(config.values("cutoff", "test_share", "preparing", *FITTING, *keys))
    return {"dataset": config.dataset.name} | {key: as_word(value) for key, value in settings}


def run_record(config: RecommendConfig, results: Results, summary: Summary) -> Record:
    scores = results[stages.SCORES]
    parts = ("rows", "users", "baselines", "with_distance_leak", "leaky")
    numbers = dict(scores.test) | {key: getattr(scores, key) for key in parts} | {**summary.metrics}
    name = f"{scores.provenance.dataset} {config.model} {config.boundary}"
    record = _record(name, scores.provenance, _parameters(config, "boundary"), numbers)
    return replace(record, key=fingerprint([record.key, FORMAT]))  # an older run may lack the model


def ablation_runs(config: RecommendConfig, results: Results) -> Iterator[Family]:
    """Yield each row of the ablation as a run, with their parent."""
    ablation, params = results[stages.ABLATION], _parameters(config)
    variants = [(config.model, row) for row in ablation.boundaries]
    variants += [("forest", row) for row in ablation.forests]
    children, rows = [], []
    for model, row in variants:
        chosen = params | {"model": model, "variant": row.variant}
        provenance = ablation.provenance.model_copy(update={"leaky": row.leaky})
        children.append(_record(f"{model}: {row.variant}", provenance, chosen, row))
        rows.append([children[-1].name, f"{row.map_at_5:.3f}", f"{row.accuracy:.3f}"])
    table = Table("Each boundary and protocol", ["Run", "MAP@5", "Accuracy"], rows)
    parent = _record(f"ablation {ablation.provenance.dataset}", ablation.provenance, params, {})
    parent = replace(
        parent,
        key=fingerprint([params, plain(ablation)]),
        tags=parent.tags | {"kind": "ablation"} | note(*ablation_summary(results).lines, table),
        artifacts=tuple(stages.ablate.outputs),
        results=results,
    )
    for child in children:
        yield replace(child, key=fingerprint([parent.key, child.key])), parent
