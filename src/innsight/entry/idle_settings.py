"""Refusing a setting that the other settings leave without effect."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeVar

from innsight.errors import UserError
from innsight.study.parameters import by_lightgbm, searched

if TYPE_CHECKING:
    from innsight.entry.pipelines import Config
    from innsight.recommend.settings import RecommendConfig


C = TypeVar("C")
Idle = dict[str, str]  # why each key, or each key of a group, has no effect

UNWEIGHTED = ("lda", "qda", "mahalanobis", "knn")
# The recommenders that read each group of settings.
READERS = {
    "smoothing": ("hybrid", "counts"),
    "als": ("hybrid", "als", "als_destinations"),
    "logistic": ("hybrid", "logistic"),
    "forest": ("forest",),
    "ranker": ("hybrid",),
}


def idle_in_study(config: "Config") -> Idle:
    split, model = config.split, config.model
    idle: Idle = {}
    if not split.in_time:
        idle |= dict.fromkeys(
            ("split.cutoff", "split.folds", "training.half_life"),
            f"split={split.name} does not follow time",
        )
    elif split.cutoff:
        idle["split.test_share"] = "split.cutoff decides the test rows"
    elif config.dataset.test_from:
        idle["split.test_share"] = (
            "the description's test_from decides the test rows, unless dataset.test_from=null"
        )
    if split.name == "as_of":
        idle["split.folds"] = "split=as_of has one test period, where split=rolling has several"
    if model.name in UNWEIGHTED:
        idle["training.half_life"] = f"model={model.name} cannot weigh rows"
    if model.name == "baseline" or by_lightgbm(model.name, model.parameters):
        idle["features.fill"] = f"model={model.name} takes empty numbers as they are"
    if config.training.trials:
        idle |= {
            f"model.{name}": "tuning searches it, unless training.trials=0"
            for name in searched(model.name, model.parameters)
        }
    if both := sorted({*config.boundary.add} & {*config.boundary.drop}):
        idle["boundary.add"] = f'"{both[0]}" is in boundary.drop too'
    return idle


def idle_in_sweep(config: "Config") -> Idle:
    """Add what only later commands read: a single run keeps it for them, a sweep keeps nothing."""
    action = config.costs.action
    resale = ("walk", "empty", "group", "group_values", "group_walk")
    unread = resale if action == "call" else ("call", "catch", "budget")
    return (
        idle_in_study(config)
        | {f"costs.{name}": f"costs.action={action} does not count it" for name in unread}
        | dict.fromkeys(("books", "walk_cap"), "a sweep makes no nightly forecast")
        | {"ablation": "a sweep makes no ablation"}
    )


def idle_in_recommender(config: "RecommendConfig") -> Idle:
    idle = {
        group: f"only model={' or '.join(models)} reads it"
        for group, models in READERS.items()
        if config.model not in models
    }
    if config.cutoff:
        idle["test_share"] = "cutoff decides the test rows"
    if config.data:
        idle["simulate"] = "the log is read from a file"
    return idle


def refuse_idle(
    words: Mapping[str, str], configs: Iterable[C], idle_in: Callable[[C], Idle]
) -> None:
    """Refuse a word that takes effect in none of `configs`. Turning a setting off is harmless."""
    reasons = {key.lstrip("+"): "" for key, word in words.items() if word != "null"}
    for config in configs:
        idle = idle_in(config)
        reasons = {
            key: why for key in reasons if (why := idle.get(key, idle.get(key.split(".")[0])))
        }
        if not reasons:
            return
    raise UserError(
        " ".join(
            f"{key} would have no effect: {why}. Leave it out." for key, why in reasons.items()
        )
    )
