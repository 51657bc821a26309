"""Texts as dates. A column is read in one order of day and month, which its values must decide.

A time keeps the clock it was written in: an offset is dropped, as the day is the hotel's own.
"""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import date
from functools import cache

import numpy as np
import pandas as pd

from innsight.errors import UserError

ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
ISO = r"[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
CLOCK = r"(?i)(?:T|,? +|:)\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.? ?m\.?)? ?(?:[a-z]{1,4})?"
CLOCK += r" ?(?:[+-]\d\d:?(?:\d\d)?)?$"
# What databases and spreadsheets write where there is no date.
NEVER = (
    r"[0:./ -]+|(1970-01-01|0?1[./-]0?1[./-]1970)([ T].*)?|(.*[./ -])?(0001|1753|1899|1900|9999)"
)
NEVER += r"([./ T-].*)?"
SPREADSHEET_DAY_0 = np.datetime64("1899-12-30", "s")
YEARS_TO_TELL = 3  # by which two readings' counts of different years must differ
NAT = np.datetime64("NaT", "s")


class AmbiguousError(UserError):
    """A column's values can be read in two ways, and none of them decides."""

    def __init__(self, doubt: str, setting: str, choices: tuple[str, str]) -> None:
        self.doubt, self.setting = doubt, setting
        either = " or ".join(f"`{setting}: {choice}`" for choice in choices)
        super().__init__(f"{doubt} Give it {either} under `columns` in the description.")


def dates(texts: pd.Series, spelling: str | None, name: str) -> tuple[np.ndarray, str | None]:
    """Return datetime64[s] for trimmed texts, NaT for what is no date, and the order found.

    `spelling` is a key of ORDERS or a strptime format. ISO dates are read whatever it says.
    """
    iso = texts.str.fullmatch(ISO).to_numpy(bool)
    moments, order = np.full(len(texts), NAT), None
    moments[iso] = pd.to_datetime(texts[iso], format="ISO8601", errors="coerce")
    rest = texts.notna().to_numpy() & ~iso
    if rest.any() and spelling and spelling not in ORDERS:
        moments[rest] = _formatted(texts[rest], spelling, name)
        rest &= np.isnat(moments) & texts.str.match(r"\d{4}-").to_numpy(bool)
    if rest.any():
        moments[rest], order = _spelled(texts[rest].str.normalize("NFKC"), spelling, name)
    return moments, order


def _formatted(texts: pd.Series, spelling: str, name: str) -> pd.Series:
    try:
        return pd.to_datetime(texts, format=spelling, errors="coerce").dt.tz_localize(None)
    except (ValueError, re.error) as error:
        raise UserError(
            f'column "{name}" cannot be read with the format "{spelling}" ({error}). Give a '
            f"strptime format, or one of {', '.join(ORDERS)}."
        ) from None


def _spelled(texts: pd.Series, spelling: str | None, name: str) -> tuple[np.ndarray, str | None]:
    counted = texts.str.fullmatch(r"[2-7]\d{4}([.,]\d+)?|\d{10}(\.\d+)?|\d{13}").to_numpy(bool)
    moments = np.full(len(texts), NAT)
    counts = texts[counted].str.replace(",", ".").astype("float64").to_numpy()
    seconds = np.select([counts < 1e5, counts < 1e11], [counts * 86400, counts], counts / 1000)
    epoch = np.where(counts < 1e5, SPREADSHEET_DAY_0, np.datetime64(0, "s"))
    moments[counted] = epoch + seconds.round().astype("timedelta64[s]")

    written = texts[~counted]
    day_of, day_texts = pd.factorize(written.str.replace(CLOCK, "", regex=True))
    clocks = written.str.replace(r"^.*?(?:T| |\d{4}:)(\d\d?[:h]\d\d.*)$|^.*$", r"\1", regex=True)
    clock_of, clock_texts = pd.factorize(clocks)
    days, order = _days(list(day_texts), spelling, name)
    times = np.array([_seconds(clock) for clock in clock_texts], "timedelta64[s]")
    moments[~counted] = days[day_of] + times[clock_of]
    return moments, order


def _seconds(clock: str) -> int | None:
    parts = re.match(r"(\d+)[:h](\d\d)(?::(\d\d))?[.,\d]* ?(?:([ap])\.? ?m\b)?", clock.lower())
    if not parts:
        return 0
    hour, minute, second = (int(part or 0) for part in parts.groups()[:3])
    if parts[4]:
        hour = hour % 12 + 12 * (parts[4] == "p")
    return 3600 * hour + 60 * minute + second if hour < 24 and minute < 60 else None


def _days(texts: list[str], spelling: str | None, name: str) -> tuple[np.ndarray, str | None]:
    """Read the days in each order, and keep the order that reads the most of them."""
    fields = [_fields(text) for text in texts]
    readings = {
        key: np.array([_day(field, order) for field in fields], "datetime64[s]")
        for key, order in ORDERS.items()
    }
    if spelling in readings:
        return readings[spelling], spelling
    read = {key: int((~np.isnat(days)).sum()) for key, days in readings.items()}
    best = [key for key in readings if read[key] == max(read.values())]
    if "year-first" in best and len(best) > 1:
        # Where 15-07-01 reads either way, days taken for years would spread over three decades.
        years = {key: len(np.unique(readings[key].astype("datetime64[Y]"))) for key in best}
        surplus = years[best[0]] - years["year-first"]
        if surplus >= YEARS_TO_TELL:
            best = ["year-first"]
        elif surplus <= -YEARS_TO_TELL or any(month for _, month in fields):
            best = best[:-1]
    if all("." in text for text in texts):
        best = best[:1]  # no country writes the month first with dots
    days = readings[best[0]]
    for rival in best[1:]:
        if (differ := days.view("int64") != readings[rival].view("int64")).any():
            raise AmbiguousError(
                f'column "{name}" could be {best[0]} or {rival} ("{texts[differ.argmax()]}"; no '
                "value decides it).",
                "format",
                (best[0], rival),
            )
    ordered = any(days.tobytes() != other.tobytes() for other in readings.values())
    return days, best[0] if ordered else None


def _fields(text: str) -> tuple[list[str], int | None]:
    """Return the numbers of a date, and its month where a word names it."""
    if re.fullmatch(r"(19|20)\d{6}", text):
        return [text[:4], text[4:6], text[6:]], None
    numbers, words = re.findall(r"[0-9]+", text), re.findall(r"[^\W\d_]+", folded(text))
    if len(numbers) != 2:
        return (numbers if len(numbers) == 3 and all(map(is_filler, words)) else []), None
    months = [month_number(word) for word in words]
    if not all(month or is_filler(word) for month, word in zip(months, words, strict=True)):
        return [], None
    return numbers, next(filter(None, reversed(months)), None)  # "mar" may be a Tuesday before it


def _day(fields: tuple[list[str], int | None], order: str) -> date | None:
    numbers, month = fields
    if len(numbers) != (2 if month else 3):
        return None
    if len(numbers[0]) == 4:
        order = "ymd"
    elif len(numbers[-1]) == 4 and order == "ymd":
        order = "dmy" if month else ""
    parts = dict(zip(order.replace("m", "") if month else order, numbers, strict=False))
    if len(parts.get("y", "")) in (2, 4) and len(parts["d"]) <= 2:
        year = int(parts["y"])
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        with suppress(ValueError, OverflowError):
            return date(year, month or int(parts["m"]), int(parts["d"]))
    return None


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
