"""What a command is. It reads its arguments, calls the public API, and prints."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from innsight.base import workspace

Arguments = Callable[[ArgumentParser], None]
Action = Callable[[Namespace], None]


@dataclass(frozen=True)
class Command:
    arguments: Arguments
    run: Action  # its docstring is the command's help


def command(arguments: Arguments) -> Callable[[Action], Command]:
    """Make the decorated function a command, with the arguments that `arguments` adds."""
    return lambda run: Command(arguments, run)


def out_folder(words: dict[str, Any]) -> Path:
    """Take `out` from `words`, and return the folder that gets metrics/ and data/."""
    return Path(words.pop("out")).expanduser() if "out" in words else workspace.root()


def add_settings(parser: ArgumentParser, example: str = "dataset=portugal model=forest") -> None:
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help=f"settings over those of params.yaml, such as {example}. The main keys: dataset, "
        "data, dedupe, boundary, split, model, costs.walk, costs.empty, seed, and out (the folder "
        "that gets metrics/ and data/)",
    )
