"""Running one step as a DVC stage."""

from collections.abc import Callable, Mapping
from typing import get_type_hints

from pydantic import TypeAdapter

from innsight.entry import workspace
from innsight.entry.composing import read_yaml
from innsight.entry.config import Config, Settings, configured, workspace_words
from innsight.entry.exits import user_errors
from innsight.entry.idle_settings import idle_in_study, refuse_idle
from innsight.entry.inputs import require_no_input
from innsight.entry.pipeline import NEEDS, run_steps, step_module
from innsight.entry.results import Results
from innsight.entry.startup import spare_the_collector, speak_utf8

SETTINGS = "data/settings"


def write_settings(
    config: Settings,
    needs: Mapping[str, tuple[str, ...]],
    module: Callable[[str], str] = step_module,
    folder: str = SETTINGS,
) -> None:
    """Write each step's settings, with hashes of the table and of its code, to a file of its own.

    DVC fixes a stage's dependencies before any stage runs, so it cannot follow a path or an import
    that the settings choose. It follows these files instead.
    """
    from innsight.entry.code import code_digests

    code, results = code_digests(map(module, needs)), Results()
    for step, keys in needs.items():
        results[f"{folder}/{step}.json"] = {"code": code[module(step)], **config.values(*keys)}
    results.save(workspace.root())


def configure() -> None:
    speak_utf8()
    with user_errors():
        config, root = configured({}), workspace.root()
        refuse_idle(workspace_words()[1], [config], idle_in_study)
        # DVC deletes a stage's outputs before it runs, so the stage itself would notice too late.
        stages = read_yaml(root / "dvc.yaml")["stages"].values()
        outs = (out for stage in stages for out in stage.get("outs", ()))
        require_no_input(root / (out if isinstance(out, str) else next(iter(out))) for out in outs)
        write_settings(config, NEEDS)


def run(
    step: str,
    kind: type[Settings] = Config,
    module: Callable[[str], str] = step_module,
    folder: str = SETTINGS,
) -> None:
    """Run the step on the workspace's files, with just the settings that were written for it."""
    speak_utf8()
    spare_the_collector()
    with user_errors():
        results, types = Results(workspace.root()), get_type_hints(kind)
        settings = {
            key: TypeAdapter(types[key]).validate_python(value)
            for key, value in results[f"{folder}/{step}.json"].items()
            if key != "code"
        }
        run_steps([step], kind.model_construct(**settings), results, quiet=True, module=module)
        results.save(workspace.root())
