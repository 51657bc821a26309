"""A study's settings: params.yaml, then conf/, then the command line."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

import yaml
from pydantic import BaseModel

from innsight.base import workspace
from innsight.base.settings import (
    Group,
    Settings,
    TextLoader,
    as_word,
    flattened,
    read_yaml,
    refuse_idle,
    validated,
)
from innsight.entry.pipelines import Config
from innsight.errors import UserError, suggestion
from innsight.study.added.own import pinned, require_present, with_words
from innsight.study.parameters import CODE, PARAMETERS, estimator_of, shipped, shipped_choice
from innsight.study.settings import Model
from innsight.study.targets import TARGET, as_settings, own_code_digest
from innsight.table.description import Description
from innsight.table.searches.description import LogDescription
from innsight.table.source import InMemory, load_description, side_files, table_digest

_HYDRA = RLock()


def workspace_words() -> tuple[dict[str, str], dict[str, str]]:
    """Return the choices and the deeper settings of params.yaml. Outside a workspace, none."""
    root = workspace.root()
    return params_words(root / "params.yaml", Config) if workspace.is_workspace(root) else ({}, {})


def _with_the_workspaces(typed: Mapping[str, Any]) -> dict[str, Any]:
    """Return `typed` over params.yaml, less its words for a choice that has been replaced."""
    choices, deeper = workspace_words()
    own, words = choices | deeper, dict(typed)
    preset = words.pop("experiment", own.pop("experiment", "null"))
    if preset != "null":  # it makes the choices
        return ({} if "experiment" in typed else deeper) | words | {"experiment": preset}
    changed = tuple(f"{key}." for key, word in words.items() if own.get(key) != word)
    if "dataset." in changed or own.get("data") == "null":
        own.pop("data", None)
    return {key: word for key, word in own.items() if not key.startswith(changed)} | words


def _table(key: str, value: Any) -> InMemory | str:
    """Return a DataFrame, or the word for one path or several."""
    if hasattr(value, "iloc") and value.ndim == 2:
        return InMemory(value)
    paths = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UserError(
            f"{key}= takes one pandas DataFrame or the paths of files, not this "
            f"{type(value).__name__}."
        )
    return ",".join(map(os.fspath, paths))


def as_overrides(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return Python values as the command line's words. A description or DataFrame stays one."""
    values = {k: v.model_dump() if isinstance(v, Group) else v for k, v in values.items()}
    model = values.get("model")
    if hasattr(model, "fit") or (isinstance(model, Mapping) and TARGET in model):
        if isinstance(model, type):
            raise UserError(f"model={model.__name__} is a class. Give {model.__name__}().")
        values["model"] = json.dumps(as_settings(model))  # one word, outside Hydra's grammar
    overrides: dict[str, Any] = {}
    for key, value in with_words(dict(flattened(values))).items():
        if isinstance(value, Description | LogDescription | InMemory):
            overrides[key] = value
        elif key in ("data", "destinations") and value is not None:
            overrides[key] = _table(key, value)
        elif hasattr(value, "columns"):
            raise UserError(
                f"{key}= takes no table. Give data=frame, dataset=innsight.describe(frame)."
            )
        elif value is not None or key not in ("data", "out"):
            is_choice = key.endswith(".name") and not key.startswith("dataset.")
            overrides[key.removesuffix(".name") if is_choice else key] = as_word(value)
    return overrides


def _model(values: Mapping[str, Any], choice: str | None) -> dict[str, Any]:
    """Return a model's settings with a name, its members' own files, and its own code's hash."""
    model = dict(values)
    if TARGET in model:  # a shipped family's name is kept for that family
        name = model.get("name", choice)
        if not name or (name in PARAMETERS and not shipped_choice(name, model)):
            name = str(model[TARGET]).rpartition(".")[2]
        model["name"] = name
    if model.get(TARGET) == shipped("blend")[TARGET] and isinstance(model.get("members"), list):
        model["name"], model["members"] = "blend", [*map(_member, model["members"])]
    return model | ({CODE: digest} if (digest := own_code_digest(model)) else {})


def _member(given: Any) -> dict[str, Any]:
    """Return the settings of a blend's member, which is given as them or by its file's name."""
    choice = None if isinstance(given, dict) else str(given)
    values = composed("config", {"model": choice}, Config)["model"] if choice else given
    if "members" in values:
        raise UserError(f"model.members: {given} is a blend itself. List its members instead.")
    return validated(Model, _model(values, choice), "model.members").model_dump()


def settings(typed: Mapping[str, Any]) -> Config:
    """Return the validated settings, with `typed` ones over the workspace's own, but no digest."""
    if isinstance(given := typed.get("dataset"), Description) and not given.roles.arrival:
        typed = typed if "experiment" in typed else {"split": "grouped", **typed}  # as init chooses
    if isinstance(given, Description) and given.event:  # likewise
        costed = any(key.startswith(("costs", "experiment")) for key in typed)
        typed = typed if costed else {"costs.action": "call", **typed}
    words = _with_the_workspaces(as_overrides(typed))
    # Paths and a description's keys are users' text, which Hydra's grammar would refuse or expand.
    data, dataset = words.pop("data", None), words.pop("dataset", None)
    edits = [key for key in words if key.lstrip("+").startswith("dataset.")]
    overrides = {key.split(".", 1)[1]: words.pop(key) for key in edits}
    values: dict[str, Any]
    if (choice := words.get("model", "")).startswith("{"):  # settings, in place of a file's name
        given = composed("config", words | {"model": "baseline"}, Config)
        typed_keys = {key.lstrip("+").split(".")[1] for key in words if "model." in key[:8]}
        over = {key: value for key, value in given["model"].items() if key in typed_keys}
        try:
            values = given | {"model": _model(json.loads(choice) | over, None)}
        except json.JSONDecodeError as error:
            raise UserError(f"model={choice} is neither a file's name nor JSON: {error}") from None
    else:
        values = composed("config", words, Config)
        values["model"] = _model(values.get("model", {}), choice)
    description = load_description(dataset or values["dataset"], overrides)
    values |= {"dataset": description, "data": data, "digest": ""}
    if names := values.get("features", {}).get("own"):
        names = names if isinstance(names, list) else [names]
        values["features"]["own"] = list(dict.fromkeys(pinned(str(name)) for name in names))
    return validated(Config, values, "settings")


def configured(typed: Mapping[str, Any]) -> Config:
    """Return the `settings` with the digest of their table, which is downloaded if need be."""
    config = settings(typed)
    for word in config.features.own:
        require_present(word)
    if "name" not in config.model.model_fields_set:
        raise UserError(
            "The model's file in conf/model/ needs a family, such as `name: lightgbm`, or a class, "
            "such as `_target_: sklearn.ensemble.ExtraTreesClassifier`."
        )
    for model in config.model.parts():
        if not shipped_choice(model.name, parameters := model.parameters):
            estimator_of(model.name, parameters)
    for name in config.dataset.side_tables():
        side_files(config.dataset, name)  # refuses a missing one before any work
    return config.model_copy(update={"digest": table_digest(config.dataset, config.data)})


def checked(typed: Mapping[str, Any]) -> Config:
    """Return the `configured` settings of one study, unless one of them would have no effect."""
    config = configured(typed)
    refuse_idle(typed or workspace_words()[1], [config.idle()])
    return config


def _has_default(kind: type[BaseModel], key: str) -> bool:
    """Return whether `key` is a setting, though the workspace's conf/ may be older than it."""
    name, _, deeper = key.partition(".")
    if (field := kind.model_fields.get(name)) is None:
        return kind.model_config.get("extra") == "allow"
    if deeper:
        return isinstance(field.default, BaseModel) and _has_default(type(field.default), deeper)
    return not field.is_required() and not isinstance(field.default, BaseModel)


def params_words(path: Path, kind: type[Settings]) -> tuple[dict[str, str], dict[str, str]]:
    """Return a params.yaml as words: its choices, and the deeper settings under its `set`."""

    def words(typed: Mapping[str, Any], text: Mapping[str, Any]) -> dict[str, str]:
        plain = {k: as_word(v) for k, v in flattened(typed) if not kind.holds_text(k)}
        return plain | {
            k: json.dumps(v, ensure_ascii=False) for k, v in flattened(text) if kind.holds_text(k)
        }

    typed, text = read_yaml(path), read_yaml(path, TextLoader)
    deeper = words(typed.pop("set", None) or {}, text.pop("set", None) or {})
    return words(typed, text), deeper


@contextmanager
def hydra_on_conf() -> Iterator[None]:
    """Point Hydra at conf/. A process has one Hydra, which the caller or a thread may be using."""
    from hydra import initialize_config_dir
    from hydra.core.global_hydra import GlobalHydra

    with _HYDRA:
        callers = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            conf = workspace.settings_folder() / "conf"
            with initialize_config_dir(str(conf), version_base=None):
                yield
        finally:
            if callers:
                GlobalHydra.instance().initialize(callers)


def composed(name: str, overrides: Mapping[str, str], kind: type[Settings]) -> dict[str, Any]:
    """Return conf/NAME.yaml with its groups chosen and `overrides` applied."""
    from hydra import compose  # here, as only one stage in all needs it
    from hydra.errors import HydraException, MissingConfigException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    conf = workspace.settings_folder() / "conf"

    def word(key: str, value: str) -> str:
        return f"{'++' * (_has_default(kind, key) and not (conf / key).is_dir())}{key}={value}"

    def with_(words: Mapping[str, str]) -> dict[str, Any]:
        with hydra_on_conf():
            config = compose(name, [word(k, v) for k, v in words.items() if not kind.holds_text(k)])
        values: Any = OmegaConf.to_container(config, resolve=True)
        for key in filter(kind.holds_text, words):
            group, leaf = key.lstrip("+").split(".", 1)
            if not isinstance(values.get(group), dict):
                raise ValueError(f"{key} is not a setting")
            values[group][leaf] = kind.parse_text(key, words[key])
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
                if (
                    key not in keys
                    and not _has_default(kind, key)
                    and not key.startswith(("+", "~"))
                ):
                    raise UserError(
                        f'Unknown key "{key}".{suggestion(key, [*keys, "data", "out"])} '
                        "docs/configuration.md lists the keys."
                    ) from None
        raise UserError(f"The settings cannot be composed: {error}") from None
