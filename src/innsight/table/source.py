"""Where a dataset's description and table are, and what the table hashes to."""

import hashlib
import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from innsight.base import workspace
from innsight.base.files import is_table, naming, protect, staging
from innsight.base.settings import TextLoader, parse_text, read_yaml, validated
from innsight.errors import UserError, suggestion
from innsight.table import pointers
from innsight.table.description import Description, Download, Roles
from innsight.table.limits import require_bytes
from innsight.table.sharing import require_enough

TIMEOUT = 20  # seconds without a byte

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def download(source: Download, path: Path) -> None:
    """Put the file at `path`, whole and with the stated SHA-256, or leave nothing there."""
    import requests
    from tqdm import tqdm

    remedy = f"Fetch it yourself and put it at {path}, or add data=PATH."
    was_there = path.exists()
    with staging(path.parent, "download") as aside:
        if path.exists() and not was_there:  # another run fetched it while this one waited
            return
        partial, digest = aside / path.name, hashlib.sha256()
        try:
            with requests.get(source.url, stream=True, timeout=TIMEOUT) as reply:
                reply.raise_for_status()
                encoded = "Content-Encoding" in reply.headers  # the length is then the packed one
                size = None if encoded else int(reply.headers.get("Content-Length", 0))
                bar = tqdm(desc=f"Downloading {path.name}", total=size, unit="B", unit_scale=True)
                with partial.open("wb") as file, bar:
                    for chunk in reply.iter_content(1 << 16):
                        digest.update(chunk)
                        bar.update(file.write(chunk))
        except requests.RequestException as error:
            cause = error if isinstance(error, requests.HTTPError) else type(error).__name__
            raise UserError(f"Could not download {source.url} ({cause}). {remedy}") from None
        if digest.hexdigest() != source.sha256:
            raise UserError(
                f"{source.url} gave a file with SHA-256 {digest.hexdigest()}, not "
                f"{source.sha256}, so it was discarded. {remedy}"
            )
        partial.replace(path)


def files_at(path: Path) -> list[Path]:
    """Return the file, or by name the tables in the folder or those that a pattern matches."""
    if path.is_file():
        return [path]
    paths = path.iterdir() if path.is_dir() else path.parent.glob(path.name or ".")
    return sorted(file for file in paths if file.is_file() and is_table(file))


def is_address(text: object) -> bool:
    """Return whether this is a database's address or a URL, either of which may hold a password."""
    return bool(re.match(r"\s*[\w+]{2,}:/", str(text)))  # a Path keeps one of the two slashes


def _require_no_address(text: object) -> None:
    if is_address(text):
        raise UserError(
            "An address is no file. For a database, run `innsight init DIR --from ADDRESS --query "
            "SQL`; for a file on a server, `dvc import-url URL data/raw/`."
        )


def files_named(paths: Paths) -> list[Path]:
    """Return, by name, the files of an export that is given as one path or several."""
    files: set[Path] = set()
    for path in paths if isinstance(paths, list | tuple) else [paths]:
        if not isinstance(path, str | os.PathLike):
            raise UserError(f"An object of type {type(path).__name__} is no export. Give its path.")
        if not (there := files_at(Path(path).expanduser())):
            _require_no_address(path)
            raise UserError(f"{path}: no such file. Give the path of your export.")
        files.update(there)
    if not files:
        raise UserError("The list of files is empty. Give the path of your export.")
    return sorted(files, key=lambda file: (file.name, file))


def _first(paths: Sequence[Path]) -> Path | None:
    """Return the first path that holds a table, or that this commit says should."""
    for path in paths:
        if files_at(path) or pointers.copy_of(path):
            return protect(path)
        if (pointer := pointers.pointer_of(path)) and not pointer.path.exists():
            return path
    return None


def _named(key: str, text: str) -> Path:
    bases = (Path(), workspace.root(), workspace.main_root())
    if path := _first([base / Path(text).expanduser() for base in bases]):
        return path
    _require_no_address(text)
    raise UserError(f"{key}={text}: no such file. Give the path of the table.")


def _of_this_commit(path: Path) -> Path:
    """Return the path, unless DVC tracks it and it is missing or another commit's."""
    if (pointer := pointers.pointer_of(path)) and not pointer.matches():
        if not files_at(path) or (pointer.checked and pointer.checked.export):
            raise pointer.absent()
        files = pointers.files_under(pointer.path)
        if pointers.is_left_over(pointers.md5_of(pointer.path), files, pointer):
            raise pointer.absent()
    return path


def given(key: str, text: str) -> Path:
    """Return the path that the setting KEY=TEXT names, from here or from the workspace."""
    return _of_this_commit(_named(key, text))


def _at_hand(file: str) -> Path | None:
    """Return the path of a file that a description names. A versioned one comes first."""
    roots = (workspace.root(), workspace.main_root())
    shared = [Path(folder) for folder in [os.environ.get("INNSIGHT_DATA")] if folder]
    bases = (*shared, *(root / workspace.RAW for root in roots), Path(), *roots)
    paths = [base / file for base in bases]
    versioned = [path for path in paths if pointers.pointer_of(path) or pointers.copy_of(path)]
    return _first([*versioned, *paths])


def side_files(description: Description, name: str) -> list[Path]:
    """Return the files of the side table that the declared feature `name` joins."""
    file = description.side_tables()[name].join
    if path := _at_hand(file):
        return files_at(_of_this_commit(path))
    raise UserError(
        f"features.{name} joins {file}: no such file. Put it beside the description, or in "
        f"{workspace.main_root() / 'data' / 'raw'}."
    )


def export_path(description: Description, data: str | None) -> Path:
    """Return where the export belongs. One with a public address is downloaded if need be."""
    if data is not None:
        return _named("data", data)
    if description.file is None:
        raise UserError(f"The description {description.name} names no file. Add data=PATH.")
    raw = workspace.main_root() / "data" / "raw"
    if path := _at_hand(description.file):
        return path
    if description.download is None:
        raise UserError(
            f"{description.file}: no such file. Put it at {raw / description.file}, set "
            "INNSIGHT_DATA to a folder that holds it, or add data=PATH."
        )
    download(description.download, raw / description.file)
    return raw / description.file


def located(description: Description, data: str | None) -> Path:
    """Return the path of this commit's table: the export, or else its shared copy."""
    return _export_or_copy(export_path(description, data), description)


def _export_or_copy(export: Path, description: Description) -> Path:
    copy, files = pointers.copy_of(export), files_at(export)
    if not (copy and copy.checked and copy.checked.export):
        return _of_this_commit(export)
    if files and pointers.pointer_of(export):
        return _of_this_commit(export)
    if files and not (
        (digest := files_digest(files)) != copy.checked.sha256
        and pointers.is_left_over(digest, files, copy)
    ):
        return export
    original = workspace.main_root() / copy.checked.export  # which a queued experiment lacks
    if (files := files_at(original)) and files_digest(files) == copy.checked.sha256:
        return protect(original)
    require_enough(copy.checked, description)
    path = protect(_of_this_commit(copy.path))
    if files:
        _say_once(
            f"{copy.checked.export} is not this commit's export, so its own is read from "
            f"{os.path.relpath(path)}. To study the other, give it to `innsight update`.",
            path,
        )
    return path


@cache
def _say_once(notice: str, about: Path) -> None:
    print(f"innsight: {notice}", file=sys.stderr)


def table_files(description: Description, data: str | None) -> list[Path]:
    """Return the table's files. `data` may list several, between commas."""
    try:
        export = export_path(description, data)
    except UserError:
        if not data or "," not in data or is_address(data):
            raise
        paths = (given("data", text.strip()) for text in data.strip("[]").split(","))
        return list(dict.fromkeys(file for path in paths for file in files_at(path)))
    return files_at(_export_or_copy(export, description))


def table_digest(description: Description, data: "str | InMemory | None") -> str:
    """Return the SHA-256 of the table, or of what a simulator makes it from."""
    if description.simulate is None:
        if isinstance(data, InMemory):
            return data.digest
        return files_digest(table_files(description, data))
    if data is not None:
        _require_no_address(data)
        raise UserError(
            f"data={data}: dataset={description.name} is simulated and reads no file. Name the "
            "file's description too, as in dataset=portugal, or draft one with `innsight init`."
        )
    code = (workspace.PACKAGE / "table" / "simulate.py").read_bytes()
    return hashlib.sha256(description.simulate.model_dump_json().encode() + code).hexdigest()


def files_digest(files: list[Path]) -> str:
    """Return the SHA-256 of a table's files. A shared copy has that of its export."""
    if len(files) == 1:
        checked = (pointer := pointers.pointer_of(files[0])) and pointer.checked
        return checked.sha256 if checked and checked.export else file_digest(files[0])
    listing = "".join(f"{file_digest(file)} {file.name}\n" for file in files)
    return hashlib.sha256(os.fsencode(listing)).hexdigest()


def file_digest(path: Path) -> str:
    """Return a file's SHA-256. One past the size limit is refused before it is read."""
    status = protect(path).stat()
    with naming(str(path)):
        require_bytes(status.st_size, status.st_size)
    return pointers.hashed(path, "sha256")


def _path(dataset: str) -> Path:
    folders = [base / "conf" / "dataset" for base in (workspace.root(), workspace.template())]
    named = [folder / f"{dataset}.yaml" for folder in folders]
    bases = (Path(), workspace.root(), workspace.main_root())
    for path in [*named, *(base / dataset for base in bases)]:
        if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
            return path
    names = sorted({path.stem for folder in folders for path in folder.glob("*.yaml")})
    raise UserError(
        f"dataset={dataset}: no such description.{suggestion(dataset, names)} Choose one of "
        f"{', '.join(names)}, or give the path of a YAML description. The table goes in data=PATH."
    )


def is_described(dataset: str) -> bool:
    """Return whether a description has this name or path."""
    try:
        _path(dataset)
    except UserError:
        return False
    return True


def _values(path: Path, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Return the file's keys, over those of the description that it `extends`."""
    if path in seen:
        raise UserError(f"{path}: extends itself.")
    values = read_yaml(path, TextLoader)
    features = _mapping(values.get("features")).values()
    for node, key in [(values, "file"), *((_mapping(feature), "join") for feature in features)]:
        if isinstance(node.get(key), str) and files_at(path.parent / node[key]):
            node[key] = str(path.parent / node[key])
    parent = values.pop("extends", None)
    inherited = _values(_path(str(parent)), (*seen, path)) if parent else {}
    if inherited and _adds_columns(inherited, values):
        columns = _mapping(inherited.get("columns"))
        for name, keys in values["columns"].items():
            columns[name] = _mapping(columns.get(name)) | keys if isinstance(keys, dict) else keys
        values["columns"] = {name: keys for name, keys in columns.items() if keys is not None}
    if isinstance(values.get("features"), dict):
        values["features"] = _mapping(inherited.get("features")) | values["features"]
    return inherited | {"name": path.stem} | values


def _mapping(value: Any) -> dict[str, Any]:
    """Return the value if it has keys. Anything else is left for validation to refuse."""
    return value if isinstance(value, dict) else {}


def _adds_columns(inherited: dict[str, Any], values: dict[str, Any]) -> bool:
    """Return whether a description's `columns` are too few to stand for the inherited ones."""
    if not (own := _mapping(values.get("columns")).keys()):
        return False
    with suppress(ValueError):
        if needed := Roles.model_validate((inherited | values).get("roles")).described():
            return 2 * len(own & needed) <= len(needed)
    return "roles" not in values and own.isdisjoint(_mapping(inherited.get("columns")))


def _assign(node: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key. A name that is already there, such as a column's, may hold dots itself."""
    names = [name for name in node if f"{key}.".startswith(f"{name}.")]
    name = max(names, key=len, default=key.partition(".")[0])
    if name == key:
        node[name] = value
    else:
        _assign(node.setdefault(name, {}), key.removeprefix(f"{name}."), value)


def load_description(
    dataset: str | Description, overrides: Mapping[str, str] | None = None
) -> Description:
    """Return the description with this name or path, with dotted `overrides` applied.

    It bypasses Hydra, which would read `${` or a dot in a user's header as syntax.
    """
    if isinstance(dataset, Description):
        path, values = Path(dataset.name), dataset.model_dump(mode="json", exclude_unset=True)
    else:
        values = _values(path := _path(dataset))
    for key, text in (overrides or {}).items():
        try:
            _assign(
                values, key, yaml.load(text, TextLoader) if text[:1] == "{" else parse_text(text)
            )
        except (AttributeError, TypeError, ValueError, yaml.YAMLError):
            raise UserError(f"dataset.{key}={text}: {path.name} has no such setting.") from None
    description = validated(Description, values, str(path))
    features = dict(description.features)
    for name, join in description.side_tables().items():  # so every edit of one is a new setting
        if (side := _at_hand(join.join)) and (files := files_at(side)):
            features[name] = join.model_copy(update={"sha256": files_digest(files)})
    return description.model_copy(update={"features": features}) if features else description


class InMemory:
    """A DataFrame that stands for the table's file. Later edits of it do not reach this copy."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame.reset_index(drop=True)

    def __str__(self) -> str:
        return "DataFrame"

    @cached_property
    def digest(self) -> str:
        from pandas.util import hash_pandas_object

        frame = self.frame.apply(lambda c: c.astype("str") if c.dtype == object else c)  # lists too
        rows = hash_pandas_object(frame, index=False).to_numpy().tobytes()
        return hashlib.sha256(repr(list(self.frame)).encode() + rows).hexdigest()
