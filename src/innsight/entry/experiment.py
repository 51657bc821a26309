"""One pipeline with one set of settings: what `Study` and `Recommender` have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, Self, TypeVar

from innsight.base.artifacts import Artifact, Results
from innsight.base.commands import out_folder
from innsight.base.results import Result
from innsight.base.settings import Settings, pairs
from innsight.base.stages import Stage
from innsight.entry.config import as_overrides
from innsight.entry.pipelines import REPORT, Pipeline

T = TypeVar("T")
C = TypeVar("C", bound=Settings)


class Experiment(ABC, Generic[C]):
    """Results held in memory. Each stage runs once, when its result is first needed."""

    pipeline: ClassVar[Pipeline]

    def __init__(self, **settings: Any) -> None:
        self._overrides = as_overrides(settings)
        self.folder = out_folder(self._overrides)  # where `save` writes
        self.config = self._checked(self._overrides)
        self._results = Results()
        self._verbose = False

    @abstractmethod
    def _checked(self, overrides: Mapping[str, Any]) -> C:
        """Return the validated settings."""

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Self:
        """Return the one of these KEY=VALUE words. It names each stage on standard error."""
        made = cls(**pairs(words))
        made._verbose = True
        return made

    def vary(self, **settings: Any) -> Self:
        """Return this with some settings changed. Stages that they do not reach are kept."""
        config, changes = self.config, as_overrides(settings)  # an opened study refuses here
        replaced = tuple(f"{key}." for key in changes)
        kept = {k: v for k, v in self._overrides.items() if not k.lstrip("+").startswith(replaced)}
        varied = type(self)(**{"out": self.folder, **kept, **changes})
        varied._results.seconds = dict(self._results.seconds)  # until a stage runs again
        for stage in self.pipeline.stages:
            earlier = self.pipeline.needed([stage])
            keys = {key for each in earlier for key in each.settings}
            if stage.has_run(self._results) and (
                config.values(*keys) == varied.config.values(*keys)
            ):
                for artifact in stage.outputs:
                    varied._results[artifact] = self._results[artifact]
        return varied

    def run(self, *stages: Stage) -> Self:
        """Go from the table to the scores, or else as far as these `stages`."""
        self.pipeline.run(stages or self.pipeline.main, self.config, self._results, self._verbose)
        return self

    def result(self, artifact: Artifact[T]) -> T:
        """Return any stage's output. A typed one displays as the stage's section of the report."""
        stage = next(stage for stage in self.pipeline.stages if artifact in stage.outputs)
        value = self.run(stage)._results[artifact]
        if isinstance(value, Result) and stage.sections:
            section = resolve_name(next(iter(stage.sections.values())))
            return value.shown_as(partial(section, self._results))
        return value

    def summary(self) -> str:
        """Return the verdict, and the facts behind it, in a few lines."""
        return str(self.pipeline.summary(self.run()._results))

    def report(self, path: str | os.PathLike[str] | None = None, latest: bool = False) -> "Report":
        """Return the page of all that has been computed, and write it if `path` is given.

        Where an opened folder mixes results of several tables, `latest` takes the latest study's.
        """
        report = self._report(latest)
        if path is not None:
            file, results = Path(path).expanduser(), Results()
            results[Artifact(file.name, REPORT.kind)] = report
            results.save(file.parent)
        return report

    def _report(self, latest: bool) -> "Report":
        from innsight.entry.report import page

        return Report(page(self.run()._results).html)

    def save(self, *stages: Stage) -> Path:
        """Write metrics/ and data/ under `out`, as the command does, and return that folder.

        With `stages`, write just their outputs.
        """
        if stages:
            stages = tuple(stage for stage in stages if stage.outputs[0].suffix)
            outputs = [artifact for stage in stages for artifact in stage.outputs]
            self.run(*stages)._results.save(self.folder, outputs)
        else:
            self._finished().save(self.folder)
        return self.folder

    def _finished(self) -> Results:
        """Return all that `save` writes."""
        return self.run()._results

    def log(self) -> Self:
        """Send MLflow the runs of all that has been computed, unless it has them already."""
        from innsight.entry.tracking.sending import publish_now

        runs = self.pipeline.runs(self.config, self._results)
        publish_now(runs or self.pipeline.runs(self.config, self.run()._results))
        return self

    @contextmanager
    def tracking(self) -> Iterator[None]:
        """Start MLflow in another process while the block computes, for a quicker `log`."""
        from innsight.entry.tracking.sending import Publisher

        with Publisher():
            yield


class Report(str):
    """One self-contained HTML page, which a notebook displays."""

    notes: Sequence[str] = ()  # at its top: what has been edited since, and what it leaves out

    def __repr__(self) -> str:
        return f'An HTML page of {len(self):,} characters. `report("report.html")` writes it.'

    def _repr_html_(self) -> str:
        from html import escape

        return f'<iframe sandbox srcdoc="{escape(self)}" width="100%" height="700"></iframe>'
