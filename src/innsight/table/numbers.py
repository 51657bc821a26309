"""Texts as numbers, with the marks, signs and currencies that people write them with."""

import re

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table.dates import AmbiguousError

PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?"
EITHER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # a thousand and more, or one and a bit
UNIT = r"\$[A-Z]{2}|[A-Z]{0,2}[$¢-¥฿₠-⃀%]|[A-Z]{3}|kr\.?|zł|Kč|Fr\.?|Ft|lei|Rp\.?|Rs\.?|RM"
SIGNS = {"€": "EUR", "£": "GBP", "$": "USD", "US$": "USD"}
ANSWERS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def _written_with(decimal: str, thousands: str) -> str:
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}([{thousands}][0-9]{{2}})*([{thousands}][0-9]{{3}})+"
    return rf"[+-]?({whole})([{decimal}][0-9]+)?([eE][+-]?[0-9]{{1,2}})?"


def numbers(texts: pd.Series, decimal: str | None, name: str) -> tuple[np.ndarray, str | None]:
    """Return float64 for trimmed texts, NaN for what is no number, and the decimal mark found.

    `decimal` settles only values such as 1.234. Without it the column's other values must.
    """
    if not (texts.isna() | texts.str.fullmatch(PLAIN)).all():
        texts = _bare(texts, name)
    elif not texts.str.fullmatch(EITHER).any():
        return texts.astype("float64").to_numpy(), None
    point = texts.str.fullmatch(_written_with(".", ",")) | texts.str.fullmatch(PLAIN)
    comma = texts.str.fullmatch(_written_with(",", "."))
    either = texts.str.fullmatch(EITHER)
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    decimal = shown[0] if len(shown) == 1 else decimal
    if either.any() and not decimal:
        # Three decimals in every value are a fixed format. Beside 950, 1.234 may be a thousand.
        if shown or texts[either].str.contains(",").any() or texts.str.fullmatch(r"\d{2,3}").any():
            raise AmbiguousError(
                f'column "{name}" has "{texts[either].iloc[0]}", where the mark could be a decimal '
                "or part thousands (no value decides it).",
                "decimal",
                ('"."', '","'),
            )
        decimal = "."
    commas = comma & (~point | (decimal == ","))
    swapped = texts.str.replace(".", "").str.replace(",", ".")
    digits = texts.str.replace(",", "").mask(commas, swapped)
    readable = (point | comma) & digits.str.fullmatch(PLAIN)
    return digits.where(readable).astype("float64").to_numpy(), decimal


def _bare(texts: pd.Series, name: str) -> pd.Series:
    """Return the texts without currency and grouping spaces, with any minus sign in front."""
    texts = texts.str.normalize("NFKC").str.replace("[\u2212\u2013]", "-", regex=True)
    texts = texts.str.lower().map(ANSWERS).astype("str").fillna(texts)
    texts = texts.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    shapes = texts.str.replace("[0-9][0-9.,' \u2019]*", "0", regex=True)
    units = _units(shapes.dropna().unique())
    if len({SIGNS.get(unit, unit) for unit in units}) > 1:
        raise UserError(
            f'column "{name}" mixes {" and ".join(units)}. Export the amounts in one currency, '
            "or take the column out of the description."
        )
    for unit in units:
        texts = texts.str.replace(f" ?{re.escape(unit)} ?", "", regex=True)
    texts = texts.str.replace("([0-9])[ '\u2019]([0-9]{3})", r"\1\2", regex=True)
    texts = texts.str.replace("([0-9]{4})[ '\u2019]([0-9]{3})", r"\1\2", regex=True)
    texts = texts.str.replace(r"[.,]--?$", "", regex=True)  # 120,- is a round amount
    return texts.str.replace(r"^([0-9.,]+)-$", r"-\1", regex=True)


def _units(shapes: list[str]) -> list[str]:
    """Return the currency signs and codes that stand beside a number, longest first."""
    beside = (re.fullmatch(rf"-?({UNIT}) ?-?0-?|-?0-? ?({UNIT})", shape) for shape in shapes)
    units = {match[1] or match[2] for match in beside if match}
    if codes := {unit for unit in units if re.fullmatch("[A-Z]{3}", unit)}:
        from babel.numbers import list_currencies

        units -= codes - list_currencies()
    return sorted(units, key=lambda unit: (-len(unit), unit))
