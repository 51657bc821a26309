"""Results by their path, such as "metrics/scores.json".

Steps put values here and never touch a file. Nothing reaches the disk before `save`, so a failed
command leaves earlier outputs as they were.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from innsight.errors import UserError

FORMAT = 1
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
            self.values[name] = _read(self.folder / name)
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
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".staging-", dir=folder) as staging:
            for number, name in enumerate(names):
                _write(self[name], Path(staging, f"{number}{Path(name).suffix}"))
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            for number, name in enumerate(names):
                Path(staging, f"{number}{Path(name).suffix}").replace(folder / name)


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


def inert(cell: Any) -> Any:
    """Return a CSV cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def _write(value: Any, path: Path) -> None:
    if path.suffix == ".json":
        path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", "utf-8")
    elif path.suffix == ".parquet":
        value.to_parquet(path, index=False)
    elif path.suffix == ".csv":
        table = value.copy()
        for name in value.select_dtypes(["object", "str", "category"]):
            table[name] = value[name].map(inert)
        table.rename(columns=inert).to_csv(path, index=False, lineterminator="\n")
    else:
        path.write_bytes(value.encode() if isinstance(value, str) else value)


def _read(path: Path) -> Any:
    try:
        if path.suffix == ".json":
            return json.loads(path.read_bytes())
        if path.suffix in (".parquet", ".csv"):
            import pandas as pd

            if path.suffix == ".parquet":
                return pd.read_parquet(path)
            return pd.read_csv(
                path, keep_default_na=False, na_values=[""], float_precision="round_trip"
            )
        return path.read_text("utf-8") if path.suffix in (".html", ".md") else path.read_bytes()
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Run the study again.") from None
