"""The verdict on a study of cancellations, from whichever of its results are there."""

from collections.abc import Sequence

from innsight.base.artifacts import Results
from innsight.base.verdict import INFLATED, Answer, Verdict, foremost
from innsight.decisions.report import threshold_worth
from innsight.decisions.stages import THRESHOLD
from innsight.overbooking.report import overbooking_worth
from innsight.overbooking.stages import BACKTEST
from innsight.study.answers import leaks, quality, trust
from innsight.study.stages import SCORES

UNPRICED = Answer("wary", "Not known yet.", ["`innsight run` chooses a threshold, and prices it."])


def study_verdict(results: Results, edits: Sequence[str] = ()) -> Verdict | None:
    """Return it, if there are scores. Only the backtest measures money, so it speaks first."""
    if not (scores := results.get(SCORES)):
        return None
    worth = [
        INFLATED if leaks(results) else None,
        overbooking_worth(results[BACKTEST]) if BACKTEST in results else None,
        threshold_worth(results[THRESHOLD]) if THRESHOLD in results else UNPRICED,
    ]
    verdict = Verdict(trust(results, edits), quality(results), foremost(worth))
    return verdict.worded(scores.provenance.wording)
