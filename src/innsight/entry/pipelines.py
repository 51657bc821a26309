"""The two pipelines. A new stage is listed here, and declared in its capability's stages.py."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any

from innsight.ablation import stages as ablation
from innsight.base.artifacts import Artifact, Frame, Results
from innsight.base.progress import working
from innsight.base.runs import Family, Record, note
from innsight.base.settings import Settings
from innsight.base.stages import Stage, Summary
from innsight.decisions import stages as decisions
from innsight.explore import stages as explore
from innsight.overbooking import stages as overbooking
from innsight.recommend import stages as recommend
from innsight.recommend.settings import RecommendConfig
from innsight.study import stages as study

HEADLINE = Artifact("metrics/summary.json", dict)
REPORT = Artifact("metrics/report.html", str)
SWEEP = Frame("metrics/sweep.csv")


class Config(ablation.AblationConfig, overbooking.OverbookingConfig):
    """Everything that decides a result of the cancellation pipeline."""


@dataclass(frozen=True)
class Pipeline:
    config: type[Settings]
    stages: Sequence[Stage]  # each after those that it reads from
    main: Sequence[Stage]  # what a single run, or a sweep's cell, is made for
    record: str  # its main MLflow run: record(config, results, summary) -> Record
    verdict: str  # what opens its report and its summary: verdict(results, edits) -> Verdict | None
    read: Artifact[Any]  # the result whose `rows.read` is the table's size
    model: Artifact[Any] | None = None  # logged with that run

    def __getitem__(self, name: str) -> Stage:
        return next(stage for stage in self.stages if stage.name == name)

    def needed(self, targets: Iterable[Stage], results: Results | None = None) -> list[Stage]:
        """Return, in order, the stages to run for the outputs of `targets` that `results` lack."""
        results = results or Results()
        wanted = {artifact for stage in targets for artifact in stage.outputs}
        stages: list[Stage] = []
        for stage in reversed(self.stages):
            if any(output in wanted and output not in results for output in stage.outputs):
                stages.insert(0, stage)
                wanted.update(stage.inputs)
        return stages

    def run(
        self, targets: Iterable[Stage], config: Settings, results: Results, verbose: bool = False
    ) -> None:
        """Run what `targets` need. A slow stage shows its time, and if `verbose` each its name."""
        for stage in self.needed(targets, results):
            if verbose and stage.outputs[0].suffix:
                print(f"{stage.name}...", file=sys.stderr, flush=True)
            with working(stage.name):
                stage.run(config, results)

    def logged(self) -> list[Artifact[Any]]:
        """Return the files of the main MLflow run."""
        return [output for stage in self.stages for output in stage.outputs if output.logged]

    def summary(self, results: Results) -> Summary:
        """Return the account of a run, from each stage whose main result is there."""
        parts = (s.summary for s in self.stages if s.summary and s.outputs[0] in results)
        verdict = resolve_name(self.verdict)(results)
        opening = Summary(verdict=list(verdict.lines()) if verdict else [])
        summary = sum((resolve_name(part)(results) for part in parts), opening)
        if not (scores := results.get(self.main[0].outputs[0])):
            return summary
        said = scores.provenance.wording.lines
        return replace(summary, lines=said(summary.lines), note=said(summary.note))

    def main_run(self, config: Settings, results: Results) -> Record:
        summary = self.summary(results)
        record: Record = resolve_name(self.record)(config, results, summary)
        record = replace(record, model=self.model)
        record = self._measured(record, self.needed(self.main), config, results)
        return self.presented(record, results, summary)

    def presented(self, record: Record, results: Results, summary: Summary) -> Record:
        """Return a main run with the tags, the note and the files that `results` have for it."""
        tags = {name: text for name, text in {**record.tags, **summary.tags}.items() if text}
        onward = "The evidence is in report.html, under Artifacts." * (REPORT in results)
        return replace(
            record,
            tags=tags | note(resolve_name(self.verdict)(results), *summary.note, onward),
            artifacts=tuple(file for file in (*self.logged(), REPORT) if file in results),
            results=results,
        )

    def _measured(
        self, record: Record, stages: Sequence[Stage], config: Any, results: Results
    ) -> Record:
        """Return a run with its table's columns and size, and the time of any `stages`."""
        read: Any = results.get(self.read)
        if stages and all(stage.name in results.seconds for stage in stages):
            record = replace(record, seconds=sum(results.seconds[stage.name] for stage in stages))
        kinds = {name: column.kind for name, column in config.dataset.columns.items()}
        return replace(record, columns=kinds, rows=read and read.rows.read)

    def runs(self, config: Settings, results: Results) -> list[Family]:
        """Return the MLflow runs of the stages that have run, each with its parent."""
        further = self.further_runs(config, results)
        if all(stage.has_run(results) for stage in self.main):
            return [(self.main_run(config, with_report(results)), None), *further]
        return further

    def further_runs(self, config: Settings, results: Results) -> list[Family]:
        """Return those beside the main one, such as an ablation's."""
        runs: list[Family] = []
        measured, shared = (
            partial(self._measured, config=config, results=results),
            self.needed(self.main),
        )
        for stage in self.stages:
            if stage.runs and stage.has_run(results):
                own = [each for each in self.needed([stage]) if each is stage or each not in shared]
                for place, (run, parent) in enumerate(resolve_name(stage.runs)(config, results), 1):
                    run = replace(measured(run, [] if parent else own), place=place)
                    runs.append((run, parent and measured(parent, own)))
        return runs


def with_report(results: Results) -> Results:
    """Return the results with a report: their own, or else one of what they hold."""
    if REPORT not in results:
        results = results.branch()
        results[REPORT] = resolve_name("innsight.entry.report:page")(results).html
    return results


CANCELLATIONS = Pipeline(
    Config,
    stages=[
        *(study.ingest, study.dedupe, study.features, study.boundary, study.split, study.gate),
        *(study.encode, study.train, study.evaluate, decisions.threshold, study.refit),
        *(decisions.blind, decisions.groups, study.audit, ablation.ablate, ablation.importance),
        *(overbooking.forecast, overbooking.backtest, explore.explore),
    ],
    main=[study.evaluate, decisions.threshold],
    record="innsight.study.report:study_record",
    verdict="innsight.entry.verdict:study_verdict",
    read=study.INGESTION,
    model=study.MODEL,
)
RECOMMENDATIONS = Pipeline(
    RecommendConfig,
    stages=[
        *(recommend.ingest, recommend.prepare, recommend.train, recommend.evaluate),
        *(recommend.refit, recommend.validate, recommend.ablate),
    ],
    main=[recommend.evaluate],
    record="innsight.recommend.report:run_record",
    verdict="innsight.recommend.report:recommender_verdict",
    read=recommend.PREPARED,
    model=recommend.MODEL,
)
