"""Fitted objects as JSON, with their arrays and texts in files beside it, and back.

Only the classes of KINDS are built, and from their attributes alone. So those attributes' names
are part of the stored format: to rename one, raise `model_file.FORMAT` and migrate.
"""

import hashlib
from collections import Counter
from collections.abc import Callable
from io import BytesIO
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.sparse import csr_array

from innsight.base.processes import cores
from innsight.recommend.settings import Models

HOMES = {
    "recommend.als": "ClusterAls DestinationAls",
    "recommend.classifiers": "Design LogisticRegression RandomForest Tree",
    "recommend.counts": "AtDestination Counts LikeDestinations Popular Tally Together",
    "recommend.hybrid": "Evidence Hybrid",
    "recommend.preparation": "Components Preparation",
    "recommend.serving": "Advisor",
    "recommend.settings": "Models",
    "recommend.view": "View",
    "table.searches.description": "LogDescription LogRoles",
}
KINDS = {name: f"innsight.{home}:{name}" for home, names in HOMES.items() for name in names.split()}
# Attributes that are no part of what was learnt, and how each starts anew.
TRANSIENT: dict[str, Callable[[], Any]] = {
    "threads": cores,
    "filled": Counter,
    "trips": pd.DataFrame,
}


def encoded(fitted: Any, write: Callable[[str, bytes], None]) -> Any:
    """Return `fitted` as JSON. Files go to `write`, named by their content, so none is twice."""

    def file(content: bytes, suffix: str) -> str:
        write(name := hashlib.sha256(content).hexdigest()[:24] + suffix, content)
        return name

    def node(value: Any) -> Any:
        kind = type(value).__name__
        state: Any
        match value:
            case None | bool() | int() | str():
                return value
            case list():
                return [*map(node, value)]
            case float():
                kind, state = "float", value.hex()
            case tuple():
                kind, state = "tuple", [*map(node, value)]
            case dict():
                kind, state = "dict", {key: node(item) for key, item in value.items()}
            case np.ndarray():
                np.save(stream := BytesIO(), value, allow_pickle=False)
                state = file(stream.getvalue(), ".npy")
            case csr_array():
                state = node([value.data, value.indices, value.indptr, value.shape])
            case pd.Index() if value.dtype.kind == "O":
                kind, state = "labels", value.tolist()
            case pd.Index():
                kind, state = "Index", node(value.to_numpy())
            case pd.DataFrame():
                columns = {name: cells.to_numpy() for name, cells in value.reset_index().items()}
                state = node([columns, [*value.index.names]])
            case Models():  # and not the rest of a study's settings
                kind, state = "Models", value.model_dump(include=set(Models.model_fields))
            case BaseModel() if kind in KINDS:
                state = value.model_dump(mode="json")
            case _ if kind == "Booster":
                state = file(value.model_to_string().encode(), ".txt")
            case _ if kind == "KDTree":
                state = node(np.asarray(value.data))
            case _ if kind in KINDS:
                own = sorted(vars(value).items())
                state = {name: None if name in TRANSIENT else node(item) for name, item in own}
            case _:
                raise TypeError(f"A {kind} cannot be saved.")
        return {kind: state}

    return node(fitted)


def decoded(node: Any, read: Callable[[str], bytes]) -> Any:
    """Return what `encoded` was given."""
    if not isinstance(node, dict):
        return [decoded(item, read) for item in node] if isinstance(node, list) else node
    ((kind, state),) = node.items()
    match kind:
        case "float":
            return float.fromhex(state)
        case "tuple":
            return tuple(decoded(state, read))
        case "dict":
            return {key: decoded(item, read) for key, item in state.items()}
        case "ndarray":
            return np.load(BytesIO(read(state)), allow_pickle=False)
        case "csr_array":
            *cells, shape = decoded(state, read)
            (matrix := csr_array(tuple(cells), shape)).check_format()
            return matrix
        case "labels":
            return pd.Index(state, dtype="str")
        case "Index":
            return pd.Index(decoded(state, read))
        case "DataFrame":
            columns, keys = decoded(state, read)
            return pd.DataFrame(columns).set_index(keys)
        case "Booster":
            return resolve_name("lightgbm:Booster")(model_str=read(state).decode())
        case "KDTree":
            return resolve_name("sklearn.neighbors:KDTree")(decoded(state, read))
    built = resolve_name(KINDS[kind])
    if issubclass(built, BaseModel):
        return built.model_validate(state)
    fitted = object.__new__(built)
    for name, item in state.items():
        vars(fitted)[name] = TRANSIENT[name]() if name in TRANSIENT else decoded(item, read)
    return fitted
