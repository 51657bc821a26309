"""Settings as a grid: of Python's lists and ranges, and of Hydra's multirun grammar in text."""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from innsight.base.settings import Settings, as_word, flattened, split_items
from innsight.errors import UserError
from innsight.study.added.own import with_words
from innsight.table.source import InMemory

MOST_CELLS = 2000
PATHS = ("data", "dataset", "destinations")  # users' text, outside Hydra's grammar
FUNCTION = re.compile(r"(range|choice|sort|shuffle|int|float|str)\(.*\)")


@dataclass(frozen=True)
class Point:
    choices: dict[str, str]  # the swept keys' values, as text
    settings: dict[str, Any]


def is_hydras(key: str) -> bool:
    return key.lstrip("+").startswith(("hydra/", "hydra."))


def _parsed(key: str, word: str, kind: type[Settings]) -> list[str]:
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


def _values(key: str, value: Any, kind: type[Settings]) -> dict[str, Any]:
    """Return what a key is swept over, each under a name for the sweep's table."""
    if isinstance(value, str):
        return {word: word for word in _parsed(key, value, kind)}
    if hasattr(value, "tolist"):
        value = value.tolist()
    values = list(value[: MOST_CELLS + 1]) if isinstance(value, list | tuple | range) else [value]
    if kind.takes_list(key) and not any(isinstance(each, list | tuple) for each in values):
        values = [values] if isinstance(value, list | tuple | range) else values
    named: dict[str, Any] = {}
    for number, each in enumerate(values, 1):
        if hasattr(each, "iloc"):  # wrapped here, so that all cells share one digest
            named[f"DataFrame {number}"] = InMemory(each)
        elif hasattr(each, "fit"):  # its repr would fill the table
            named[f"{type(each).__name__} {number}"] = each
        else:
            name = str(getattr(each, "name", "") if key == "dataset" else "") or as_word(each)
            named[name if named.get(name, each) == each else f"{name} {number}"] = each
    return named


def grid(settings: Mapping[str, Any], kind: type[Settings]) -> list[Point]:
    """Return every combination. A key that takes a list is swept by a list of lists."""
    flat = with_words(dict(flattened(settings)))
    axes = {key: _values(key, value, kind) for key, value in flat.items()}
    if not 0 < math.prod(map(len, axes.values())) <= MOST_CELLS:
        raise UserError(f"A sweep takes from 1 to {MOST_CELLS:,} cells. Change the lists.")
    return [
        Point(
            {key: name for key, name in zip(axes, names, strict=True) if len(axes[key]) > 1},
            {key: axes[key][name] for key, name in zip(axes, names, strict=True)},
        )
        for names in itertools.product(*axes.values())
    ]
