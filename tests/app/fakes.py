"""In-memory implementations of `eliga_gui.app.interfaces`."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from eliga_gui.runtime.options import RuntimeOptions


@dataclass
class FakePrompts:
    """Returns `responses` in order, to questions and file choices alike. None means Cancel."""

    responses: list[str | Path | None] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    initial_directory: Path | None = None

    def commit_pending_input(self):
        pass

    async def ask_question(self, text, *answers, detail=""):
        self.questions.append(text)
        response = self.responses.pop(0)
        assert response is None or response in answers
        return response

    async def ask_input_path(self):
        return self.responses.pop(0)

    async def ask_project_output_path(self, default_name):
        return self.responses.pop(0)

    def set_initial_directory(self, directory):
        self.initial_directory = directory


@dataclass
class FakeErrorDisplay:
    """Records the errors shown."""

    messages: list[str] = field(default_factory=list)
    tracebacks: list[str] = field(default_factory=list)

    def show_input_error(self, message):
        self.messages.append(message)

    def show_internal_error(self, traceback_text):
        self.tracebacks.append(traceback_text)


@dataclass
class FakePreferences:
    """Holds the preferences in memory."""

    runtime_options: RuntimeOptions = field(default_factory=RuntimeOptions)
    recent_files: list[str] = field(default_factory=list)


class FakeRunner:
    """Stands in for `StudyRunner`. A study runs until it is cancelled."""

    def __init__(self):
        self.estimated_seconds = 1.0

    async def estimate_seconds(self, study, options):
        return self.estimated_seconds

    async def run_study(self, study, options, listener):
        await asyncio.Event().wait()

    def close(self):
        pass
