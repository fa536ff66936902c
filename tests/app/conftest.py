"""A session with fake prompts on a plain asyncio loop."""

import asyncio
import inspect

import pytest

from eliga_gui.app import search_controller
from eliga_gui.app.session import Session
from eliga_gui.app.tasks import cancel_all_tasks, set_error_display
from tests.app.fakes import FakeErrorDisplay, FakePreferences, FakePrompts, FakeRunner

TIMEOUT_SECONDS = 60


@pytest.fixture
def error_display():
    set_error_display(display := FakeErrorDisplay())
    yield display
    set_error_display(None)


@pytest.fixture
def prompts():
    return FakePrompts()


@pytest.fixture
def session(prompts, tmp_path, monkeypatch):
    monkeypatch.setenv("ELIGA_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(search_controller, "StudyRunner", FakeRunner)
    return Session(prompts, FakePreferences())


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run each `async def` test of this package on a new event loop."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    names = inspect.signature(pyfuncitem.obj).parameters

    async def run_test():
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})
        finally:
            await cancel_all_tasks()

    asyncio.run(run_test())
    return True
