"""Artifacts, the typed files that stages pass to each other, and the results that hold them.

Stages put values in `Results` and never touch a file. Nothing reaches the disk before `save`, so a
failed command leaves earlier outputs as they were.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, SupportsBytes, TypeVar

from innsight.base.files import require_no_input, staging
from innsight.base.progress import working
from innsight.base.results import FORMAT, Value, plain, require_format
from innsight.errors import UserError

if TYPE_CHECKING:
    from pandas import DataFrame  # noqa: F401

T = TypeVar("T")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEGATIVE = r"-\d+(\.\d+)?(e[-+]\d+)?"


@dataclass(frozen=True)
class Artifact(Generic[T]):
    """A value of one type, and its path in a workspace. The suffix decides how it is stored:

    a `Value` or a dict as .json, a DataFrame as .parquet or .csv, text as .html, and all else by
    `bytes(value)` and `kind.from_bytes`. One without a suffix is held in memory only, until the
    stage that reads it has run.
    """

    path: str
    kind: type[T] | None = None
    logged: bool = False  # to MLflow, with the pipeline's main run

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path

    @property
    def suffix(self) -> str:
        return Path(self.path).suffix

    def parse(self, file: Path | bytes, source: str) -> T:
        """Return the value in a file. One that is damaged, or from a newer innsight, is refused."""
        try:
            value = _read(file, self.suffix)
            holder = value if isinstance(value, dict) else getattr(value, "attrs", {})
            if isinstance(holder.get("about"), dict):
                require_format(holder["about"].get("format", FORMAT), FORMAT, source)
            return self._typed(value, source)
        except (ValueError, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # pyarrow reports damage as one without
                raise
            cause = str(error).partition("\n")[0]
            raise UserError(f"{source} is damaged ({cause}). Delete it and run again.") from None

    def _typed(self, value: Any, source: str) -> T:
        kind: Any = self.kind
        if kind and issubclass(kind, Value):
            value = kind.model_validate(value)
        elif isinstance(value, bytes) and hasattr(kind, "from_bytes"):
            value = kind.from_bytes(value, source)
        return value  # type: ignore[no-any-return]


class Frame(Artifact["DataFrame"]):
    """An artifact that is a table. Declaring one does not import pandas."""

    def plot(self, title: str, template: str = "simple", **labels: str) -> dict[str, Any]:
        """Return the entry of `dvc plots` for two of its columns, each with its axis's label."""
        (x, x_label), (y, y_label) = labels.items()
        axes = {"x": x, "y": {self.path: y}, "x_label": x_label, "y_label": y_label}
        return {title: {"template": template, **axes}}


class Results:
    """Artifacts' values in memory, over the files of `folder`."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.values: dict[str, Any] = {}
        self.unsaved: list[str] = []
        self.readable: set[str] | None = None  # of the folder's files; None for all
        # How long each stage took, and any "stage/part" of it. No output holds a time.
        self.seconds: dict[str, float] = {}

    def __setitem__(self, artifact: Artifact[T], value: T) -> None:
        self.values[artifact.path] = value
        self.unsaved.append(artifact.path)

    def __getitem__(self, artifact: Artifact[T]) -> T:
        path = artifact.path
        if path not in self.values:
            if self.readable is not None and path not in self.readable:
                raise LookupError(f"{path} is not among the stage's declared inputs")
            if self.folder is None or artifact not in self:
                raise UserError(f"{path} is missing. Run `dvc repro` or `innsight run` first.")
            self.values[path] = artifact.parse(self.folder / path, str(self.folder / path))
        return self.values[path]  # type: ignore[no-any-return]

    def __contains__(self, artifact: Artifact[Any]) -> bool:
        path = artifact.path
        readable = self.readable is None or path in self.readable
        return path in self.values or bool(
            readable and self.folder and (self.folder / path).is_file()
        )

    def get(self, artifact: Artifact[T]) -> T | None:
        return self[artifact] if artifact in self else None  # noqa: SIM401

    def branch(self, only: Iterable[Artifact[Any]] | None = None) -> "Results":
        """Return results that start as these, or as `only` some, and whose additions stay apart."""
        branch = Results(self.folder)
        branch.values, branch.readable = dict(self.values), self.readable
        if only is not None:
            paths = {artifact.path for artifact in only}
            branch.values = {path: value for path, value in self.values.items() if path in paths}
            branch.readable = paths if self.readable is None else paths & self.readable
        branch.seconds = dict(self.seconds)
        branch.unsaved = [path for path in self.unsaved if path in branch.values]
        return branch

    def drop(self, artifact: Artifact[Any]) -> None:
        """Free a value's memory. One that was never saved is lost."""
        self.values.pop(artifact.path, None)
        self.unsaved = [path for path in self.unsaved if path != artifact.path]

    def save(self, folder: Path, artifacts: Iterable[Artifact[Any]] | None = None) -> None:
        """Write `artifacts` (default: all that are new) under `folder`, each whole or not at all.

        All are written aside before the first replaces an older file.
        """
        wanted = dict.fromkeys(self.unsaved if artifacts is None else map(os.fspath, artifacts))
        paths = [Path(path) for path in wanted if Path(path).suffix]
        require_no_input(folder / path for path in paths)
        with staging(folder, "results") as aside, working("writing"):
            written = {path: aside / f"{n}{path.suffix}" for n, path in enumerate(paths)}
            for path, file in written.items():
                self.write(path, file)
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
            for path, file in written.items():
                file.replace(folder / path)

    @contextmanager
    def packing(self) -> Iterator[None]:
        """Draw the figures and pack the models on another core meanwhile, for a quicker `save`."""
        lazy = [value for value in self.values.values() if isinstance(value, SupportsBytes)]
        with ThreadPoolExecutor(1) as pool:
            for value in lazy:
                pool.submit(bytes, value)  # it keeps its bytes; a failure recurs when it is saved
            yield

    def write(self, artifact: os.PathLike[str], file: Path) -> None:
        """Write one artifact straight to `file`, which has the same suffix."""
        path = Path(artifact).as_posix()
        if path in self.unsaved or self.folder is None:
            _write(self.values[path], file)
        else:
            shutil.copyfile(self.folder / path, file)


def _inert(cells: Any) -> Any:
    """Return CSV cells that no spreadsheet takes for formulas. A negative number is none."""
    texts = cells.astype("str")
    risky = texts.str.startswith(FORMULA_STARTS)
    if not risky.any():  # `to_csv` would convert all the categories again for each few rows
        return texts if cells.dtype == "category" else cells
    return texts.where(~risky | texts.str.fullmatch(NEGATIVE), "'" + texts)


def _write(value: Any, path: Path) -> None:
    if path.suffix == ".json":
        path.write_text(json.dumps(plain(value), indent=2, ensure_ascii=False) + "\n", "utf-8")
    elif path.suffix == ".parquet":
        # One group of rows, as each would repeat all the categories of a column of ids.
        value.to_parquet(path, index=False, write_page_checksum=True, row_group_size=len(value) + 1)
    elif path.suffix == ".csv":
        table = value.copy(deep=False)
        for name in value.select_dtypes(["object", "str", "category"]):
            table[name] = _inert(value[name])
        table.to_csv(path, index=False, header=list(_inert(value.columns)), lineterminator="\n")
    else:
        path.write_bytes(value.encode() if isinstance(value, str) else bytes(value))


def _parquet(stream: Path | BytesIO) -> Any:
    """Read a column at a time: `pandas.read_parquet` takes twice the memory, and keeps it."""
    import pandas as pd
    from pyarrow.parquet import ParquetFile

    from innsight.base.categories import from_arrow

    with ParquetFile(stream, page_checksum_verification=True) as file:
        schema = file.schema_arrow
        columns = {name: from_arrow(file.read([name])[0]) for name in schema.names}
    table = pd.DataFrame(columns, copy=False)
    table.attrs = json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
    return table


def _read(file: Path | bytes, suffix: str) -> Any:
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
