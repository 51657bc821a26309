"""The KEY=VALUE arguments that most commands take."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from innsight.entry.composing import pairs
from innsight.entry.config import Config, configured, out_folder, workspace_words
from innsight.entry.idle_settings import idle_in_study, refuse_idle


def add_settings(parser: ArgumentParser, example: str = "dataset=portugal model=forest") -> None:
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help=f"settings over those of params.yaml, such as {example}. The main keys: dataset, "
        "data, dedupe, boundary, split, model, costs.walk, costs.empty, seed, and out (the folder "
        "that gets metrics/ and data/)",
    )


def settings_of(args: Namespace) -> tuple[Config, Path]:
    """Return the validated settings and the folder for the outputs."""
    words = pairs(args.settings)
    out = out_folder(words)
    config = configured(words)
    refuse_idle(words or workspace_words()[1], [config], idle_in_study)
    return config, out
