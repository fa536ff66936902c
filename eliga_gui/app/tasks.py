"""Background tasks and the reporting of their errors."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from psygnal import EmitLoopError

from eliga_gui.app.interfaces import ErrorDisplay
from eliga_gui.core.errors import InputError

_YIELD_SECONDS = 0.01

_logger = logging.getLogger(__name__)
_thread_pool = ThreadPoolExecutor(thread_name_prefix="eliga-window")
# The event loop holds only weak references to its tasks.
_pending_tasks: set[asyncio.Task[Any]] = set()
_error_display: ErrorDisplay | None = None


def spawn_task[T](coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Run `coroutine` as a task whose exception is passed to `report_error`."""
    task = asyncio.get_running_loop().create_task(coroutine)
    _pending_tasks.add(task)
    task.add_done_callback(_on_task_done)
    return task


async def run_in_thread[*Args, T](function: Callable[[*Args], T], *args: *Args) -> T:
    return await asyncio.wrap_future(_thread_pool.submit(function, *args))


async def yield_to_event_loop() -> None:
    """Let the window paint and handle input. With a delay of 0, Qt would resume the task first."""
    await asyncio.sleep(_YIELD_SECONDS)


async def cancel_all_tasks() -> None:
    """Cancel and await every task except the current one. Call it before the loop stops."""
    while other_tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in other_tasks:
            task.cancel()
        await asyncio.wait(other_tasks)


def set_error_display(display: ErrorDisplay | None) -> None:
    """Set the process-wide target of `report_error`. With None, errors are only logged."""
    global _error_display
    _error_display = display


def report_error(error: BaseException) -> None:
    """Show the message of an `InputError`. Log any other `error` and show its traceback."""
    # psygnal wraps a slot's exception. The wrapper's message lists local variables, which can
    # hold the user's data, so it must not reach the log or the crash report.
    while isinstance(error, EmitLoopError) and error.__cause__ is not None:
        error = error.__cause__
    if _error_display is None:
        _logger.error("Unhandled error", exc_info=error)
    elif isinstance(error, InputError):
        _error_display.show_input_error(str(error))
    else:
        _logger.error("Unexpected error", exc_info=error)
        _error_display.show_internal_error("".join(traceback.format_exception(error)))


def _on_task_done(task: asyncio.Task[Any]) -> None:
    _pending_tasks.discard(task)
    if not task.cancelled() and (error := task.exception()) is not None:
        report_error(error)
