from innsight import Study
from innsight.base import once
from innsight.study import stages
from innsight.study.audit import running

VARIED = [
    {},
    {"boundary": "check_in"},
    {"seed": 1},
    {"dedupe": "keep"},
    {"split": "random"},
    {"split": "random", "seed": 1},
    {"boundary.drop": ["agent"]},
]


def gates():
    first = Study(**{"dataset.simulate.rows": 1500}).run(stages.ingest)
    return [first.vary(**settings).result(stages.GATE).model_dump() for settings in VARIED]


def test_cells_share_a_gate_only_where_it_examines_the_same_values(tmp_path, monkeypatch):
    examined, flagged = [], running.flagged

    def recording(bookings, description, names, rows, *more):
        examined.append(bookings.loc[rows, [*names, *bookings.filter(like="@")]].to_csv())
        return flagged(bookings, description, names, rows, *more)

    monkeypatch.setattr(running, "flagged", recording)
    plain, each = gates(), list(examined)
    examined.clear()
    monkeypatch.setattr(once, "_folder", tmp_path)
    assert gates() == plain
    assert examined == list(dict.fromkeys(each))
    assert len(examined) == len(VARIED) - 2
