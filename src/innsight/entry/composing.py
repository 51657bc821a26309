"""KEY=VALUE words as plain settings, through Hydra."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import yaml

from innsight.entry import workspace
from innsight.entry.text_settings import holds_text, text_setting
from innsight.errors import UserError, suggestion

FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class TextLoader(FAST_LOADER):  # type: ignore[misc,valid-type]
    """Leaves every value but null as text, for the description to type: NO is Norway, not false."""

    yaml_implicit_resolvers: ClassVar[Any] = {
        first: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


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

    def words(typed: Mapping[str, Any], text: Mapping[str, Any]) -> dict[str, str]:
        plain = {k: as_word(v) for k, v in flattened(typed) if not holds_text(k)}
        return plain | {
            k: json.dumps(v, ensure_ascii=False) for k, v in flattened(text) if holds_text(k)
        }

    typed, text = read_yaml(path), read_yaml(path, TextLoader)
    deeper = words(typed.pop("set", None) or {}, text.pop("set", None) or {})
    return words(typed, text), deeper


def composed(name: str, overrides: Mapping[str, str]) -> dict[str, Any]:
    """Return conf/NAME.yaml with its groups chosen and `overrides` applied."""
    from hydra import compose, initialize_config_dir  # here, as only one stage in all needs it
    from hydra.errors import HydraException, MissingConfigException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    conf = workspace.settings_folder() / "conf"

    def with_(words: Mapping[str, str]) -> dict[str, Any]:
        with initialize_config_dir(str(conf), version_base=None):
            config = compose(name, [f"{k}={v}" for k, v in words.items() if not holds_text(k)])
        values: Any = OmegaConf.to_container(config, resolve=True)
        for key in filter(holds_text, words):
            group, leaf = key.lstrip("+").split(".", 1)
            if not isinstance(values.get(group), dict):
                raise ValueError(f"{key} is not a setting")
            values[group][leaf] = text_setting(f"{group}.{leaf}", words[key])
        return dict(values)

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
