"""The report: the sections of every stage whose results are there, and are of the same study."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from innsight.base.artifacts import Artifact, Results
from innsight.base.page import whole_page
from innsight.base.results import Provenance, plain
from innsight.base.sections import Section
from innsight.base.settings import Settings
from innsight.base.verdict import SIMULATED, Verdict, leaky
from innsight.entry.pipelines import CANCELLATIONS, RECOMMENDATIONS, REPORT, SWEEP, Pipeline
from innsight.entry.sweep.report import sweep_section
from innsight.errors import UserError
from innsight.overbooking.results import Stakes
from innsight.study.stages import PERIOD

REPRICED = "The costs have been edited since the study, and this page applies the new ones."
# What may differ between two results, in words, the plainest cause first.
CAUSES = {
    "digest": "another table",
    "dataset": "another description of the table",
    "description": "another description of the table",
    "boundary": "another boundary",
    "columns": "another boundary",
    "boundary.drop": "another boundary",
    "dedupe": "another dedupe",
    "split": "another split",
    **dict.fromkeys(PERIOD, "another split"),
    "trained_on": "another training period",
    "model": "another model",
    **dict.fromkeys(("parameters", "features", "training", "seed"), "another fit of the model"),
    "predictions": "another fit of the model",
    **dict.fromkeys(("costs", *Stakes.model_fields), "other costs"),
}


def _facts(result: dict[str, Any]) -> dict[str, Any]:
    facts = {**result["about"], **result.get("costs", {}), **result.get("made_from", {})}
    if "split" in facts:
        facts.pop("trained_on", None)  # importance fits on fewer of the same study's rows
    return facts | ({"model": result["model"]} if "model" in result else {})


def _in_order_of_trust(pipeline: Pipeline) -> list[Artifact[Any]]:
    """Return the JSON results. Where two disagree, the later one is stale: the scores never are."""
    own = pipeline.needed(pipeline.main)
    stages = dict.fromkeys([*reversed(pipeline.needed(pipeline.main[:1])), *own, *pipeline.stages])
    return [output for stage in stages for output in stage.outputs if output.suffix == ".json"]


def stale(results: Results, pipeline: Pipeline = CANCELLATIONS) -> dict[Artifact[Any], str]:
    """Return the results that come from another study than the rest, each with the cause."""
    said: dict[str, Any] = {}
    causes = {}
    for artifact in _in_order_of_trust(pipeline):
        if artifact in results:
            facts = _facts(plain(results[artifact]))
            if differing := [k for k in CAUSES if k in facts and said.get(k, facts[k]) != facts[k]]:
                causes[artifact] = CAUSES[differing[0]]
            else:
                said |= facts
    return causes


@dataclass(frozen=True)
class Page:
    html: str
    left_out: dict[str, list[str]]  # the paths of stale results, by their cause

    @property
    def notice(self) -> str:
        return _notice(self.left_out)


def _notice(left_out: dict[str, list[str]]) -> str:
    """Return what a page leaves out and how to renew it, or nothing."""
    if not left_out:
        return ""
    causes = (f"Left out, as made from {c}: {', '.join(names)}. " for c, names in left_out.items())
    return "".join(causes) + (
        "To renew them, run the command that wrote each with this study's settings, or put "
        "those in params.yaml and run `dvc repro`."
    )


def _sections(pipeline: Pipeline, current: Results) -> Iterable[Section | None]:
    placed = {
        place: section
        for stage in pipeline.stages
        if all(output in current for output in stage.outputs if output.path.startswith("metrics/"))
        for place, section in stage.sections.items()
    }
    yield from (resolve_name(placed[place])(current) for place in sorted(placed))
    if pipeline is CANCELLATIONS:
        yield sweep_section(current)


def unapplied(notes: Iterable[str]) -> list[str]:
    """Return the notes on edits that the results do not reflect."""
    return [note for note in notes if not note.startswith(REPRICED)]


def _unscored(provenance: Provenance) -> Iterator[str]:
    """Yield what stands in for the verdict."""
    yield "There is no score yet, and so no verdict. `innsight run` or `dvc repro` gives one."
    if provenance.leaky:
        yield from leaky(provenance.leaks).reasons
    if provenance.doubts:
        yield provenance.doubts.sentence()
    if provenance.simulated:
        yield from SIMULATED.reasons


def page(results: Results, notes: Sequence[str] = ()) -> Page:
    """Return the page of both pipelines' results. Each pipeline has a table of its own.

    `notes` say what has been edited since the study of cancellations. Unless the page applies the
    edit, that counts against the score.
    """
    origins: list[Provenance] = []
    sections: list[Section] = []
    verdicts: list[Verdict] = []
    left_out = defaultdict(list)
    edits = unapplied(notes)
    for pipeline in (CANCELLATIONS, RECOMMENDATIONS):
        causes = stale(results, pipeline)
        outputs = [SWEEP, *(output for stage in pipeline.stages for output in stage.outputs)]
        current = results.branch(output for output in outputs if output not in causes)
        own = [
            Provenance.model_validate(plain(current[artifact])["about"])
            for artifact in _in_order_of_trust(pipeline)
            if artifact in current
        ]
        origins += own
        if verdict := resolve_name(pipeline.verdict)(current, edits * (pipeline is CANCELLATIONS)):
            verdicts.append(verdict)
        for section in filter(None, _sections(pipeline, current)):
            if (worded := own[0].wording.section(section) if own else section).title:
                sections.append(worded)
        for artifact, cause in causes.items():
            left_out[cause].append(artifact.path)
    if not origins:
        raise UserError("There are no results to report. Run `dvc repro` or `innsight run` first.")
    said = {reason for verdict in verdicts for reason in verdict.trust.reasons}
    notices = [*(() if verdicts else _unscored(origins[0])), *notes, _notice(left_out)]
    notices = [notice for notice in origins[0].wording.lines(notices) if notice not in said]
    return Page(whole_page(origins[0], sections, verdicts, notices), dict(left_out))


def run_report(config: Settings, results: Results) -> None:
    results[REPORT] = page(results).html
