"""The files that tell DVC of the pipelines: each dvc.yaml, and a script for each stage."""

from collections.abc import Iterator
from typing import Any

import yaml

from innsight.base import workspace
from innsight.base.stages import Stage
from innsight.entry import recommend
from innsight.entry.pipelines import HEADLINE
from innsight.entry.stage import DVC, QUICK, DvcPipeline

HEADER = """\
# `configure` writes one file for each stage, with the settings, table digest and code digest that
# the stage depends on. So a change to params.yaml, conf/, the data or src/ reruns just the stages
# that it reaches. Stages that judge the user's input keep their outputs (`persist`) if they fail.
"""
QUICK_HEADER = """\
# `dvc exp run quick/dvc.yaml` runs the stages of ../dvc.yaml up to the threshold, and logs the run.
# It has a file of its own because a plain `dvc repro` runs every stage of ../dvc.yaml.
"""


def _entry(description: str, script: str, apart: bool) -> dict[str, Any]:
    """Return the start of a stage's entry. `apart` says that its dvc.yaml is in a subfolder."""
    return {"desc": description, **({"wdir": ".."} if apart else {}), "cmd": f"python3 {script}"}


def _deps(dvc: DvcPipeline, stage: Stage) -> list[str]:
    return [artifact.path for artifact in (dvc.settings_of(stage.name), *stage.inputs)]


def _dvc_yaml(dvc: DvcPipeline) -> str:
    compose = f"Compose {dvc.folder}params.yaml and conf/, and hash the table and the code"
    entries = {
        "configure": _entry(compose, f"{dvc.scripts}/configure.py", bool(dvc.folder))
        | {
            "always_changed": True,
            "params": [{f"{dvc.folder}params.yaml": None}],
            "outs": [{f"data/{dvc.folder}settings": {"persist": True}}],
        }
    }
    ends: dict[str, list[Any]] = {"metrics": [], "plots": []}
    for name, stage in dvc.stages.items():
        entry = _entry(stage.description, f"{dvc.scripts}/{name}.py", bool(dvc.folder))
        if name == dvc.finish[-1].name:
            entry["always_changed"] = True
        entry["deps"] = _deps(dvc, stage)
        for artifact in stage.outputs:
            if artifact == HEADLINE:  # git tracks it, and the quick pipeline writes it too
                ends["metrics"].append(artifact.path)
                continue
            listed = entry.setdefault("metrics" if artifact in dvc.metrics else "outs", [])
            listed.append({artifact.path: {"persist": True}} if stage.persist else artifact.path)
        entries[name] = entry
        ends["plots"] += stage.plots
    blocks = [_block({name: entry}, "  ") for name, entry in entries.items()]
    blocks += [_block({key: items}, "") for key, items in ends.items() if items]
    return HEADER + "stages:\n" + "\n".join(blocks)


def _quick_yaml() -> str:
    entry = _entry(QUICK.description, "stages/quick.py", apart=True)
    entry |= {"always_changed": True, "deps": _deps(DVC, QUICK)}
    return QUICK_HEADER + "stages:\n" + _block({QUICK.name: entry}, "  ")


def _scripts(dvc: DvcPipeline, **more: str) -> Iterator[tuple[str, str]]:
    calls = {"configure": "configure()"} | {name: f'run("{name}")' for name in dvc.stages} | more
    for name, call in calls.items():
        text = f"import _start  # noqa: F401\n\n{dvc.importing}\n\nstage.{call}\n"
        yield f"{dvc.scripts}/{name}.py", text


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


def generated_files() -> dict[str, str]:
    """Return the text of each file that follows from the declarations, by its path."""
    return {
        "dvc.yaml": _dvc_yaml(DVC),
        "quick/dvc.yaml": _quick_yaml(),
        "recommend/stages.yaml": _dvc_yaml(recommend.stage),
        **dict(_scripts(DVC, quick="quick()")),
        **dict(_scripts(recommend.stage)),
    }


def write_generated_files() -> None:
    for path, text in generated_files().items():
        (workspace.template() / path).write_text(text, "utf-8")
