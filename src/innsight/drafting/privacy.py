"""Which columns stay out of every output, and which are masked, by their headers and values."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from innsight.drafting.people import is_everyday, is_full_name, is_plain
from innsight.table.values import FEW
from innsight.table.vocabulary import says

HEADED = "its name suggests personal details"
PROTECTED = "holds a protected trait, such as religion or health"
EMAILS = "holds e-mail addresses"
DIALLED = "holds phone or card numbers"
NAMES = "holds people's names"
PERSONAL = (HEADED, PROTECTED, EMAILS, DIALLED, NAMES)  # such a column is not even an id
LONG = "holds long numbers, as of cards, phones or members"
UNIQUE = "differs in nearly every row, like an id"

EMAIL = r"(?i)\S@\S+\.\pL|\S ?[(\[]at[)\]] ?\S+\.\pL"
PHONE = r"(?:^|[^\w+])\+\d(?:[ ()./-]{0,2}\d){7}|\(\d{2,5}\) ?\d{3,5}[ .-]\d{3}"
MASKED_CARD = (
    r"(?i)[*x•]{4}[ -]?\d{4}|\b(?:visa|master ?card|amex|ending(?: in)?)[ *x•.:#-]+\d{4}\b"
)
CARD = r"[2-6]\d{14,15}"
SAMPLE = 1000  # distinct values that stand for a column's


def header_privacy(name: str, texts: pd.Series, rows: int) -> str | None:
    """Return why a column of this name, with these distinct texts, is left out, or None.

    A few everyday labels that many rows share are nobody's details: "Contact" may say phone or web.
    """
    if says(name, "protected"):
        return PROTECTED
    if not says(name, "personal", "person"):
        return None
    if not 1 < len(texts) <= min(FEW, rows / FEW) or texts.str.contains(r"\d\d|@").any():
        return HEADED
    if says(name, "person"):
        return None if all(map(is_everyday, texts)) else HEADED
    known = texts.map(lambda t: is_everyday(t) or says(t, "affirmed", "denied", "personal"))
    return None if known.mean() >= 0.5 else HEADED


def text_privacy(name: str, counts: pd.Series) -> str | None:
    """Return why a column with these counts of its values is left out, or None.

    That takes most of its different values. A few are only a reason to mask it.
    """
    some = _some(counts)
    tests: dict[str, Callable[[str], bool]] = {
        NAMES: is_full_name,
        PROTECTED: lambda text: says(text, "trait"),
    }
    if some.str.contains(EMAIL).mean() > 0.5:
        return EMAILS
    if some.str.contains(f"{PHONE}|{MASKED_CARD}").mean() > 0.5 or _are_cards(some):
        return DIALLED
    for why, test in tests.items():
        if some.map(test).mean() > 0.5:
            return why
    if says(name, "remarks"):
        return "holds free text"
    return UNIQUE if len(counts) > 20 and (counts == 1).sum() > counts.sum() / 2 else None


def is_doubtful(counts: pd.Series) -> bool:
    """Return whether some value that would be shown, or most of all, might be personal."""
    shown = pd.Series(counts.index[counts >= FEW], dtype="str")
    if shown.str.contains(f"{EMAIL}|{MASKED_CARD}").any() or not all(map(is_plain, shown)):
        return True
    return bool(_some(counts).map(is_plain).mean() < 0.5)


def _some(counts: pd.Series) -> pd.Series:
    return pd.Series(counts.index[:: 1 + len(counts) // SAMPLE], dtype="str")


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


def _are_cards(texts: pd.Series) -> bool:
    """Return whether most values pass Luhn's check, as a tenth of other long numbers do."""
    digits = texts.str.replace("[ -]", "", regex=True)
    valid = 0
    for number in digits[digits.str.fullmatch(CARD)]:
        weighted = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(number)))
        valid += sum(sum(divmod(product, 10)) for product in weighted) % 10 == 0
    return valid > len(texts) / 2
