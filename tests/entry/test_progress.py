import io
import sys
import threading

from innsight.entry import progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.updates = threading.Semaphore(0)

    def write(self, text):
        if "train: 00:" in text:
            self.updates.release()
        return super().write(text)


def test_slow_work_shows_its_time_again_and_again_and_quick_work_nothing(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "PATIENCE", 600)
    with progress.working("train"):
        pass
    assert terminal.getvalue() == ""

    monkeypatch.setattr(progress, "PATIENCE", 0.01)
    with progress.working("train"):
        assert all(terminal.updates.acquire(timeout=60) for _ in range(2))
    assert terminal.getvalue().endswith(" \r")
