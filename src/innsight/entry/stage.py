"""Running one step as a DVC stage."""

from typing import get_type_hints

from pydantic import TypeAdapter

from innsight.entry import workspace
from innsight.entry.config import Config, configured
from innsight.entry.exits import user_errors
from innsight.entry.pipeline import NEEDS, run_steps, step_module
from innsight.entry.results import Results


def _settings_file(step: str) -> str:
    return f"data/settings/{step}.json"


def configure() -> None:
    """Write each step's settings, with hashes of the table and of its code, to a file of its own.

    DVC fixes a stage's dependencies before any stage runs, so it cannot follow a path or an import
    that the settings choose. It follows these files instead.
    """
    from innsight.entry.code import code_digests

    with user_errors():
        config, results = configured({}), Results()
        code = code_digests(map(step_module, NEEDS))
        for step, keys in NEEDS.items():
            results[_settings_file(step)] = {
                "code": code[step_module(step)],
                **config.values(*keys),
            }
        results.save(workspace.root())


def run(step: str) -> None:
    """Run the step on the workspace's files."""
    with user_errors():
        results = Results(workspace.root())
        values, kinds = results[_settings_file(step)], get_type_hints(Config)
        settings = {
            key: TypeAdapter(kinds[key]).validate_python(values[key]) for key in NEEDS[step]
        }
        run_steps([step], Config.model_construct(**settings), results, quiet=True)
        results.save(workspace.root())
