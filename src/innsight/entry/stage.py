"""The pipelines under DVC: which stages share a process, and running one.

`python -m innsight.entry.stage` writes dvc.yaml and the stages' scripts from the declarations.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from innsight.base import workspace
from innsight.base.artifacts import Artifact, Results
from innsight.base.files import require_no_input
from innsight.base.processes import context, follow_parent
from innsight.base.progress import working
from innsight.base.settings import Settings
from innsight.base.stages import Stage
from innsight.entry.config import checked
from innsight.entry.pipelines import CANCELLATIONS, HEADLINE, REPORT, Pipeline
from innsight.entry.program import spare_the_collector, speak_utf8, user_errors
from innsight.entry.shipped import check_workspace
from innsight.entry.tracking.sending import Publisher
from innsight.entry.tracking.timings import keep_times, timed
from innsight.entry.versioning import check_out_for_experiment, in_step
from innsight.errors import UserError

# Of input files, or about half a million bookings. On more, one stage uses every core by itself,
# and several at once would only add up their memory.
BYTES_SIDE_BY_SIDE = 20_000_000
# Another version may fit another model, or fail to open a stored one. Distributions, by package.
LEARNERS = {"implicit": "implicit", "lightgbm": "lightgbm", "sklearn": "scikit-learn"}


def code_digests(stages: Iterable[Stage]) -> dict[str, str]:
    """Return for each stage a hash of its modules, and of all that they import from this package.

    A file named like a module, such as its template, counts as part of it, and so does the version
    of each library in LEARNERS that they import.
    """
    import grimp

    graph = grimp.build_graph(
        "innsight",
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )
    digests = {}
    for stage in stages:
        reached = stage.modules().union(*map(graph.find_upstream_modules, stage.modules()))
        code = b"".join(map(_module_digest, sorted(reached)))
        digests[stage.name] = hashlib.sha256(code).hexdigest()[:16]
    return digests


@cache
def _module_digest(module: str) -> bytes:
    top, *inside = module.split(".")
    if top != "innsight":
        return version(LEARNERS[top]).encode() if top in LEARNERS else b""
    path = workspace.PACKAGE.joinpath(*inside)
    package = path / "__init__.py"  # a pull may leave a folder that holds only bytecode
    files = [package] if package.is_file() else sorted(path.parent.glob(f"{path.name}.*"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def _merged(parts: Sequence[Stage]) -> Stage:
    """Return what DVC sees of stages that share a process. It bears the last one's name."""
    made = [artifact for part in parts for artifact in part.outputs]
    read = [artifact for part in parts for artifact in (*part.inputs, *part.reuses)]
    return replace(
        parts[-1],
        description=". ".join(part.description for part in parts),
        settings=list(dict.fromkeys(key for part in parts for key in part.settings)),
        inputs=[artifact for artifact in dict.fromkeys(read) if artifact not in made],
        outputs=[artifact for artifact in made if artifact.suffix],
        calls=parts,
        plots=[plot for part in parts for plot in part.plots],
    )


def _run_in_turn(parts: Sequence[Stage], config: Settings) -> None:
    results = Results(workspace.root())
    for part in parts:
        part.run(config, results)
    results.save(workspace.root())
    keep_times(parts, config, results)


def _run_parts(parts: Sequence[Stage], config: Settings) -> None:
    """Run stages on the workspace's files: side by side if none reads what another writes."""
    read = {artifact for part in parts for artifact in part.inputs}
    files = (workspace.root() / artifact for artifact in read)
    if len(parts) == 1 or any(artifact in read for part in parts for artifact in part.outputs):
        _run_in_turn(parts, config)
    elif sum(file.stat().st_size for file in files if file.is_file()) > BYTES_SIDE_BY_SIDE:
        for part in parts:
            _run_in_turn([part], config)
    else:
        for module in _merged(parts).modules():  # once, for all the workers to inherit
            resolve_name(module)
        with ProcessPoolExecutor(len(parts) - 1, context(), follow_parent) as pool:
            others = [pool.submit(_run_in_turn, [part], config) for part in parts[:-1]]
            _run_in_turn(parts[-1:], config)
            for other in others:
                other.result()


@dataclass(frozen=True)
class DvcPipeline:
    """A pipeline as DVC runs it: `configure`, its own stages, and those that `finish` it."""

    pipeline: Pipeline
    configured: Callable[[], Settings]
    finish: Sequence[Stage]  # the last publishes, and always runs
    scripts: str  # folder
    importing: str  # how a script reaches this object, as `stage`
    folder: str = ""  # of dvc.yaml and params.yaml, with its slash
    metrics: Sequence[Artifact[Any]] = ()
    # A process costs up to two seconds of imports. So a stage that the same edits reach as a later
    # one runs in that one's process, as it must if its outputs stay in memory.
    joins: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def parts(self) -> dict[str, list[Stage]]:
        """Return the declared stages that each of DVC's stages runs."""
        stages = [stage for stage in (*self.pipeline.stages, *self.finish) if not stage.on_request]
        return {
            host.name: [s for s in stages if self.joins.get(s.name, s.name) == host.name]
            for host in stages
            if host.name not in self.joins
        }

    @cached_property
    def stages(self) -> dict[str, Stage]:
        return {name: _merged(parts) for name, parts in self.parts.items()}

    def settings_of(self, name: str) -> Artifact[dict[str, Any]]:
        return Artifact(f"data/{self.folder}settings/{name}.json", dict)

    def configure(self) -> None:
        """Write each stage's settings, with hashes of the table and of its code, to its own file.

        DVC fixes a stage's dependencies before any stage runs, so it cannot follow a path or an
        import that the settings choose. It follows these files instead.
        """
        with _program():
            check_out_for_experiment()
            config, root, results = self.configured(), workspace.root(), Results()
            # DVC deletes a stage's outputs before it runs, so the stage would notice too late.
            require_no_input(root / out for stage in self.stages.values() for out in stage.outputs)
            for name, code in code_digests(self.stages.values()).items():
                values = config.values(*self.stages[name].settings)
                results[self.settings_of(name)] = {"code": code, **values}
            results.save(root)

    def config_of(self, name: str, results: Results) -> Settings:
        """Return just the settings that were written for a stage."""
        kind, written = self.pipeline.config, results[self.settings_of(name)]
        types = get_type_hints(kind, include_extras=True)
        values = {
            key: TypeAdapter(types[key]).validate_python(value)
            for key, value in written.items()
            if key in kind.model_fields
        }
        return kind.model_construct(**values)

    def run(self, name: str) -> None:
        """Run one of DVC's stages on the workspace's files."""
        with _program():
            if name in self.joins:
                raise UserError(
                    f"`{name}` runs within `{self.joins[name]}`. Take it out of dvc.yaml."
                )
            config = self.config_of(name, Results(workspace.root()))
            with self._publishing(name), working(name):
                _run_parts(self.parts[name], config)

    @contextmanager
    def _publishing(self, name: str) -> Iterator[None]:
        """Keep the other core busy with MLflow during the stage before the one that publishes."""
        *before, last = self.finish
        if name not in (stage.name for stage in before[-1:]):
            yield
            return
        with Publisher() as publisher:
            results = Results(workspace.root()).branch([self.settings_of(last.name), *last.inputs])
            config = self.config_of(last.name, results)
            for run in self.pipeline.further_runs(config, timed(self.pipeline, config, results)):
                publisher.publish(*run)
            yield
            publisher.publish(self.pipeline.main_run(config, results))


@contextmanager
def _program() -> Iterator[None]:
    speak_utf8()
    spare_the_collector()
    with user_errors():
        check_workspace(for_dvc=True)
        yield


def track_stage(
    pipeline: Pipeline, stages: Iterable[Stage], *after: Artifact[Any], **more: Any
) -> Stage:
    """Return the stage that publishes. It reads what the summaries and runs of `stages` may."""
    stages = [stage for stage in stages if not stage.on_request]
    accounts = [out for s in stages for out in s.outputs if out.suffix == ".json" or s.runs]
    files = [out for s in stages for out in s.outputs if out.logged or out == pipeline.model]
    files += [out for s in pipeline.main for out in s.outputs]  # or they would seem not to have run
    return Stage(
        "innsight.entry.tracking.track:run_track",
        "Publish to MLflow what it lacks, and say what was found",
        settings=list(pipeline.config.model_fields),
        inputs=list(dict.fromkeys([*accounts, *files, *after])),
        **more,
    )


_REPORTED = [stage for stage in CANCELLATIONS.stages if not stage.on_request]
report = Stage(
    "innsight.entry.report:run_report",
    "Gather the findings and their evidence in one page",
    inputs=[out for s in _REPORTED for out in s.outputs if out.path.startswith("metrics/")],
    outputs=[REPORT],
    calls=[Stage(section, "") for stage in _REPORTED for section in stage.sections.values()],
)
DVC = DvcPipeline(
    CANCELLATIONS,
    lambda: in_step(checked({})),
    [report, track_stage(CANCELLATIONS, CANCELLATIONS.stages, REPORT, outputs=[HEADLINE])],
    "stages",
    "from innsight.entry import stage",
    joins={
        "features": "boundary",
        "encode": "train",
        "refit": "ablate",
        "blind": "ablate",
        "groups": "report",
    },
)
QUICK = track_stage(CANCELLATIONS, CANCELLATIONS.needed(CANCELLATIONS.main), outputs=[HEADLINE])
configure, run = DVC.configure, DVC.run


def quick() -> None:
    """Publish the study up to its threshold. What later stages left on disk may be another's."""
    with _program(), Publisher():
        _run_in_turn([QUICK], DVC.config_of(QUICK.name, Results(workspace.root())))


if __name__ == "__main__":
    from innsight.entry.dvc_files import write_generated_files

    write_generated_files()
