"""The pipelines under DVC: running one stage, and the files that tell DVC of them.

`python -m innsight.entry.stage` writes dvc.yaml and the stages' scripts from the declarations.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, get_type_hints

import yaml
from pydantic import TypeAdapter

from innsight.base import workspace
from innsight.base.artifacts import Artifact, Results
from innsight.base.files import require_no_input
from innsight.base.progress import working
from innsight.base.settings import Settings
from innsight.base.stages import Stage
from innsight.entry.config import checked
from innsight.entry.pipelines import CANCELLATIONS, HEADLINE, REPORT, Pipeline
from innsight.entry.program import spare_the_collector, speak_utf8, user_errors
from innsight.entry.shipped import check_workspace

HEADER = """\
# `configure` writes one file for each stage, with the settings, table digest and code digest that
# the stage depends on. So a change to params.yaml, conf/, the data or src/ reruns just the stages
# that it reaches. Stages that judge the user's input keep their outputs (`persist`) if they fail.
"""


def code_digests(stages: Iterable[Stage]) -> dict[str, str]:
    """Return for each stage a hash of its modules, and of all that they import from this package.

    A file named like a module, such as its template, counts as part of it.
    """
    import grimp

    graph = grimp.build_graph("innsight", exclude_type_checking_imports=True, cache_dir=None)
    digests = {}
    for stage in stages:
        reached = stage.modules().union(*map(graph.find_upstream_modules, stage.modules()))
        code = b"".join(map(_module_digest, sorted(reached)))
        digests[stage.name] = hashlib.sha256(code).hexdigest()[:16]
    return digests


@cache
def _module_digest(module: str) -> bytes:
    path = workspace.PACKAGE.joinpath(*module.split(".")[1:])
    package = path / "__init__.py"  # a pull may leave a folder that holds only bytecode
    files = [package] if package.is_file() else sorted(path.parent.glob(f"{path.name}.*"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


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

    @cached_property
    def stages(self) -> dict[str, Stage]:
        """Return DVC's stages. One whose outputs stay in memory joins the stage that reads them."""
        stages = {}
        for stage in (*self.pipeline.stages, *self.finish):
            if not (stage.on_request or stage.joins) and all(out.suffix for out in stage.outputs):
                both = [*self._joined(stage), stage]
                made = [out for each in both for out in each.outputs if out.suffix]
                read = (a for each in both for a in each.inputs if a.suffix and a not in made)
                stages[stage.name] = replace(
                    stage,
                    settings=list(dict.fromkeys(key for each in both for key in each.settings)),
                    inputs=list(dict.fromkeys(read)),
                    outputs=made,
                    calls=both,
                )
        return stages

    def _joined(self, stage: Stage) -> list[Stage]:
        held = {artifact for artifact in stage.inputs if not artifact.suffix}
        return [s for s in self.pipeline.stages if held & {*s.outputs} or s.joins == stage.name]

    def settings_of(self, name: str) -> Artifact[dict[str, Any]]:
        return Artifact(f"data/{self.folder}settings/{name}.json", dict)

    def configure(self) -> None:
        """Write each stage's settings, with hashes of the table and of its code, to its own file.

        DVC fixes a stage's dependencies before any stage runs, so it cannot follow a path or an
        import that the settings choose. It follows these files instead.
        """
        speak_utf8()
        with user_errors():
            check_workspace(for_dvc=True)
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
        """Run one stage on the workspace's files."""
        speak_utf8()
        spare_the_collector()
        with user_errors():
            check_workspace(for_dvc=True)
            results = Results(workspace.root())
            config = self.config_of(name, results)
            with working(name):
                for stage in self.stages[name].calls:
                    stage.run(config, results)
            results.save(workspace.root())

    def _entry(self, name: str, description: str) -> dict[str, Any]:
        place = {"wdir": ".."} if self.folder else {}
        return {"desc": description, **place, "cmd": f"python3 {self.scripts}/{name}.py"}

    def dvc_yaml(self) -> str:
        compose = f"Compose {self.folder}params.yaml and conf/, and hash the table and the code"
        entries = {
            "configure": self._entry("configure", compose)
            | {
                "always_changed": True,
                "params": [{f"{self.folder}params.yaml": None}],
                "outs": [{f"data/{self.folder}settings": {"persist": True}}],
            }
        }
        for name, stage in self.stages.items():
            entry = entries[name] = self._entry(name, stage.description)
            if name == self.finish[-1].name:
                entry["always_changed"] = True
            entry["deps"] = [artifact.path for artifact in (self.settings_of(name), *stage.inputs)]
            for artifact in stage.outputs:
                options = {"cache": False} if artifact == HEADLINE else {}  # git tracks it
                options |= {"persist": True} if stage.persist else {}
                listed = entry.setdefault("metrics" if artifact in self.metrics else "outs", [])
                listed.append({artifact.path: options} if options else artifact.path)
        plots = [plot for stage in self.stages.values() for plot in stage.plots]
        blocks = [_block({name: entry}, "  ") for name, entry in entries.items()]
        blocks += [_block({"plots": plots}, "")] if plots else []
        return HEADER + "stages:\n" + "\n".join(blocks)

    def script_files(self) -> Iterator[tuple[str, str]]:
        calls = {"configure": "configure()"} | {name: f'run("{name}")' for name in self.stages}
        for name, call in calls.items():
            text = f"import _start  # noqa: F401\n\n{self.importing}\n\nstage.{call}\n"
            yield f"{self.scripts}/{name}.py", text


def _block(values: dict[str, Any], margin: str) -> str:
    """Return YAML in which a list of a few paths takes one line, and a longer one a line each."""

    def listed(dumper: yaml.SafeDumper, items: list[Any]) -> yaml.Node:
        brief = all(isinstance(item, str) for item in items) and len(", ".join(items)) < 88
        return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=brief)

    class Dumper(yaml.SafeDumper):
        def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
            super().increase_indent(flow, False)

    Dumper.add_representer(list, listed)
    text = yaml.dump(values, None, Dumper, default_flow_style=None, sort_keys=False, width=200)
    return "".join(margin + line for line in text.splitlines(True))


def track_stage(pipeline: Pipeline, function: str, *after: Artifact[Any], **more: Any) -> Stage:
    """Return the stage that publishes. It reads what the summaries and runs of any stage may."""
    stages = [stage for stage in pipeline.stages if not stage.on_request]
    accounts = [out for s in stages for out in s.outputs if out.suffix == ".json" or s.runs]
    files = [out for s in stages for out in s.outputs if out.logged or out == pipeline.model]
    files += [out for s in pipeline.main for out in s.outputs]  # or they would seem not to have run
    return Stage(
        function,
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
track = track_stage(
    CANCELLATIONS,
    "innsight.entry.tracking.track:run_track",
    REPORT,
    outputs=[HEADLINE],
    persist=True,
)
DVC = DvcPipeline(
    CANCELLATIONS,
    lambda: checked({}),
    [report, track],
    "stages",
    "from innsight.entry import stage",
    metrics=[HEADLINE],
)
configure, run = DVC.configure, DVC.run


def generated_files() -> dict[str, str]:
    """Return the text of each file that follows from the declarations, by its path."""
    from innsight.entry.recommend import stage as recommender

    texts = {"dvc.yaml": DVC.dvc_yaml(), "recommend/stages.yaml": recommender.dvc_yaml()}
    return texts | dict(DVC.script_files()) | dict(recommender.script_files())


if __name__ == "__main__":
    for path, text in generated_files().items():
        (workspace.template() / path).write_text(text, "utf-8")
