"""Starts a stage as those of the main pipeline start. Every stage imports it first."""

import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
import_module("stages._start")
