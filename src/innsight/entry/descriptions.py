"""Finding and loading a dataset's description."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml

from innsight.entry import workspace
from innsight.entry.composing import FAST_LOADER, read_yaml
from innsight.entry.source import files_at
from innsight.errors import UserError, suggestion
from innsight.table.description import Description, validated


class TextLoader(FAST_LOADER):  # type: ignore[misc,valid-type]
    """Leaves every value but null as text, for the description to type: NO is Norway, not false."""

    yaml_implicit_resolvers: ClassVar[Any] = {
        first: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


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


def load_description(dataset: str, overrides: Mapping[str, str] | None = None) -> Description:
    """Return the description with this name or path, with dotted `overrides` applied.

    It bypasses Hydra, which would read `${` or a dot in a user's header as syntax.
    """
    path = _path(dataset)
    values = _values(path)
    for key, word in (overrides or {}).items():
        *parents, leaf = key.split(".")
        try:
            node = values
            for parent in parents:
                node = node.setdefault(parent, {})
            node[leaf] = yaml.load(word, TextLoader)
        except (AttributeError, TypeError, ValueError, yaml.YAMLError):
            raise UserError(f"dataset.{key}={word}: {path.name} has no such setting.") from None
    return validated(Description, values, str(path))
