"""The words of a date, in the languages that hotel systems write them in."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

LANGUAGES = "en de de_AT es ca fr it pt nl sv da nb fi pl cs hu ro el tr ru id"
ENGLISH = "january february march april may june july august september october november december"
PARTICLES = frozenset(("de", "del", "of", "st", "nd", "rd", "th", "er", "o", "t", "r"))


def folded(text: str) -> str:
    """Return the text in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def month_number(word: str) -> int | None:
    """Return 1 to 12 for a month's number, name or usual abbreviation."""
    word = folded(word).strip(". ")
    if word.isdecimal():
        return int(word) if 1 <= int(word) <= 12 else None
    for number, name in enumerate(ENGLISH.split(), 1):
        if word in (name, name[:3]):
            return number
    return _months().get(word)


def is_filler(word: str) -> bool:
    """Return whether a folded word, such as a weekday, may stand in a date and adds nothing."""
    return word in PARTICLES or word in _calendar_words("days")


@cache
def _months() -> dict[str, int]:
    """Return the names, and their beginnings, that mean one month in every language."""
    names = _calendar_words("months")
    beginnings: dict[str, set[int]] = defaultdict(set)
    for name, numbers in names.items():
        for length in (3, 4):
            beginnings[name[:length]] |= numbers
    known = beginnings | names | {"mrz": {3}}  # as German spreadsheets write March
    return {word: min(numbers) for word, numbers in known.items() if len(numbers) == 1}


@cache
def _calendar_words(part: str) -> dict[str, set[int]]:
    from babel import Locale

    words = defaultdict(set)
    for language in LANGUAGES.split():
        for context in getattr(Locale.parse(language), part).values():
            for width in ("wide", "abbreviated"):
                for number, name in context[width].items():
                    for word in set(re.findall(r"[^\W\d_]+", folded(name))) - PARTICLES - {"d"}:
                        words[word].add(number)
    return dict(words)
