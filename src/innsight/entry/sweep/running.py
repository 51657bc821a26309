"""A sweep from its cells to its MLflow runs, whatever the task."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from tqdm import tqdm

from innsight.entry.config import fingerprint
from innsight.entry.sweep.cells import Cell
from innsight.entry.sweep.engine import finished
from innsight.entry.tracking.publisher import Publisher
from innsight.entry.tracking.record import Record

FAMILY_TAGS = ("dataset", "dataset_digest", "simulated", "git_commit", "dvc_experiment")


def family(cells: Sequence[Cell], cell: Cell, record: Record) -> tuple[Record, Record]:
    """Return the cell's run as a child of the sweep, and the sweep's own run.

    A sweep is known by its cells' settings and data, so repeating it adds only changed results.
    """
    swept = {key: ",".join(dict.fromkeys(c.choices[key] for c in cells)) for key in cell.choices}
    key = fingerprint(sorted(each.steps for each in cells))
    one_table = len({each.steps[0] for each in cells}) == 1
    tags = {name: record.tags[name] for name in FAMILY_TAGS if one_table and name in record.tags}
    parent = Record(
        key,
        " ".join(["sweep", *filter(None, [tags.get("dataset")]), "by", " x ".join(swept)]),
        params={name.lstrip("+"): values for name, values in swept.items()},
        tags=tags | {"kind": "sweep"},
        experiment=record.experiment,
    )
    words = [v if v.isidentifier() else f"{k.split('.')[-1]}={v}" for k, v in cell.choices.items()]
    name = " ".join(words) + (" (leaky)" if record.tags.get("leaky") == "true" else "")
    child = replace(record, key=fingerprint([key, record.key]), name=name if words else record.name)
    return child, parent


def swept(
    cells: Sequence[Cell],
    fitting_step: str,
    record: Callable[[Cell], Record],
    publisher: Publisher,
) -> dict[str, str]:
    """Run the cells, publish each as it finishes, and return why any failed, by its name."""
    failures = {}
    if done := sum(cell.done for cell in cells):
        print(f"{done} of {len(cells)} cells are done already.", file=sys.stderr)
    with tqdm(desc="Sweep", total=len(cells), unit="cell", miniters=1) as progress:
        for cell, failure in finished(cells, fitting_step):
            if failure is None:
                publisher.publish(*family(cells, cell, record(cell)))
            else:
                failures[cell.name] = failure
                progress.write(f"{cell.name} failed: {failure}", sys.stderr)
            progress.update()
    return failures
