"""Finding and loading a dataset's description."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from innsight.entry import workspace
from innsight.entry.composing import TextLoader, read_yaml
from innsight.entry.source import files_at
from innsight.entry.text_settings import parse_text
from innsight.errors import UserError, suggestion
from innsight.table.description import Description, validated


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
    if isinstance(values.get("file"), str) and files_at(path.parent / values["file"]):
        values["file"] = str(path.parent / values["file"])
    parent = values.pop("extends", None)
    inherited = _values(_path(str(parent)), (*seen, path)) if parent else {}
    return inherited | {"name": path.stem} | values


def _assign(node: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key. A name that is already there, such as a column's, may hold dots itself."""
    names = [name for name in node if f"{key}.".startswith(f"{name}.")]
    name = max(names, key=len, default=key.partition(".")[0])
    if name == key:
        node[name] = value
    else:
        _assign(node.setdefault(name, {}), key.removeprefix(f"{name}."), value)


def load_description(dataset: str, overrides: Mapping[str, str] | None = None) -> Description:
    """Return the description with this name or path, with dotted `overrides` applied.

    It bypasses Hydra, which would read `${` or a dot in a user's header as syntax.
    """
    path = _path(dataset)
    values = _values(path)
    for key, word in (overrides or {}).items():
        try:
            _assign(
                values, key, yaml.load(word, TextLoader) if word[:1] == "{" else parse_text(word)
            )
        except (AttributeError, TypeError, ValueError, yaml.YAMLError):
            raise UserError(f"dataset.{key}={word}: {path.name} has no such setting.") from None
    return validated(Description, values, str(path))
