"""What a command costs, with all the processes that it starts."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

LOOK_EVERY = 0.5  # seconds


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak proportional set size, so that forked workers share their pages
    silence: float  # the longest time for which it printed nothing


def measured(folder, *words):
    """Run the command in `folder`, away from any shared MLflow store."""
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    for role in ("AUTHOR", "COMMITTER"):  # an experiment is a commit
        os.environ.update({f"GIT_{role}_NAME": "bench", f"GIT_{role}_EMAIL": "bench@localhost"})
    with tempfile.TemporaryFile() as log:
        start = heard = time.perf_counter()
        process = psutil.Popen([str(word) for word in words], cwd=folder, stdout=log, stderr=log)
        peak, silence, printed, status = 0, 0, 0, None
        while status is None:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(LOOK_EVERY)
            now = time.perf_counter()
            silence = max(silence, now - heard)
            if log.tell() > printed:
                printed, heard = log.tell(), now
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in tree))
        if status:
            log.seek(0)
            sys.exit(f"{words} failed:\n{log.read().decode(errors='replace')[-3000:]}")
    return Cost(now - start, peak / 1e9, silence)
