"""Two columns that look harmless alone, and tell the outcome when compared."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from innsight.study.audit.chance import excess
from innsight.study.audit.disguise import disguise, fewest_mistakes, hits
from innsight.study.audit.explainer import Explainer
from innsight.study.audit.findings import Evidence, Finding, found
from innsight.study.audit.pairs import Pair
from innsight.study.audit.ruled_out import LIMITS, shortfall
from innsight.study.audit.sample import Coded, Sample

CODE = "telling-relation"
STRONG = 0.1  # share of the variance that the columns leave, themselves included


def _as_disguise(pair: Pair, sample: Sample, tests: int) -> Finding | None:
    """Return a finding if the comparison gives the outcome, as neither column does alone."""
    if not (seen := disguise(pair.relation, sample, tests)):
        return None
    verdict, rule = seen
    if 2 * rule.mistakes >= min(fewest_mistakes(c, sample) for c in (pair.first, pair.second)):
        return None
    sentence = f"{pair.subject} {hits(rule, sample)}."
    return found(CODE, verdict, sentence, **rule.numbers(), timing="outcome")


def _as_shortfall(
    pair: Pair, sample: Sample, chances: Callable[[], np.ndarray], tests: int, sure: bool
) -> Finding | None:
    """Return a finding if one way of comparing all but rules an outcome out."""
    ways, findings = pair.ways(), []
    for (words, rows), side in product(ways.items(), (0, 1)):
        # A near copy was made from its original, so a milder effect of changing it counts too.
        changed = pair.copied and words == "differs from"
        for fitted in (False, True):  # most fail against the overall rate, and need no model
            short = shortfall(
                sample, rows, side, chances() if fitted else None, 2 * len(ways) * tests
            )
            halved = changed and short.bound <= LIMITS["suspect"][1]
            weight = short.verdict or ("suspect" if halved else None)
            if weight is None or (sure and weight != "leak"):
                break
        else:
            first, second = pair.labels
            sentence = f"where {first} {words} {second}, {short.sentence(sample, side)}"
            finding = found(CODE, weight or "suspect", sentence, **short.numbers())
            findings.append((weight != "leak", short.bound, finding))
    return min(findings, key=lambda entry: entry[:2])[2] if findings else None


def _as_skill(pair: Pair, sample: Sample, chances: np.ndarray, tests: int) -> Finding | None:
    """Return a finding if the comparison says much that the two columns do not say apart."""
    y, codes = sample.y, pair.relation.codes
    explained = min(excess(codes, y, p, tests) for p in (chances, float(y.mean())))
    if explained < STRONG:
        return None
    sentence = (
        f"{pair.subject} explains {explained:.0%} of the variance in the outcome that all the "
        "columns leave."
    )
    return found(CODE, "suspect", sentence, rows=len(y), explained=round(explained, 3))


def _rewritten(pair: Pair) -> Coded | None:
    """Return the column of a near copy that was changed, where the values tell.

    On the rows where the two differ, the original still looks as it does on the other rows.
    """
    same, differ = pair.relation.codes == 2, pair.ways()["differs from"]
    distances = []
    for column in (pair.first, pair.second):
        usual, there = (
            np.bincount(column.bins[rows], None, column.bins.max() + 1) for rows in (same, differ)
        )
        distances.append(np.abs(usual / usual.sum() - there / there.sum()).sum() / 2)
    noise = np.sqrt(len(usual) / min(same.sum(), differ.sum())) / 2
    if abs(distances[0] - distances[1]) <= noise:
        return None
    return pair.first if distances[0] > distances[1] else pair.second


def _later(pair: Pair, involved: Counter[str]) -> Coded | None:
    """Return the column that was written later, or None where the data cannot tell."""
    first, second = pair.first, pair.second
    if first.dating != second.dating:
        return second if first.dating else first
    if pair.copied and first.kind != "date" and (rewritten := _rewritten(pair)):
        return rewritten
    if involved[first.name] != involved[second.name]:
        return first if involved[first.name] > involved[second.name] else second
    return None


def relations(
    sample: Sample, explainer: Explainer, compared: list[Pair], barred: set[str], sure: bool
) -> Evidence:
    """Return the telling comparisons, each blamed on its later column or else on both."""
    telling, tests = [], len(compared)
    for pair in compared:
        others = partial(explainer.chances, {*barred, pair.first.name, pair.second.name})
        finding = _as_disguise(pair, sample, tests) or _as_shortfall(
            pair, sample, others, tests, sure
        )
        if not finding and not sure:
            finding = _as_skill(pair, sample, explainer.chances(barred), tests)
        if finding:
            telling.append((pair, finding))
    involved = Counter(column.name for pair, _ in telling for column in (pair.first, pair.second))
    blamed: dict[str, Finding] = {}
    for pair, finding in sorted(telling, key=lambda entry: entry[1].numbers["rows"], reverse=True):
        if later := _later(pair, involved):
            columns = [later]
        else:
            unsure = f"{finding.finding} The values cannot tell which of the two is written later."
            columns = [pair.first, pair.second]
            finding = replace(finding, verdict="suspect", finding=unsure)
        for name in (column.name for column in columns):
            if name not in blamed or (finding.verdict == "leak" != blamed[name].verdict):
                blamed[name] = finding
    return list(blamed.items())
