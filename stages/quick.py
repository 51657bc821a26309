import _start  # noqa: F401

from innsight.entry import stage

stage.quick()
