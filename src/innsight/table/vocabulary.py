"""What the words of a header or of a status commonly mean. The list is vocabulary.yaml."""

import re
from functools import cache
from pathlib import Path

from innsight.base.settings import read_yaml
from innsight.table.dates import folded


@cache
def _patterns() -> dict[str, list[str]]:
    return read_yaml(Path(__file__).with_suffix(".yaml"))


@cache
def _words(text: str) -> str:
    """Return "arrival date" for ArrivalDate, ARRIVAL_DATE and "Arrival date (UTC)"."""
    text = re.sub(r"(?<=\w)\s*[(\[].*?[)\]]", " ", text).replace("#", " no ").replace("°", "o ")
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return " ".join(re.findall(r"[^\W_]+", folded(text)))


def rank(text: str, meaning: str) -> int | None:
    """Return how well the text fits a meaning, from 0 for the best, or None if it does not."""
    fits = (at for at, line in enumerate(_patterns()[meaning]) if re.search(line, _words(text)))
    return next(fits, None)


def says(text: str, *meanings: str) -> bool:
    """Return whether the text fits any of these meanings."""
    return any(rank(text, meaning) is not None for meaning in meanings)
