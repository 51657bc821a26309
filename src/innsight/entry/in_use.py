"""Which model is in use, and where the earlier ones are.

It is the workspace's own until `update` first runs. From then on it is the copy of a study in
data/in_use, which DVC versions and only a promotion replaces.
"""

import filecmp
import hashlib
import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from innsight.base.artifacts import Artifact, Results
from innsight.base.files import staging
from innsight.decisions.stages import THRESHOLD
from innsight.entry.tracking import journal
from innsight.errors import UserError
from innsight.study import stages as study
from innsight.table import pointers

if TYPE_CHECKING:
    from innsight.desk.model import AnyDesk

IN_USE = Path("data/in_use")
POINTER = IN_USE.with_suffix(".dvc")
MODELS = (study.MODEL, study.MODEL_FOR_USE)
# All that advice and reviews read. DVC's cache has these already, so they take no room in a remote.
KEPT: tuple[Artifact[Any], ...] = (
    *MODELS,
    *(study.BOOKINGS, study.KNOWN, study.PREDICTIONS),
    *(study.FIT, study.SCORES, study.TWINS, THRESHOLD),
)


def folder_in_use(root: Path) -> Path:
    """Return the folder that holds the study of the model in use: `root`, if they are the same."""
    if not ((root / IN_USE).is_dir() or (root / POINTER).is_file()):
        return root
    kept = root / IN_USE
    if not (kept / study.MODEL).is_file():
        raise UserError(
            f"{kept} lacks the model in use. Restore it with `dvc checkout {IN_USE}`, or in a "
            "clone with `dvc pull`."
        )
    same = (
        (root / file).is_file() and filecmp.cmp(root / file, kept / file, shallow=False)
        for file in (*MODELS, study.BOOKINGS)
        if (kept / file).is_file()
    )
    return root if all(same) else kept


def require_as_recorded(root: Path) -> None:
    """Refuse a folder that git's pointer has left behind, as after a colleague's promotion."""
    if (pointer := pointers.pointer_of(root / IN_USE)) and pointer.md5 and not pointer.matches():
        raise UserError(
            f"{IN_USE} is not the model that {POINTER} names. Run `dvc checkout {IN_USE}`, or in a "
            "clone `dvc pull`."
        )


def keep(root: Path) -> None:
    """See that the model in use has its own folder, under DVC, where no rerun can replace it."""
    from innsight.entry.versioning import track

    if not (root / IN_USE).is_dir():
        own = Results(root)
        refitted = own.get(study.MODEL_FOR_USE)
        if not refitted or refitted.provenance.refitted_from != own[study.MODEL].digest:
            raise UserError(
                "The study's model has not been refitted on the latest outcomes, as after a quick "
                "experiment, and would become the model in use. Nothing was changed. Run "
                "`dvc repro` first, with the settings that you want in params.yaml."
            )
        replace_with_the_study(root)
    elif not (root / POINTER).is_file():
        track(root / IN_USE)


def replace_with_the_study(root: Path) -> None:
    """Put the workspace's study into use. After a kill at any step, one of the two is, whole."""
    with staging(root, "in-use") as aside:
        for file in (file for file in KEPT if (root / file).is_file()):
            (aside / "new" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / file, aside / "new" / file)
        (root / POINTER).unlink(missing_ok=True)
        if (root / IN_USE).exists():
            (root / IN_USE).rename(aside / "old")
        (aside / "new").rename(root / IN_USE)
    keep(root)


def earlier_desk(desk: "AnyDesk", root: Path, label: str) -> "AnyDesk | None":
    """Return `desk` with the model that sheets call `label`, from the workspace or its journal."""
    from innsight.desk.model import label_of

    def is_it(file: Path) -> bool:
        return file.is_file() and label_of(hashlib.sha256(file.read_bytes()).hexdigest()) == label

    def of(results: Results) -> "AnyDesk":
        return replace(desk, model=results[study.MODEL], source=label, study=results, newer=None)

    for folder in (root, root / IN_USE):
        if is_it(folder / study.MODEL):
            return of(Results(folder))
    for record in (journal.entry(key).record for key in reversed(journal.keys())):
        scores = [Path(f) for f in record.artifacts if Path(f).name == Path(study.SCORES).name]
        if record.model and scores and is_it(Path(record.model)):
            results = Results()
            results[study.MODEL] = study.MODEL.parse(Path(record.model), label)
            results[study.SCORES] = study.SCORES.parse(scores[0], label)
            return of(results)
    return None
