"""A task runner that keeps only the most recent request."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from eliga_gui.app.tasks import spawn_task


class LatestTaskRunner:
    """Starting a task cancels the previous one, so a stale result is never delivered."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def is_running(self) -> bool:
        return any(not task.done() and not task.cancelling() for task in self._tasks)

    def start_task(self, coroutine: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        """Cancel the current task and return a new one that runs `coroutine`."""
        self.cancel_task()
        new_task = spawn_task(coroutine)
        self._tasks = {new_task, *(task for task in self._tasks if not task.done())}
        return new_task

    def cancel_task(self) -> None:
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()

    async def wait_until_idle(self) -> None:
        """Wait until all tasks are done, including those started during the wait."""
        while pending_tasks := [task for task in self._tasks if not task.done()]:
            await asyncio.wait(pending_tasks)
