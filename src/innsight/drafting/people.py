"""Whether a text is plainly a person's name, or plainly none. The words are in people.yaml."""

import re
from functools import cache
from pathlib import Path

from innsight.base.settings import read_yaml
from innsight.table.dates import folded, is_filler, month_number

LANGUAGES = ("en", "de", "es", "fr", "pt", "it", "nl")
JOINT = r"(?<=[a-z])(?=[A-Z][a-z])"  # within AnnaSmith
MOST_DIGITS = 4  # of a plain value, which may hold a year


@cache
def _listed() -> dict[str, frozenset[str]]:
    lists = read_yaml(Path(__file__).with_suffix(".yaml"))
    return {key: frozenset(words.split()) for key, words in lists.items()}


def _key(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", folded(text)))


@cache
def _known() -> frozenset[str]:
    """Return whole names that are nobody's: those listed, countries, languages and currencies."""
    from babel import Locale

    locales = [Locale.parse(language) for language in LANGUAGES]
    tables = [table for at in locales for table in (at.territories, at.languages)]
    texts = {text for table in (*tables, locales[0].currencies) for text in table.values()}
    return frozenset(map(_key, texts)) - _listed()["names"] | _listed()["known"]


@cache
def _everyday() -> frozenset[str]:
    parts = {word for key in _known() for word in key.split("-")}
    return _listed()["owners"] | _listed()["ordinary"] | parts


def _sort(word: str) -> str:
    """Return what one word is: "name" (or title), "everyday", "code" or "unknown"."""
    plain = folded(word)
    if len(word) <= 2 and word.isascii() and word.isupper():  # MX and LI are countries
        return "code"
    if plain in _listed()["names"] or plain in _listed()["titles"]:
        return "name"
    if plain in _everyday() or month_number(plain) or is_filler(plain):
        return "everyday"
    short = len(word) <= 3 or not re.search("[aeiouy]", plain)
    return "code" if word.isascii() and short and (word.isupper() or len(word) < 3) else "unknown"


def _sorts(text: str) -> list[str]:
    if _key(text) in _known() or month_number(folded(text)):
        return []
    words = re.findall(r"[^\W\d_]+", text)
    return [
        _sort(part)
        for word in words
        for part in ([word] if folded(word) in _everyday() else re.split(JOINT, word))
    ]


def is_full_name(text: str) -> bool:
    """Return whether it is a common name or a title with more words, none of them everyday."""
    sorts = _sorts(text)
    return len(sorts) > 1 and "name" in sorts and "everyday" not in sorts


def is_everyday(text: str) -> bool:
    """Return whether it has only everyday words, and not even initials."""
    return {"everyday"}.issuperset(_sorts(text))


def is_plain(text: str) -> bool:
    """Return whether it has only everyday words, short codes and short numbers."""
    digits = sum(map(str.isdigit, text))
    return digits <= MOST_DIGITS and {"everyday", "code"}.issuperset(_sorts(text))
