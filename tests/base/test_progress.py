import io
import sys
import threading

import pytest

from innsight.base import progress


class Stream(io.StringIO):
    def __init__(self, terminal):
        super().__init__()
        self.isatty = lambda: terminal
        self.updates = threading.Semaphore(0)

    def write(self, text):
        if "train: 00:" in text:
            self.updates.release()
        return super().write(text)


@pytest.mark.parametrize("terminal", [True, False])
def test_slow_work_shows_its_time_again_and_again_and_quick_work_nothing(monkeypatch, terminal):
    monkeypatch.setattr(sys, "stderr", stream := Stream(terminal))
    monkeypatch.setattr(progress, "PATIENCE", 600)
    with progress.working("train"):
        pass
    assert stream.getvalue() == ""

    monkeypatch.setattr(progress, "PATIENCE", 0.01)
    with progress.working("train"):
        assert all(stream.updates.acquire(timeout=60) for _ in range(2))
    assert stream.getvalue().endswith(" \r" if terminal else "\n")
    assert ("\r" in stream.getvalue()) == terminal
