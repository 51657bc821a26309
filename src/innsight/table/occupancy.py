"""How many rooms a row holds, where that is said in words: by its status, or in a list."""

import re

import numpy as np
import pandas as pd

from innsight.table import schema
from innsight.table.description import Outcome
from innsight.table.months import folded
from innsight.table.values import among, as_categories, distinct

# Each is searched in a status's letters: lower case, without accents or spaces.
WAITING = (
    "wait(ing)?list|wartelist|listad?e?espera|listed?attente|listad?i?attesa|wachtlijst"
    "|v[ae]nte?list|listaoczekuj|listarezerw|^(wl|wait|wtl|standby|[ei]nquir(y|ed))$"
)
DEPARTED = (
    "^(check(ed)?out|co|ckot|ckout|out|departed|left|completed?|finished|processed|pastguest"
    "|abgereist|ausgecheckt|salida(realizada)?|finali[sz]ad[ao]|completad[ao]|partie?|terminee?"
    "|saida|concluid[ao]|partit[ao]|conclus[ao]|uitgecheckt|vertrokken|ut[cs]j?h?e[ck]k[ae][dt])$"
    "|(?<!not)checkedout|checkout(done|complet|realizad|efe[ct]|effe[ct])|earlydepart|leftearly"
)
TIMES = r"^(\d{1,3}) ?[x\u00d7*] +|\s[x\u00d7*] ?(\d{1,3})$"  # 2 x Double, or Double x2


def has_words(status: str, words: str) -> bool:
    return bool(re.search(words, re.sub(r"[\W_]", "", folded(status))))


def saying(statuses: pd.Series, listed: tuple[str, ...] | None, words: str) -> np.ndarray:
    """Return which cells of a categorical are `listed` or, without a list, have these `words`."""
    if listed is None:
        listed = tuple(value for value in statuses.cat.categories if has_words(value, words))
    return among(statuses, listed)


def standings(cells: pd.Series, outcome: Outcome) -> np.ndarray:
    """Return the STANDING of each status. A cancelled booking has none."""
    if outcome.filled:
        return np.zeros(len(cells), "int8")
    values = as_categories(cells)
    meanings = {
        0: among(values, outcome.cancelled),
        schema.WAITING: saying(values, outcome.waiting, WAITING),
        schema.DEPARTED: saying(values, outcome.departed, DEPARTED),
    }
    return np.select(list(meanings.values()), list(meanings)).astype("int8")


def stands(bookings: pd.DataFrame, standing: int) -> np.ndarray:
    """Return which bookings have this STANDING."""
    if schema.STANDING not in bookings:
        return np.zeros(len(bookings), bool)
    return np.asarray(bookings[schema.STANDING] == standing)


def listed_rooms(lists: pd.Series, separator: str) -> pd.DataFrame:
    """Return the `name` and `count` of each item, under the index of its list."""
    items = lists.dropna().str.split(separator, regex=False).explode().astype("str").str.strip()
    items = items[items != ""]
    times = items.str.extract(TIMES).astype("float64").max(axis=1).fillna(1)
    return pd.DataFrame({"name": items.str.replace(TIMES, "", regex=True), "count": times})


def room_counts(cells: pd.Series, separator: str) -> np.ndarray:
    """Return how many rooms each cell lists, and at least 1."""
    codes, lists = distinct(cells)
    counts = listed_rooms(lists, separator)["count"].groupby(level=0).sum()
    return np.asarray(counts.reindex(lists.index, fill_value=1).clip(lower=1).to_numpy()[codes])
