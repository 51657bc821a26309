import _start  # noqa: F401

from innsight.entry.recommend import stage

stage.run("refit")
