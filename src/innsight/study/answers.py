"""Whether a study's score can be trusted, and how good it is, in plain words."""

import math
from collections.abc import Iterator, Sequence

from innsight.base import verdict
from innsight.base.artifacts import Results
from innsight.base.results import Doubts
from innsight.base.verdict import Answer, foremost
from innsight.errors import quoted
from innsight.study.results import Scores
from innsight.study.stages import AUDIT, FIT, GATE, SCORES

ERRORS = 1.96  # standard errors to either side, for 95%


def baseline_line(scores: Scores) -> str:
    """Return the warning that a baseline does better, by the figures shown, or nothing."""
    column = scores.baselines.column
    rivals = {"a constant rate": scores.baselines.constant, f"{column.name} alone": column}
    for key, measure, sign in (("roc_auc", "AUC", 1), ("log_loss", "log loss", -1)):
        name = max(rivals, key=lambda name: sign * getattr(rivals[name], key))
        own, best = getattr(scores.test, key), getattr(rivals[name], key)
        if sign * round(own, 3) < sign * round(best, 3):
            return (
                f"THE MODEL LOSES TO ITS BASELINE: its {measure} is {own:.3f}, against "
                f"{best:.3f} for {name}. Try another model before acting on this one."
            )
    return ""


def open_findings(results: Results, kind: str, used: Sequence[str]) -> list[str]:
    """Return the `used` columns that have this verdict of the audit of all rows, unanswered."""
    columns = audit.columns if (audit := results.get(AUDIT)) else {}
    flagged = [name for name, column in columns.items() if column.open and column.verdict == kind]
    if not flagged:
        return []
    from innsight.table.headers import header_key  # which imports pandas

    return [name for name in used if header_key(name) in map(header_key, flagged)]


def leaks(results: Results) -> list[str]:
    """Return why a study is leaky. The audit of all rows can find what its gate could not."""
    scores = results[SCORES]
    found = open_findings(results, "leak", scores.features)
    audited = [f"the audit of all rows finds the outcome in {quoted(found)}"] if found else []
    return [*scores.provenance.leaks, *audited]


def doubts(results: Results) -> Iterator[Doubts]:
    """Yield the gate's doubts, and those that only the audit of all rows has."""
    scores = results[SCORES]
    if known := scores.provenance.doubts:
        yield known
    others = [name for name in scores.features if not (known and name in known.columns)]
    if more := open_findings(results, "suspect", others):
        yield Doubts(columns=more)


def _unchecked(results: Results) -> Iterator[str]:
    if not results[SCORES].provenance.trained_on:
        yield (
            "With no dates, the model could not be tested on later rows than it learnt from. "
            "It may score lower on new ones."
        )
    if not (gate := results.get(GATE)):
        yield "These results hold no leak check of this study. Run it again to get one."
        return
    for why in dict.fromkeys(gate.not_checked.values()):
        codes = ", ".join(code for code in gate.not_checked if gate.not_checked[code] == why)
        yield f"A check for leaks could not run ({codes}): {'it ' * why.startswith('needs')}{why}."
    for feature in gate.features:
        if feature.not_checked:
            yield f"Not checked for {feature.name}: {feature.not_checked}."


def _reservations(results: Results, edits: Sequence[str]) -> Iterator[Answer | None]:
    """Yield all that speaks against the score, the gravest first."""
    scores, gate = results[SCORES], results.get(GATE)
    if why := leaks(results):
        yield verdict.leaky(why)
    for doubt in doubts(results):
        yield Answer("wary", "Not yet: a column may leak the outcome.", [doubt.sentence()])
    if lost := baseline_line(scores):
        yield Answer("bad", verdict.LOSING, [lost])
    yield verdict.out_of_date(edits)
    if scores.provenance.simulated:
        yield verdict.SIMULATED
    if unchecked := list(_unchecked(results)):
        yield Answer("wary", "In part: not all could be checked.", unchecked)
    if gate and gate.kept:
        kept = f"The leak check flags {quoted(gate.kept)}, which the description says to keep."
        yield Answer("wary", "Only if the description is right.", [kept])


def trust(results: Results, edits: Sequence[str] = ()) -> Answer:
    """Return yes only if nothing speaks against the score. `edits` are those made since."""
    if reservations := list(filter(None, _reservations(results, edits))):
        return foremost(reservations)
    passed = (
        "It was tested on later arrivals than it learnt from, and uses only what is described as "
        f"known at booking. No leak was found in its {len(results[GATE].columns)} columns."
    )
    return Answer("good", "Yes, as far as the checks can tell.", [passed])


def auc_noise(auc: float, cancelled: float, stayed: float) -> float:
    """Return the reach of a 95% interval of an AUC, by Hanley and McNeil's formula.

    It takes rows to be independent, so it is the least that chance can do.
    """
    among = (cancelled - 1) * (auc / (2 - auc) - auc**2)
    among += (stayed - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return ERRORS * math.sqrt(max(auc * (1 - auc) + among, 0) / max(cancelled * stayed, 1))


def quality(results: Results) -> Answer:
    scores, model = results[SCORES], results[FIT].model if FIT in results else "the model"
    test, column, rows = scores.test, scores.baselines.column, scores.rows.test
    noise = auc_noise(test.roc_auc, test.observed * rows, (1 - test.observed) * rows)
    reasons = [
        f"It ranks a cancellation above a stay {100 * test.roc_auc:.0f} times in 100 ({model}, AUC "
        f"{test.roc_auc:.3f}), against {100 * column.roc_auc:.0f} for {column.name} alone and 50 "
        "for a coin."
    ]
    if leaks(results):
        return Answer("bad", "Not as good as it looks.", reasons)
    if not test.roc_auc - noise > 0.5:
        return Answer("bad", "Not clearly better than a coin.", reasons)
    if baseline_line(scores):
        return Answer("bad", "Worse than its baseline.", reasons)
    if not test.roc_auc - noise > column.roc_auc:
        return Answer("wary", "Not clearly better than its best column alone.", reasons)
    return Answer("good", "Clearly better than its best column alone.", reasons)
