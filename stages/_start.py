"""Makes a stage run the right Python and the right code. Every stage imports it first."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
VENV = Path(os.environ.get("DVC_ROOT", HERE)) / ".venv"

# `.venv/bin/dvc repro` starts whichever Python is on PATH, which may lack the packages.
if find_spec("innsight") is None and (VENV / "bin").is_dir() and Path(sys.prefix) != VENV:
    os.execv(VENV / "bin" / "python", [str(VENV / "bin" / "python"), *sys.argv])

# A queued experiment runs in a copy of the checkout, and must use the code that was queued, not
# the live code that an editable install points to.
if (HERE / "src" / "innsight").is_dir():
    sys.path.insert(0, str(HERE / "src"))
