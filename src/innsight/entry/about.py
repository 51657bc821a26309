"""What every result says of its own origin."""

import hashlib
from typing import TYPE_CHECKING, Any

from innsight.entry.results import FORMAT

if TYPE_CHECKING:
    from innsight.entry.config import Config


def about(config: "Config") -> dict[str, Any]:
    """Return the dataset behind a result. Training adds its boundary, dates and leaks."""
    name, simulated = config.dataset.name, config.dataset.simulate is not None
    return {
        "format": FORMAT,
        "dataset": f"{name} (simulated)" if simulated and "simulated" not in name else name,
        "simulated": simulated,
        "digest": config.digest,
    }


def rows_label(source: str, rows: Any) -> str:
    """Return a name that is equal for equal rows of one `source`, in whatever order."""
    from pandas.util import hash_pandas_object

    total = hash_pandas_object(rows, index=False).to_numpy().sum()
    return f"rows-{hashlib.sha256(f'{source} {total}'.encode()).hexdigest()[:8]}"


def labelled(table: Any, origin: dict[str, Any]) -> Any:
    """Return a DataFrame that names its dataset in a column of its own."""
    return table.assign(dataset=origin["dataset"])


def stamped(table: Any, origin: dict[str, Any]) -> Any:
    """Return a DataFrame that carries `origin` into a Parquet file's metadata."""
    table = table.copy(deep=False)
    table.attrs = {"about": origin}
    return table


def caption(origin: dict[str, Any]) -> str:
    """Return the origin in a line, for the foot of a figure."""
    words = [f"{origin['dataset']} data"]
    if "boundary" in origin:
        words.append(f"boundary={origin['boundary']}")
    if origin.get("trained_on"):
        first, last = origin["trained_on"]
        words.append(f"trained on {origin.get('dated_by', 'arrivals')} from {first} to {last}")
    return ", ".join(words) + (". LEAKY" if origin.get("leaky") else "")
