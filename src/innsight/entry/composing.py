"""KEY=VALUE words as plain settings, through Hydra."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from innsight.entry import workspace
from innsight.errors import UserError, suggestion

FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_yaml(path: Path, loader: Any = FAST_LOADER) -> dict[str, Any]:
    """Return a YAML file's mapping. Its text stays text: nothing in it is interpolated."""
    try:
        values = yaml.load(path.read_bytes(), loader)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise UserError(f"{path}: cannot be read as YAML: {error}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path}: should hold `key: value` lines.")
    return values


def pairs(words: Sequence[str]) -> dict[str, str]:
    """Return KEY=VALUE words by key. A later one replaces an earlier one."""
    for word in words:
        if "=" not in word:
            raise UserError(f'"{word}" is not a setting. Write KEY=VALUE, as in dataset=portugal.')
    return dict(word.split("=", 1) for word in words)


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each leaf of nested settings under its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def as_word(value: Any) -> str:
    """Return a value from a YAML file as it would be typed after KEY=."""
    if isinstance(value, list | bool) or value is None:
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def params_words(path: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return a params.yaml as words: its choices, and the deeper settings under its `set`."""
    params = read_yaml(path)
    deeper = params.pop("set", None) or {}
    choices, deeper = ({k: as_word(v) for k, v in flattened(part)} for part in (params, deeper))
    return choices, deeper


def composed(name: str, overrides: Mapping[str, str]) -> dict[str, Any]:
    """Return conf/NAME.yaml with its groups chosen and `overrides` applied."""
    from hydra import compose, initialize_config_dir  # here, as only one stage in all needs it
    from hydra.errors import HydraException, MissingConfigException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    conf = workspace.settings_folder() / "conf"

    def with_(words: Mapping[str, str]) -> dict[str, Any]:
        with initialize_config_dir(str(conf), version_base=None):
            config = compose(name, [f"{key}={value}" for key, value in words.items()])
        return dict(OmegaConf.to_container(config, resolve=True))  # type: ignore[arg-type]

    try:
        return with_(overrides)
    except (ValueError, HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        groups = {key: value for key, value in overrides.items() if (conf / key).is_dir()}
        for group, value in groups.items():
            options = sorted(path.stem for path in (conf / group).glob("*.yaml"))
            if value not in options:
                raise UserError(
                    f"{group}={value}: no such choice.{suggestion(value, options)} "
                    f"Choose one of {', '.join(options)}."
                ) from None
        if overrides != groups and not isinstance(error, MissingConfigException | yaml.YAMLError):
            keys = [*dict(flattened(with_(groups))), *(path.name for path in conf.iterdir())]
            for key in overrides:
                if key not in keys and not key.startswith(("+", "~")):
                    raise UserError(
                        f'Unknown key "{key}".{suggestion(key, [*keys, "data", "out"])} '
                        "docs/configuration.md lists the keys."
                    ) from None
        raise UserError(f"The settings cannot be composed: {error}") from None
