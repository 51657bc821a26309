"""The costs and the threshold that a front-desk command acts by.

They stay out of the model's file, so that new costs refit nothing.
"""

from collections.abc import Mapping
from typing import Any

import yaml

from innsight.entry.config import settings
from innsight.entry.desk.model import ModelInUse
from innsight.errors import UserError, suggestion
from innsight.study.cost_settings import Costs
from innsight.table.description import validated

THRESHOLD = "metrics/threshold.json"


def costs_in_use(words: Mapping[str, str], model: ModelInUse) -> Costs:
    """Return the latest study's costs, or else the workspace's, under any typed `costs.*`."""
    studied = THRESHOLD in model.study
    values = dict(model.study[THRESHOLD]["costs"] if studied else settings({}).costs)
    keys = {f"costs.{name}": name for name in Costs.model_fields} | {"costs": "action"}
    for key, word in words.items():
        if key not in keys:
            raise UserError(
                f'Unknown key "{key}".{suggestion(key, keys)} The model is fitted already, so '
                "only costs.* and out apply here."
            )
        try:
            values[keys[key]] = yaml.safe_load(word)
        except yaml.YAMLError:
            raise UserError(f"{key}={word}: cannot be read as a value.") from None
    return validated(Costs, values, "costs")


def choice_in_use(costs: Costs, model: ModelInUse) -> dict[str, Any]:
    """Return the study's choice of threshold if it is for this model and costs, else break-even."""
    if THRESHOLD in model.study and model.is_of_its_study():
        found: dict[str, Any] = model.study[THRESHOLD]
        if validated(Costs, found["costs"], THRESHOLD) == costs:
            return found
    return {"rule": "theory"}
