"""TRANSITIONAL: results as plain dicts. This module goes once nothing imports it."""

from typing import Any

from innsight.base.results import Provenance, number, plain


def about(config: Any) -> Any:
    return plain(config.provenance())


def made_from(config: Any, *keys: str, predictions: Any = None) -> Any:
    return config.hashes(*keys, predictions=predictions)


def labelled(table: Any, origin: Any) -> Any:
    return Provenance.model_validate(origin).label(table)


def stamped(table: Any, origin: Any) -> Any:
    return Provenance.model_validate(origin).stamp(table)


def caption(origin: Any) -> str:
    if isinstance(origin, dict):
        origin = {"format": 1, "simulated": False} | origin
    return Provenance.model_validate(origin).caption()


def interval(found: Any, form: str, name: str | None = None) -> str:
    keys = (name, f"{name}_low", f"{name}_high") if name else ("value", "low", "high")
    value, low, high = (found[key] for key in keys)
    ends = "" if low is None else f" ({number(low, form)} to {number(high, form)})"
    return number(value, form) + ends


def with_interval(estimate: Any, signed: bool = False) -> str:
    return interval(estimate, "+.3f" if signed else ".3f")


def flat(estimates: Any, suffix: str = "") -> Any:
    return {
        f"{name}{suffix}_{end}".removesuffix("_value"): number
        for name, estimate in estimates.items()
        for end, number in estimate.items()
    }
