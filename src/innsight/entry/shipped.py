"""The files that a release copies into a workspace, and whether a workspace's are out of date.

A workspace records their whole text as shipped, so a merge has its base whatever became of the git
history. One of 0.2.0 has no record, and shipped.json stands in for it.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path, PurePath

import innsight
from innsight.base import workspace
from innsight.errors import UserError

FORMAT = 1
RECORD = "innsight.lock"
COPIED = ("conf", "stages", "quick", "recommend", "dvc.yaml")
# The recommender's dvc.yaml is a copy of START until it has run, and then of STAGES.
IN_USE, START, STAGES = (f"recommend/{name}.yaml" for name in ("dvc", "start", "stages"))
CHOICES = "recommend/params.yaml"  # the user's own, like params.yaml
CONFLICT = "<<<<<<< yours"

SCRATCH = ("__pycache__", ".venv", ".staging-*", ".innsight", "mlartifacts")
IGNORES = {
    ".gitignore": (
        "# Any file may hold guests' details, so git takes only the kinds listed with `!`.",
        *("*", "!*/", "!.gitignore", "!.gitattributes", "!.dvcignore", "!/.dvc/config"),
        *("!*.yaml", "!*.yml", "!*.toml", "!*.lock", "!*.dvc", "!*.py", "!*.sh", "!*.md"),
        *("!/requirements*.txt", "!/Makefile", "!/LICENSE", "!/metrics/summary.json"),
        "",
        "# What tools make for themselves, whatever its kind.",
        *(*SCRATCH, "site-packages", ".*_cache", "/mlflow.db*", "/data/**/settings"),
    ),
    ".dvcignore": SCRATCH,
}


@dataclass(frozen=True)
class Release:
    version: str
    files: dict[str, str]  # each one's text, by its path in a workspace

    def as_record(self) -> str:
        record = {"format": FORMAT, "version": self.version, "files": self.files}
        return json.dumps(record, indent=1, sort_keys=True) + "\n"

    def is_newer_than(self, other: "Release") -> bool:
        mine, others = ([*map(int, re.findall(r"\d+", r.version)[:3])] for r in (self, other))
        return mine > others


def text_at(path: Path) -> str | None:
    """Return a file's text with plain line ends, or None if there is no such file."""
    return path.read_text("utf-8-sig", "surrogateescape") if path.exists() else None


def installed() -> Release:
    """Return what this innsight ships."""
    template = workspace.template()
    files = {
        path.relative_to(template).as_posix(): text_at(path) or ""
        for name in COPIED
        for path in (template / name, *sorted((template / name).rglob("*")))
        if path.suffix in (".py", ".yaml", ".md")
    }
    files |= {name: "\n".join(lines) + "\n" for name, lines in IGNORES.items()}
    return Release(
        innsight.__version__, {p: text for p, text in files.items() if p not in (IN_USE, CHOICES)}
    )


def recorded(root: Path) -> Release:
    """Return what was shipped to this workspace, when it was made or last upgraded."""
    path = root / RECORD if (root / RECORD).exists() else Path(__file__).with_suffix(".json")
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise UserError(f"{path} is in format {record['format']}. Install a newer innsight.")
        release = Release(str(record["version"]), {p: t + "" for p, t in record["files"].items()})
        if any(PurePath(p).anchor or ".." in PurePath(p).parts for p in release.files):
            raise ValueError("a path leaves the workspace")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(
            f"{path} is damaged. Take it from git: `git checkout HEAD -- {RECORD}`."
        ) from None
    return release


def is_checkout(root: Path) -> bool:
    """Return whether this is innsight's own repository, whose files git keeps up to date."""
    return (root / "src" / "innsight").is_dir()


def require_no_conflict(root: Path, release: Release) -> None:
    """Refuse a workspace in which an upgrade's conflict is still marked."""
    marked = re.compile(f"^{CONFLICT}$", re.MULTILINE)
    paths = [p for p in (*release.files, IN_USE) if marked.search(text_at(root / p) or "")]
    if paths:
        raise UserError(
            f"The upgrade left conflicts in {', '.join(dict.fromkeys(paths))}. Between each "
            f"`{CONFLICT}` and `>>>>>>>`, keep the lines that you want and delete the marks."
        )


def require_not_newer(base: Release, new: Release) -> None:
    if base.is_newer_than(new):
        raise UserError(
            f"This workspace has the files of innsight {base.version}, and {new.version} is "
            f"installed. Install {base.version} or later."
        )


def _require_current(root: Path) -> None:
    """Refuse a workspace whose stages are not this release's. Other old files get a notice."""
    if not workspace.is_workspace(root) or is_checkout(root) or not (root / "dvc.yaml").exists():
        return
    base, new = recorded(root), installed()
    require_no_conflict(root, base)
    outdated = [
        path
        for path in {*base.files, *new.files} - {IN_USE}
        if base.files.get(path) != new.files.get(path) != text_at(root / path)
    ]
    if outdated:
        require_not_newer(base, new)
        notice = (
            f"This workspace's files are older than those of the installed innsight {new.version}. "
            "Run `innsight upgrade`, which keeps your edits."
        )
        if not all(path.startswith(("conf/", *IGNORES)) for path in outdated):
            raise UserError(notice)
        print(f"innsight: {notice}", file=sys.stderr)


def check_workspace(*, for_dvc: bool) -> None:
    """Say so if the workspace needs an upgrade. DVC must stop, as it would follow the wrong graph.

    A command reads neither dvc.yaml nor the stages' scripts, and goes on.
    """
    try:
        _require_current(workspace.root())
    except (UserError, OSError) as error:
        if for_dvc:
            raise
        print(f"innsight: {error}", file=sys.stderr)
