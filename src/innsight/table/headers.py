"""Finding a described column in a file, whatever the case and spacing of its header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable

import pandas as pd

from innsight.errors import UserError, suggestion


def header_key(name: object) -> str:
    """Return what two spellings of one header share: its letters and digits, with "at" for @."""
    spelled = unicodedata.normalize("NFKC", str(name)).replace("@", "at")
    return re.sub(r"[\W_]", "", spelled).casefold()


def headers_of(raw: pd.DataFrame, names: Iterable[str]) -> dict[str, Hashable]:
    """Return the header for each name that has one: spelled exactly so, or the only one alike."""
    alike = Counter(map(header_key, raw.columns))
    headers = {key: header for header in raw.columns if alike[key := header_key(header)] == 1}
    matched = {
        name: name if name in raw else headers.get(header_key(name) or "@") for name in names
    }
    return {name: header for name, header in matched.items() if header is not None}


def named_columns(raw: pd.DataFrame, names: Iterable[str]) -> dict[str, pd.Series]:
    """Return the columns of `raw` with these names, or raise a UserError that lists the missing."""
    names = list(dict.fromkeys(names))
    matched = headers_of(raw, names)
    missing = [name for name in names if name not in matched]
    if missing:
        raise UserError(
            "has no column "
            + ", ".join(f'"{name}"' for name in missing)
            + "."
            + suggestion(missing[0], (str(h) for h in raw.columns if h not in matched.values()))
            + " Add it to the file, or take it out of the description."
        )
    return {name: raw[header].rename(name) for name, header in matched.items()}
