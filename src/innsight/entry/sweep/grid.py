"""KEY=A,B words as the cells of a grid, by Hydra's multirun grammar."""

import itertools
import math
import re
from collections.abc import Mapping
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from innsight.base.settings import Settings, split_items
from innsight.errors import UserError

MOST_CELLS = 2000
PATHS = ("data", "dataset", "destinations")  # users' text, outside Hydra's grammar
FUNCTION = re.compile(r"(range|choice|sort|shuffle|int|float|str)\(.*\)")


def _values(key: str, word: str, kind: type[Settings]) -> list[str]:
    if key in PATHS:
        return [word] if Path(word).exists() else word.split(",")
    if kind.holds_text(key) and not FUNCTION.fullmatch(word):
        return split_items(word)
    try:
        override = OverridesParser.create().parse_override(f"key={word}")
        if not override.is_sweep_override():
            return [word]
        return list(itertools.islice(override.sweep_string_iterator(), MOST_CELLS + 1))
    except HydraException:
        raise UserError(
            f"{key}={word} is not a list of values. Write A,B,C or range(START,STOP)."
        ) from None


def grid(words: Mapping[str, str], kind: type[Settings]) -> tuple[list[str], list[dict[str, str]]]:
    """Return the swept keys, and the words of each combination."""
    values = {key: list(dict.fromkeys(_values(key, word, kind))) for key, word in words.items()}
    if not 0 < math.prod(map(len, values.values())) <= MOST_CELLS:
        raise UserError(f"A sweep takes from 1 to {MOST_CELLS:,} cells. Change the lists.")
    cells = [dict(zip(values, cell, strict=True)) for cell in itertools.product(*values.values())]
    return [key for key, choices in values.items() if len(choices) > 1], cells
