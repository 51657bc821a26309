"""The costs and the threshold that a front-desk command acts by.

They stay out of the model's file, so that new costs refit nothing.
"""

from collections.abc import Mapping
from typing import Any

import yaml

from innsight.entry.config import settings
from innsight.entry.desk.model import ModelInUse
from innsight.entry.staleness import THRESHOLD, can_choose_anew
from innsight.entry.text_settings import holds_text, text_setting
from innsight.errors import UserError, suggestion
from innsight.study.cost_settings import Costs
from innsight.study.pricing import require_group_values
from innsight.study.threshold import choice, ledger
from innsight.table.description import validated


def costs_in_use(words: Mapping[str, str], model: ModelInUse) -> Costs:
    """Return the latest study's costs as edited since, or the workspace's, under typed ones."""
    studied = model.study[THRESHOLD]["costs"] if THRESHOLD in model.study else None
    values = dict(model.edits.costs or studied or settings({}).costs)
    keys = {f"costs.{name}": name for name in Costs.model_fields} | {"costs": "action"}
    for key, word in words.items():
        if key not in keys:
            raise UserError(
                f'Unknown key "{key}".{suggestion(key, keys)} The model is fitted already, so '
                "only costs.* and out apply here."
            )
        try:
            values[keys[key]] = text_setting(key, word) if holds_text(key) else yaml.safe_load(word)
        except yaml.YAMLError:
            raise UserError(f"{key}={word}: cannot be read as a value.") from None
    return validated(Costs, values, "costs")


def choice_in_use(costs: Costs, model: ModelInUse) -> dict[str, Any]:
    """Return the threshold that the model's own validation rows choose, or else break-even."""
    if model.is_of_its_study():
        study = model.study.branch()  # which would go on holding the rows
        if THRESHOLD in study and validated(Costs, study[THRESHOLD]["costs"], THRESHOLD) == costs:
            return dict(study[THRESHOLD])
        if can_choose_anew(study, model.edits):
            predictions, known = study["data/predictions.parquet"], study["data/known.parquet"]
            require_group_values(known, costs)
            return choice(ledger(predictions[predictions["part"] == "validation"], known, costs))
    return {"rule": "theory"}
