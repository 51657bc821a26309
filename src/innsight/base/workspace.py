"""Where the workspace and its configuration are."""

import os
from pathlib import Path

import innsight

PACKAGE = Path(innsight.__file__).parent


def template() -> Path:
    """Return the folder with the shipped conf/, stages/, recommend/ and dvc.yaml."""
    checkout = PACKAGE.parents[1]  # an editable install's packaged copy goes stale
    return checkout if (checkout / "conf" / "config.yaml").is_file() else PACKAGE / "template"


def root() -> Path:
    """Return the nearest folder, from here up, that holds a study's settings, or else this one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if is_workspace(folder)), here)


def is_workspace(folder: Path) -> bool:
    return (folder / "params.yaml").is_file() and (folder / "conf" / "dataset").is_dir()


def main_root() -> Path:
    """Return the workspace that holds raw data and the MLflow store.

    A queued DVC experiment runs in a temporary copy without them, and DVC_ROOT names the original.
    """
    return Path(os.environ.get("DVC_ROOT") or root())


def settings_folder() -> Path:
    """Return the folder whose conf/ applies."""
    return root() if is_workspace(root()) else template()


RAW = Path("data/raw")
