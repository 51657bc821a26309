"""A comparison as Markdown, for a pull request."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from innsight.base.results import Provenance
from innsight.base.settings import as_word
from innsight.entry.compare.pairing import Comparison, paired
from innsight.entry.compare.sides import Side
from innsight.monitoring.results import SCORE_NAMES
from innsight.study.verdicts import verdict

READINGS = {"better": "B is better", "worse": "B is worse", "same": "same"}
ABSENT = "-"


def quoted(value: Any) -> str:
    """Return users' text as a code span, in which no markup, link or mention takes effect."""
    text = " ".join(as_word(value).split()).replace("|", r"\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), *rows))


def _shared(a: Side, b: Side, pair: Comparison) -> str:
    tested = [int((side.predictions["part"] == "test").sum()) for side in (a, b)]
    if a.scores.provenance.digest == b.scores.provenance.digest:
        return f"{'nearly ' * (max(tested) > pair.rows)}the same test rows"
    return (
        f"{pair.rows:,} test bookings in common (A has {tested[0]:,} and B {tested[1]:,}"
        + f"; {pair.rewritten:,} more are left out, as their outcomes differ" * bool(pair.rewritten)
        + ")"
    )


def _verdict(pair: Comparison, shared: str) -> str:
    if pair.obstacles:
        return f"**Not comparable:** {', and '.join(pair.obstacles)}."
    return (
        f"**Comparable:** {shared} and the same boundary.\n\n"
        f"**Verdict: {pair.verdict}.** B's ROC AUC differs from A's by "
        f"{'no ' * (pair.verdict == 'same')}more than the noise of rows and seeds."
    )


def _warnings(letter: str, side: Side) -> Iterator[str]:
    provenance = side.scores.provenance
    if provenance.leaky:
        yield f"**{letter} is leaky:** {quoted(', and '.join(provenance.leaks))}."
    if side.refitted:
        yield (
            f"**{letter} was refitted on its test rows,** so these are the scores of its study's "
            "evaluated model. `--on FILE` scores the models themselves, on a later export."
        )
    if side.stale:
        yield (
            f"**{letter} is out of date:** its params.yaml was changed after its results were "
            "made. Run `dvc repro` there and commit dvc.lock."
        )


def _differing(a: Mapping[str, Any], b: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    """Yield the keys that differ. Where a choice differs, its own settings go without saying."""
    chosen = tuple(f"{key}." for key in a if key in b and a[key] != b[key])
    for key in dict.fromkeys([*a, *b]):
        if a.get(key) != b.get(key) and not key.startswith(chosen):
            yield [quoted(prefix + key), *(quoted(s[key]) if key in s else ABSENT for s in (a, b))]


def _changes(a: Side, b: Side) -> str:
    rows = list(_differing(a.settings, b.settings)) if a.settings and b.settings else []
    if a.description and b.description and a.description["name"] == b.description["name"]:
        rows += _differing(a.description, b.description, "dataset.")
    digests = [side.scores.provenance.digest for side in (a, b)]
    if digests[0] != digests[1]:
        rows.append(["Table's SHA-256", *(quoted(digest[:12]) for digest in digests)])
    periods = [" to ".join(side.scores.provenance.trained_on or [ABSENT]) for side in (a, b)]
    if periods[0] != periods[1]:
        rows.append(["Trained on arrivals", *periods])
    used_a, used_b = a.scores.features, b.scores.features
    if set(used_a) != set(used_b):
        only = [[n for n in x if n not in z] for x, z in ((used_a, used_b), (used_b, used_a))]
        rows.append(["Columns only here", *(", ".join(map(quoted, n)) or ABSENT for n in only)])
    parts = [_table(["", "A", "B"], rows)] if rows else []
    if a.code and b.code:
        if edited := [stage for stage, code in b.code.items() if a.code.get(stage) != code]:
            parts.append(f"The code of these stages changed: {', '.join(map(quoted, edited))}.")
    elif a.commit and b.commit and a.commit != b.commit:
        parts.append(f"They come from commits {quoted(a.commit[:10])} and {quoted(b.commit[:10])}.")
    if not (a.settings and b.settings):
        parts.append("The settings of results that were made elsewhere are not known.")
    return "\n\n".join(parts) or "No setting, column or table differs."


def _differences(pair: Comparison, rows_are: str = "test rows of both") -> str:
    rows = (
        [
            SCORE_NAMES[score],
            f"{each.a:.4f}",
            f"{each.b:.4f}",
            f"{each.change.value:+.4f}",
            f"{each.change.low:+.4f} to {each.change.high:+.4f}",
            "not like for like" if pair.obstacles else READINGS[verdict(each.change, score)],
        ]
        for score, each in pair.scores.items()
    )
    return (
        _table(["Score", "A", "B", "B - A", "95% interval", "Reading"], rows)
        + f"\n\nOn the {pair.rows:,} {rows_are}. Intervals count the noise of "
        f"{pair.clusters:,} whole days of arrival, or groups of twins where there are no dates, "
        "and allow for the luck of a seed by how much the two fits disagree."
    )


def _own(a: Side, b: Side) -> str:
    def facts(side: Side) -> dict[str, str]:
        scores, threshold = side.scores, side.threshold
        return {
            "Dataset": quoted(scores.provenance.dataset),
            "Test rows": f"{scores.rows.test:,}",
            "Validation ROC AUC": f"{scores.validation.roc_auc:.4f}",
            "Test ROC AUC": f"{scores.test.roc_auc:.4f}",
            "Test log loss": f"{scores.test.log_loss:.4f}",
            "Threshold": f"{threshold.threshold:.2f}",
            "Mean cost, at its own costs": f"{threshold.test.cost['chosen']:.2f}",
        }

    return _table(["", "A", "B"], zip(facts(a), facts(a).values(), facts(b).values(), strict=True))


def of_models(
    pair: Comparison, models: list[tuple[str, Provenance]], table: str | None
) -> Comparison:
    """Return the comparison of two named models on a table, with its text."""
    (a, _), (b, _) = models
    where = quoted(table) if table else "the workspace's table"
    rows_are = f"matured bookings of {where} that neither model has learnt from"
    parts = [
        f"## {quoted(a)} (A) and {quoted(b)} (B)",
        _verdict(pair, f"{pair.rows:,} {rows_are},"),
        _table(["", "A", "B"], [["Model", *(quoted(made.caption()) for _, made in models)]]),
        *(["### Paired differences", _differences(pair, rows_are)] if pair.scores else []),
    ]
    pair._markdown = "\n\n".join(parts)
    return pair


def comparison(a: Side, b: Side) -> Comparison:
    pair = paired(a, b)
    parts = [
        f"## {quoted(a.name)} (A) and {quoted(b.name)} (B)",
        _verdict(pair, _shared(a, b, pair)),
        *_warnings("A", a),
        *_warnings("B", b),
        "### What changed",
        _changes(a, b),
        *(["### Paired differences", _differences(pair)] if pair.scores else []),
        "### Each on its own rows",
        _own(a, b),
        "Choose between settings by validation scores: choosing by test scores flatters them.",
    ]
    pair._markdown = "\n\n".join(parts)
    return pair
