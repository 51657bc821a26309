"""The monthly routine: a newer export, the study again, and whether its model should be used.

Nothing is changed until the export has passed. Then the model in use is set aside before anything
else, so whatever fails later, the front desk keeps it, and the same call finishes the work.
"""

import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from innsight.base import workspace
from innsight.base.artifacts import Artifact, Results
from innsight.base.files import staging
from innsight.base.progress import working
from innsight.base.results import as_columns
from innsight.base.runs import Record, provenance_tags
from innsight.base.settings import as_word, fingerprint
from innsight.desk.export import Rows, reads_alike
from innsight.desk.model import AnyDesk
from innsight.desk.sheets import sheets_in
from innsight.entry import in_use
from innsight.entry.api import Study
from innsight.entry.config import configured, settings
from innsight.entry.pipelines import Config
from innsight.entry.shipped import check_workspace
from innsight.entry.tracking import journal
from innsight.entry.tracking.commands import register_model
from innsight.entry.tracking.sending import publish_now
from innsight.entry.versioning import Candidate, candidate, version_the_table
from innsight.errors import UserError, quoted, suggestion
from innsight.monitoring import changes as checks
from innsight.monitoring.contest import contest
from innsight.monitoring.exports import Exports
from innsight.monitoring.report import update_section
from innsight.monitoring.results import UPDATE, Change, Changes, Contest, Review, Update
from innsight.study import stages
from innsight.study.added.kit import Kit
from innsight.study.preparing import raw_table
from innsight.table.source import Paths, table_digest, table_files

SHEETS = Path("data/desk")
BEGUN = Artifact(".innsight/update.json", Update)  # there until an update has finished
LAST_LINES = 15  # of a failed `dvc repro`


def update(
    data: Paths = (),
    *,
    promote: bool = False,
    force: bool = False,
    accept: str | Collection[str] = (),
    model: str | os.PathLike[str] | None = None,
    sheets: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    verbose: bool = False,
) -> Update:
    """Take a newer export into this workspace, rerun the study, and judge its model.

    Without `data` it runs the description's query again, or else takes the table as it lies. A
    change that would mislead gives the status `stopped`, unless `accept` has its code. The new
    model is put into use only with `promote`, and only if that is advised or `force` is given.
    `model` is the one to beat, by default that in use here; promoting moves a models:/ alias too.
    """
    root, accepted = workspace.root(), {accept} if isinstance(accept, str) else set(accept)
    _require_ready(root, accepted, promote, force, sheets)
    with staging(root, "update"), ExitStack() as held:
        in_use.require_as_recorded(root)
        desk: AnyDesk = Study.open(root, model).desk()
        new = held.enter_context(candidate(data)) if data or settings({}).dataset.database else None
        facts = _checked(new, Results(root), accepted)
        stopped = any(change.stops for change in facts["changes"].findings)
        if stopped or dry_run:
            return _shown(status="stopped" if stopped else "checked", in_use=desk.label, **facts)

        with working("versioning"):
            in_use.keep(root)
            _write(BEGUN, _shown(status="checked", in_use=desk.label, **facts), root)
            notes = new.accept() if new and new.digest != _digest_now() else version_the_table()
        _repro(root, verbose)

        opened, config = Study.open(root, model), configured({})
        desk, table = opened.desk(), _table(config)
        challenger = Study.open(root, root / stages.MODEL_FOR_USE).desk()
        review = _review(opened, Path(sheets or root / SHEETS), table, notes)
        with working("contest"):
            played = _contest(desk, challenger, table, config)
        promoted = promote and desk.model.digest != challenger.model.digest
        if promoted := promoted and (played.advice == "promote" or force):
            notes += _promote(root, challenger, model)
        result = _shown(
            status="updated",
            advice=played.advice,
            promoted=promoted,
            in_use=(challenger if promoted else desk).label,
            review=review,
            contest=played,
            notes=notes,
            **facts,
        )
        _record(result, desk, challenger, root)
        (root / BEGUN).unlink()
    return result


def _shown(**facts: Any) -> Update:
    nothing = {"advice": None, "promoted": False, "review": None, "contest": None}
    result = Update.model_validate({**nothing, "notes": [], **facts})
    return result.shown_as(partial(update_section, result))


def _require_ready(
    root: Path,
    accepted: set[str],
    promote: bool,
    force: bool,
    sheets: str | os.PathLike[str] | None,
) -> None:
    for code in sorted(accepted - {*checks.STOPPING}):
        raise UserError(
            f"--accept {code}: no such change.{suggestion(code, checks.STOPPING)} Choose from "
            f"{', '.join(checks.STOPPING)}."
        )
    if force and not promote:
        raise UserError("--force overrules the advice for --promote. Give both, or neither.")
    if sheets and not Path(sheets).is_dir():
        raise UserError(f"--sheets {sheets}: no such folder.")
    if not workspace.is_workspace(root) or not (root / ".dvc").is_dir():
        raise UserError(
            "This folder is no workspace. Make one with `innsight init DIR --from FILE`."
        )
    check_workspace(for_dvc=True)
    if not (root / stages.BOOKINGS).is_file():
        raise UserError(
            "There is no study here to update. Run `dvc repro` first, or in a clone `dvc pull`."
        )


def _checked(new: Candidate | None, last: Results, accepted: set[str]) -> dict[str, Any]:
    """Return the table's `provenance` and `changes`. Raise what the study would, up to its gate."""
    try:
        study = Study(data=new.data) if new else Study()
        changes = _changes(study, new, last, accepted)
        read = last[stages.BOOKINGS].attrs["about"]["digest"]
        if (begun := last.get(BEGUN)) and begun.provenance.digest == study.config.digest == read:
            changes = begun.changes  # the interrupted rerun has replaced the older table's rows
        if not any(change.stops for change in changes.findings):
            study.run(stages.gate)
    except UserError as error:  # it names the copy that is held aside
        aside = f"{new.files[0].parent}{os.sep}" if new else ""
        raise UserError(str(error).replace(aside, "")) from None
    return {"provenance": study.config.provenance(), "changes": changes}


def _changes(study: Study, new: Candidate | None, last: Results, accepted: set[str]) -> Changes:
    """Return how the table of `study` differs from that which the `last` study read."""
    description = study.config.dataset
    # Reading a file takes several times the memory of its bookings, so nothing is held meanwhile.
    studied = last.branch()[stages.BOOKINGS].attrs["about"]["dataset"]
    if studied != study.config.provenance().dataset:
        raise UserError(
            f"The results here are of {studied}, and params.yaml names {description.name}. Set "
            "`dataset` there, and run `dvc repro` first."
        )
    with working("reading"):
        written = list(_as_written(study.config, new))
    columns = study.result(stages.COLUMNS)
    used, behind = columns.features, Kit(study.result(stages.KIT)).needs(columns.added)
    read = [name for name in description.candidates() if name in (*used, *behind)]
    with working("comparing the exports"):
        exports = Exports(last[stages.BOOKINGS], study.result(stages.BOOKINGS), description)
        more = [
            *written,
            *checks.broken_end(last.get, study.result),
            *checks.new_leaks(exports, used, study.result(stages.KNOWN)),
        ]
        return checks.changes(exports, read, more, accepted)


def _as_written(config: Config, new: Candidate | None) -> Iterator[Change]:
    with suppress(UserError):  # the present table need not be at hand, or fit an edited description
        if new and _digest_now() not in (None, new.digest):
            outcome = config.dataset.roles.outcome
            then = checks.Written.of(raw_table(settings({}))[0], outcome, new.left_out_before)
            now = checks.Written.of(raw_table(config)[0], outcome)
            yield from checks.as_written(then, now, outcome.column)


def _digest_now() -> str | None:
    config = settings({})
    with suppress(UserError):
        return table_digest(config.dataset.model_copy(update={"download": None}), config.data)
    return None


def _repro(root: Path, verbose: bool) -> None:
    """Run `dvc repro`, so that dvc.lock goes with the table. Standard output stays the caller's."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    last: deque[str] = deque(maxlen=LAST_LINES)
    with subprocess.Popen(
        [sys.executable, "-m", "dvc", "repro"],
        cwd=root,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as dvc:
        for line in dvc.stdout or ():
            print(line, end="", file=sys.stderr) if verbose else last.append(line)
    if dvc.returncode:
        raise UserError(
            f"{''.join(last)}`dvc repro` failed. The table has been taken in, and the model in use "
            "is as it was. Mend the cause, and run `innsight update` again."
        )


def _table(config: Config) -> Rows:
    """Return the workspace's table, as a path where it is one file."""
    data = str(config.data) if config.data else None
    files = [] if config.dataset.simulate else table_files(config.dataset, data)
    return files[0] if len(files) == 1 else raw_table(config)[0]


def _review(study: Study, folder: Path, table: Rows, notes: list[str]) -> Review | None:
    """Review a folder's sheets. A stray sheet is no reason to withhold the contest."""
    if not (sheets := sheets_in(folder)):
        notes.append(f"{os.path.relpath(folder)} holds no sheet to review.")
        return None
    try:
        review = study.review(sheets, table)
    except UserError as error:
        notes.append(f"The sheets were not reviewed: {error}")
        return None
    review.save(study.folder)
    return review.model_copy(update={"later": "this export"})  # its file keeps the old one's name


def _contest(desk: AnyDesk, challenger: AnyDesk, table: Rows, config: Config) -> Contest:
    """Hold the contest, unless one side may not be used: a leak would win it."""
    if challenger.provenance.leaky:
        leaks = ", and ".join(challenger.provenance.leaks)
        return Contest.unplayed("keep", f"the challenger is leaky: {leaks}")
    if desk.model.digest == challenger.model.digest:
        return Contest.unplayed("keep", "the study's model is in use already")
    if desk.provenance.leaky or desk.provenance.simulated != challenger.provenance.simulated:
        return Contest.unplayed("promote", "the model in use is leaky or simulated")
    if late := desk.late_columns():
        return Contest.unplayed("promote", f"the model in use reads {late}, now declared late")
    study = challenger.study
    desk = replace(desk, newer=study)
    if lacking := [name for name in desk.inputs if name not in study[stages.BOOKINGS]]:
        why = f"the model in use reads {quoted(lacking)}, which is no longer described"
        return Contest.unplayed("promote", why)
    half_life = config.training.half_life if config.split.in_time else None
    return contest(desk, study, None if reads_alike(desk, study) else table, half_life)


def _promote(root: Path, challenger: AnyDesk, model: str | os.PathLike[str] | None) -> list[str]:
    if challenger.provenance.leaky:
        raise UserError(
            "The new model is leaky, and is not promoted even with --force. Train with "
            "boundary=booking and a split by time (without dates, split=grouped)."
        )
    with working("promoting"):
        in_use.replace_with_the_study(root)
    alias = re.fullmatch(r"models:/([^/@]+)@(.+)", str(model))
    return [register_model(None, alias[1], alias[2])] if alias else []


def _write(file: Artifact[Update], result: Update, root: Path) -> Results:
    results = Results()
    results[file] = result
    results.save(root)
    return results


def _record(result: Update, desk: AnyDesk, challenger: AnyDesk, root: Path) -> None:
    """Write metrics/update.json, and send MLflow a contest that was played or overruled."""
    results = _write(UPDATE, result, root)
    if (played := result.contest) and (played.scores or result.promoted):
        sides = {"in_use": desk.label, "challenger": challenger.label}
        metrics = {"contest_rows": float(played.rows)}
        for name, score in played.scores.items():
            metrics |= {f"in_use_{name}": score.a, f"challenger_{name}": score.b}
            metrics |= as_columns({name: score.change}, "_change")
        facts = {"kind": "contest", "advice": played.advice, "promoted": as_word(result.promoted)}
        note = {"mlflow.note.content": f"{played.advice.capitalize()}: {played.reason}."}
        record = Record(
            key=fingerprint([sides, facts]),
            name=f"contest on {challenger.provenance.dataset}: {played.advice}",
            params=sides,
            metrics=metrics,
            tags=provenance_tags(challenger.provenance) | facts | note,
            artifacts=(UPDATE,),
            results=results,
        )
        if record.key not in journal.keys():  # noqa: SIM118 (a second call finds no changes)
            publish_now([(record, None)])
