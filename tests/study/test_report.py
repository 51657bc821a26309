"""A study's sections of the report, and its figure."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from innsight import Study
from innsight.base.figures import png
from innsight.study import stages


@pytest.fixture
def small():
    return Study(model="logistic", **{"dataset.simulate.rows": 2000})


def test_the_shared_axes_give_the_figures_own_pixels(small):
    bytes(small.vary(model="lda").result(stages.SCORES_FIGURE))  # must leave no mark behind
    files = (bytes(small.result(stages.SCORES_FIGURE)), png(small.scores.plot()))
    quick, whole = (np.asarray(Image.open(BytesIO(file)).convert("RGB"), int) for file in files)
    # Only the order of drawing differs, where a curve meets a spine or a legend. That moves the
    # palette's colours by a shade.
    assert (np.abs(quick - whole).max(axis=2) > 2).mean() < 0.002


def test_scores_are_reported_after_earlier_stages_ran_with_other_settings(small, innsight):
    small.save()
    small.vary(split={"cutoff": "2016-10-01"}).save(stages.train)
    (small.folder / stages.TWINS).unlink()
    assert innsight("report").returncode == 0
    page = (small.folder / "metrics" / "report.html").read_text()
    assert f"the model scores AUC {small.scores.test.roc_auc:.3f}" in page
