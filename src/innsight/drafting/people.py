"""How much a text reads like a person's name. The lists of words are people.yaml."""

import re
from enum import IntEnum
from functools import cache
from pathlib import Path

from innsight.base.settings import read_yaml
from innsight.table.dates import folded, is_filler, month_number

LANGUAGES = ("en", "de", "es", "fr", "pt", "it", "nl")
PARTS = r"[()\[\]|;:]| [-\u2013/] "  # "Sunny Travel (Anna)" names a firm and a person
WORD = r"[^\W_]+(?:['\u2019-][^\W_]+)*"
JOINT = r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z])(?=\d)"  # within AnnaSmith and asmith2
SYLLABLE = r"(?=.*[AEIOU])[A-Z]{2,3}"
SHORTEST_WITHIN = 5  # letters of a name that is looked for in a login, such as asmith


class Likeness(IntEnum):
    NONE = 0  # everyday words, codes, a firm or a place
    TRACE = 1  # an unknown word beside everyday ones
    WORD = 2  # an unknown word by itself
    PAIR = 3  # unknown words, or one with an initial, written as a name is
    NAME = 4  # a common name by itself
    FULL_NAME = 5  # a common name or a title, with another word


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
    return _listed()["ordinary"] | {word for key in _known() for word in key.split("-")}


def _is_code(word: str) -> bool:
    """Return whether it is written like BB, DBLK or 3D1N."""
    vowels = re.search("[aeiouy]", folded(word))
    short = len(word) <= 3 or not vowels or not word.isalpha()
    return word[0].isdigit() or (word.isascii() and short and word.isupper())


def _sort(word: str) -> str:
    """Return what one word is: "name", "title", "everyday", "initial" or "unknown"."""
    names, plain = _listed()["names"], re.sub("['\u2019]", "", folded(word))
    pieces = plain.split("-")
    if names.intersection(pieces):
        return "name"
    if plain in _listed()["titles"]:
        return "title"
    if len(word) == 1 and word.isascii() and word.isalpha():
        return "initial"
    if _is_code(word) or month_number(plain) or is_filler(plain):
        return "everyday"
    if plain in _everyday() or any(len(p) > 2 and p in _everyday() for p in pieces):
        return "everyday"
    if any(len(rest) >= SHORTEST_WITHIN and rest in names for rest in (plain[1:], plain[:-1])):
        return "name"
    return "everyday" if word.isascii() and len(word) <= 2 and word.islower() else "unknown"


def _of_part(part: str, of_a_sort: bool = False) -> Likeness:
    words = [word for word in re.findall(WORD, re.sub(JOINT, " ", part)) if not word.isdigit()]
    if len(words) > 1 and _listed()["owners"].intersection(map(folded, words)):
        # A person may stand beside the firm, as in "Sunny Travel, Anna Smith"
        pieces = re.split("[,/]", part)
        beside = len(pieces) > 1 and Likeness.FULL_NAME in map(_of_part, pieces)
        return Likeness.FULL_NAME if beside else Likeness.NONE
    if _key(part) in _listed()["owners"] or _key(part) in _known():
        return Likeness.NONE
    sorts = [_sort(word) for word in words]
    unknown = [word for word, sort in zip(words, sorts, strict=True) if sort == "unknown"]
    if "name" in sorts and len(words) == 1:  # BEN is also Benin
        return Likeness.WORD if _is_code(words[0]) else Likeness.NAME
    if of_a_sort and "name" in sorts and sorts.count("everyday") == len(words) - 1 > 1:
        return Likeness.TRACE
    if "name" in sorts or ("title" in sorts and unknown):
        return Likeness.FULL_NAME
    if not unknown:
        return Likeness.NONE
    if part.isupper():  # a short name then looks like a code
        unknown += [w for w in words if re.fullmatch(SYLLABLE, w) and w.lower() not in _everyday()]
    capitals = sum(not word[0].islower() for word in unknown)
    if (capitals or len(unknown)) + ("initial" in sorts) > 1:
        return Likeness.PAIR
    return Likeness.TRACE if "everyday" in sorts else Likeness.WORD


def likeness(text: str, of_a_sort: bool = False) -> Likeness:
    """Return how much the most name-like part of a text reads like a person's name.

    A sort of room or rate may have a name among everyday words: King Juliet Balcony.
    """
    return max(_of_part(part, of_a_sort) for part in re.split(PARTS, text))
