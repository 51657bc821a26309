"""Results by their path, such as "metrics/scores.json".

Steps put values here and never touch a file. Nothing reaches the disk before `save`, so a failed
command leaves earlier outputs as they were.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from innsight.entry.inputs import require_no_input
from innsight.entry.progress import working
from innsight.entry.staging import staging
from innsight.errors import UserError

FORMAT = 1
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE = r"-\d+(\.\d+)?(e[-+]\d+)?"


class Results:
    """Values in memory, over the files of `folder`. A name's suffix decides how it is stored:
    a dict as .json, a DataFrame as .parquet or .csv, text as .html or .md, and all else as bytes.
    A function stands for what it returns, and is called only if the value is ever needed.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.values: dict[str, Any] = {}
        self.unsaved: list[str] = []

    def __setitem__(self, name: str, value: Any) -> None:
        self.values[name] = plain(value) if name.endswith(".json") else value
        self.unsaved.append(name)

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            if self.folder is None or name not in self:
                raise UserError(f"{name} is missing. Run `dvc repro` or `innsight run` first.")
            path = self.folder / name
            self.values[name] = parsed(path, str(path))
        if callable(self.values[name]):
            self.values[name] = self.values[name]()
        return self.values[name]

    def __contains__(self, name: str) -> bool:
        return name in self.values or (self.folder is not None and (self.folder / name).is_file())

    def branch(self) -> "Results":
        """Return results that start as these, and whose additions these do not see."""
        branch = Results(self.folder)
        branch.values, branch.unsaved = dict(self.values), list(self.unsaved)
        return branch

    def save(self, folder: Path, names: Iterable[str] | None = None) -> None:
        """Write `names` (default: all that are new) under `folder`, each whole or not at all.

        All are written aside before the first replaces an older file.
        """
        names = list(dict.fromkeys(self.unsaved if names is None else names))
        require_no_input(folder / name for name in names)
        with staging(folder, "results") as aside, working("writing"):
            written = {name: aside / f"{n}{Path(name).suffix}" for n, name in enumerate(names)}
            for name, path in written.items():
                self.write(name, path)
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for name, path in written.items():
                path.replace(folder / name)

    def write(self, name: str, path: Path) -> None:
        """Write one result straight to `path`, which has the same suffix."""
        _write(self[name], path)


def plain(value: Any) -> Any:
    """Return `value` as strict JSON: Python's own types, and null for a number that is none."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inert(cells: Any) -> Any:
    """Return CSV cells that no spreadsheet takes for formulas. A negative number is none."""
    texts = cells.astype("str")
    risky = texts.str.startswith(FORMULA_STARTS)
    if not risky.any():
        return cells
    return texts.where(~risky | texts.str.fullmatch(NEGATIVE), "'" + texts)


def _write(value: Any, path: Path) -> None:
    if path.suffix == ".json":
        path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", "utf-8")
    elif path.suffix == ".parquet":
        value.to_parquet(path, index=False, write_page_checksum=True)
    elif path.suffix == ".csv":
        table = value.copy(deep=False)
        for name in value.select_dtypes(["object", "str", "category"]):
            table[name] = _inert(value[name])
        table.to_csv(path, index=False, header=list(_inert(value.columns)), lineterminator="\n")
    else:
        path.write_bytes(value.encode() if isinstance(value, str) else value)


def parsed(file: Path | bytes, source: str) -> Any:
    """Return the value that a result's file holds, by the suffix of its name `source`.

    One that is damaged, or that a newer innsight wrote, is refused.
    """
    try:
        value = _value(file, Path(source).suffix)
    except (ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # pyarrow reports damage as one without
            raise
        cause = str(error).partition("\n")[0]
        raise UserError(f"{source} is damaged ({cause}). Delete it and run again.") from None
    holder = value if isinstance(value, dict) else getattr(value, "attrs", {})
    if isinstance(holder.get("about"), dict):
        require_format(holder["about"].get("format", FORMAT), FORMAT, source)
    return value


def require_format(written: Any, known: int, source: str) -> None:
    if not isinstance(written, int) or written > known:
        raise UserError(
            f"{source} is in format {written}, and this innsight reads up to {known}. "
            "Upgrade innsight."
        )


def _parquet(stream: Path | BytesIO) -> Any:
    """Read a column at a time: `pandas.read_parquet` takes twice the memory, and keeps it."""
    import pandas as pd
    from pyarrow.parquet import ParquetFile

    with ParquetFile(stream, page_checksum_verification=True) as file:
        schema = file.schema_arrow
        # A copy, as Arrow's own arrays are read-only.
        columns = {name: file.read([name])[0].to_pandas().copy() for name in schema.names}
    table = pd.DataFrame(columns, copy=False)
    table.attrs = json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
    return table


def _value(file: Path | bytes, suffix: str) -> Any:
    stream = file if isinstance(file, Path) else BytesIO(file)
    if suffix == ".parquet":
        return _parquet(stream)
    if suffix == ".csv":
        import pandas as pd

        return pd.read_csv(stream, keep_default_na=False, na_values=[""])
    content = file.read_bytes() if isinstance(file, Path) else file
    if suffix == ".json":
        return json.loads(content)
    return content.decode() if suffix in (".html", ".md") else content
