"""Two saved models, scored on the bookings of one table that neither has learnt from."""

import os
from dataclasses import replace

from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.desk.export import Rows, name_of
from innsight.desk.model import AnyDesk
from innsight.entry.api import Study
from innsight.entry.compare.markdown import of_models
from innsight.entry.compare.pairing import FEWEST_SHARED, Comparison, scored, unlike, unscored
from innsight.entry.compare.sides import RUN
from innsight.errors import UserError
from innsight.monitoring.contest import new_to_both

Given = Study | str | os.PathLike[str]


def _is_a_file(given: Given) -> bool:
    return not isinstance(given, Study) and os.fspath(given).endswith(".skops")


def _is_a_model(given: Given) -> bool:
    return _is_a_file(given) or (isinstance(given, str) and given.startswith("models:/"))


def _desk(given: Given) -> AnyDesk:
    if isinstance(given, Study):
        return given.desk()
    if run := RUN.fullmatch(name := os.fspath(given)):
        name = f"runs:/{run[1]}/model"
    elif not _is_a_model(given):
        raise UserError(
            f"{name} is no model. With --on or a .skops file, each side is a models:/ address, a "
            "run's id or a .skops file, such as data/model_for_use.skops."
        )
    return Study.open(model=name).desk()


def compared_as_models(a: Given, b: Given, on: Rows | None) -> Comparison | None:
    """Return the comparison of two models, or None where their studies must speak for them."""
    must = on is not None or _is_a_file(a) or _is_a_file(b)
    if not must and not (_is_a_model(a) and _is_a_model(b)):
        return None
    here = Results(workspace.root())
    first, second = (replace(_desk(each), study=Results(), newer=here) for each in (a, b))
    rows, obstacles = new_to_both(first, second, on), unlike(first.provenance, second.provenance)
    if len(rows) >= FEWEST_SHARED and rows["y"].nunique() == 2:
        pair = scored(rows, obstacles)
    elif not must:
        return None
    elif not (first.provenance.trained_on and second.provenance.trained_on):
        pair = unscored(["without arrival dates, nothing tells what a model has learnt from"])
    else:
        last = max(first.provenance.trained_on[-1], second.provenance.trained_on[-1])
        few = (
            f"too few matured bookings ({len(rows):,}) arrive after {last}, up to which one learnt"
        )
        pair = unscored([f"{few}: give a later export with --on FILE", *obstacles])
    models = [(desk.source, desk.provenance) for desk in (first, second)]
    return of_models(pair, models, None if on is None else name_of(on))
