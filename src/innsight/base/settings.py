"""Typed settings, and KEY=VALUE overrides of them."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from types import UnionType
from typing import Any, ClassVar, Self, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from innsight.errors import UserError

QUOTED = re.compile(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'""")
ESCAPED = r"\\([][(){}:=, ])"
# A quotation counts only as a whole item, so that the apostrophe in "guest's" opens none.
TOKEN = re.compile(
    rf"(?:^|(?<=[\[,{{:]))\s*(?:{QUOTED.pattern})(?=\s*(?:[],}}:]|$))|{ESCAPED}|.", re.S
)


def split_items(word: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    items, depth = [""], 0
    for token in (match[0] for match in TOKEN.finditer(word)):
        depth = max(0, depth + (token in ("(", "[", "{")) - (token in (")", "]", "}")))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]


def _unquoted(item: str) -> str:
    if not QUOTED.fullmatch(item):
        return re.sub(ESCAPED, r"\1", item)
    with suppress(ValueError):
        return str(json.loads(item))
    return item[1:-1].replace(f"\\{item[0]}", item[0])


def parse_text(word: str) -> str | list[str] | None:
    """Return the text, the list `[A,B]` of texts, or the `null` that was typed after KEY=."""
    word = word.strip()
    if word.startswith("[") and word.endswith("]"):
        return [_unquoted(item) for item in split_items(word[1:-1]) if item]
    return None if word in ("null", "~", "") else _unquoted(word)


def fingerprint(values: Any) -> str:
    """Return a short hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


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
    """Return a value as it would be typed after KEY=."""
    value = list(value) if isinstance(value, range) else value
    value = value.tolist() if hasattr(value, "tolist") else value
    value = sorted(value, key=str) if isinstance(value, Set) else value
    if isinstance(value, list | tuple | bool) or value is None:
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


class Strict(BaseModel):
    """Settings that cannot change once made, and refuse unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )


S = TypeVar("S", bound=Strict)


def validated(kind: type[S], values: Any, source: str) -> S:
    """Return `values` as a `kind`, or raise a UserError that names `source` and each bad key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            text = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                text = "unknown key"
            elif not isinstance(fault["input"], dict):
                text += f", not {fault['input']!r}"
            key = ".".join(map(str, fault["loc"]))
            faults.append(f"{key}: {text}" if key else text)
        raise UserError(f"{source}: " + "; ".join(faults)) from None


class Group(Strict):
    """Settings under one key, such as `costs`. A changed copy is validated as typed ones are."""

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        values = {name: value for name, value in self if name in self.model_fields_set}
        return validated(type(self), values | dict(update or {}), type(self).__name__.lower())


def _types(kind: Any, key: str) -> Iterator[Any]:
    """Yield each type that the dotted `key` of a `kind` may have, with unions taken apart."""
    name, _, deeper = key.partition(".")
    if get_origin(kind) in (Union, UnionType):
        yield from (each for member in get_args(kind) for each in _types(member, key))
    elif not key:
        yield kind
    elif get_origin(kind) is dict:
        yield from _types(get_args(kind)[1], deeper)
    elif field := getattr(kind, "model_fields", {}).get(name):
        yield from _types(field.annotation, deeper)


class Settings(Strict):
    """A pipeline's settings, of which each stage sees a part."""

    @classmethod
    def takes_list(cls, key: str) -> bool:
        return any(get_origin(kind) in (tuple, list) for kind in _types(cls, key.lstrip("+")))

    @classmethod
    def holds_text(cls, key: str) -> bool:
        """Return whether this key takes users' text, which no grammar may refuse or expand.

        Every key of a description does, and a group's keys of type `str` or `tuple[str, ...]`.
        """
        key = key.lstrip("+")
        is_text = any(kind in (str, tuple[str, ...]) for kind in _types(cls, key))
        return key.startswith("dataset.") or ("." in key and is_text)

    @classmethod
    def parse_text(cls, key: str, word: str) -> str | list[str] | None:
        """Return the value of a key that `holds_text`. A single text stands for a list of one."""
        value = parse_text(word)
        if isinstance(value, list) or not cls.takes_list(key):
            return value
        return [] if value is None else [value]

    def idle(self, main_only: bool = False) -> dict[str, str]:
        """Return why each key, or each key of a group, has no effect beside the other settings.

        With `main_only`, nothing runs after the pipeline's main stages, as in a sweep's cell.
        """
        return {}

    def values(self, *keys: str) -> dict[str, Any]:
        """Return these settings as plain JSON values."""
        include: dict[str, Any] = {}
        for group, _, name in (key.partition(".") for key in keys):
            include[group] = True if group in keys else {name, *include.get(group, ())}
        return self.model_dump(mode="json", include=include)

    def only(self, keys: Collection[str]) -> Self:
        """Return a copy that lacks every other key, so that reading one fails."""
        copy = self.model_copy()
        for key in vars(self).keys() - {key.partition(".")[0] for key in keys}:
            del vars(copy)[key]
        return copy

    def hashes(self, *keys: str, predictions: Any = None) -> dict[str, str]:
        """Return a result's `made_from`: hashes of these settings and of the probabilities."""
        # A result states these three by name, under their own keys.
        renamed = {"dataset": "description", "boundary": "columns", "model": "parameters"}
        hashes = {renamed.get(key, key): fingerprint(self.values(key)) for key in keys}
        if predictions is not None:
            hashes["predictions"] = hashlib.sha256(
                predictions["p"].to_numpy().tobytes()
            ).hexdigest()
        return hashes

    def effort(self) -> float:
        """Return a guess at the time of a sweep's cell, beside others of as many rows."""
        return 1


def refuse_idle(overrides: Mapping[str, Any], idle: Iterable[Mapping[str, str]]) -> None:
    """Refuse an override that each of `idle` names. Turning a setting off is harmless."""
    reasons = {key.lstrip("+"): "" for key, word in overrides.items() if word != "null"}
    for why_of in idle:
        reasons = {k: why for k in reasons if (why := why_of.get(k, why_of.get(k.split(".")[0])))}
        if not reasons:
            return
    faults = (f"{key} would have no effect: {why}. Leave it out." for key, why in reasons.items())
    raise UserError(" ".join(faults))
