"""What the recommender found, in sentences and tables of text."""

from typing import Any

from innsight.entry.intervals import with_interval
from innsight.entry.recommend import paths
from innsight.entry.results import Results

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
