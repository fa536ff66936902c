"""Progress output in a terminal and in a log."""

import sys
from types import SimpleNamespace

import pytest

from eliga_gui.cli import progress
from eliga_gui.runtime.events import StudyProgress


@pytest.mark.parametrize(("is_terminal", "max_lines"), [(False, 30), (True, 4000)])
def test_estimate_is_printed_first_and_logging_is_throttled(
    is_terminal, max_lines, capsys, monkeypatch
):
    elapsed_seconds = 0
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: 1.0 + elapsed_seconds))
    progress_line = progress.ProgressLine()
    for elapsed_seconds in range(3600):
        event = StudyProgress(elapsed_seconds / 3600, 3600 - elapsed_seconds, 0, 10)
        progress_line.handle_event(event)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "Estimated time, from the first generations: about 60 minutes."
    assert max_lines / 3 < len(lines) < max_lines
