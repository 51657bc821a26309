import numpy as np
import pandas as pd
import pytest

from innsight.ablation.effects import Judge, effects_of_copies, less
from innsight.study.bootstrap import Bootstrap

# 400 bookings. The first 200 have a second copy, and the model ranks those perfectly.
BOOKING = np.concatenate([np.arange(400), np.arange(200)])
Y = BOOKING % 2
P = np.where(BOOKING < 200, 0.1 + 0.8 * Y, 0.5)
JUDGE = Judge(np.arange(600), BOOKING, Bootstrap(BOOKING // 4), "days")


def effects(kept_p, dropped_p):
    kept = pd.DataFrame({"row": np.arange(600), "y": Y, "p": kept_p})
    dropped = kept.assign(p=dropped_p)[:400]
    whole = less(JUDGE.scores(dropped), JUDGE.scores(kept))
    copies = effects_of_copies(JUDGE, kept, dropped, whole)
    return [copies.memorised.roc_auc.value, copies.population.roc_auc.value]


def test_easy_bookings_with_copies_change_the_population_alone():
    # Only pairs of two hard bookings tie: a quarter of pairs without copies, a ninth with.
    assert effects(P, P) == pytest.approx([0, (1 / 9 - 1 / 4) / 2])


def test_knowing_only_the_copied_bookings_is_memorising_alone():
    assert effects(P, 0.5) == pytest.approx([0.5 - (1 - 1 / 18), 0])
