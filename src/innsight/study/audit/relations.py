"""Two columns that look harmless alone, and tell the outcome when compared."""

from collections import Counter
from dataclasses import replace

import numpy as np

from innsight.study.audit.disguise import disguise, hits
from innsight.study.audit.explainer import Explainer
from innsight.study.audit.findings import Evidence, Finding, found
from innsight.study.audit.pairs import Pair
from innsight.study.audit.ruled_out import LIMITS, shortfall
from innsight.study.audit.sample import Coded, Sample


def _telling(
    pair: Pair, sample: Sample, explainer: Explainer, barred: set[str], tests: int, sure: bool
) -> Finding | None:
    """Return what the comparison says of the outcome. With `sure`, only leaks are looked for."""
    relation, names = pair.relation, (pair.first.name, pair.second.name)
    if seen := disguise(relation, sample, tests):
        verdict, rule = seen
        sentence = f"how {pair.labels[0]} compares with {pair.labels[1]} {hits(rule)}."
        numbers = {"rows": len(sample.y), "mistakes": rule.mistakes, "timing": "outcome"}
        return found("telling-relation", verdict, sentence, **numbers)
    ways = pair.ways()
    findings = []
    for words, rows in ways.items():
        for side in (0, 1):
            # A near copy was made from its original, so a milder effect of changing it counts too.
            changed = pair.copied and words == "differs from" and not sure
            for fitted in (False, True):
                chances = explainer.chances({*barred, *names}) if fitted else None
                short = shortfall(sample, rows, side, chances, 2 * len(ways) * tests)
                halved = changed and short.bound <= LIMITS["suspect"][1]
                weight = short.verdict or ("suspect" if halved else None)
                if weight is None or (sure and weight != "leak"):
                    break
            else:
                where = f"where {pair.labels[0]} {words} {pair.labels[1]}"
                sentence = f"{where}, {short.sentence(sample.sides[side])}"
                finding = found("telling-relation", weight, sentence, **short.numbers())
                findings.append((weight != "leak", short.bound, finding))
    return min(findings, key=lambda entry: entry[:2])[2] if findings else None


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
    telling = [
        (pair, finding)
        for pair in compared
        if (finding := _telling(pair, sample, explainer, barred, len(compared), sure))
    ]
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
