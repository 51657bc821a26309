"""Why a column must stay out of every output, judged by its header and its distinct values."""

import numpy as np
import pandas as pd

from innsight.drafting.people import Likeness, likeness
from innsight.table.dates import month_number
from innsight.table.vocabulary import says

HEADED = "its name suggests personal details"
EMAILS = "holds e-mail addresses"
DIALLED = "holds phone or card numbers"
NAMES = "may hold people's names"
PERSONAL = (HEADED, EMAILS, DIALLED, NAMES)  # such a column is not even an id or a property
LONG = "holds long numbers, as of cards, phones or members"
UNIQUE = "differs in nearly every row, like an id"

EMAIL = r"(?i)\S@\S+\.\pL|\S ?[(\[]at[)\]] ?\S+\.\pL"
PHONE = r"(?:^|[^\w+])\+\d(?:[ ()./-]{0,2}\d){7}|\(\d{2,5}\) ?\d{3,5}[ .-]\d{3}"
MASKED_CARD = (
    r"(?i)[*x•]{4}[ -]?\d{4}|\b(?:visa|master ?card|amex|ending(?: in)?)[ *x•.:#-]+\d{4}\b"
)
CARD = r"[2-6]\d{14,15}"
DAY = r"\b(?:(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)\b"
LONG_NUMBER = r"\d(?:[ ()./-]{0,2}\d){8}|\d[eE]\+\d\d"
LOCAL_NUMBER = r"(?:^|[^\w.,-])(?:\d{7,8}|\d{3}[ .-]\d{4}|\d{4} \d{4}|\d\d(?:[ .-]\d\d){3})$"
NAMED_PLACE = r"(?i)^(?:the|st|saint|sankt)\b.*"  # The George, St James
SAMPLE = 5000  # distinct values that stand for those of an id

# By what the header says: the share of distinct values that may be at least this like a name.
TOLERATED = {
    "hotel": {Likeness.FULL_NAME: 0.9},  # many are named after people
    "place": {Likeness.FULL_NAME: 0.2, Likeness.NAME: 0.5, Likeness.PAIR: 0.7},
    "thing": {Likeness.FULL_NAME: 0.0, Likeness.NAME: 0.1, Likeness.PAIR: 0.3},
    "person": {Likeness.PAIR: 0.0, Likeness.TRACE: 0.2},
    "nothing": {Likeness.PAIR: 0.0, Likeness.WORD: 0.4},
}


def text_privacy(name: str, texts: pd.Series, rows: int) -> str | None:
    """Return why a column with these distinct `texts` in `rows` filled cells is left out, or None.

    A column that is kept has had every one of its values read.
    """
    business = _subject(name) in ("hotel", "place", "thing")
    unique = len(texts) > max(20, rows * (0.8 if business else 0.2))
    some = texts.iloc[:: 1 + len(texts) // SAMPLE]
    if texts.str.contains(EMAIL).any():
        return EMAILS
    if texts.str.contains(f"{PHONE}|{MASKED_CARD}").any() or _are_cards(some):
        return DIALLED
    searched = some if unique else texts
    if _are_names(some, name) or (len(searched) > len(some) and _are_names(searched, name)):
        return NAMES
    undated = searched.str.replace(DAY, "day", regex=True)
    if undated.str.contains(LONG_NUMBER).any() or undated.str.contains(LOCAL_NUMBER).mean() > 0.2:
        return LONG
    wordy = len(texts) > 30 and some.str.count(" ").mean() > (6 if business else 3)
    if wordy or says(name, "remarks"):
        return "holds free text"
    return UNIQUE if unique else None


def number_privacy(values: pd.Series) -> str | None:
    """Return why a column of numbers is no measure: a serial number would hide every copy."""
    numbers, rows = values.dropna().unique(), values.count()
    if (numbers % 1 != 0).any():
        return None
    if rows > 100 and len(numbers) > 0.9 * rows:
        return UNIQUE
    exact = numbers[numbers % 10 != 0]  # large amounts are round
    many = (exact >= 10**6).sum() > 0.4 * np.count_nonzero(numbers)
    return LONG if many or (exact >= 10**8).any() else None


def _subject(name: str) -> str:
    """Return what a header says its values are, as a key of TOLERATED."""
    if says(name, "property"):
        return "hotel"
    if says(name, "place", "booking_id"):
        return "place"
    if says(name, "sort"):
        return "thing"
    if says(name, "person"):
        return "person"
    if says(name, "business"):
        return "thing"
    return "person" if says(name, "name") else "nothing"


def _are_names(texts: pd.Series, name: str) -> bool:
    subject, of_a_sort = _subject(name), says(name, "sort")
    shapes = texts.str.replace(r"\d+", "0", regex=True).unique()
    if 2 < len(shapes) <= 24 and all(month_number(shape.strip("0 -/")) for shape in shapes):
        return False  # Jan, Marco and Julio
    if subject in ("hotel", "place"):
        shapes = pd.Series(shapes).str.replace(NAMED_PLACE, "", regex=True)
    levels = np.array([likeness(shape, of_a_sort) for shape in shapes])
    return any((levels >= level).mean() > share for level, share in TOLERATED[subject].items())


def _are_cards(texts: pd.Series) -> bool:
    """Return whether most values pass Luhn's check, as a tenth of other long numbers do."""
    digits = texts.str.replace("[ -]", "", regex=True)
    valid = 0
    for number in digits[digits.str.fullmatch(CARD)]:
        weighted = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(number)))
        valid += sum(sum(divmod(product, 10)) for product in weighted) % 10 == 0
    return valid > len(texts) / 2
