"""Three-way merges of a workspace's texts: the shipped base, the user's, and the new release's."""

import re
import subprocess
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from innsight.entry.shipped import CONFLICT, IGNORES
from innsight.errors import UserError

LABELS = ("yours", "as shipped before", "new release")
UNREADABLE = "unreadable"


def merged(path: str, base: str, ours: str, theirs: str) -> str:
    """Return `theirs` with the edits from `base` to `ours`, and git's marks where they clash."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    ours += "\n" * (ours[-1:] not in "\n")
    if path in IGNORES:
        return _merged_rules(base, ours, theirs)
    if not path.endswith(".yaml") or _meaning(ours) == UNREADABLE:
        return _merged_lines(base, ours, theirs)
    text = _merged_keys(base, ours, theirs, indent=0)
    if CONFLICT not in text and _meaning(text) == UNREADABLE:  # as where the margins differ
        return _merged_lines("", ours, theirs)
    return text


def _merged_lines(base: str, ours: str, theirs: str) -> str:
    with TemporaryDirectory() as folder:
        for label, text in zip(LABELS, (ours, base, theirs), strict=True):
            Path(folder, label).write_bytes(text.encode("utf-8", "surrogateescape"))
        git = subprocess.run(["git", "merge-file", "-p", *LABELS], cwd=folder, capture_output=True)
    if not 0 <= git.returncode <= 127 or (git.returncode and not git.stdout):  # it counts conflicts
        raise UserError(f"git cannot merge it: {git.stderr.decode(errors='replace').strip()}")
    return git.stdout.decode("utf-8", "surrogateescape")


def _merged_rules(base: str, ours: str, theirs: str) -> str:
    """Put the user's rules after the new ones, since in an ignore file the last match decides."""
    before, now = base.splitlines(), ours.splitlines()
    removed = set(before) - {*now, ""}
    rules = [line for line in theirs.splitlines() if line not in removed]
    if set(rules) <= {*now, ""}:  # the user has copied the new file already
        return ours
    return "\n".join([*rules, *(line for line in now if line and line not in before)]) + "\n"


def _merged_keys(base: str, ours: str, theirs: str, indent: int) -> str:
    """Merge YAML key by key, and leave to git only the keys that both sides have changed.

    By lines alone, a stage of one's own would clash with a change to its neighbour, a key that both
    have added would be there twice, and the layout left by `dvc stage add` would count as edits.
    """
    was, mine, new = map(_meaning, (base, ours, theirs))
    readable = UNREADABLE not in (was, mine, new)
    if ours == base or (readable and mine == was and _comments(ours) == _comments(base)):
        return theirs if theirs != base else ours
    if theirs in (base, ours):
        return ours
    sides = [_entries(text, indent) for text in (base, ours, theirs)]
    if readable and all(len(side) > 1 for side in sides):
        keys = list(sides[1])
        for previous, key in pairwise(sides[2]):
            if key not in keys:
                keys.insert(keys.index(previous) + 1, key)
        versions = ([side.get(key, "") for side in sides] for key in keys)
        return "".join(
            _merged_keys(old, own, shipped, indent + 2) for old, own, shipped in versions
        )
    text = _merged_lines(base, ours, theirs)
    return ours if CONFLICT in text and readable and new in (was, mine) else text


def _entries(text: str, indent: int) -> dict[str, str]:
    """Return the lines of each key at this margin, with the comments above it. The rest is ""."""
    entries, key, comments = {"": ""}, "", ""
    for line in text.splitlines(True):
        if line.lstrip()[:1] in "#":  # or blank
            comments += line
            continue
        if start := re.match(rf" {{{indent}}}([^\s-][^:]*):\s", line):
            if not any(entries.values()):  # the file's own heading
                entries[""], comments = comments, ""
            key = start[1]
        entries[key], comments = entries.get(key, "") + comments + line, ""
    entries[key] += comments
    return entries if "".join(entries.values()) == text else {}  # a key that recurs, as in a list


def _meaning(text: str) -> object:
    try:
        return repr(yaml.safe_load(text))  # by which 1 differs from 1.0 and true
    except (yaml.YAMLError, ValueError):
        return UNREADABLE


def _comments(text: str) -> list[str]:
    return re.findall(r"(?<!\S)#.*", text)
